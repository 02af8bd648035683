"""What a task's own text declares: id, tags, files, dependencies, commands."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_ID = re.compile(
    r"""[*_`\[]{0,3}(?:
        (?P<word>(?i:user[ ]story|task|story|iteration|phase|step|milestone))[ ]?\#?
            (?P<number>(?:[A-Z]{1,4}-?)?\d+(?:[.-]\d+)*[a-z]?)
      | (?P<sure>(?:T-?|US-?|(?i:task|story)-)(?:[A-Z]+-)?\d+(?:[.-]\d+)*[a-zA-Z]?)
      | (?P<dotted>\d+[a-z]?(?:\.\d+)+[a-z]?)
      | (?P<plain>\d+[a-z]?)(?=[.):])
      | (?P<code>(?!P\d\b)[A-Z]{1,8}(?:-[A-Z]{1,8})?-?\d+(?:\.\d+)*[a-z]?|VF)
    )(?P<close>[*_`\].):：]{0,5})(?:\s+|$|(?<=[:：]))(?:[-–—:]\s+)?""",
    re.VERBOSE | re.ASCII,
)
_TAG = re.compile(r"(?:\[([A-Z][A-Z0-9_,+/ -]{0,23}|(?i:p|verify|red|green))\](?![(\[])|\((P)\))\s*")
_TRAILING_TAG = re.compile(r"\s(?:\[(P|VERIFY|RED|GREEN|US\d+)\]|\((P)\))$")
_FIELD = re.compile(
    r"(?P<lead>\s*(?:[-*+]\s+)?)[*_]{0,2}"
    r"(?P<name>files?|verify|verification|commit|depends(?: on)?|dependencies|blocked by|do|done when)"
    r"(?:[*_]{0,2}:|:)(?:\*\*|__)?(?P<value>.*)",
    re.IGNORECASE,
)
_ANY_FIELD = re.compile(r"\s*(?:[-*+]\s+)?(?:\*\*[^*]+(?::\*\*|\*\*:)|\[.?\]\s|_\w+:)|#")
_ALIASES = {"file": "files", "verification": "verify"} | dict.fromkeys(
    ("depends on", "dependencies", "blocked by"), "depends"
)
_NOTHING = re.compile(r"\W*(?:none|n/a|nothing|no commit|no dependencies)\b|\W*$", re.IGNORECASE)
_CODE_SPAN = re.compile(r"(?<!`)(`{1,2})(?!`)(.+?)(?<!`)\1(?!`)")
_PATH = re.compile(r"[\w.@*\[(][\w.@*?+\[\]()/-]*")
_EXTENSION = re.compile(r"[\w*\])]\.[a-z][a-z0-9]{0,5}$")
_REFERENCE = r"(?:(?i:tasks?|story|stories)\s+#?)?((?:[A-Z]{1,8}-){0,2}[A-Z]{0,8}\d+(?:\.\d+)*[a-z]?)\b"
_NEXT_REFERENCE = re.compile(
    rf"(?:[\s,;&+*_`#\[\]-]|and\b|\([^()]*\))*{_REFERENCE}(?:\s*(?:[-–]|\.\.|to|through)\s*{_REFERENCE})?"
)
_INLINE_NEEDS = re.compile(r"[(\[,;—–]\s*(?:depends on|depends:|blocked by):?\s([^)]*)", re.IGNORECASE)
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
FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}")
RANGE = ".."


@dataclass(frozen=True)
class Name:
    """The id with which a title starts. `kind` is its word, as in "Task 3", or else its shape."""

    id: str
    kind: str
    rest: str
    certain: bool  # it could not be the start of a sentence, as in "S3 upload"


def name_of(title: str) -> Name | None:
    found = _ID.match(title)
    if not found:
        return None
    shape = next(shape for shape in ("number", "sure", "dotted", "plain", "code") if found[shape])
    kind = found["word"].lower() if found["word"] else shape
    certain = shape in ("number", "sure") or any(mark in found["close"] for mark in ":]")
    rest = title[found.end() :]
    if title.startswith("**") and "**" not in found["close"]:
        rest = rest.replace("**", "", 1)
    return Name(found[shape], kind, rest, certain)


def split_title(title: str) -> tuple[Name | None, frozenset[str], str]:
    """A title's id, its tags (before or after the id), and the words that remain."""
    tags: set[str] = set()
    name, rest = None, title
    for _ in range(12):
        if name is None and (name := name_of(rest)):
            rest = name.rest
        elif found := _TAG.match(rest) or _TRAILING_TAG.search(rest):
            tags.update(tag.strip().upper() for tag in (found[1] or found[2]).split(","))
            rest = rest[: found.start()] + rest[found.end() :]
        else:
            break
    return name, frozenset(tags), rest.strip()


def starts_field(line: str) -> bool:
    return bool(_FIELD.match(line))


def fields_of(lines: Iterable[str]) -> dict[str, list[str]]:
    """The first field of each name: the rest of its line, then the lines that continue it."""
    fields: dict[str, list[str]] = {}
    current: list[str] = []
    fence, depth = "", 0
    for line in lines:
        text = line.strip()
        indent = len(line) - len(line.lstrip())
        if fence:
            fence = "" if text.startswith(fence) else fence
        elif opening := FENCE.match(text):
            fence = opening[0]
        elif found := _FIELD.match(line):
            name, value = found["name"].lower(), found["value"].strip()
            current = [value.removesuffix("_") if line[found.end("lead")] == "_" else value]
            fields.setdefault(_ALIASES.get(name, name), current)
            depth = indent + bool(found["lead"].strip())
            continue
        elif (indent < depth or _ANY_FIELD.match(line)) if text else any(current):
            current = []
        current.append(text)
    return fields


def paths_in(text: str, *, declared: bool) -> tuple[str, ...]:
    """Paths in `text`. Outside a Files field, only words that can hardly be anything else."""
    paths = []
    for word in re.split(r"[\s,;]+", text):
        quoted = word.lstrip("(").startswith("`")
        path = re.sub(r":[\d-]+$", "", word.strip("`'\"():").rstrip(".`)")).removeprefix("./")
        if not _PATH.fullmatch(path) or not re.search(r"[^\W\d]", path):
            continue
        certain = (_EXTENSION.search(path) and path not in ("e.g", "i.e")) or path.endswith(
            ("/", "/*", "/**")
        )
        if certain or (declared and (quoted or "/" in path or re.fullmatch(r"[A-Z]\w+file", path))):
            paths.append(path)
    return tuple(dict.fromkeys(paths))


def declared_files(lines: list[str]) -> tuple[str, ...]:
    return () if lines[0] and _NOTHING.match(lines[0]) else paths_in(" ".join(lines), declared=True)


def commit_subject(text: str) -> str | None:
    if _NOTHING.match(text):
        return None
    quoted = re.match(r'`(.+)`|"(.+)"', text)
    subject = (quoted[1] or quoted[2]).split("` (")[0] if quoted else text
    command = re.search(r"""\bgit commit\b.*?-a?m\s*(["'])(.+?)\1""", subject)
    return command[2] if command else subject


def references(text: str) -> list[str]:
    """The ids with which `text` starts; a range is one item, `T1..T4`."""
    names, position = [], 0
    while found := _NEXT_REFERENCE.match(text, position):
        position = found.end()
        if (
            found[1].isdigit()
            and not re.search("[a-z#]", found[0])
            and re.match(r" (?!and)\w", text[position:])
        ):
            break  # a quantity, as in "2 new packages"
        names.append(found[1] + RANGE + found[2] if found[2] else found[1])
    return names


def inline_references(title: str) -> list[str]:
    found = _INLINE_NEEDS.search(title)
    return references(found[1]) if found else []


def says_none(text: str) -> bool:
    return bool(text and _NOTHING.match(text))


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
