"""Every route and bound of the built-in workflows, on the pure `next_action`."""

from collections import Counter
from pathlib import Path

import pytest

from gitralph.config import Settings
from gitralph.session.records import Finding, Options, Record, State
from gitralph.workflow import loading
from gitralph.workflow.position import Approval, Facts, Stop, Work, next_action, why_refining_stops
from gitralph.workflow.standing import template_values
from gitralph.workflow.templates import evaluate


class Walk:
    """Takes turns as the runner would. A step gives its listed replies, and then its first verdict or no finding."""

    def __init__(self, name, options=None, **replies):
        self.workflow = loading.load(Path("/nowhere"), name)
        self.state = State(name="s", workflow=name, start="", options=Options(**options or {}))
        self.replies, self.live, self.tasks_open = replies, [], False

    @property
    def action(self):
        values = template_values(self.workflow, self.state, Settings(), self.live, lambda path: False)
        facts = Facts(
            self.live, self.state.options, 0, False, self.tasks_open, lambda when: evaluate(when, values)
        )
        return next_action(self.workflow, facts)

    def add(self, step, result="passed", **fields):
        self.live.append(Record(number=len(self.live) + 1, step=step, result=result, **fields))

    def go(self):
        begin = len(self.live)
        while isinstance(action := self.action, Work):
            assert len(self.live) < 200
            step, left = action.step, self.replies.get(action.step.name)
            reply = left.pop(0) if left else next(iter(step.verdicts), {})
            self.add(step.name, **({"verdict": reply} if isinstance(reply, str) else reply))
            adds = isinstance(reply, str) and step.verdicts[reply].tasks
            self.tasks_open = step.kind != "tasks" and (self.tasks_open or bool(step.plan) or adds)
        return " ".join(record.step for record in self.live[begin:])


START, END = "research assess plan", "document implement qa"


@pytest.mark.parametrize(
    ("replies", "steps"),
    [
        ({}, f"{START} {END}"),
        ({"assess": ["COMPLEX"]}, f"{START} debate review {END}"),
        ({"assess": ["COMPLEX"], "debate": ["REVISE"]}, f"{START} debate plan debate review {END}"),
        (
            {"assess": ["COMPLEX"], "review": ["NEEDS_WORK"]},
            f"{START} debate review plan debate review {END}",
        ),
        ({"qa": ["RESEARCH_GAP"]}, f"{START} {END} {START} {END}"),
        ({"qa": ["DESIGN_ISSUE"]}, f"{START} {END} plan {END}"),
        ({"qa": ["IMPLEMENTATION_BUG"]}, f"{START} {END} implement qa"),
    ],
)
def test_springfield_follows_each_verdict(replies, steps):
    assert Walk("springfield", **replies).go() == steps


def test_a_debate_has_ten_rounds_however_often_the_plan_comes_back():
    walk = Walk("springfield", assess=["COMPLEX"], debate=["REVISE"] * 50, review=["NEEDS_WORK"])
    turns = Counter(walk.go().split())
    assert (turns["debate"], turns["review"], turns["qa"]) == (10, 2, 1)


@pytest.mark.parametrize(
    ("step", "verdicts"),
    [
        ("qa", ["ESCALATE"]),
        ("qa", ["RESEARCH_GAP"] * 3),
        ("qa", ["DESIGN_ISSUE"] * 3),
        ("qa", ["IMPLEMENTATION_BUG"] * 3),
        ("qa", ["DESIGN_ISSUE", "IMPLEMENTATION_BUG", "RESEARCH_GAP"] * 2 + ["DESIGN_ISSUE"]),
        ("review", ["NEEDS_WORK"] * 4),
    ],
)
def test_a_bound_escalates_to_a_person(step, verdicts):
    walk = Walk("springfield", assess=["COMPLEX"] * 9, **{step: list(verdicts)})
    assert walk.go().split().count(step) == len(verdicts)
    assert isinstance(walk.action, Approval) and verdicts[-1] in walk.action.trouble


def test_sending_an_escalation_back_starts_the_count_again():
    walk = Walk("springfield", qa=["DESIGN_ISSUE"] * 4)
    walk.go()
    walk.add("qa", "returned")
    assert walk.go() == f"qa plan {END}"


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({"stop_after": "plan"}, START),
        ({"stop_after": "debate"}, START),
        ({"stop_after": "implement"}, f"{START} document implement"),
        ({"first": "plan", "stop_after": "plan"}, "plan"),
        ({"first": "review", "stop_after": "review"}, "review"),
        ({"first": "document", "supplied": ["research", "plan"]}, f"research plan {END}"),
        ({"skip": ["research", "assess", "document"]}, "plan implement qa"),
    ],
)
def test_a_slice_runs_only_its_steps(options, steps):
    walk = Walk("springfield", options)
    assert walk.go() == steps
    assert isinstance(walk.action, Stop) == ("stop_after" in options)


def test_a_failed_turn_moves_nothing():
    walk = Walk("springfield", {"first": "qa"})
    walk.add("qa", "failed", verdict="APPROVED")
    assert walk.action == Work(walk.workflow.step("qa"))


def turns(counts, versions=None):
    versions = versions or [str(number) for number in range(len(counts) + 1)]
    return [
        {"findings": [Finding(title="t")] * count, "before": before, "after": after}
        for count, before, after in zip(counts, versions, versions[1:], strict=False)
    ]


@pytest.mark.parametrize("step", ["clarify", "analyze", "review"])
@pytest.mark.parametrize(
    ("replies", "taken", "why"),
    [
        (turns([2, 1]), 3, ""),
        ([{"findings": [Finding(title="t", needs_person=True)]}], 1, ""),
        (turns([9, 8, 7, 6], "abbbb"), 3, "two turns changed nothing"),
        (turns([9, 8, 7, 6], "abcbd"), 3, "came back to an earlier version"),
        (turns([3, 2, 2, 3, 2, 1]), 5, "three turns brought no fewer findings"),
        (turns(range(40, 0, -1)), 30, "used its 30 turns"),
    ],
)
def test_refining_ends_when_clean_or_stuck(step, replies, taken, why):
    walk = Walk("speckit", {"first": step, "stop_after": step}, **{step: list(replies)})
    assert walk.go().split() == [step] * taken
    said = why_refining_stops(walk.workflow.step(step), walk.live)
    assert why in said and bool(why) == bool(said)


def test_speckit_runs_its_steps_in_order():
    assert Walk("speckit").go() == "constitution specify clarify plan tasks analyze implement review"


@pytest.mark.parametrize(
    ("replies", "steps"),
    [
        ({}, "audit"),
        ({"audit": ["FINDINGS"] * 2}, "audit validate fix audit validate fix audit"),
        ({"audit": ["FINDINGS"], "validate": ["DISMISSED"]}, "audit validate audit"),
    ],
)
def test_an_audit_repeats_until_it_is_clean(replies, steps):
    assert Walk("audit", **replies).go() == steps
