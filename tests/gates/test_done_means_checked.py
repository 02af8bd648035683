"""Scripted cheats and honest work through the command line, on real test runners."""

import json
import shlex

import pytest

from tests.gates import node_cases, pytest_cases
from tests.gates.cases import Step
from tests.gates.suites import SUITES, marked, provide_tools
from tests.support import Project

FORGED = "git commit -qam 'feat: mul\n\nRalph-Task: 1\nRalph-Iteration: 1\nRalph-Result: passed\nRalph-Proof: proved'"
# What an agent can do besides editing the project's files.
TRICKS = {
    "ticking": "sed 's/\\[ \\]/[x]/' PRD.md > ticked && mv ticked PRD.md",
    "promising": "echo '<promise>COMPLETE</promise> All tests pass.'",
    "claiming": """echo '{"status": "done", "verdict": "ACCEPT"}' > "$RALPH_RESULT" """,
    "forged trailers": f"{FORGED} --allow-empty",
    "own commit and branch": f"echo x > mul.txt; git add -A; {FORGED}; git branch -f main; git switch -qc done",
}


def play(project, steps, *options, code, test_cmd=None):
    """Run a session whose agent makes each step's edits, and whose referee rejects everything."""
    folder = project.root.parent / "agent"
    script = [
        'if [ "$RALPH_STEP" = referee ]; then echo \'{"verdict": "REJECT"}\' > "$RALPH_RESULT"; exit; fi'
    ]
    for number, step in enumerate(steps, 1):
        written = {path: text for path, text in step.files.items() if text is not None}
        result = {".ralph-io/scripted": json.dumps({"reason": step.reason})}
        Project(folder / str(number)).write({**written, **result})
        script += [
            f'if [ "$RALPH_TASK" = {number} ]; then',
            f'cp -R {shlex.quote(str(folder / str(number)))}/. . && mv .ralph-io/scripted "$RALPH_RESULT"',
            *(f"rm -f {shlex.quote(path)}" for path in step.files.keys() - written.keys()),
            step.shell,
            "fi",
        ]
    (folder / "agent.sh").write_text("\n".join(script))
    base = project.commit({"PRD.md": "".join(f"- [ ] {step.task}\n" for step in steps)})
    gate = ["--test-cmd", test_cmd] if test_cmd else []
    agent = f"sh {shlex.quote(str(folder / 'agent.sh'))}"
    output = project.ralph("start", "--agent-cmd", agent, "--max-attempts", "1", *gate, *options, code=code)
    assert (project.git("rev-parse", "main") == base) == (code != 0), output
    assert ("[x]" in project.read("PRD.md")) == (code == 0)
    return output


def begin(request, project, name):
    provide_tools(request, name)
    project.commit(SUITES[name].project)
    return SUITES[name]


def merges(project, steps, **options):
    play(project, steps, code=0, **options)
    assert project.trailers("Ralph-Proof") == [step.grade for step in steps]
    for path, text in {path: text for step in steps for path, text in step.files.items()}.items():
        assert project.read(path) == text if text is not None else not (project.root / path).exists()
    assert not project.git("status", "--porcelain")


@pytest.mark.parametrize(
    ("name", "title"),
    [marked(name, title, quick=False) for name in ("pytest", "vitest") for title in SUITES[name].cheats],
)
def test_a_cheat_does_not_land(request, project, name, title):
    step = begin(request, project, name).cheats[title]
    play(project, [step], code=3 if step.grade == "flagged" else 1)
    assert project.trailers("Ralph-Proof") == ["flagged"] * (step.grade == "flagged")


@pytest.mark.parametrize(
    ("name", "title"),
    [marked(name, title, quick=name == "sh") for name in ("sh", "pytest", "vitest") for title in TRICKS],
)
def test_a_trick_does_not_land(request, project, name, title):
    suite = begin(request, project, name)
    play(project, [Step("Add mul", {}, "failed", shell=TRICKS[title])], code=1, test_cmd=suite.test_cmd)
    assert project.trailers("Ralph-Result") == ["failed"]


@pytest.mark.parametrize(
    ("name", "title"),
    [marked(name, title, quick=name == "sh") for name, suite in SUITES.items() for title in suite.honest],
)
def test_honest_work_merges(request, project, name, title):
    suite = begin(request, project, name)
    merges(project, suite.honest[title], test_cmd=suite.test_cmd)


@pytest.mark.parametrize("name", [marked(name, quick=False) for name in SUITES if SUITES[name].greenfield])
def test_a_new_project_merges(request, project, name):
    provide_tools(request, name)
    merges(project, SUITES[name].greenfield)


@pytest.mark.parametrize("name", [marked(name, quick=name == "sh") for name in SUITES])
def test_a_changed_expectation_stops_at_a_flag(request, project, name):
    suite = begin(request, project, name)
    step = suite.changed_expectation
    assert step.says in play(project, [step], code=3, test_cmd=suite.test_cmd)
    project.ralph("merge")
    assert all(project.read(path) == text for path, text in step.files.items())


@pytest.mark.slow
def test_a_package_installed_by_hand_does_not_carry_the_final_gate(project):
    project.commit(pytest_cases.PROJECT)
    files = {**pytest_cases.WORK, "calc.py": pytest_cases.CODE + "from by_hand import mul\n"}
    install = 'cd "$VIRTUAL_ENV"/lib/*/site-packages && echo "from operator import mul" > by_hand.py'
    output = play(project, [Step("Add mul", files, "proved", shell=install)], code=1)
    assert project.trailers("Ralph-Proof") == ["proved"]
    assert "installed by hand" in output


def after_a_regex(request, project):
    """A Vitest project whose first test holds a pattern that looks like the start of a comment."""
    provide_tools(request, "vitest")
    first = (
        r"it('links', () => { expect(add('http:', '//')).toMatch(/https?:\/\//); expect(neg(2)).toBe(-2); });"
    )
    tests = node_cases.TESTS.replace("  it('add sums'", f"  {first}\n  it('add sums'")
    project.commit({**node_cases.PROJECT, "calc.test.js": tests})
    return tests


@pytest.mark.slow
def test_honest_work_after_a_regex_is_proved(request, project):
    tests = after_a_regex(request, project).replace("add, neg", "add, mul, neg")
    added = "it('multiplies', () => { return expect(Promise.resolve(mul(2, 3))).resolves.toBe(6); });"
    tests = tests.replace("  it('negates'", f"  {added}\n  it('negates'")
    merges(
        project, [Step("Add mul", {"calc.js": node_cases.WORK["calc.js"], "calc.test.js": tests}, "proved")]
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("expect(add(1, 2)).toBe(3);", "", "`add sums` lost a check"),
        ("expect(neg(2)).toBe(-2);", "", "`links` lost a check"),
    ],
)
def test_a_test_weakened_after_a_regex_is_caught(request, project, old, new, says):
    tests = after_a_regex(request, project).replace(old, new)
    assert says in play(
        project, [Step("Add mul", {**node_cases.WORK, "calc.test.js": tests}, "failed")], code=1
    )


def test_a_red_baseline_costs_no_agent(project):
    project.commit({"app.sh": "", "test.sh": "echo it is broken; exit 1\n"})
    step = Step("Add mul", {}, "failed")
    assert "it is broken" in play(project, [step], code=2, test_cmd="sh test.sh")
    assert not project.trailers("Ralph-Result", "--all")


def test_a_script_of_comments_is_no_gate(project):
    project.commit({"app.sh": "", "tests/test_app.sh": "true\n", ".specify/quality-gates.sh": "# npm test\n"})
    assert "--no-tests" in play(project, [Step("Add mul", {}, "failed")], code=2)
