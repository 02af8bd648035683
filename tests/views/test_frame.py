"""The live view's board, drawn from events and a given clock."""

import io

import pytest
from rich.cells import cell_len
from rich.console import Console

from gitralph.runner.events import Activity, Began, Landed, Opened, Spent, Waiting
from gitralph.session.records import Record, Spend
from gitralph.views import frame
from gitralph.views.board import Board

OPENED = Opened("prd", [], 1, 4, Spend(cost_usd=1.0), time=0)
HOSTILE = "\x1b[2J\x1b]0;title\x07\x9b[red]x[/] :smile: \r\n" + "漢字" * 200


def began(number, title="Add login", attempt=1):
    return Began(number, number, "implement", f"T{number}", title, attempt, time=10)


def drawn(*events, now=75, width=80, height=24, encoding="utf-8"):
    board = Board()
    for event in events:
        board.take(event)
    console = Console(file=io.TextIOWrapper(io.BytesIO(), encoding), width=width, height=height)
    return [
        " ".join(line.split()) if width == 80 else line
        for line in frame.draw(board, console.options, now).plain.split("\n")[1:-1]
    ]


def test_each_worker_has_its_task_attempt_activity_time_and_cost():
    progress, *rows = drawn(
        OPENED,
        began(1, attempt=2),
        began(2, "Add logout"),
        Activity(1, "tool", "Edit app.py"),
        Spent(1, 0.25),
        Activity(2, "gate", "pytest"),
    )
    assert progress.endswith("1/4 tasks · 1:15 elapsed · cost $1.25")
    assert rows == [
        "⠋ 1 task T1 Add login attempt 2 worker 1 1:05 $0.25",
        "› Edit app.py",
        "⠋ 2 task T2 Add logout worker 2 1:05",
        "checking: pytest",
    ]


def test_a_landed_iteration_leaves_the_board_and_is_paid_for_once():
    landed = Landed(Record(number=1, step="implement", result="passed"), 2, 4, Spend(cost_usd=1.25))
    [progress] = drawn(OPENED, began(1), Spent(1, 0.25), landed)
    assert progress.endswith("2/4 tasks · 1:15 elapsed · cost $1.25")


def test_a_cost_that_nobody_reported_is_unknown():
    assert drawn(Opened("prd", [], 0, 0, Spend(), time=0), began(1))[0] == "1:15 elapsed · cost unknown"


def test_a_limit_counts_down_until_the_agent_works_again():
    events = OPENED, began(1), Waiting(1, 4000, "usage limit")
    assert drawn(*events, now=99.5)[-1] == "goes on in 1:05:01: usage limit"
    assert drawn(*events, now=3998.5)[-1] == "goes on in 0:02: usage limit"
    assert drawn(*events, Activity(1, "text", "Back."))[-1] == "Back."


@pytest.mark.parametrize("width", [20, 60, 79, 200])
@pytest.mark.parametrize("workers", [1, 15, 64])
def test_the_board_fits_the_terminal_and_text_stays_text(width, workers):
    events = [e for n in range(1, workers + 1) for e in (began(n, HOSTILE), Activity(n, "text", HOSTILE))]
    lines = drawn(OPENED, *events, width=width)
    assert len(lines) < 23
    assert all(line.isprintable() and cell_len(line) < width for line in lines)
    assert ("[red]x[/] :smile:" in lines[1]) or width < 79
    assert (lines[-1] == "  and 46 more") == (workers == 64)


def test_a_terminal_without_unicode_gets_ascii():
    lines = drawn(OPENED, began(1, "long " * 50), Activity(1, "tool", "Edit"), encoding="latin-1")
    assert "".join(lines).isascii()
