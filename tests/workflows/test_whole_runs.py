"""Each workflow from end to end: killed in every step, at each bound, and through a real agent CLI."""

import pytest

from gitralph.process import bubblewrap_works
from tests.mock_model import MockModel
from tests.real_agents import real_agent
from tests.support import wait_until

pytestmark = pytest.mark.slow
LEAK = {"findings": [{"title": "Leak", "file": "app.sh", "line": 1}]}
RUNS = {
    "springfield": (("start", "greet"), "research assess plan debate review document implement qa"),
    "speckit": (
        ("start", "greet", "--workflow", "speckit"),
        "constitution specify clarify plan tasks analyze implement review",
    ),
    "audit": (("audit",), "audit validate fix audit"),
}
TO_EVERY_STEP = {"assess": {"verdict": "COMPLEX"}, "audit": LEAK, "validate": LEAK}


@pytest.mark.parametrize("workflow", RUNS)
def test_a_run_that_is_killed_in_each_step_resumes_there(flow, workflow):
    command, steps = RUNS[workflow]
    each = list(dict.fromkeys(steps.split()))
    flow.replies(**{step: [f"usual; hold {step}", TO_EVERY_STEP.get(step, "usual")] for step in each})
    for step in each:
        runner = flow.project.spawn(*command, *flow.agent.flags)
        wait_until(lambda: flow.agent.is_at(step))  # noqa: B023
        runner.kill()
        runner.wait()
        assert flow.project.json("status")["step"] == step
    assert "Merged into main" in flow.run(*command)
    assert flow.steps.split() == [step for step in each for _ in range(2)] + steps.split()[len(each) :]


@pytest.mark.parametrize(
    ("step", "verdicts"),
    [
        ("qa", ["ESCALATE"]),
        ("qa", ["RESEARCH_GAP"] * 3),
        ("qa", ["DESIGN_ISSUE"] * 3),
        ("review", ["NEEDS_WORK"] * 4),
    ],
)
def test_an_escalation_merges_nothing_even_with_quick(flow, step, verdicts):
    flow.replies(assess=["COMPLEX"] * 3, debate=["REVISE"] * 20, **{step: verdicts})
    for _ in range(2):
        assert verdicts[-1] in flow.run("start", "greet", "--quick", code=3)
        assert [flow.steps.split().count(name) for name in (step, "debate")] == [len(verdicts), 10]
    assert flow.project.git("rev-list", "--count", "main") == "1"


@pytest.mark.parametrize(
    ("edits", "counts", "why"),
    [
        (["true"] * 2, [2, 1], "two turns changed nothing"),
        (["write A", "write B", "write A"], [3, 2, 1], "came back to an earlier version"),
        (["more x"] * 4, [1] * 4, "three turns brought no fewer findings"),
        (["more x"] * 30, range(40, 10, -1), "used its 30 turns"),
    ],
)
def test_a_refine_step_that_gets_nowhere_says_why(flow, edits, counts, why):
    flow.project.commit({"specs/001-greet/spec.md": "Greet\n"})
    findings = [{"findings": [{"title": "Vague"}] * count} for count in counts]
    flow.replies(clarify=list(zip(edits, findings, strict=True)))
    assert why in flow.run("start", "--workflow", "speckit", "--stop-after", "plan")
    assert flow.steps.split() == ["clarify"] * len(edits) + ["plan"]


@pytest.mark.parametrize(
    ("workflow", "engine"),
    [("springfield", "claude"), ("speckit", "codex"), ("audit", "gemini"), ("audit", "opencode")],
)
def test_a_real_cli_runs_the_workflow(flow, home, node_tools, workflow, engine):
    if not bubblewrap_works():
        pytest.skip("needs bubblewrap")
    command, steps = RUNS[workflow]
    flow.replies(**{step: [reply] for step, reply in TO_EVERY_STEP.items()})
    # The mock has the CLI's own shell tool run the scripted agent, within that turn's permissions.
    with MockModel(
        lambda prompt: [{"shell": f"{flow.agent.command} </dev/null"}, {"text": "Done."}]
    ) as model:
        agent = real_agent(engine, model.url, home, node_tools)
        (home / ".config/gitralph").mkdir(parents=True)
        (home / ".config/gitralph/config.toml").write_text(agent.config)
        output = flow.project.ralph(*command, "--test-cmd", "sh check.sh", env=agent.env)
    assert flow.steps == steps and "Merged into main" in output
    assert len({request["prompt"] for request in model.requests if request["tools"]}) >= len(
        set(steps.split())
    )
