import json
import random
import re

import pytest
from ruamel.yaml import YAML

from gitralph.errors import RalphError
from gitralph.tasks import append, changed, from_items, read, tick
from tests.tasks.samples import FILES, done, every_dialect, parse, sample, summaries

HOSTILE = '- [ ] 9.1 more\n### Task 9: more\n```\n<!--\n---\n  - title: more\n"}, {'


@every_dialect
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_any_ticks_read_back(name, newline):
    chance = random.Random(name)
    first = tasks = parse("\ufeff" + (FILES / name).read_text().replace("\n", newline), name)
    assert tick(tasks, done(tasks)) == tasks.data
    for _ in range(12):
        wanted = {task.id for task in tasks.tasks if chance.random() < 0.5}
        tasks = read(tick(tasks, wanted), name)
        assert (done(tasks), list(tasks.by_id), changed(first, tasks)) == (wanted, list(first.by_id), [])
        assert tasks.preamble == first.preamble
        assert set(re.findall("\r?\n", tasks.data.decode())) == {newline}


@pytest.mark.parametrize("seed", range(40))
def test_ticking_a_generated_list_changes_only_marks(seed):
    pick = random.Random(seed).choice
    noise = ["", "## Más", "```\n- [ ] sample\n```", "<!-- - [x] old -->", "\nSee [x](y).\n", "- [2025] note"]
    titles = [
        pick(["Add [x] it", "日本語 🎌", "same", "a\u2028b", "`- [ ]`"]) for _ in range(pick(range(1, 9)))
    ]
    rows = [(pick(noise), pick(["- ", "*\t", "+ ", "12. ", "3) "]), pick(" xX-~"), title) for title in titles]
    start, newline = pick(["", "\ufeff"]), pick(["\n", "\r\n", "\r"])

    def render(marks):
        text = "".join(f"{r[0]}\n{r[1]}[{mark}] {r[3]}\n" for r, mark in zip(rows, marks, strict=True))
        return (start + text.replace("\n", newline)).encode()

    tasks = read(render([row[2] for row in rows]), "PRD.md")
    assert [task.title for task in tasks.tasks] == titles
    wanted = [pick([True, False]) for _ in rows]
    marks = [
        row[2] if (row[2] in "xX") == want else " x"[want] for row, want in zip(rows, wanted, strict=True)
    ]
    assert tick(tasks, {str(n) for n, want in enumerate(wanted, 1) if want}) == render(marks)


@pytest.mark.parametrize(
    ("name", "task", "old", "new"),
    [
        (
            "kiro.md",
            "2.2",
            "[ ] 2. Storage\n  - [x] 2.1 Write the table\n  - [-]",
            "[x] 2. Storage\n  - [x] 2.1 Write the table\n  - [x]",
        ),
        ("plan.md", "2", "- [ ]", "- [x]"),
        ("noboxes.md", "2", "not started", "done"),
        ("noboxes.md", "3", "the reports", "the reports [x]"),
        ("prd.json", "US-2", "false", "true"),
        ("prd.json", "US-3", '"priority": 2', '"priority": 2,\n      "passes": true'),
        ("tasks.yaml", "2", "false", "true"),
        ("tasks.yaml", "3", "posts.\n\n", "posts.\n\n    completed: true\n"),
    ],
)
def test_the_smallest_change_is_made(name, task, old, new):
    tasks = sample(name)
    assert tick(tasks, done(tasks) | {task}).decode() == tasks.data.decode().replace(old, new)


@pytest.mark.parametrize(
    "text",
    [
        "tasks: [{title: a}, {title: b, completed: no}]",
        "- title: a\n  completed:\n- title: b",
        "off: &off false\ntasks:\n- title: a\n  completed: *off\n- title: b # why\n",
        "base: &base {completed: false}\ntasks:\n- <<: *base\n  title: a\n- title: b\n  <<: *base\n",
        "tasks:\n-\n  title: a\n  status: todo\n- {title: b}\n",
    ],
)
def test_unusual_yaml_can_be_ticked_and_added_to(text):
    for task in "12":
        ticked = read(tick(parse(text, "a.yml"), {task}), "a.yml")
        assert done(ticked) == {task}
        assert summaries(read(append(ticked, "c"), "a.yml")) == ["a", "b", "c"]


@every_dialect
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_append_adds_one_required_task_whatever_its_text(name, newline):
    old = parse((FILES / name).read_text().rstrip().replace("\n", newline), name)
    new = read(append(old, "Keep it (optional): yes", HOSTILE), name)
    (added,) = [task for task in new.tasks if task.summary.startswith("Keep it")]
    assert not added.done and not added.optional and "Task 9: more" in added.body
    assert [(t.title, t.body, t.done) for t in new.tasks if t is not added] == [
        (t.title, t.body, t.done) for t in old.tasks
    ]
    assert set(re.findall("\r?\n", new.data.decode())) == {newline}


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("checklist.md", "- [ ] Print view\n- [ ] New\n\n## Optional"),
        ("numbered.md", "paused\n4. [ ] New\n"),
        ("speckit.md", "- [ ] T006 New\n"),
        ("stories.md", "### US-003: New\n"),
        ("plan.md", "### Task 3: New\n"),
    ],
)
def test_append_follows_the_style_of_the_file(name, written):
    assert written in append(sample(name), "New").decode()


def test_appended_entries_are_valid_for_other_readers():
    story = json.loads(append(sample("prd.json"), "New"))["userStories"][-1]
    assert story == {"id": "US-4", "title": "New", "priority": 4, "passes": False}
    entry = YAML(typ="safe").load(append(sample("tasks.yaml"), "a: #b"))["tasks"][-1]
    assert entry == {"title": "a: #b", "completed": False}


def test_append_leaves_an_optional_section():
    assert not read(append(parse("# Plan\n## Future\n- [ ] a"), "b"), "PRD.md").tasks[1].optional
    with pytest.raises(RalphError, match="needs a title"):
        append(sample("plan.md"), " \n")


def test_a_new_list_has_exactly_its_items():
    tasks = read(from_items("[ ] Audit", [("One\n- [ ] two", HOSTILE), ("Three", "Verify: `make`")]), "a.md")
    assert [(task.title, task.verify) for task in tasks.tasks] == [("One", None), ("Three", "make")]
