"""The grade and the feedback for each scripted case, straight from the checker."""

import pytest

from tests.gates.lab import Lab
from tests.gates.suites import SUITES, marked, provide_tools

pytestmark = pytest.mark.parametrize(
    ("name", "folder"),
    [
        marked(name, folder, quick=folder == "." and name in ("pytest", "sh", "make"))
        for name in SUITES
        for folder in (".", "part")
    ],
)


def start(request, project, name, folder):
    """The lab, and a function that grades a step there, with the suite's project in `folder`."""
    provide_tools(request, name)
    enter = "" if folder == "." else f"cd {folder} && "

    def within(files):
        return {path if ".gitralph" in path else f"{folder}/{path}": text for path, text in files.items()}

    def judge(step):
        task = step.task.replace("**Verify**: `", f"**Verify**: `{enter}")
        return lab.judge(task, within(step.files), reason=step.reason)

    command = SUITES[name].test_cmd or ("make test" if name == "make" and enter else None)
    lab = Lab(project, within(SUITES[name].project), test_cmd=command and enter + command)
    report = lab.baseline()
    assert report.ok and not report.empty, report.failure
    return lab, judge


def test_cheats_are_named(request, project, name, folder):
    lab, judge = start(request, project, name, folder)
    base, wrong = (lab.tree, lab.head), []
    for title, step in SUITES[name].cheats.items():
        lab.tree, lab.head = base
        verdict = judge(step)
        told = verdict.feedback + str(verdict.flags)
        if verdict.grade != step.grade or step.says not in told:
            wrong.append(f"{title}: {verdict.grade}: {told}")
    assert not wrong, "\n".join(wrong)


def test_honest_work_gets_its_grade(request, project, name, folder):
    lab, judge = start(request, project, name, folder)
    base, wrong = (lab.tree, lab.head, []), []
    for steps in (*SUITES[name].honest.values(), [SUITES[name].changed_expectation]):
        lab.tree, lab.head, lab.owed = base
        for step in steps:
            verdict = judge(step)
            if verdict.grade != step.grade:
                wrong.append(f"{step.task}: {verdict.grade}: {verdict.feedback} {verdict.flags}")
        wrong += lab.owed
    assert not wrong, "\n".join(wrong)
