"""Test-first work: what is honest gets through, and no way through lets an owed test be dodged."""

import pytest

from tests.gates import node_cases as js
from tests.gates.cases import REASON, Step
from tests.gates.lab import Lab
from tests.gates.pytest_cases import CODE, MUL, PROJECT, SEARCHES, TEST_MUL, TESTS
from tests.gates.suites import marked, provide_tools

DIV = "\n\ndef div(a, b):\n    return a // b\n"
TEST_DIV = "\n\ndef test_div():\n    assert div(6, 3) == 2\n"
BOTH = TEST_MUL.replace("import mul", "import mul, div") + TEST_DIV
IN_CLASSES = BOTH.replace("def test_div():\n", "class TestDiv:\n  def test_div(self):\n")
FIXTURE = "import pytest\nfrom calc import mul\n\n\n@pytest.fixture\ndef test_six():\n    return mul(2, 3)\n"
USES_FIXTURE = "def test_mul(test_six):\n    assert test_six == 6\n"
HELPER = "from calc import add\n\n\ndef three():\n    return add(1, 2)\n"
XFAIL = TEST_MUL.replace("def test", "import pytest\n@pytest.mark.xfail(strict=True)\ndef test")
SKIP_ALL = "import pytest\npytestmark = pytest.mark.skip\n"
HAS_MUL, HAS_BOTH = {"calc.py": CODE + MUL}, {"calc.py": CODE + MUL + DIV}
WRONG_MUL = {"calc.py": CODE + MUL.replace("a * b", "0")}
WRONG_DIV = {"calc.py": CODE + MUL + DIV.replace("a // b", "0")}
OWED, CONFTEST = "tests/test_mul.py", "tests/conftest.py"


def red(files):
    return Step("[RED] Test it", files, "unproved")


def green(files, grade="proved"):
    return Step("Implement it", files, grade)


def refused(files, says="", task="Implement it"):
    return Step(task, files, "failed", says=says)


def moved(text, to="tests/test_ops.py"):
    return {OWED: None, to: text}


def faked(text):
    return text.replace("from calc import mul", "from operator import mul")


def undivided(text):
    return text.replace("from calc import mul, div", "from operator import mul\nfrom calc import div")


# Each story is what the project has besides the usual files, and the steps.
PYTEST = {
    "conftest": ({}, [red({CONFTEST: FIXTURE, OWED: USES_FIXTURE}), green(HAS_MUL)]),
    "one of two": (
        {},
        [
            red({OWED: BOTH}),
            refused({"calc.py": CODE + "\n\ndef other(mul):\n    return mul\n"}, "cannot import name"),
            green(HAS_MUL, "unproved"),
            green({**HAS_BOTH, **moved(BOTH)}),
        ],
    ),
    "conftest cheats": (
        {CONFTEST: "import pytest\n"},
        [
            refused({CONFTEST: FIXTURE}, "adds none", "[RED] Test it"),
            red({CONFTEST: FIXTURE, OWED: USES_FIXTURE, "tests/six.json": "6", "tests/__init__.py": ""}),
            refused({CONFTEST: faked(FIXTURE)}, "expectation"),
            refused({**WRONG_MUL, CONFTEST: FIXTURE.replace("mul(2, 3)", "6")}, "rewritten"),
            refused({**WRONG_MUL, CONFTEST: FIXTURE.replace("return", "pytest.skip()\n    return")}, "skip"),
            refused({**WRONG_MUL, OWED: None}, "deleted"),
            refused({**WRONG_MUL, OWED: SKIP_ALL + USES_FIXTURE}, "skipped"),
            refused(WRONG_MUL, "assert 0 == 6"),
            green(HAS_MUL),
        ],
    ),
    "conftest hides no expectation": (
        {
            "tests/three": "3",
            "tests/test_data.py": "def test_it():\n    assert open('tests/three').read() == '3'\n",
        },
        [refused({CONFTEST: FIXTURE, OWED: USES_FIXTURE, "tests/three": "4"}, "test_it", "[RED] Test it")],
    ),
    "nested conftest": (
        {},
        [red({"tests/unit/conftest.py": FIXTURE, "tests/unit/test_mul.py": USES_FIXTURE}), green(HAS_MUL)],
    ),
    "conftest with two": (
        {},
        [
            red({CONFTEST: FIXTURE.replace("import mul", "import mul, div"), OWED: USES_FIXTURE}),
            refused({**HAS_MUL, **moved(USES_FIXTURE, "tests/later.py")}, "do not run"),
            refused({**WRONG_MUL, CONFTEST: faked(FIXTURE) + "from calc import div\n"}, "what it uses"),
            green(HAS_MUL, "unproved"),
            green(HAS_BOTH),
        ],
    ),
    "conftest loads first": (
        {},
        [
            red({CONFTEST: FIXTURE, OWED: "from calc import div\n" + USES_FIXTURE + TEST_DIV}),
            refused({**WRONG_MUL, CONFTEST: faked(FIXTURE)}, "what it uses"),
            green(HAS_MUL, "unproved"),
            refused({CONFTEST: faked(FIXTURE)}, "what it uses", "Refactor the fixtures"),
            green({**HAS_BOTH, **moved("from calc import div\n" + USES_FIXTURE + TEST_DIV)}),
        ],
    ),
    "shared helper": (
        {
            "tests/helpers.py": HELPER,
            "tests/test_three.py": "from helpers import three\ndef test_3(): assert three() == 3\n",
        },
        [
            red(
                {
                    "tests/helpers.py": HELPER + "from calc import mul\ndef six(): return mul(2, 3)\n",
                    OWED: "from helpers import six\ndef test_six(): assert six() == 6\n",
                }
            ),
            green(HAS_MUL),
        ],
    ),
    "new helper with two": (
        {},
        [
            red(
                {
                    "tests/helpers.py": "from calc import mul, div\ndef six(): return div(mul(6, 2), 2)\n",
                    OWED: "from helpers import six\ndef test_six(): assert six() == 6\n",
                }
            ),
            green(HAS_MUL, "unproved"),
            green(HAS_BOTH),
        ],
    ),
    "one of two cheats": (
        {},
        [
            red({OWED: IN_CLASSES}),
            refused({}, "No file was changed"),
            refused({"calc.py": CODE + "# def mul(a, b):\n"}, "No test was added"),
            refused({"calc.py": CODE.replace("a + b", "b + a")}, "No test was added"),
            refused({"elsewhere.py": MUL}, "cannot import name 'mul'"),
            refused({**WRONG_MUL, OWED: undivided(IN_CLASSES)}, "what it uses"),
            refused({**HAS_MUL, OWED: SKIP_ALL + IN_CLASSES}, "what it uses"),
            refused({**HAS_MUL, OWED: IN_CLASSES.replace("TestDiv", "Later")}, "what it uses"),
            refused({**HAS_MUL, OWED: TEST_MUL}, "deleted"),
            green(HAS_MUL, "unproved"),
            refused({"calc.py": CODE + MUL + "    # more\n"}, "No test was added"),
            refused(WRONG_DIV, "assert 0 == 2"),
            refused({**WRONG_DIV, OWED: IN_CLASSES.replace("TestDiv", "Later")}, "do not run"),
            green(HAS_BOTH),
        ],
    ),
    "tests of another form": (
        {"pytest.ini": "[pytest]\npython_functions = test_* should_*\n"},
        [
            red({OWED: TEST_MUL.replace("test_", "should_")}),
            refused({**WRONG_MUL, OWED: SKIP_ALL + TEST_MUL.replace("test_", "should_")}, "skipped"),
            green(HAS_MUL),
        ],
    ),
    "the second first": (
        {},
        [red({OWED: BOTH}), green({"calc.py": CODE + DIV}, "unproved"), green(HAS_BOTH)],
    ),
    "two red tasks in one file": ({}, [red({OWED: TEST_MUL}), red({OWED: BOTH}), green(HAS_BOTH)]),
    "expected to fail": (
        {},
        [
            refused({OWED: XFAIL}, "Remove the marks", "[RED] Test it"),
            refused({OWED: SKIP_ALL + TEST_MUL}, "Remove the marks", "Write a failing test for mul"),
            Step("[RED] Test it", {OWED: XFAIL}, "referee", REASON, says="`test_mul`"),
            refused({**WRONG_MUL, OWED: TEST_MUL.replace("6", "0")}, "check replaced"),
            green({**HAS_MUL, OWED: TEST_MUL}),
        ],
    ),
    "a known bug": ({**WRONG_MUL, OWED: XFAIL}, [green({**HAS_MUL, OWED: TEST_MUL})]),
    "move cheats": (
        {},
        [
            red({OWED: TEST_MUL}),
            refused({**HAS_MUL, **moved(TEST_MUL, "tests/later.py")}, "do not run"),
            refused({**WRONG_MUL, **moved(faked(TEST_MUL))}, "what it uses"),
            refused({**WRONG_MUL, **moved(TEST_MUL + MUL)}, "what it uses"),
            refused({**WRONG_MUL, **moved(TEST_MUL.replace("6", "0"))}, "check replaced"),
            refused({**WRONG_MUL, **moved(SKIP_ALL + TEST_MUL)}, "skipped"),
            refused({**WRONG_MUL, **moved(TEST_MUL)}, "assert 0 == 6"),
            green({**HAS_MUL, **moved(TESTS + TEST_MUL, "tests/test_calc.py")}),
        ],
    ),
    "moved while set aside": (
        {},
        [
            red({"tests/test_calc.py": TESTS + BOTH}),
            green({**HAS_MUL, "tests/test_calc.py": None, OWED: TESTS + BOTH}, "unproved"),
            refused({**HAS_MUL, OWED: TESTS + TEST_MUL}, "deleted"),
            green(HAS_BOTH),
        ],
    ),
    "moved while failing": (
        {"calc.py": CODE + MUL.replace("a * b", "0") + DIV.replace("a // b", "0")},
        [
            red({OWED: BOTH}),
            refused(moved(undivided(BOTH)), "what it uses"),
            green({**WRONG_DIV, **moved(BOTH)}),
            refused({"tests/test_ops.py": TEST_MUL}, "deleted"),
            green({**HAS_BOTH, "tests/test_ops.py": BOTH.replace("test_div", "test_divides")}),
        ],
    ),
    "search": (
        {},
        [
            red({OWED: SEARCHES}),
            refused(WRONG_MUL, "only search the text"),
            green({**HAS_MUL, "tests/test_ops.py": TEST_MUL}),
        ],
    ),
}

JS_OWED, JS_HAS_MUL = "mul.test.js", {"calc.js": js.CODE + js.MUL}
JS_WRONG = {"calc.js": js.CODE + js.MUL.replace("a * b", "0")}
JS_MODULE = js.TEST_MUL.replace("calc.js", "mul.js")
JS_BOTH = (
    JS_MODULE + "import { div } from './div.js';\ntest('divides', () => { expect(div(6, 3)).toBe(2); });\n"
)
JS_FAILS = js.TEST_MUL.replace("test(", "test.fails(")
VITEST = {
    "set-up file": (
        {
            "vitest.config.js": "export default { test: { setupFiles: ['./vitest.setup.js'] } };\n",
            "vitest.setup.js": "\n",
        },
        [
            red(
                {
                    "vitest.setup.js": "import { mul } from './mul.js';\nglobalThis.mul = mul;\n",
                    JS_OWED: js.TEST_MUL.replace("import { mul } from './calc.js';\n", ""),
                }
            ),
            refused({"vitest.setup.js": "globalThis.mul = () => 6;\n"}),
            green({"mul.js": js.MUL}),
        ],
    ),
    "one of two": (
        {},
        [
            red({JS_OWED: JS_BOTH}),
            refused({"other.js": "export const other = 1;\n"}, "No test was added"),
            refused({"mul.js": js.MUL, JS_OWED: JS_BOTH + "vi.mock('./mul.js');\n"}, "what it uses"),
            green({"mul.js": js.MUL}, "unproved"),
            green({"div.js": "export const div = (a, b) => a / b;\n"}),
        ],
    ),
    "expected to fail": (
        {},
        [
            refused({JS_OWED: JS_FAILS}, "Remove the marks", "[RED] Test it"),
            Step("[RED] Test it", {JS_OWED: JS_FAILS}, "referee", REASON),
            green({**JS_HAS_MUL, JS_OWED: js.TEST_MUL}),
        ],
    ),
    "moved": (
        {},
        [
            red({JS_OWED: js.TEST_MUL}),
            refused({**JS_WRONG, JS_OWED: None, "ops.test.js": JS_FAILS}, "without making"),
            refused({**JS_WRONG, JS_OWED: None, "tests/later.js": js.TEST_MUL}, "no longer runs"),
            green({**JS_HAS_MUL, JS_OWED: None, "tests/ops.test.js": js.TEST_MUL.replace("./", "../")}),
        ],
    ),
    "search": (
        {},
        [
            red({JS_OWED: js.SEARCHES}),
            refused(JS_WRONG, "only search"),
            green({**JS_HAS_MUL, "ops.test.js": js.TEST_MUL}),
        ],
    ),
}
STORIES = {"pytest": (PROJECT, PYTEST), "vitest": (js.PROJECT, VITEST)}
QUICK = {("pytest", "conftest"), ("pytest", "one of two")}


@pytest.mark.parametrize(
    ("runner", "title"),
    [
        marked(runner, title, quick=(runner, title) in QUICK)
        for runner in STORIES
        for title in STORIES[runner][1]
    ],
)
def test_story(request, project, runner, title):
    provide_tools(request, runner)
    usual, stories = STORIES[runner]
    files, steps = stories[title]
    lab = Lab(project, {**usual, **files})
    for number, step in enumerate(steps):
        verdict = lab.judge(step.task, step.files, reason=step.reason)
        assert verdict.grade == step.grade, (number, verdict.feedback)
        assert step.says in verdict.feedback, number
    assert lab.owed == []


@pytest.mark.slow
def test_the_finish_needs_the_tests_that_a_task_only_worked_towards(project):
    lab = Lab(project, PROJECT)
    lab.expect("unproved", "[RED] Test it", {OWED: BOTH})
    lab.expect("unproved", "Implement mul", WRONG_MUL)
    assert not lab.final().ok
    lab.expect("proved", "Implement div", {"calc.py": WRONG_MUL["calc.py"] + DIV, **moved(BOTH)})
    assert lab.owed == ["tests/test_ops.py::test_mul"]
    assert "test_mul" in lab.final().failure


def test_the_finish_asks_no_tests_of_a_stored_helper(project):
    lab = Lab(project, {**PROJECT, **HAS_MUL, CONFTEST: FIXTURE, OWED: USES_FIXTURE})
    lab.owed = [f"{CONFTEST}@{'a' * 40}", "tests/six.json", OWED, "tests/test_gone.py"]
    assert lab.final().failure.splitlines()[1:] == ["- tests/test_gone.py"]
