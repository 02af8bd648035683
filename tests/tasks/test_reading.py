import re

import pytest

from gitralph.errors import RalphError
from gitralph.tasks import read
from tests.tasks.samples import FILES, checklist, done, every_dialect, parse, ready_ids, sample, summaries


@pytest.mark.parametrize(
    ("name", "ids", "ticked", "now"),
    [
        ("checklist.md", "1 2 3 4", "1", "2"),
        ("numbered.md", "1 2 3", "1", "2"),
        ("speckit.md", "T001 T002 T003 T004 T005", "T001", "T002 T003"),
        ("smartralph.md", "1.1 1.2 1.3", "1.1", "1.2"),
        ("kiro.md", "1 2.1 2.2 2.3 3", "1 2.1", "2.2"),
        ("stories.md", "US-001 US-002", "US-001", "US-002"),
        ("plan.md", "1 2", "1", "2"),
        ("noboxes.md", "1 2 3", "1", "2"),
        ("prd.json", "US-1 US-2 US-3", "US-1", "US-3"),
        ("tasks.yaml", "1 2 3", "1", "2"),
    ],
)
def test_each_dialect(name, ids, ticked, now):
    tasks = sample(name)
    assert (list(tasks.by_id), done(tasks), ready_ids(tasks)) == (
        ids.split(),
        set(ticked.split()),
        now.split(),
    )


def test_a_task_carries_what_the_agent_needs():
    task = sample("smartralph.md").by_id["1.2"]
    assert (task.title, task.summary, task.line, task.tags) == (
        "1.2 [P] Add the total",
        "Add the total",
        10,
        {"P"},
    )
    assert task.files == ("src/total.py", "src/money/")
    assert (task.verify, task.commit) == ("pytest tests/test_total.py", "feat: add the total")
    assert "Sum the lines" in task.body
    check = sample("smartralph.md").by_id["1.3"]
    assert (check.files, check.verify, check.commit) == ((), None, None)
    assert sample("speckit.md").by_id["T002"].files == ("src/book.py",)
    assert sample("plan.md").by_id["2"].files == ("export/csv.go", "export/csv_test.go")
    assert sample("checklist.md").by_id["2"].body == "also in the plural\n- [ ] Index the ingredients"
    assert "A card is charged once" in sample("prd.json").by_id["US-2"].body
    assert sample("tasks.yaml").by_id["3"].verify == "pytest tests/test_links.py"


def test_the_plan_around_a_task():
    context = sample("speckit.md").by_id["T002"].context
    assert context == "Tasks: Lending > Phase 1: Setup\n\n**Purpose**: The tables that every story needs"
    assert sample("kiro.md").by_id["2.2"].context.endswith("2. Storage")
    preamble = sample("checklist.md").preamble
    assert "family recipes" in preamble and "Print view" not in preamble
    assert sample("plan.md").commands == ("go test ./...", "go vet ./...")
    assert sample("numbered.md").commands == ("npm test",)
    long = parse("word " * 9000 + "\n## Work\n" + "word " * 9000 + "\n- [ ] a\n")
    assert len(long.preamble) < 5000 and len(long.tasks[0].context) < 2000


@every_dialect
@pytest.mark.parametrize(
    "vary",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.rstrip("\n"),
        lambda text: text.replace("## ", "##\xa0").replace("- [ ] ", "-\xa0[\xa0]\xa0"),
        lambda text: text.replace("- [", "* [").replace("[x]", "[X]"),
        lambda text: text.replace("- [ ]", "+\t[]").replace("\n  +", "\n\t+").replace("\n  - [", "\n\t- ["),
    ],
)
def test_ordinary_variation_changes_nothing(name, vary):
    def facts(tasks):
        return [(t.id, t.title, t.line, t.done, t.optional, t.after) for t in tasks.tasks]

    assert facts(parse(vary((FILES / name).read_text()), name)) == facts(sample(name))


@pytest.mark.parametrize(
    "text",
    [
        "```\n- [ ] no\n```\n- [ ] yes",
        "~~~~\n~~~\n- [ ] no\n~~~~\n- [ ] yes",
        "```markdown\n```sh\nls\n```\n- [ ] no\n```\n- [ ] yes",
        "- note\n  ```\n- [ ] no\n  ```\n- [ ] yes",
        "<!--\n- [ ] no\n\n- [ ] no\n-->\n- [ ] yes",
        "- [x](https://example.com)\n- [2025-01-02] met\n- [x][ref]\n- [ ]\n- [ ] yes",
        "> - [ ] no\n\n- [ ] yes",
        "---\nlist:\n- [ ] no\n---\n- [ ] yes",
        "---\n- [ ] yes\n---\n",
        "<details>\n- [ ] yes\n\n</details>",
        "Later:\n7. [ ] yes",
        "# Plan\n\n\t- [ ] yes",
        "- Backend\n  - [ ] yes",
        "- [ ] yes\n\n## 4. Testing strategy\n### Unit\n- [ ] no\n- [ ] no",
        "- [ ] yes\n\n**Definition of done:**\n- [ ] no",
        "### US-1: A story\nprose\n### US-2: Another\n## Tasks\n- [ ] yes",
        "### [ ] yes\n- [x] a step",
    ],
)
def test_only_tasks_are_taken(text):
    assert summaries(parse(text)) == ["yes"]


def test_a_box_may_be_bold():
    (task,) = parse("1. **[x] Parser**: first version").tasks
    assert (task.title, task.done) == ("**Parser**: first version", True)


def test_boxes_left_out_are_explained():
    tasks = parse("- [ ] a\n- [!] b\n## Success criteria\n- [ ] c\n```\n- [ ] d\n")
    assert [(box.line, box.why) for box in tasks.left_out] == [
        (2, "its mark is unknown"),
        (4, 'under "Success criteria"'),
        (6, "in a code fence that line 5 opens and nothing closes"),
    ]


def test_headings_are_the_work_where_boxes_are_only_criteria():
    phases = "## Phase 1: Parse\nprose\n## Phase 2: Print\nprose\n## Success criteria\n- [ ] It is fast\n"
    assert summaries(parse(phases)) == ["Parse", "Print"]
    features = "".join(f"## {name}\nAcceptance criteria:\n- [ ] works\n" for name in ("Search", "Export"))
    assert summaries(parse(features)) == ["Search", "Export"]


def test_a_log_heading_does_not_hide_a_checklist():
    assert summaries(parse("- [ ] a\n- [ ] b\n## Iteration 3\n- [x] c\n")) == ["a", "b", "c"]


def test_a_numbered_list_takes_its_details_from_headings():
    tasks = parse("- [x] Task 1: a\n- [ ] Task 2: b\n### Task 1: a\nfirst\n### Task 2: b\nsecond\n")
    assert [(task.done, task.body) for task in tasks.tasks] == [(True, "first"), (False, "second")]


def test_the_unit_can_be_chosen():
    assert summaries(sample("plan.md", unit="box")) == [
        "add a benchmark",
        "write the tests",
        "make them pass",
    ]
    assert summaries(sample("checklist.md", unit="heading")) == ["Completed", "High priority", "Optional"]
    prose = parse("# Plan\n## 1. Parse **[COMPLETE]**\n## 2. Print\n## Notes\n", unit="heading")
    assert (summaries(prose), done(prose)) == (["Parse", "Print"], {"1"})


def test_optional_tasks():
    text = "- [ ]\\* a\n- [ ] b (Optional)\n- [ ] ~~c~~\n## Low priority\n- [ ] d\n"
    text += "## Polish (nice-to-have)\n- [ ] e"
    assert [task.summary for task in parse(text).tasks if not task.optional] == ["d"]


def test_ids_are_unique_and_only_what_was_meant_as_one():
    assert list(checklist("S3 upload", "2.0 release", "Fix it", "Ship", "T9 Test").by_id) == [
        "1",
        "2",
        "3",
        "4",
        "T9",
    ]
    assert list(checklist("**T1** a", "[P] T1 b", "Task 4: c", "d").by_id) == ["T1", "T1-2", "4", "4-2"]
    assert list(parse("## TASK-005: a\n## Task A2: b").by_id) == ["TASK-005", "A2"]
    entries = '[{"id": "repair", "title": "a"}, {"id": "a b", "title": "b"}, {"id": 1.10, "title": "c"}]'
    assert list(parse(entries, "prd.json").by_id) == ["repair-2", "a-b", "1.10"]
    assert parse("- [ ] a\n- [ ] b", ids=["x", "y"]).by_id["y"].after == ("x",)


@pytest.mark.parametrize(
    ("field", "command"),
    [
        ("`make test`", "make test"),
        ("`npm test` and `npm run lint` pass", "npm test && npm run lint"),
        ("pytest -k 'the total'", "pytest -k 'the total'"),
        ("\n    ```sh\n    make\n    ./check\n    ```", "set -e\nmake\n./check"),
        ("`grep TODO src` finds nothing", None),
        ("make sure that it works", None),
        ("test login manually", None),
        ("`README.md`", None),
        ("`pytest <test file>`", None),
        ("`[a command]`", None),
        ("Open the page", None),
    ],
)
def test_verify_is_a_command_or_nothing(field, command):
    assert parse(f"- [ ] a\n  - **Verify**: {field}\n  - **Done when**: ok").tasks[0].verify == command


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.md", b"", "No task found in a.md"),
        ("a.md", b"# Plan\n```\n- [ ] a\n```", "line 3 (in a code fence)"),
        ("a.md", b"- [ ] a\n- [ ] caf\xe9", "a.md, line 2: not UTF-8"),
        ("a.md", b"- [ ] T1 a\n- [ ] T2 b (depends on T7)", "line 2: the task depends on `T7`"),
        ("a.md", b"- [ ] T1 a (depends on T2)\n- [ ] T2 b (depends on T1)", "cycle: T1 -> T2 -> T1"),
        ("a.md", b"".join(b"  " * n + b"- [ ] a\n" for n in range(50)), "nested too deeply"),
        ("a.md", b"- [ ] a\n" * 20_001, "too large"),
        ("a.md", b" " * 10_000_001, "too large"),
        ("a.json", b'{"tasks": [\n{"title": }]}', "a.json, line 2: not valid JSON"),
        ("a.json", b'{"tasks": []}', "No task found"),
        ("a.json", b'{"name": "x"}', "no list of tasks"),
        ("a.json", b'[\n{"title": "a", "passes": "maybe"}]', "line 2: `passes` must be true or false"),
        ("a.json", b'[{"title": "a", "dependsOn": ["b"]}]', "depends on `b`"),
        ("a.json", b"[" * 100_000, "nested too deeply"),
        ("a.yaml", b"tasks:\n  - title: a: b\n", "a.yaml, line 2: not valid YAML"),
        ("a.yaml", b"tasks:\n  - completed: false\n", "line 2: this task has no title"),
        ("a.yaml", b"tasks:\n- title: a\n  title: b\n", "line 3: the key `title` is repeated"),
        ("a.yaml", b"tasks:\n- &a {title: a}\n- *a\n", "alias"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_the_file_and_the_place(name, data, message):
    with pytest.raises(RalphError, match=re.escape(message)):
        read(data, name)


@pytest.mark.parametrize(
    ("ending", "is_done"),
    [
        (" [x]", True),
        (" **[DONE]**", True),
        (" - Complete", True),
        ("(x)", False),
        (" a[x]", False),
        ("(done)", False),
    ],
)
def test_code_in_a_heading_is_not_a_tick(ending, is_done):
    assert parse(f"### Task 1: Add f{ending}").tasks[0].done == is_done
