"""How the live view looks. All is built as `Text`, in which rich reads no markup."""

import textwrap

from rich.console import ConsoleOptions
from rich.text import Text

from gitralph.runner.events import Opened
from gitralph.session.messages import label
from gitralph.session.records import Record
from gitralph.text import dollars, duration, one_line
from gitralph.views.board import Board, Row
from gitralph.views.plain import notes
from gitralph.views.style import colour_of

_WIDEST = 110
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_MARKS = {"green": "✓", "yellow": "•", "red": "✗"}
_ASCII = str.maketrans("✓•✗━─·›…" + _SPINNER, "+*x#-->~" + "|/-\\|/-\\|/")


def clock(seconds: float) -> str:
    minutes, rest = divmod(max(0, int(seconds)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def draw(board: Board, options: ConsoleOptions, now: float) -> Text:
    width, room = _width(options), options.size.height - 5
    spinner = _SPINNER[int(now * 8) % len(_SPINNER)]
    rows = sorted(board.rows.values(), key=lambda row: (row.checking, row.began.number))
    roomy = 2 * len(rows) <= room
    shown = rows if len(rows) <= room else rows[: max(0, room - 1)]
    lines = [Text(), _progress(board, width, now)]
    if board.own_work:
        lines.append(Text.assemble((spinner, "cyan"), f" Running the {one_line(board.own_work)}"))
    for row in sorted(shown, key=lambda row: row.began.number):
        lines += _row(row, spinner, width, now, roomy)
    if len(shown) < len(rows):
        lines.append(Text(f"  and {len(rows) - len(shown)} more", "dim"))
    for line in lines:
        line.truncate(width, overflow="ellipsis")
    return _joined([*lines, Text()], options)  # the cursor rests on a line of its own


def finished(record: Record, options: ConsoleOptions) -> Text:
    word = record.grade
    colour = colour_of(word) or "default"
    what = Text.assemble(
        (_MARKS.get(colour, "·"), colour),
        (f" {record.number:>3}  ", "dim"),
        _subject(label(record), "" if record.title == record.verdict else record.title),
    )
    facts = Text.assemble(
        (one_line(record.verdict, 20) or word, colour),
        (_figures(duration(record.seconds), record.spend.cost_usd), "dim"),
    )
    below = [Text(_hanging(" " * 7, note, options), "dim") for note in notes(record)]
    return _joined([_spread(what, facts, _width(options)), *below], options)


def banner(event: Opened, options: ConsoleOptions) -> Text:
    facts = [Text(_hanging(f"  {name:<8} ", one_line(value, 400), options)) for name, value in event.facts]
    for fact in facts:
        fact.stylize("dim", 0, 10)
    return _joined([Text(f"Session {one_line(event.session)}", "bold"), *facts, Text()], options)


def _hanging(lead: str, text: str, options: ConsoleOptions) -> str:
    width, indent = max(40, _width(options)), " " * len(lead)
    return textwrap.fill(
        text,
        width,
        initial_indent=lead,
        subsequent_indent=indent,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _width(options: ConsoleOptions) -> int:
    return min(options.max_width - 1, _WIDEST)


def _joined(lines: list[Text], options: ConsoleOptions) -> Text:
    text = Text("\n").join(lines)
    if options.ascii_only:
        text.plain = text.plain.translate(_ASCII)
    return text


def _subject(name: str, title: str) -> Text:
    return Text.assemble((one_line(name, 40), "bold"), " ", one_line(title))


def _figures(time: str, cost: float | None) -> str:
    return f" {time:>7}" + ("" if cost is None else f" {dollars(cost):>6}")


def _spread(left: Text, right: Text, width: int) -> Text:
    left.truncate(max(8, width - right.cell_len - 2), overflow="ellipsis", pad=True)
    return Text.assemble(left, "  ", right)


def _progress(board: Board, width: int, now: float) -> Text:
    facts = Text(f"{clock(now - board.since)} elapsed · cost {dollars(board.cost_usd)}", "dim")
    if not board.total:
        return facts
    tally = f" {board.done}/{board.total} tasks"
    length = max(4, width - facts.cell_len - len(tally) - 3)
    filled = length * board.done // board.total
    return Text.assemble(
        ("━" * filled, "green"), ("─" * (length - filled), "dim"), (tally, "bold"), " · ", facts
    )


def _row(row: Row, spinner: str, width: int, now: float, roomy: bool) -> list[Text]:
    began, doing = row.began, _doing(row, now)
    what = Text.assemble(
        (spinner, "cyan"),
        (f" {began.number:>3}  ", "dim"),
        _subject(f"task {began.task}" if began.task else began.step, began.title if roomy else ""),
        "" if roomy else doing,
    )
    facts = Text.assemble(
        (f"attempt {began.attempt}  " if began.attempt > 1 else "", "yellow"),
        (f"worker {began.worker}" if began.worker else "", "dim"),
        (_figures(clock(now - began.time), row.cost_usd), "dim"),
    )
    return [_spread(what, facts, width), *([Text.assemble("       ", doing)] if roomy else [])]


def _doing(row: Row, now: float) -> Text:
    if row.waiting and row.waiting.until > now:
        return Text(f"goes on in {clock(row.waiting.until - now + 1)}: {one_line(row.waiting.why)}", "yellow")
    if row.doing is None:
        return Text("starting", "dim")
    text = one_line(row.doing.text)
    if row.doing.what == "gate":
        return Text(f"checking: {text}", "magenta")
    return Text(f"› {text}", "cyan") if row.doing.what == "tool" else Text(text, "dim")
