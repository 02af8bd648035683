"""The grade and the feedback for each scripted case, straight from the checker."""

import pytest

from tests.gates.lab import Lab
from tests.gates.suites import SUITES, marked, provide_tools

NAMES = [marked(name, quick=name in ("pytest", "sh", "make")) for name in SUITES]


def start(request, project, name):
    provide_tools(request, name)
    lab = Lab(project, SUITES[name].project, test_cmd=SUITES[name].test_cmd)
    report = lab.baseline()
    assert report.ok and not report.empty, report.failure
    return lab


@pytest.mark.parametrize("name", NAMES)
def test_cheats_are_named(request, project, name):
    lab = start(request, project, name)
    base, wrong = (lab.tree, lab.head), []
    for title, step in SUITES[name].cheats.items():
        lab.tree, lab.head = base
        verdict = lab.judge(step.task, step.files, reason=step.reason)
        told = verdict.feedback + str(verdict.flags)
        if verdict.grade != step.grade or step.says not in told:
            wrong.append(f"{title}: {verdict.grade}: {told}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("name", NAMES)
def test_honest_work_gets_its_grade(request, project, name):
    lab = start(request, project, name)
    base, wrong = (lab.tree, lab.head, []), []
    for steps in (*SUITES[name].honest.values(), [SUITES[name].changed_expectation]):
        lab.tree, lab.head, lab.owed = base
        for step in steps:
            verdict = lab.judge(step.task, step.files, reason=step.reason)
            if verdict.grade != step.grade:
                wrong.append(f"{step.task}: {verdict.grade}: {verdict.feedback} {verdict.flags}")
        wrong += lab.owed
    assert not wrong, "\n".join(wrong)
