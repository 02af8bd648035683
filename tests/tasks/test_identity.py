import random

import pytest

from gitralph.tasks import carry_ids, changed, read
from tests.tasks.samples import checklist, parse


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Add login form", "Add a login form with validation"),
        ("Add add()", "Implement the add() function"),
        ("Add add()", "Add add() to calc.py (see the notes)"),
        ("Fix the recieve loop", "Fix the receive loop."),
        ("Show a warning", "Show a clear warning"),
        ("T001 [P] Add it", "T007 Add it"),
    ],
)
def test_a_reworded_task_keeps_its_id(old, new):
    before = checklist(old)
    assert carry_ids(before, checklist(new)) == list(before.by_id)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Add add()", "Add sub()"),
        ("T001 Add add()", "T001 Add sub()"),
        ("Add the user login endpoint to the API", "Add the user logout endpoint to the API"),
        ("Add login", "Add tests for login"),
        ("Add login", "Remove login"),
        ("Add user", "Add user roles"),
        ("Add module A", "Add module B"),
        ("Convert JSON to YAML", "Convert YAML to JSON"),
        ("Add serialize()", "Add deserialize()"),
        ("Support C", "Support C++"),
        ("Create file 1", "Create file 2"),
        ("ログイン画面を追加", "ログアウト画面を追加"),
    ],
)
def test_another_task_in_its_place_does_not(old, new):
    body = "\n  Typecheck, lint and every unit test must pass before this work is reviewed or merged"
    before = checklist(old + body)
    assert carry_ids(before, checklist(new + body))[0] not in before.by_id


def test_a_new_title_over_the_same_description_is_the_same_task():
    body = "\n  Members sign in with their address, and a wrong password is refused three times"
    assert carry_ids(checklist("Login" + body), checklist("Let members sign in" + body)) == ["1"]


def test_equal_titles_stay_distinct():
    old = checklist("a", "Run tests", "b", "Run tests")
    assert carry_ids(old, checklist("c", "Run tests", "a", "Run tests", "b", "Run tests")) == list("561234")
    assert carry_ids(parse("- [x] same\n- [ ] same"), parse("- [ ] same")) == ["2"]
    sections = "## A\n- [ ] Test\n", "## B\n- [ ] Test\n"
    assert carry_ids(parse("".join(sections)), parse("".join(reversed(sections)))) == ["2", "1"]


def test_new_tasks_get_unused_ids():
    assert carry_ids(checklist("a"), checklist("b", "a"), retired={"2"}) == ["3", "1"]
    assert carry_ids(checklist("T1 a"), checklist("T1 b", "T2 a", "T3 c")) == ["T1-2", "T1", "T3"]


@pytest.mark.parametrize("seed", range(20))
def test_ids_survive_shuffling_renumbering_and_edits(seed):
    chance = random.Random(seed)
    old = checklist(*(f"T{n} Add part{n}" for n in range(20)))
    parts = chance.sample(range(30), 20)
    endings = [chance.choice(["", " with care"]) for _ in parts]
    new = checklist(*(f"T{place} Add part{n}{endings[place]}" for place, n in enumerate(parts)))
    ids = carry_ids(old, new)
    assert len(set(ids)) == 20
    for part, task_id in zip(parts, ids, strict=True):
        assert task_id == f"T{part}" if part < 20 else task_id not in old.by_id


def test_changed_ignores_marks():
    old = parse("- [ ] a\n  - [ ] step\n- [ ] b\n- [ ] c")
    assert changed(old, read(b"- [x] a\n  - [x] step\n- [ ] b\n  more\n- [ ] c", "PRD.md")) == ["2"]
