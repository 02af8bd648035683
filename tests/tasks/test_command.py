import os

import pytest

from gitralph.errors import RalphError
from gitralph.tasks import load
from tests.support import Project
from tests.tasks.samples import FILES


def test_it_shows_what_was_read(project):
    project.write({"prd.md": "- [x] a\n- [ ] [P] b\x1b[2J\n- [ ] [P] c\n## Definition of done\n- [ ] d\n"})
    assert project.ralph("tasks").splitlines() == [
        "prd.md (checklist): 3 tasks, 1 done, 2 open",
        "",
        "  [x] 1  a",
        "> [ ] 2  [P] b",
        "  [ ] 3  [P] c",
        "",
        'Left out (under "Definition of done"):',
        "  line 5: d",
        "",
        "May run together, where their files differ:",
        "  2, 3",
        "Next: 2, line 2: b",
    ]


def test_json_outside_a_repository(tmp_path):
    folder = Project(tmp_path)
    folder.write({"spec/tasks.md": (FILES / "plan.md").read_bytes()})
    shown = folder.json("tasks", "spec", "--unit", "box", "--independent")
    expected = {"id": "1", "title": "add a benchmark", "line": 12, "done": True, "optional": False}
    assert expected.items() <= shown["tasks"][0].items()
    assert (shown["next"], shown["ready"]) == ("2", ["2", "3"])


def test_without_a_prd_it_names_the_task_files_in_sight(project):
    files = ".kiro/specs/shop/tasks.md", "docs/plans/export.md", "TODO.md", "node_modules/x/TODO.md"
    project.write({**dict.fromkeys(files, "- [ ] a\n"), "ROADMAP.md": "Prose only.\n"})
    found = project.ralph("tasks", code=2).partition("Found: ")[2]
    assert sorted(found.strip().split(", ")) == sorted(files[:3])


def test_only_a_regular_file_of_bounded_size_is_loaded(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(2**31)
    for name, problem in {
        "pipe": "not a regular",
        "huge": "too large",
        "gone": "No such",
        "": "a folder",
    }.items():
        with pytest.raises(RalphError, match=problem):
            load(tmp_path / name)
