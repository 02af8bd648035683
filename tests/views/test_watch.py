import signal

import pytest

from gitralph.git import Repo
from gitralph.runner.events import Activity, Notice
from gitralph.session.address import Address
from gitralph.views import journal
from tests.support import wait_until


def read_until(process, words):
    seen = ""
    while words not in seen:
        line = process.stdout.readline()
        assert line, seen
        seen += line
    return seen


@pytest.fixture
def spawn(app):
    started = []
    yield lambda *args: started.append(app.spawn(*args)) or started[-1]
    for process in started:
        with process:
            process.terminate()


def test_it_attaches_mid_run_and_ends_with_the_runs_exit_code(app, agent, spawn):
    agent.does("[ $RALPH_TASK = 1 ] || hold two; work")
    spawn("start", *agent.flags, "--max-iterations", 2)
    wait_until(lambda: agent.is_at("two"))
    watch = spawn("watch")
    seen = read_until(watch, "[2] task 2: Add two")
    assert "Session prd" in seen and "[1] task 1 passed, proved" in seen
    agent.release("two")
    rest = watch.communicate()[0]
    assert "[2] task 2 passed" in rest and "the limit of 2 iterations" in rest
    assert watch.returncode == 1

    idle = app.ralph("watch")
    assert "Session prd is not running (stopped)" in idle and "git ralph start" in idle


@pytest.mark.slow
def test_it_notices_a_killed_run_and_can_stay_for_the_next(app, agent, spawn):
    agent.does("hold $RALPH_ITERATION; work")
    run = spawn("start", *agent.flags)
    wait_until(lambda: agent.is_at("1"))
    watch, staying = spawn("watch"), spawn("watch", "--stay")
    for process in (watch, staying):
        read_until(process, "[1] task 1")
    run.kill()
    assert "it was killed" in watch.communicate()[0] and watch.returncode == 1

    run = spawn("start")
    assert "[1] task 1 interrupted" in read_until(staying, "[2] task 1: Add one")
    staying.send_signal(signal.SIGINT)
    assert staying.wait() == 130 and run.poll() is None


def test_half_a_line_is_left_for_later_and_a_torn_one_is_passed_over(project):
    address = Address(Repo.discover(project.root), "prd")
    address.make_current()
    journal.Journal(address)(Notice("one"))
    file = journal.journal_file(address)
    whole = file.read_bytes()
    file.write_bytes(whole[:9] + b"\n" + whole + whole[:9])
    with file.open("rb") as reader, file.open("ab", buffering=0) as writer:
        assert list(journal.events_in(reader)) == [Notice("one")]
        writer.write(whole[9:])
        assert list(journal.events_in(reader)) == [Notice("one")]


def test_one_agents_flood_neither_fills_the_journal_nor_hides_the_rest(project):
    address = Address(Repo.discover(project.root), "prd")
    address.make_current()
    record, rest = journal.Journal(address), [Activity(2, "text", "quiet"), Activity(1, "gate", "pytest")]
    for event in [Activity(1, "tool", "x" * 9000)] * 10_000 + rest:
        record(event)
    assert journal.journal_file(address).stat().st_size < 100_000
    assert [event for event, _ in journal.read(address)][-2:] == rest
