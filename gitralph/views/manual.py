"""The commands' own help, as a man page and as Markdown."""

import inspect
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import click

from gitralph import __version__

_EXITS = {
    "0": "Finished, or stopped where you asked",
    "1": "Work remains: a limit was reached or a task is stuck",
    "2": "Could not run: usage, settings, task file, gates, engine",
    "3": "Needs a person: a question, an approval, a flag, an escalation, a merge conflict",
    "130": "Interrupted",
}
_FILES = {
    ".gitralph/config.toml": "The project's settings. Flags win over them.",
    "~/.config/gitralph/config.toml": "Your own settings. The project's win over them.",
    "~/.local/state/gitralph/": "Worktrees and transcripts.",
}
_REFS = {
    "ralph/<name>": "The session's branch, with one commit for each iteration.",
    "refs/ralph/<name>/state": "Pinned settings, tasks, records, artifacts and spend. Its log is the progress log.",
    "refs/ralph/<name>/iterations/<n>": "Pins an iteration, so that no reset loses it.",
    "refs/ralph/<name>/attempts/<n>": "The files of an iteration that was not accepted.",
    "refs/notes/ralph": "A note on each iteration: result, gates, time, tokens, cost.",
}
_ENVIRONMENT = {
    "NO_COLOR": "Turns colour off.",
    "TERM": "If it is dumb, a run prints plain lines, as it does into a pipe.",
    "GIT_PAGER": "Shows long output. Without it, `core.pager` does, and then `PAGER`.",
}
_REFERENCE = {"Exit status": _EXITS, "Files": _FILES, "Refs": _REFS, "Environment": _ENVIRONMENT}
_SHARED = "Run options"
_CODE = re.compile(r"`([^`]+)`")


@dataclass(frozen=True)
class Page:
    """One command's help. `shares` says that it takes the run options besides its own."""

    name: str
    usage: str
    paragraphs: list[str]
    options: dict[str, str]
    shares: bool
    examples: list[str]


class Manual:
    def __init__(
        self, root: click.Group, groups: Mapping[str, Mapping[str, str]], shared: click.Command
    ) -> None:
        """`groups` holds each command's summary, and `shared` the options that are described only once."""
        top = click.Context(root, info_name="git ralph")
        self._groups, self._shared = groups, _options(shared, top)
        self._root = next(self._pages(top))
        self._commands = {
            title: [page for name in group for page in self._pages(_below(top, name))]
            for title, group in groups.items()
        }

    def _pages(self, context: click.Context) -> Iterator[Page]:
        command = context.command
        options = _options(command, context)
        shares = self._shared.items() <= options.items()
        yield Page(
            context.command_path.removeprefix("git ralph "),
            " ".join(
                ["git ralph", *context.command_path.split(" ")[2:], *command.collect_usage_pieces(context)]
            ),
            inspect.cleandoc(command.help or "").split("\n\n"),
            {flag: text for flag, text in options.items() if not (shares and flag in self._shared)},
            shares,
            [line.strip() for line in (command.epilog or "").splitlines() if line.startswith("  ")],
        )
        if context.parent and isinstance(command, click.Group):
            for name in command.list_commands(context):
                yield from self._pages(_below(context, name))

    def roff(self) -> str:
        root = self._root
        lines = [f'.TH GIT\\-RALPH 1 "" "git ralph {__version__}" "Git Manual"', ".nh", ".ad l", ".SH NAME"]
        lines += ["git\\-ralph \\- work through a task list with a coding agent", ".SH SYNOPSIS"]
        lines += [_roff("`git ralph` COMMAND [OPTIONS] [ARGS]..."), ".SH DESCRIPTION", *_roff_page(root)]
        for title, pages in self._commands.items():
            lines.append(f'.SH "COMMANDS: {title.upper()}"')
            for page in pages:
                lines += [f'.SS "{_roff(page.usage)}"', *_roff_page(page)]
        for title, entries in {_SHARED: self._shared, **_REFERENCE}.items():
            lines += [f'.SH "{title.upper()}"', *_roff_list(entries)]
        return "\n".join([*lines, '.SH "SEE ALSO"', _roff("`git`(1), `git-worktree`(1), `git-notes`(1)"), ""])

    def markdown(self) -> str:
        parts = [
            "# Commands",
            "<!-- Written by docs/generate.py from the commands' own help. -->",
            "`git ralph COMMAND -h` prints the same for one command, and `git ralph --help` opens it as a man page.",
        ]
        index = [
            f"| {'' if place else title} | [`{name}`](#{name}) | {_markdown(summary)} |"
            for title, group in self._groups.items()
            for place, (name, summary) in enumerate(group.items())
        ]
        parts.append("\n".join(["| Purpose | Command | Does |", "|---|---|---|", *index]))
        for title, pages in self._commands.items():
            parts += [f"## {title}", *(part for page in pages for part in _markdown_page(page))]
        parts += [f"## {_SHARED}", _table("Option", self._shared), "## Exit status", _table("Code", _EXITS)]
        return "\n\n".join(parts) + "\n"


def _below(context: click.Context, name: str) -> click.Context:
    assert isinstance(context.command, click.Group)
    command = context.command.get_command(context, name)
    assert command
    return click.Context(command, parent=context, info_name=name)


def _options(command: click.Command, context: click.Context) -> dict[str, str]:
    records = (param.get_help_record(context) for param in command.params if isinstance(param, click.Option))
    return dict(filter(None, records))


def _roff(text: str) -> str:
    text = text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq").replace("~", "\\(ti")
    text = re.sub(r"[^\x00-\x7f]", lambda found: f"\\[u{ord(found[0]):04X}]", text)
    text = _CODE.sub(r"\\fB\1\\fR", text)
    return f"\\&{text}" if text.startswith(".") else text


def _roff_list(entries: Mapping[str, str]) -> list[str]:
    return [line for term, text in entries.items() for line in (".TP 4", _roff(f"`{term}`"), _roff(text))]


def _roff_block(lines: list[str]) -> list[str]:
    return [".PP", ".RS 4", ".nf", *map(_roff, lines), ".fi", ".RE"]


def _roff_page(page: Page) -> list[str]:
    lines: list[str] = []
    for paragraph in page.paragraphs:
        if paragraph.startswith("\b"):  # click's mark for text that keeps its layout
            lines += _roff_block(paragraph.split("\n")[1:])
        else:
            lines += [".PP"] if lines else []
            lines.append(_roff(" ".join(paragraph.split())))
    lines += _roff_list(page.options)
    if page.shares:
        lines += [".PP", f"It also takes the {_SHARED.upper()}."]
    if page.examples:
        lines += [".PP", "Examples:", *_roff_block(page.examples)]
    return lines


def _markdown(text: str) -> str:
    """Escape what Markdown would act on, outside code."""
    pieces = re.split(r"(`[^`]+`)", " ".join(text.split()))
    return "".join(piece if piece[:1] == "`" else re.sub(r"([*<])", r"\\\1", piece) for piece in pieces)


def _table(heading: str, entries: Mapping[str, str]) -> str:
    cells = ((f"`{term}`", _markdown(text)) for term, text in entries.items())
    rows = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in cells)
    return "\n".join([f"| {heading} | Meaning |", "|---|---|", *(f"| {row} |" for row in rows)])


def _markdown_page(page: Page) -> list[str]:
    def block(*lines: str) -> str:
        return "\n".join(["```text", *lines, "```"])

    parts = [f"### {page.name}", f"`{page.usage}`"]
    parts += [
        block(*text.split("\n")[1:]) if text[:1] == "\b" else _markdown(text) for text in page.paragraphs
    ]
    if page.options:
        parts.append(_table("Option", page.options))
    if page.shares:
        parts.append("It also takes the [run options](#run-options).")
    if page.examples:
        parts.append(block(*page.examples))
    return parts
