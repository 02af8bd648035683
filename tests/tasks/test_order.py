import pytest

from gitralph.tasks import Task, overlap
from tests.tasks.samples import checklist, parse, ready_ids, sample


def test_a_ticked_task_lets_nothing_overtake_an_open_one():
    tasks = checklist("a", "b", "c")
    assert ready_ids(tasks, {"2"}) == ["1"]
    assert ready_ids(tasks, {"2"}, busy={"1"}) == []
    assert ready_ids(tasks, {"1", "2"}) == ["3"]


def test_parallel_runs_end_with_their_phase():
    tasks = sample("speckit.md")
    assert ready_ids(tasks, {"T001", "T002"}) == ["T003"]
    assert ready_ids(tasks, {"T001", "T002", "T003"}) == ["T004"]


def test_independent_keeps_only_what_is_declared():
    assert ready_ids(sample("speckit.md", independent=True)) == ["T002", "T003", "T005"]
    assert ready_ids(sample("tasks.yaml", independent=True), set()) == ["1", "2"]


def test_optional_tasks_are_waited_for_only_by_name():
    assert ready_ids(checklist("T1 a (optional)", "T2 b")) == ["T2"]
    assert ready_ids(checklist("T1 a (optional)", "T2 b (depends on T1)")) == ["T1"]


def test_a_task_may_depend_on_a_later_one_a_range_or_a_label():
    assert ready_ids(checklist("T1 a (depends on T2)", "T2 b")) == ["T2"]
    ranged = parse("- [ ] T1 a\n- [ ] T2 b\n- [ ] T3 c\n- [ ] T4 d (depends on T1-T3)", independent=True)
    assert ranged.by_id["T4"].after == ("T1", "T2", "T3")
    labelled = parse(
        "- [ ] 1. a\n  - [ ] 1.1 b\n  - [ ] 1.2 c\n- [ ] 2. d\n  - Depends on: 1", independent=True
    )
    assert labelled.by_id["2"].after == ("1.1", "1.2")


def test_a_depends_field_replaces_the_order_of_the_file():
    fields = "*(none)*", "Task 1", "Task 1 (the client)", "React 18 and OAuth2"
    tasks = parse("".join(f"### Task {n}: x\n**Depends on:** {on}\n" for n, on in enumerate(fields, 1)))
    assert ready_ids(tasks, {"1"}) == ["2", "3"]
    assert ready_ids(tasks, {"1", "3"}) == ["2"]


def test_the_lowest_priority_that_can_start_is_next():
    stories = """[{"id": "A", "title": "a", "priority": 1, "dependsOn": ["Z"]},
        {"id": "B", "title": "b", "priority": 2}, {"id": "Z", "title": "z", "priority": 9}]"""
    assert ready_ids(parse(stories, "prd.json"), set()) == ["B", "Z"]
    assert ready_ids(parse(stories, "prd.json"), {"Z"}) == ["A", "B"]


def test_wide_phases_need_few_edges_and_stay_in_order():
    tasks = parse("".join(f"## Phase {n}\n" + "- [ ] [P] x\n" * 200 for n in (1, 2)))
    assert sum(len(task.after) for task in tasks.tasks) < 800
    assert ready_ids(tasks, {str(n) for n in range(1, 200)}) == ["200"]
    assert len(ready_ids(tasks, {str(n) for n in range(1, 202)})) == 199


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("src/a.py", "src/a.py", True),
        ("src/a.py", "src/b.py", False),
        ("src/", "src/a.py", True),
        ("src", "src2/a.py", False),
        ("src/*.py", "src/a.py", True),
        ("src/*.py", "src/*.ts", False),
        ("src/a*", "src/*.py", True),
        ("src/**/*.py", "src/a/b/c.py", True),
        ("a.py", "src/a.py", True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
    ],
)
def test_overlap(a, b, expected):
    one, other = (Task("1", "", "", 1, files=(path,)) for path in (a, b))
    assert overlap(one, other) == overlap(other, one) == expected
