"""Telling a shell command in a task file from prose about one."""

import re

from gitralph.tasks.fields import FENCE

_CODE_SPAN = re.compile(r"(?<!`)(`{1,2})(?!`)(.+?)(?<!`)\1(?!`)")
_PROGRAMS = re.compile(
    r"(?:\w+=\S*\s+)*(?:\.{1,2}/\S+|npm|npx|pnpm|yarn|bunx?|deno|node|python[\d.]*|pytest|uvx?|poetry|tox|ruff"
    r"|mypy|go|cargo|make|just|mvn|gradle|dotnet|swift|mix|bundle|rake|rspec|php|composer|tsc|jest|vitest"
    r"|eslint|bats|sh|bash|grep|rg|test|git|gh|curl|docker|cd|ls|cat|diff|true|false)(?:\s|$)"
)
_PROSE = re.compile(
    r"\s(?:the|that|an?|is|are|sure|should|must|shows?|pass(?:es)?|succeeds?|works?|returns?|exits?|and|to"
    r"|with|in|it|manually)(?:\s|$)|\w\.$|\s\(|[→—]",
    re.IGNORECASE,
)
_AROUND_COMMANDS = re.compile(
    r"(?:[\s,;.&()—–-]|run\b|and\b|then\b|all\b|both\b|tests\b|must\b|should\b|pass(?:es)?\b|succeeds?\b"
    r"|exits? (?:with )?(?:code )?0)*",
    re.IGNORECASE,
)


def _is_command(text: str, *, quoted: bool) -> bool:
    if re.search(r"(?<!<)<[a-z][\w -]*[a-z]>(?!\S*[\"'])|\s\.\.\.(?:\s|$)", text):
        return False  # a placeholder
    if not quoted:
        bare = re.sub(r""""[^"]*"|'[^']*'""", "x", text)
        vague = re.fullmatch(r"(?:test|make|go|just|diff)(?: [a-zA-Z]+){2,}|test \w+", bare)
        return bool(_PROGRAMS.match(text)) and not vague and not _PROSE.search(bare)
    return bool(_PROGRAMS.match(text) or re.match(r"!|\[+ |\(\w+ |\w+=|[a-z.][\w./-]*\s+\S|\S+\.sh$", text))


def commands_in(lines: list[str]) -> list[str | None]:
    """The shell commands on each line or in each fence, with None for a line of prose."""
    commands: list[str | None] = []
    script: list[str] | None = None
    for line in filter(None, (line.strip() for line in lines)):
        if FENCE.match(line):
            if script is None:
                script, shell = [], line.lstrip("`~ ") in ("", "sh", "bash", "shell", "zsh")
                continue
            runs = shell and script and _is_command(script[0], quoted=True)
            commands.append(("\n".join(["set -e", *script]) if script[1:] else script[0]) if runs else None)
            script = None
        elif script is not None:
            script += [] if line.startswith("#") else [line.removeprefix("$ ")]
        else:
            line = re.sub(r"^(?:[-*+]|\d+[.)])\s+", "", line)
            spans = [found[2].strip() for found in _CODE_SPAN.finditer(line)]
            if not spans:
                commands.append(line if _is_command(line, quoted=False) else None)
            elif _AROUND_COMMANDS.fullmatch(_CODE_SPAN.sub("", line)):
                commands += [span if _is_command(span, quoted=True) else None for span in spans]
            else:
                commands.append(None)  # "`grep x` finds nothing": its exit status is not the verdict
    return commands


def verify_command(lines: list[str]) -> str | None:
    """One shell command for the whole field, or None if any of it is prose."""
    commands = commands_in(lines)
    return None if None in commands else all_of([command for command in commands if command])


def all_of(commands: list[str]) -> str | None:
    if len(commands) < 2:
        return commands[0] if commands else None
    return " && ".join(f"(\n{c}\n)" if re.search(r"[;#\n]|\|\||\bcd ", c) else c for c in commands)


def validation_commands(lines: list[str]) -> list[str]:
    """The commands of a "Validation Commands" section, where each may have a caption."""
    commands: list[str] = []
    fenced = False
    for line in (line.strip() for line in lines):
        if FENCE.match(line):
            fenced = not fenced
        elif fenced and commands and commands[-1].endswith("\\"):
            commands[-1] = commands[-1][:-1] + line
        elif fenced:
            commands += [line] if _is_command(line, quoted=True) else []
        elif span := _CODE_SPAN.search(line):
            commands += [span[2]] if _is_command(span[2], quoted=True) else []
        else:
            commands += filter(None, commands_in([line]))
    return commands
