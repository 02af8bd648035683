"""Runs in a real terminal."""

import os
import pty
import shlex
import subprocess
import sys

import pytest

from tests.support import wait_until


@pytest.fixture
def one_task(app):
    app.commit({"PRD.md": "- [ ] Add one\n"})
    return app


def start(agent, *flags):
    return shlex.join(["git", "ralph", "start", *agent.flags, *flags])


def test_the_board_shows_the_work_and_ctrl_c_leaves_a_sane_terminal(app, agent, terminal):
    agent.does(r"""
        if [ $RALPH_TASK = 2 ]; then
            yes flood | head -n 900
            printf '\033]2;owned\007\033[2J[bold]thinking[/bold]\n'
            hold two
        fi
        work""")
    terminal.open(app.root).run("before=$(stty -g); clear")
    terminal.enter(start(agent))
    screen = terminal.shows("1/3 tasks", "task 2 Add two", "[bold]thinking[/bold]", "worker 1")
    assert screen.index("Session prd") < screen.index("✓   1  task 1 Add one") < screen.index("1/3 tasks")
    assert "\x1b[32m" in terminal.text("-e")
    terminal.press("C-c")
    terminal.shows("Interrupted.")
    screen = terminal.run('echo "exit $?"; test "$before" = "$(stty -g)" && echo mode""s kept')
    assert "exit 130" in screen and "modes kept" in screen
    assert "elapsed" not in screen and "flood" not in screen
    assert terminal.tmux("display", "-p", "#{cursor_flag}") == "1\n"
    assert "owned" not in terminal.tmux("display", "-p", "#{pane_title}")


def test_verbose_scrolls_what_the_agent_says_and_no_color_is_kept(one_task, agent, terminal):
    agent.does("echo first words; yes flood | head -n 20000; hold one; work")
    terminal.open(one_task.root).enter("NO_COLOR=1 " + start(agent, "-v"))
    terminal.shows("[1]   first words", "0/1 tasks", "in the transcript)")
    assert "\x1b" not in terminal.text("-e")


def test_a_dumb_terminal_gets_plain_lines(one_task, agent, dialogue):
    run = dialogue(one_task, "start", *agent.flags, TERM="dumb")
    run.ends()
    assert "[1] task 1 passed, proved" in run.shown and "\x1b" not in run.shown


@pytest.mark.parametrize("connect", [os.pipe, pty.openpty])
def test_a_run_outlives_its_reader(one_task, agent, connect):
    agent.does("hold one; work")
    ours, theirs = connect()
    process = one_task.spawn("start", *agent.flags, env={"TERM": "xterm"}, stdout=theirs, stderr=theirs)
    os.close(theirs)
    wait_until(lambda: agent.is_at("one"))
    os.close(ours)
    agent.release("one")
    assert process.wait() == 0
    assert (one_task.root / "feature1.sh").exists()


def test_a_question_is_asked_between_two_live_views(one_task, agent, terminal):
    agent.does("""
        if [ $RALPH_ITERATION = 1 ]; then result '{"status": "blocked", "question": "Which colour?"}'
        else hold two; work; fi""")
    terminal.open(one_task.root).enter(start(agent))
    assert "elapsed" not in terminal.shows("Your answer")
    terminal.enter("teal")
    assert "leave): teal" in terminal.shows("0/1 tasks", "   2  task 1")
    agent.release("two")
    assert "elapsed" not in terminal.shows("Merged")


def test_rich_is_loaded_only_for_a_terminal():
    script = """
import sys
from gitralph.cli.running import Screen, view_on
with view_on(Screen()):
    print("rich" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_the_board_does_not_draw_over_a_passphrase_prompt(one_task, agent, terminal, install):
    # It pauses, so that a board that went on being drawn would have erased the prompt by then.
    install("signer", "printf Pass > /dev/tty; sleep 0.5; printf phrase: > /dev/tty; read word < /dev/tty")
    one_task.git("config", "commit.gpgsign", "true")
    one_task.git("config", "gpg.program", "signer")
    agent.does("hold one; work")
    terminal.open(one_task.root).enter(start(agent))
    terminal.shows("0/1 tasks")
    agent.release("one")
    terminal.shows("Passphrase:")
    terminal.press("C-c")
