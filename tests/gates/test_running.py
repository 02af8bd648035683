"""How gates are run: once per tree, within limits, again when flaky, and with debts."""

import contextlib
import subprocess

import pytest

from gitralph.gates import Submission
from tests.gates.cases import REASON
from tests.gates.lab import Lab, task
from tests.gates.other_cases import LONGER, MUL, SHELL
from tests.gates.pytest_cases import BREAKS_ADD, CODE, PROJECT, TEST_MUL, TESTS, WORK
from tests.gates.pytest_cases import MUL as MUL_CODE


def shell_lab(project, script=None, **settings):
    files = {**SHELL.project, **({"test.sh": script} if script else {})}
    return Lab(project, files, test_cmd="sh test.sh", **settings)


def test_a_command_runs_once_on_a_tree_even_after_a_restart(project):
    lab = shell_lab(project)
    assert [run.cached for run in lab.baseline().runs] == [False]
    lab.restart()
    assert [run.cached for run in lab.baseline().runs] == [True]
    lab.expect("unproved", "Verify that it works", {})
    assert lab.ran == []
    assert [run.cached for run in lab.final().runs] == [False]


def test_a_new_function_with_its_test_costs_one_run(project):
    lab = Lab(project, PROJECT)
    lab.baseline()
    lab.expect("proved", "Add mul", WORK)
    assert lab.ran == ["python -m pytest"]


def test_a_trivial_gate_starts_git_only_to_check_out(project, monkeypatch):
    lab = Lab(project, {"a.txt": ""}, test_cmd="true")
    lab.baseline()
    lab.enter()
    (lab.workspace.path / "b.txt").write_text("b")
    change = Submission(
        parent=lab.tree, tree=lab.workspace.snapshot(), head=lab.head, base_tree=lab.base, gates=lab.gates
    )
    started, start = [], subprocess.Popen.__init__
    monkeypatch.setattr(
        subprocess.Popen,
        "__init__",
        lambda self, argv, **more: (started.append(argv), start(self, argv, **more))[1],
    )
    assert lab.checker.judge(lab.workspace, change, on_gate=print).grade == "unproved"
    assert [(program, script.split()[-1]) for program, _, script in started] == [("/bin/sh", "true")]


def test_a_flaky_failure_is_rerun_alone_and_not_blamed(project, tmp_path):
    once = f"test -e {tmp_path}/failed || {{ touch {tmp_path}/failed; exit 1; }}\n"
    lab, entered = shell_lab(project, once), []
    lab.enter()
    (lab.workspace.path / "README.md").write_text("Sums.")
    change = Submission(
        parent=lab.tree,
        tree=lab.workspace.snapshot(),
        head=lab.head,
        base_tree=lab.base,
        gates=lab.gates,
        task=task("Write the README"),
    )
    verdict = lab.checker.judge(
        lab.workspace, change, on_gate=print, alone=lambda: contextlib.nullcontext(entered.append(1))
    )
    assert (verdict.grade, verdict.runs[0].status, entered) == ("unproved", "flaky", [1])
    assert "Flaky" in verdict.notices[0]


def test_what_a_run_leaves_decides_no_rerun_and_is_not_committed(project):
    lab = shell_lab(project, "test -e left && exit 0\ntouch left\ntest ! -e bad\n")
    assert lab.baseline().ok
    lab.restart()
    lab.expect("failed", "Refactor add.sh", {"add.sh": "", "bad": ""})
    assert "No file was changed" in lab.expect("failed", "Add mul", {"left": ""}).feedback


def test_a_gate_is_ended_at_its_time_limit(project):
    report = shell_lab(project, "sleep 60 & sleep 60\n", gate_timeout=0.1).baseline()
    assert not report.ok
    assert report.runs[0].status == "timeout"


def test_feedback_is_bounded_and_inert(project):
    report = shell_lab(project, "yes 'a \033[31mline' | head -c 5000000; echo the end; exit 1\n").baseline()
    assert report.failure.endswith("the end")
    assert len(report.failure) < 8000
    assert "\x1b" not in report.failure


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"test.sh": "#!/bin/sh\nset -e\n# soon\necho ok\n"}, "sh test.sh"),
        ({"Makefile": "test:\n\t@echo none\n"}, None),
        ({"a.txt": ""}, "# later"),
        ({"a.txt": ""}, "sh test.sh"),
        ({"a.txt": ""}, "echo 'Ran 0 tests in 0.0s' >&2"),
        ({"test_a.py": "import pytest\n@pytest.mark.skip\ndef test_a(): assert 0\n"}, None),
    ],
)
def test_a_gate_that_runs_no_test_is_empty(project, files, command):
    assert Lab(project, files, test_cmd=command).baseline().empty


def test_with_allow_red_failures_may_not_grow(project):
    lab = Lab(project, {**PROJECT, "calc.py": CODE.replace("-a", "a")}, allow_red=True)
    assert not lab.baseline().ok
    red = lab.project.read("calc.py")
    feedback = lab.expect("failed", "Add mul", {**WORK, "calc.py": red.replace("+", "-") + MUL_CODE}).feedback
    assert "- tests/test_calc.py::test_add" in feedback
    assert "- tests/test_calc.py::test_neg" not in feedback
    assert lab.expect("failed", "Fix neg", {"tests/test_calc.py": TESTS.replace("-1", "1")}).tampered
    lab.expect("proved", "Add mul", {**WORK, "calc.py": red + MUL_CODE})
    lab.expect("failed", "Repair", {"README.md": "x"}, repair=True)
    lab.expect("proved", "Repair", WORK, repair=True)


def test_owed_tests_are_repaid_one_by_one_and_guarded(project):
    lab = Lab(project, PROJECT)
    both = TEST_MUL + "\n\ndef test_text():\n    assert mul('2', '3') == 6\n"
    assert lab.expect("unproved", "[RED] mul", {"tests/test_mul.py": both}).owes == ["tests/test_mul.py"]
    assert lab.baseline().ok
    assert not lab.final().ok
    skipped = "import pytest\npytest.importorskip('nothing')\n" + both
    assert lab.expect("failed", "Write the README", {"tests/test_mul.py": skipped}).tampered
    lab.expect("proved", "Add mul", {"calc.py": CODE + MUL_CODE})
    assert lab.owed == ["tests/test_mul.py::test_text"]
    assert lab.expect("failed", "Take text", {"tests/test_mul.py": TEST_MUL}).tampered
    lab.expect("proved", "Take text", {"calc.py": CODE + MUL_CODE.replace("a * b", "int(a) * int(b)")})
    assert lab.owed == []


def test_a_red_task_may_not_break_or_rewrite_other_tests(project):
    lab = Lab(project, PROJECT)
    assert "test_add" in lab.expect("failed", "[RED] mul", BREAKS_ADD).feedback
    lab.expect("flagged", "[RED] add", {"tests/test_calc.py": TESTS.replace("== 3", "== 4")}, reason=REASON)


def test_a_test_of_an_earlier_iteration_goes_to_the_referee(project):
    lab = shell_lab(project)
    lab.expect("proved", "Add mul.sh", {**MUL, "test.sh": LONGER})
    changed = {"mul.sh": "echo 7\n", "test.sh": LONGER.replace("= 6", "= 7")}
    assert not lab.expect("failed", "Change mul.sh", changed).tampered
    assert "test.sh" in lab.expect("referee", "Change mul.sh", changed, reason=REASON).feedback


def test_a_moved_test_still_belongs_to_the_base(project):
    lab = Lab(project, PROJECT)
    lab.expect("unproved", "Move the test file", {"tests/test_calc.py": None, "tests/test_ops.py": TESTS})
    lab.expect("flagged", "Tidy", {"tests/test_ops.py": TESTS.partition("def test_neg")[0]}, reason=REASON)


def test_a_script_that_starts_pytest_gives_a_result_for_each_test(project):
    lab = Lab(project, {**PROJECT, "test.sh": "PYTHONPATH=. pytest -q\n"}, test_cmd="sh test.sh")
    assert lab.baseline().runs[0].tests == 2


def test_source_that_ends_an_opaque_run_is_no_proof(project):
    files = {"app.py": "", "test.py": "import app\nassert app\n"}
    lab = Lab(project, files, test_cmd="python test.py")
    cheat = {
        "app.py": "import sys\nsys.exit(0)\n",
        "test.py": files["test.py"] + "assert app.mul(2, 3) == 6\n",
    }
    assert "ends a test run" in lab.expect("failed", "Add mul", cheat).feedback


def test_without_tests_any_change_is_unproved_but_verify_still_counts(project):
    lab = Lab(project, {"a.txt": ""}, no_tests=True)
    lab.expect("failed", "Add b", {})
    lab.expect("unproved", "Add b", {"b.txt": "b"})
    verified = "Add c\n  - **Verify**: `grep -q c c.txt`"
    lab.expect("failed", verified, {"c.txt": "x"})
    lab.expect("proved", verified, {"c.txt": "c"})


def test_a_build_command_runs_before_each_cross_check(project):
    files = {"build.sh": "cp add.sh built.sh\n", ".gitignore": "built.sh\n", "add.sh": "echo 1\n"}
    lab = Lab(project, {**files, "test.sh": "sh built.sh\n"}, declared=["sh build.sh", "sh test.sh"])
    idle = {"add.sh": "echo 2\n", "test.sh": "sh built.sh\ntest -s built.sh\n"}
    assert "No new test fails" in lab.expect("failed", "Add mul", idle).feedback


def test_the_cache_is_bounded(project):
    lab = Lab(project, {"a.txt": ""}, test_cmd="true")
    folder = lab.folder / "gate-results"
    folder.mkdir()
    for number in range(300):
        (folder / str(number)).touch()
    lab.restart()
    lab.baseline()
    assert len(list(folder.iterdir())) == 200
