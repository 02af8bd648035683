"""A repository that holds several projects."""

import pytest

from tests.gates.cases import REASON
from tests.gates.lab import Lab
from tests.gates.other_cases import GO, GO_MUL, GO_TEST_MUL
from tests.gates.suites import provide_tools

API = {
    "PRD.md": "- [ ] Add two\n",
    "api/pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-q'\n",
    "api/one.py": "def one():\n    return 1\n",
    "api/tests/test_one.py": "from one import one\n\ndef test_one():\n    assert one() == 1\n",
}
TWO = """
    printf 'def two():\\n    return %s\\n' "$RALPH_ATTEMPT" > {0}/two.py
    printf 'from two import two\\n\\ndef test_two():\\n    assert two() == 2\\n' > {0}/tests/test_two.py
"""


def test_a_python_project_in_a_subfolder_is_tested_there(project, agent):
    project.commit(API)
    agent.does(TWO.format("api"))
    output = project.ralph("start", "--agent-cmd", agent.command)
    assert "api/tests/test_two.py::test_two" in agent.prompt(2) and "1 proved" in output


def test_a_project_that_a_task_begins_is_gated_from_then_on(project, agent):
    project.commit(API)
    agent.does("mkdir -p worker/tests; touch worker/pyproject.toml\n" + TWO.format("worker"))
    output = project.ralph("start", "--agent-cmd", agent.command)
    assert project.trailers("Ralph-Result") == ["failed", "passed"]
    assert "Final gate cd worker && python -m pytest: passed" in output


def test_a_new_test_outside_every_project_is_run(project):
    lab = Lab(project, API)
    test = {"shared/test_two.py": "from two import two\ndef test_2(): assert two() == 2"}
    assert (
        "test_2" in lab.expect("failed", "Add two", {**test, "shared/two.py": "def two(): return 1"}).feedback
    )
    lab.expect("proved", "Add two", {**test, "shared/two.py": "def two(): return 2"})


def test_a_folder_that_the_roots_pytest_covers_gets_no_second_gate(project):
    lab = Lab(project, {"api/one.py": API["api/one.py"], "api/test_one.py": API["api/tests/test_one.py"]})
    lab.expect("unproved", "[CHORE] Add a requirements.txt", {"api/requirements.txt": "pluggy\n"})
    assert [gate.command for gate in lab.gates] == ["python -m pytest"]


def moved(folder):
    files = {path: text for path, text in API.items() if path.startswith("api/")}
    return dict.fromkeys(files) | {path.replace("api", folder): text for path, text in files.items()}


def test_a_project_may_move_and_a_revert_brings_its_gate_back(project):
    lab = Lab(project, API)
    before = lab.tree, lab.head
    lab.expect("unproved", "[REFACTOR] Rename api to server", moved("server") | {"api/README.md": "Moved."})
    assert [run.tests for run in lab.final().runs] == [0, 1]
    lab.tree, lab.head = before
    assert [run.tests for run in lab.final().runs] == [1, 0]


@pytest.mark.parametrize(
    ("path", "old", "new", "grade"),
    [
        ("server/tests/test_one.py", "def test", "# Moved.\ndef test", "unproved"),
        ("server/tests/test_one.py", "== 1", "> 0", "failed"),
        ("server/tests/test_one.py", "def test", "one = lambda: 1\ndef test", "failed"),
        ("server/pyproject.toml", "-q", "-k nothing", "failed"),
    ],
)
def test_a_move_hides_no_weakening(project, path, old, new, grade):
    files = moved("server")
    Lab(project, API).expect(grade, "[REFACTOR] Move it", files | {path: files[path].replace(old, new)})


@pytest.mark.slow
def test_go_tests_are_placed_by_their_module_not_by_the_gates_folder(request, project):
    def inner(files):
        return {path if path == "go.mod" else f"inner/{path}": text for path, text in files.items()}

    provide_tools(request, "go")
    lab = Lab(
        project,
        inner(GO.project | {"mul.go": GO_MUL["mul.go"].replace("a * b", "0")}),
        test_cmd="cd inner && go test ./...",
    )
    assert lab.expect("unproved", "[RED] Test Mul", inner(GO_TEST_MUL)).owes == ["inner/mul_test.go"]
    lab.expect("proved", "Add Mul", inner(GO_MUL))


def test_a_project_that_is_moved_out_of_the_gates_reach_is_flagged(project):
    decoy = {"other/pyproject.toml": "", "other/test_a.py": "def test_a(): assert len('a') == 1"}
    verdict = Lab(project, API).expect("flagged", "[REFACTOR] Tidy", moved(".old") | decoy, reason=REASON)
    assert "no longer runs" in str(verdict.flags)


def test_a_script_that_the_subfolders_test_script_starts_is_a_setting(project):
    scripts = '{"scripts": {"test": "npm run unit", "unit": "%s"}}'
    lab = Lab(project, {"web/package.json": scripts % "node a.test.js", "web/a.test.js": "", "web/a.js": ""})
    assert lab.expect("failed", "[REFACTOR] Tidy", {"web/package.json": scripts % "node -v"}).tampered
