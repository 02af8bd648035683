"""Several workers and the merge queue. Agents wait for each other, so no test depends on timing."""

import json
import random
import signal
import subprocess

import pytest

from tests.agent import FILES, GATE
from tests.support import Project, ended, wait_until


def assert_every_commit_is_green(project, tmp_path):
    project.git("worktree", "add", "-q", "--detach", tmp_path / "probe")
    assert project.git("rev-list", "--merges", "ralph/prd") == ""
    for commit in project.git("rev-list", "ralph/prd").split():
        Project(tmp_path / "probe").git("checkout", "-q", commit)
        assert subprocess.run(["sh", "check.sh"], cwd=tmp_path / "probe").returncode == 0


def passed(project):
    return [entry["task"] for entry in project.json("log") if entry["result"] == "passed"]


def test_a_slot_is_refilled_while_another_still_works_and_revert_follows_the_landing(app, agent):
    agent.does('if test "$RALPH_TASK" = 1; then hold one; fi; work')
    runner = app.spawn("start", *agent.flags, "--jobs", 2, "--independent", "--finish", "keep")
    wait_until(lambda: len(agent.calls) == 3 and app.task_states() == ["open", "done", "done"])
    agent.release("one")
    ended(runner)
    assert app.trailers("Ralph-Iteration") == ["2", "3", "1"]
    app.ralph("revert", 3)
    assert app.task_states() == ["open", "done", "done"]


def test_tasks_that_declare_the_same_file_do_not_run_together(project, agent):
    prd = "".join(f"- [ ] 1.{n} [P] Add part {n}\n  - **Files**: `shared.sh`\n" for n in (1, 2, 3))
    project.commit({**FILES, "PRD.md": prd})
    agent.does(
        'mkdir "$LOGS/only-one"; work; echo "$RALPH_TASK" >> shared.sh; sleep 0.2; rmdir "$LOGS/only-one"'
    )
    project.ralph("start", *agent.flags, "--jobs", 3)
    assert project.trailers("Ralph-Result") == ["passed"] * 3
    assert project.read("shared.sh").split() == ["1.1", "1.2", "1.3"]


def run_two_together(app, agent, script):
    app.commit({"PRD.md": "- [ ] Add one\n- [ ] Add two\n"})
    agent.does(f'work; {script}\nif test "$RALPH_ITERATION" -le 2; then hold "$RALPH_TASK"; fi')
    runner = app.spawn("start", *agent.flags, "--jobs", 2, "--independent")
    wait_until(lambda: agent.is_at("1") and agent.is_at("2"))
    agent.release("1")
    wait_until(lambda: app.trailers("Ralph-Task") == ["1"])
    agent.release("2")
    return ended(runner)


def test_a_conflict_goes_back_to_an_agent_with_its_work(app, agent):
    script = """case $RALPH_ITERATION in
        3) grep -q '^<<<<<<<' app.sh ;;
        4) grep '^echo' app.sh > both; mv both app.sh ;;
        *) echo "echo $RALPH_TASK" >> app.sh ;;
    esac"""
    run_two_together(app, agent, script)
    assert app.trailers("Ralph-Result") == ["passed", "conflict", "failed", "passed"]
    assert "Resolve the conflict markers in: app.sh" in agent.prompt(3)
    assert app.read("app.sh") == "echo app\necho 1\necho 2\n"


def test_two_changes_that_are_red_only_together_never_land_together(app, agent, tmp_path):
    script = """case $RALPH_ITERATION in
        1) echo 'test ! -e forbidden.sh' >> tests/test_1.sh; echo 'test -e feature1.sh' > tests/test_1b.sh ;;
        2) touch forbidden.sh ;;
        3) rm forbidden.sh ;;
    esac"""
    run_two_together(app, agent, script)
    assert app.trailers("Ralph-Result") == ["passed", "failed", "passed"]
    assert_every_commit_is_green(app, tmp_path)


def test_the_next_task_starts_before_the_checks_end_and_is_replayed_after_a_repair(app, agent, tmp_path):
    # Task 1's first gate cannot end until task 2 has been worked on, and then it fails.
    agent.does("""
        if test "$RALPH_TASK" = 2; then test -e feature1.sh; touch "$LOGS/two-worked"; fi
        work
        case $RALPH_TASK$RALPH_ATTEMPT in
            11) echo "until test -e $LOGS/two-worked; do sleep 0.02; done; false" > tests/test_bad.sh ;;
            12) rm tests/test_bad.sh ;;
        esac
    """)
    app.ralph("start", *agent.flags, "--jobs", 2)
    assert agent.tasks.count("2") == 1
    assert passed(app) == ["1", "2", "3"]
    assert_every_commit_is_green(app, tmp_path)


def test_gates_that_share_a_resource_are_rerun_alone_and_nobody_is_blamed(app, agent):
    port = agent.folder / "port"
    app.commit({"check.sh": f"mkdir {port} || exit 1; sleep 0.3; rmdir {port}\n{GATE}\n"})
    app.ralph("start", *agent.flags, "--jobs", 3, "--independent")
    assert app.trailers("Ralph-Result") == ["passed"] * 3
    assert app.trailers("Ralph-Proof") == ["proved"] * 3


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 9))])
def test_random_graphs_with_failures_conflicts_and_kills(project, agent, tmp_path, seed):
    chance = random.Random(seed)
    ids = [f"T{n}" for n in range(10)]
    needs = {id: chance.sample(ids[:n], min(n, chance.choice([0, 0, 1, 2]))) for n, id in enumerate(ids)}
    stories = [{"id": id, "title": f"Add {id}", "dependsOn": needs[id], "passes": False} for id in ids]
    project.commit({**FILES, "prd.json": json.dumps({"userStories": stories}), "list.txt": ""})
    for id in ids:
        lines = [f"test -e feature{need}.sh" for need in needs[id]] + [
            f"sleep {chance.random() * 0.3:.2f}",
            "work",
        ]
        if chance.random() < 0.4:  # these conflict with each other
            lines.append(f"{{ grep '^T' list.txt; echo {id}; }} | sort -u > new; mv new list.txt")
        if chance.random() < 0.3:
            lines.append(f'if mkdir "$LOGS/failed-{id}"; then echo broken > feature{id}.sh; fi')
        (agent.folder / id).write_text("\n".join(lines) + "\n")
    agent.does('set +e; . "$LOGS/$RALPH_TASK"; ls feature*.sh > "$LOGS/saw-$RALPH_TASK"')
    arguments = ["start", "--prd", "prd.json", *agent.flags, "--jobs", 4]
    for calls in sorted(chance.sample(range(1, 9), 2)):
        runner = project.spawn(*arguments)
        wait_until(lambda calls=calls: len(agent.calls) >= calls)
        runner.kill()
        ended(runner, -signal.SIGKILL)
    project.ralph(*arguments)

    order = passed(project)
    assert sorted(order) == ids
    for id in ids:
        assert all(order.index(need) < order.index(id) for need in needs[id])
        assert all(f"feature{need}.sh" in (agent.folder / f"saw-{id}").read_text() for need in needs[id])
    assert project.read("list.txt").split() == [
        id for id in ids if "list.txt" in (agent.folder / id).read_text()
    ]
    assert_every_commit_is_green(project, tmp_path)
