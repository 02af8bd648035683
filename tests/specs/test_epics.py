import json
import shlex

import pytest

from tests.engines.streams import claude_success
from tests.specs.scripts import EPIC
from tests.support import Project, wait_until

FILE = "specs/_epics/shop/epic.md"
CYCLE = EPIC.replace("Depends on: none", "Depends on: cart", 1)
TICKED = "- [x] Done by hand\n"


def states(project):
    return {item["name"]: item["state"] for item in project.json("list") if item["kind"] == "spec"}


def ready(project):
    return [item["name"] for item in project.json("list", "--ready")]


def test_from_triage_to_three_merges_across_a_kill(code, writer):
    writer.does(implement='if test "$RALPH_SESSION" = cart && once kill; then hold cart; fi; usual')
    output = code.ralph("triage", "Build a shop", "--name", "shop", "--quick", *writer.flags)
    assert writer.steps() == ["explore", "split", "validate"]
    assert "git ralph start --epic shop" in output
    assert states(code) == {"cart": "blocked", "catalog": "ready", "search": "ready"}

    run = code.spawn("start", "--epic", "shop", "--quick", "--tasks-size", "coarse", *writer.flags)
    wait_until(lambda: writer.agent.is_at("cart"))
    assert ready(code) == ["search"]
    run.kill()
    run.communicate()
    assert "The epic shop is complete" in code.ralph("start")

    subjects = code.git("log", "--format=%s", "-3", "--reverse").splitlines()
    assert subjects == ["feat: add a catalog", "feat: add a cart", "feat: add search"]
    assert writer.steps("cart") == ["research", "requirements", "design", "tasks", "implement", "implement"]
    assert "Make the tasks coarse" in writer.prompt("tasks", "search")
    for built in ("added catalog-1.1-5.sh", "Built catalog-1.1-5.sh", "catalog keeps prices in cents"):
        assert built in writer.prompt("design", "cart") and built not in writer.prompt("design", "search")
    assert code.git("cat-file", "-t", "refs/ralph/cart/iterations/0:catalog-1.1-5.sh") == "blob"

    assert set(states(code).values()) == {"complete"}
    code.git("clone", "-q", ".", "../clone")
    assert set(states(Project(code.root.parent / "clone")).values()) == {"complete"}
    code.git("reset", "-q", "--hard", "HEAD~2")
    assert ready(code) == ["cart", "search"]


def test_ready_says_how_to_start_each_spec_and_a_blocked_one_is_refused(code, writer):
    assert code.json("list", "--ready") == []
    code.commit({FILE: EPIC, "specs/search/tasks.md": TICKED, "specs/catalog/tasks.md": "- [ ] Open\n"})
    code.write({"specs/catalog/tasks.md": TICKED})  # uncommitted, so no base holds it
    [catalog] = code.json("list", "--ready")
    assert (catalog["epic"], catalog["start"]) == ("shop", ["start", "--epic", "shop", "--name", "catalog"])
    assert "cart     blocked   waits for catalog" in code.ralph("list")
    for spelling in (["--epic", "shop", "--name", "cart"], ["--workflow", "spec", "cart"]):
        assert "does not hold catalog" in code.ralph("start", *spelling, *writer.flags, code=2)
    assert "Choose one of: shop" in code.ralph("start", "--epic", "chop", code=2)
    assert writer.steps() == []


@pytest.mark.slow
@pytest.mark.parametrize("spelling", [["shop"], ["--name", "shop"], ["--prd", FILE], ["specs/_epics/shop/"]])
def test_ways_to_name_an_epic(code, writer, spelling):
    code.write({FILE: EPIC})
    assert "Session catalog" in code.ralph("start", *spelling, "--dry-run", *writer.flags)


@pytest.fixture
def paid(code, writer):
    """An epic whose specs have only their tasks left, and the flags for an engine that costs $0.50 a turn."""
    events = shlex.join(map(json.dumps, claude_success("Done.")))
    engine = writer.agent.as_engine("claude", then=f"printf '%s\\n' {events}")
    settings = f'sandbox = false\ntest_cmd = "sh check.sh"\n{engine}'
    one = "- [ ] Add it\n"
    lists = {"catalog": one, "cart": f"{one}- [ ] Add more\n", "search": one}
    code.commit({FILE: EPIC, ".gitralph/config.toml": settings})
    code.commit({f"specs/{name}/tasks.md": text for name, text in lists.items()})
    return ["--epic", "shop", "--quick", "--engine", "claude"]


def test_the_specs_of_one_command_share_its_cost_limit(code, writer, paid):
    output = code.ralph("start", *paid, "--max-cost", 1, code=1)
    assert "used up the cost limit of $1.00" in output and "--max-cost" not in output
    assert (len(writer.steps("catalog")), len(writer.steps("cart"))) == (1, 1)
    assert "The epic shop is complete" in code.ralph("start")


@pytest.mark.slow
def test_a_limit_that_runs_out_between_specs_opens_no_other(code, writer, paid):
    output = code.ralph("start", *paid, "--max-cost", 0.5, code=1)
    assert "cost limit of $0.50" in output and "Session cart was next" in output
    assert code.git("for-each-ref", "refs/ralph/cart") == ""
    assert "--max-cost DOLLARS" in code.ralph("start", code=1)  # it is too little for this spec alone
    assert len(writer.steps()) == 2


@pytest.mark.slow
def test_a_later_spec_gets_the_time_that_is_left_and_pins_all_of_it(code, writer, paid):
    writer.does(implement='test "$RALPH_SESSION" = catalog && sleep 1 && usual || exit 1')
    limits = ("--max-time", "1h", "--max-attempts", 1)
    first, second = code.ralph("start", *paid, *limits, code=1).split("Session cart", 1)
    assert "1h in all" in first and " in all" in second and "1h in all" not in second
    assert "1h in all" in code.ralph("start", "--dry-run")


@pytest.mark.slow
def test_an_approval_at_the_terminal_grants_no_more(code, writer, paid, dialogue):
    code.commit({"specs/cart/tasks.md": None})
    paid.remove("--quick")
    run = dialogue(code, "start", *paid, "--skip", "interview", "--max-cost", 1)
    run.answer("[a]pprove", "a")
    run.ends(1)
    assert writer.steps() == ["implement", "research"]


def test_a_cycle_is_refused(code, writer):
    code.commit({FILE: CYCLE})
    for command in (["start", "--epic", "shop", *writer.flags], ["list", "--ready"]):
        assert "dependency cycle" in code.ralph(*command, code=2)
    assert code.git("for-each-ref", "refs/ralph") == ""


@pytest.mark.slow
def test_triage_sends_a_cycle_back_and_waits_for_approval(code, writer):
    writer.writes(cycle=CYCLE)
    writer.does(split='usual; if once cycle; then cat "$LOGS/cycle" > "$RALPH_OUTPUTS"; fi')
    assert "cart, after catalog" in code.ralph(
        "triage", "Build a shop", "--name", "shop", *writer.flags, code=3
    )
    assert "dependency cycle" in writer.prompt("split", "shop")
    assert not (code.root / "specs").exists()
    code.ralph("approve", "--back", "Drop search", code=3)
    assert "Drop search" in writer.prompt("write", "shop")
    code.ralph("approve")
    assert writer.steps() == ["explore", "split", "split", "validate", "write"]
    assert code.read(FILE) == EPIC


@pytest.mark.slow
def test_unmerged_work_unblocks_nothing(code, writer):
    code.commit({FILE: EPIC})
    output = code.ralph("start", "--epic", "shop", "--quick", "--finish", "keep", *writer.flags, code=3)
    assert "git ralph merge --name catalog" in output
    assert writer.steps("search") and not writer.steps("cart")
    assert ready(code) == []
    code.ralph("merge", "--name", "catalog")
    assert ready(code) == ["cart"]


@pytest.mark.slow
def test_an_approval_goes_on_to_the_next_spec_and_a_skipped_task_holds_up_none(code, writer):
    code.commit({FILE: EPIC, "specs/catalog/design.md": "Theirs.\n"})
    writer.writes(tasks="- [ ] 1.1 Add the feature\n- [ ] 1.2 Add a frill\n")
    code.ralph("start", "--epic", "shop", *writer.flags, code=3)
    code.ralph("skip", "1.2")
    code.ralph("approve", code=3)
    assert (code.json("status")["name"], states(code)["catalog"]) == ("cart", "complete")
    assert "Task 1.2 (skipped)" in writer.prompt("research", "cart")


@pytest.mark.slow
def test_a_spec_whose_task_list_was_never_committed_completes(code, writer):
    code.write({FILE: EPIC, "specs/catalog/tasks.md": "- [ ] Add it\n"})
    code.ralph("start", "--epic", "shop", "--name", "catalog", *writer.flags)
    code.ralph("start", "--epic", "shop", "--name", "cart", *writer.flags, code=3)
    assert "added catalog-1-1.sh" in writer.prompt("research", "cart")


@pytest.mark.slow
def test_a_stop_during_the_final_gates_ends_the_epic(code, writer, tmp_path):
    at, go = tmp_path / "at", tmp_path / "go"
    gate = f"case $PWD in */final/*) touch {at}; until test -e {go}; do sleep 0.02; done;; esac; sh check.sh"
    code.commit({FILE: EPIC, "specs/catalog/tasks.md": "- [ ] Add it\n"})
    run = code.spawn("start", "--epic", "shop", "--quick", "--no-sandbox", *writer.flags, "--test-cmd", gate)
    wait_until(at.exists)
    code.ralph("stop")
    go.touch()
    run.communicate()
    assert (run.returncode, writer.steps(), ready(code)) == (0, ["implement"], ["catalog", "search"])


@pytest.mark.slow
def test_several_sessions_at_once_lose_no_note_ref_or_merge(code, writer):
    names = ["one", "two", "three", "four"]
    code.commit({FILE: "## Specs\n" + "".join(f"### {name}\n" for name in names)})
    writer.does(research="hold $RALPH_SESSION; usual", implement="hold $RALPH_SESSION-task; usual")
    runs = [code.spawn(*item["start"], "--quick", *writer.flags) for item in code.json("list", "--ready")]
    for point in (names, [f"{name}-task" for name in names]):
        wait_until(lambda point=point: all(map(writer.agent.is_at, point)))
        for name in point:
            writer.agent.release(name)
    for run in runs:
        output = run.communicate()[0]
        assert run.returncode == 0, output

    noted = {line.split()[1] for line in code.git("notes", "--ref=ralph", "list").splitlines()}
    for name in names:
        commits = code.git("rev-list", "--reverse", f"main..ralph/{name}").split()
        assert commits == [code.git("rev-parse", f"refs/ralph/{name}/iterations/{n}") for n in range(1, 6)]
        assert set(commits) <= noted
    assert states(code) == dict.fromkeys(names, "complete")
    assert code.git("status", "--porcelain") == ""
