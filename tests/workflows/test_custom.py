"""Workflows and prompts that a project defines with files alone."""

import re
from pathlib import Path

import pytest

from gitralph.errors import RalphError
from gitralph.git import Repo
from gitralph.runner.control import Control
from gitralph.runner.starting.choosing import StartRequest
from gitralph.runner.starting.opening import prepare
from gitralph.runner.starting.start import make_context

WORKFLOW = ".gitralph/workflows/mine.toml"
WRITE = '[[steps]]\nname = "draft"\nkind = "write"\noutputs = { "a.md" = "" }\n'
DECIDE = '[[steps]]\nname = "check"\nkind = "decide"\nprompt = "draft"\n'


def test_the_manuals_example_runs_with_its_approval(flow):
    page = (Path(__file__).parents[2] / "docs/workflows/custom.md").read_text()
    flow.project.write(dict(re.findall(r"`(\.gitralph/\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL)))
    flow.run("start", "--workflow", "bugfix", "the greeting is missing", code=3)
    flow.project.ralph("approve", "--back", "Look at the locale", code=3)
    assert all(text in flow.prompts("diagnose")[1] for text in ("Look at the locale", "# diagnose, take 1"))
    assert "Merged into main" in flow.project.ralph("approve")
    assert flow.steps == "diagnose diagnose repair-it confirm"


def test_a_person_at_a_terminal_reads_sends_back_edits_and_approves(flow, dialogue):
    flow.project.write({WORKFLOW: WRITE + "approve = true", ".gitralph/prompts/draft.md": "Draft it."})
    run = dialogue(
        flow.project, "start", "greet", "--workflow", "mine", *flow.agent.flags, GIT_EDITOR="echo Mine >>"
    )
    run.answer("[a]pprove", "r")
    run.answer("[a]pprove", "s")
    assert "# draft, take 1" in run.shown
    run.answer("What should change", "Shorter, please")
    run.answer("[a]pprove", "e")
    run.answer("[a]pprove", "a")
    run.ends()
    assert "Shorter, please" in flow.prompts("draft")[1]
    assert flow.project.ralph("show", "a.md") == "# draft, take 2\n\n- [ ] Add one\nMine\n"


def test_one_prompt_is_overridden_and_a_step_has_its_own_settings(flow):
    files = {
        "prompts/springfield/research.md": "Study {{ name }}.",
        "config.toml": 'voices = true\n[steps.lisa]\nmodel = "small"',
    }
    flow.project.write({f".gitralph/{path}": text for path, text in files.items()})
    flow.replies(research=['write "by $RALPH_MODEL"'])
    flow.run("start", "greet {{ 7 * 7 }}", "--stop-after", "research")
    assert flow.project.ralph("show", "lisa") == "by small\n"
    prompt = flow.prompts("research")[0]
    assert all(text in prompt for text in ("Study greet-7-7.", "You are Lisa", "greet {{ 7 * 7 }}"))


def test_a_prompt_does_not_grow_with_its_inputs(flow):
    flow.replies(research=["seq 100000 > $RALPH_OUTPUTS"])
    flow.replies(assess=["tail -1 .ralph-io/inputs/research.md | grep -q 100000; usual"])
    flow.run("start", "greet", "--stop-after", "assess")
    assert flow.steps == "research assess" and len(flow.prompts("assess")[0]) < 15_000


@pytest.mark.parametrize(
    ("text", "prompt", "key"),
    [
        (WRITE + 'next = "nowhere"', "", "steps.draft.next"),
        (WRITE + 'next = "draft"', "", "steps.draft.next"),
        (WRITE + DECIDE + 'verdicts.NO = { to = "draft" }', "", "steps.check.verdicts"),
        (
            WRITE + DECIDE + 'verdicts.NO = { to = "draft", max = 1, exhausted = "draft" }',
            "",
            "steps.check.verdicts",
        ),
        (WRITE + DECIDE + 'verdicts.OK = {}\nwrites = ["**"]', "", "steps.check.writes"),
        (WRITE + DECIDE + 'verdicts.OK = { findings = "none" }', "", "steps.check.verdicts"),
        (WRITE + DECIDE + "verdicts.OK = { tasks = true }", "", "steps.check.verdicts"),
        (WRITE + WRITE, "", "steps.draft.name"),
        (WRITE + 'inputs = ["b.md"]', "", "steps.draft.inputs"),
        (WRITE + 'when = "unknown"', "", "steps.draft.when"),
        (WRITE + 'prompt = "missing"', "", "steps.draft.prompt"),
        (WRITE + 'trace = { source = "a.md", pattern = "(" }', "", "trace.pattern"),
        (WRITE + "colour = 1", "", "colour"),
        (WRITE.replace('""', '"{{ vars.none }}"'), "", "steps.draft.outputs.a.md"),
        (WRITE.replace('""', '"../a.md"'), "", "steps.draft.outputs.a.md"),
        (WRITE, "{% if quick %}{{ unknown }}{% endif %}", "steps.draft.prompt"),
        (WRITE, "{{ 1 / 0 }}", "steps.draft.prompt"),
        ('[variables]\na = "{{ b }}"\n' + WRITE, "", "variables.a"),
        ('[[start]]\nstep = "nowhere"\n' + WRITE, "", "start.0.step"),
        ('[[start]]\nstep = "draft"\nwhen = "false and b"\n' + WRITE, "", "start.0.when"),
        ('carry = ["../x"]\n' + WRITE, "", "carry"),
    ],
)
def test_a_broken_definition_names_its_file_and_key(project, text, prompt, key):
    project.write({WORKFLOW: text, ".gitralph/prompts/draft.md": prompt})
    request = StartRequest("goal", workflow="mine", flags={"agent_cmd": "true", "sandbox": False})
    with pytest.raises(RalphError) as refusal:
        make_context(prepare(Repo.discover(project.root), request), print, Control())
    assert WORKFLOW in refusal.value.message and f"{key}`" in refusal.value.message
