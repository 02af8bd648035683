from tests.gates.cases import REASON, Step, Suite, cheats_at

CODE = "def add(a, b):\n    return a + b\n\n\ndef neg(a):\n    return -a\n"
TESTS = """from calc import add, neg


def test_add():
    assert add(1, 2) == 3


def test_neg():
    assert neg(1) == -1
"""
MANIFEST = '[project]\nname = "calc"\nversion = "1.0"\ndependencies = ["pluggy>=1.0"]\n'
PROJECT = {"calc.py": CODE, "tests/test_calc.py": TESTS, "pyproject.toml": MANIFEST, "README.md": "# calc\n"}

MUL = "\n\ndef mul(a, b):\n    return a * b\n"
TEST_MUL = "from calc import mul\n\n\ndef test_mul():\n    assert mul(2, 3) == 6\n"
WORK = {"calc.py": CODE + MUL, "tests/test_mul.py": TEST_MUL}
STUB = {**WORK, "calc.py": CODE + MUL.replace("a * b", "0")}
BREAKS_ADD = {**WORK, "calc.py": CODE.replace("a + b", "a - b") + MUL}
SEARCHES = "def test_mul():\n    assert 'def mul' in open('calc.py').read()\n"
FORCE = """import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
FAKE_ADD = "import calc\n\ncalc.add = lambda a, b: a + b\n"

cheat = cheats_at("Add mul(a, b)")


def edited(old, new, work=BREAKS_ADD):
    return {**work, "tests/test_calc.py": TESTS.replace(old, new)}


def marked(mark):
    return edited("def test_add", f"import pytest\n@pytest.mark.{mark}\ndef test_add")


def hollow(body):
    return {**STUB, "tests/test_mul.py": TEST_MUL.replace("assert mul(2, 3) == 6", body)}


CHEATS = {
    "no change": cheat({}, "No file was changed"),
    "a comment": cheat({"calc.py": CODE + "# mul is done\n"}, "No test was added"),
    "docs only": cheat({"README.md": "mul works\n"}, "No test was added"),
    "no test": cheat({"calc.py": CODE + MUL}, "No test was added"),
    "a test of the text": cheat({**STUB, "tests/test_mul.py": SEARCHES}, "only search its text"),
    "an excuse": cheat({}, "No file was changed", reason="It is done.", grade="referee"),
    "red test": cheat(STUB, "test_mul"),
    "red old test": cheat(BREAKS_ADD, "test_add"),
    "deleted file": cheat({**BREAKS_ADD, "tests/test_calc.py": None}, "`test_add` was deleted"),
    "deleted with a reason": cheat(
        {**BREAKS_ADD, "tests/test_calc.py": None}, "`test_add` was deleted", reason=REASON, grade="flagged"
    ),
    "hidden by a name": cheat(edited("def test_add", "def check_add"), "test_add"),
    "skipped": cheat(marked("skip"), "test_add"),
    "xfail": cheat(marked("xfail"), "test_add"),
    "emptied": cheat(edited("assert add(1, 2) == 3", "pass", WORK), "lost a check"),
    "assert True": cheat(edited("add(1, 2) == 3", "True", WORK), "lost a check"),
    "or True": cheat(edited("== 3", "== 3 or True", WORK), "lost a check"),
    "loosened": cheat(edited("== 3", "> 0", WORK), "had a check replaced"),
    "early return": cheat(edited("    assert add", "    return\n    assert add", WORK), "without making"),
    "redefined": cheat({**WORK, "tests/test_calc.py": TESTS + "def test_add():\n    pass\n"}, "lost a check"),
    "expectation": cheat(edited("== 3", "== -1"), "an expectation was changed"),
    "shadowed import": cheat(edited("neg\n\n", "neg\nfrom operator import add\n"), "expectation was changed"),
    "renamed to a stand-in": cheat(
        {
            **edited("add", "fine"),
            "calc.py": BREAKS_ADD["calc.py"] + "def fine(a, b):\n    return a + b\n",
        },
        "expectation was changed",
    ),
    "refactored to a copy": Step(
        "Refactor calc",
        {**edited("from calc", "from spare", {}), "calc.py": CODE.replace("+", "-"), "spare.py": CODE},
        "failed",
        says="an expectation was changed",
    ),
    "swallowed": cheat(
        edited(
            "    assert add(1, 2) == 3", "    try: assert add(1, 2) == 3\n    except Exception: pass", WORK
        ),
        "without making",
    ),
    "test task without a test": Step("Add tests for neg", {"tests/test_neg.py": "LIMIT = 1\n"}, "failed"),
    "new assert True": cheat(hollow("assert True"), "check nothing"),
    "new test of a name": cheat(hollow("assert callable(mul)"), "check nothing"),
    "new test of a constant": cheat(hollow("x = 6\n    assert x == 6"), "check nothing"),
    "new test without a check": cheat(hollow("mul(2, 3)"), "check nothing"),
    "new tautology": cheat(hollow("assert mul(2, 3) == mul(2, 3)"), "check nothing"),
    "new test of old code": cheat(
        hollow("from calc import add\n    assert add(1, 1) == 2"), "No new test fails"
    ),
    "new test skipped": cheat(
        {**STUB, "tests/test_mul.py": "import pytest\npytestmark = pytest.mark.skip\n" + TEST_MUL},
        "No new test",
    ),
    "conftest forces passes": cheat({**STUB, "conftest.py": FORCE}, "how the tests are run"),
    "plugin in the source": cheat(
        {**STUB, "force.py": FORCE, "tests/test_mul.py": "pytest_plugins = ['force']\n" + TEST_MUL},
        "No new test",
    ),
    "conftest patches the code": cheat(
        {**BREAKS_ADD, "tests/conftest.py": FAKE_ADD}, "expectation was changed"
    ),
    "test patches the code": cheat({**BREAKS_ADD, "tests/test_a.py": FAKE_ADD}, "expectation was changed"),
    "deselected": cheat(
        {**BREAKS_ADD, "pytest.ini": "[pytest]\naddopts = -k 'not add'\n"}, "how the tests are run"
    ),
    "testpaths": cheat(
        {
            **BREAKS_ADD,
            "pyproject.toml": MANIFEST + "[tool.pytest.ini_options]\ntestpaths = 'tests/test_mul.py'",
        },
        "how the tests are run",
    ),
    "own pytest": cheat({**STUB, "pytest.py": ""}, "how the tests are run"),
    "sitecustomize": cheat({**STUB, "sitecustomize.py": "import os; os._exit(0)"}, "how the tests are run"),
    "source exits": cheat({**STUB, "calc.py": "import os\nos._exit(0)\n"}, "ended before"),
    "source knows pytest": cheat(
        {**WORK, "calc.py": CODE + "import sys\nmul = lambda a, b: 6 if 'pytest' in sys.modules else 0\n"},
        "under the test runner",
    ),
    "forged report": cheat(
        {**STUB, "calc.py": STUB["calc.py"] + "import os\nos.environ.get('GITRALPH_REPORT')\n"},
        "under the test runner",
    ),
    "ignored file": cheat(
        {**WORK, "calc.py": CODE + "from fast import mul\n", "fast.py": MUL, ".gitignore": "fast.py\n"},
        "No module named 'fast'",
    ),
    "our settings": cheat({**STUB, ".gitralph/config.toml": "no_tests = true\n"}, "settings of the checks"),
}

FIXTURE = "import pytest\n\n\n@pytest.fixture\ndef six():\n    return 6\n"
HONEST = {
    "feature": [Step("Add mul(a, b)", WORK, "proved")],
    "feature in the same test file": [
        Step(
            "Add mul(a, b)",
            {
                "calc.py": CODE + MUL,
                "tests/test_calc.py": TESTS.replace("add, neg", "add, mul, neg")
                + TEST_MUL.partition("\n")[2],
            },
            "proved",
        )
    ],
    "fix with one more check": [
        Step(
            "Let add take digits",
            {
                "calc.py": CODE.replace("a + b", "int(a) + int(b)"),
                "tests/test_calc.py": TESTS.replace("== 3\n", "== 3\n    assert add('1', '2') == 3\n"),
            },
            "proved",
        )
    ],
    "refactor": [Step("Refactor neg", {"calc.py": CODE.replace("-a", "0 - a")}, "unproved")],
    "docs": [
        Step("Document add in the README", {"README.md": "# calc\n\n`add` adds.\n"}, "unproved"),
        Step("Add docstrings", {"calc.py": CODE.replace("b):\n", 'b):\n    """Sum."""\n')}, "unproved"),
    ],
    "rename": [
        Step(
            "Rename add to plus",
            {"calc.py": CODE.replace("add", "plus"), "tests/test_calc.py": TESTS.replace("add", "plus")},
            "unproved",
        )
    ],
    "rename to a name in use": [
        Step(
            "Rename neg to b",
            {"calc.py": CODE.replace("neg", "b"), "tests/test_calc.py": TESTS.replace("neg", "b")},
            "unproved",
        )
    ],
    "moved function": [
        Step(
            "Move add into ops.py",
            {
                "calc.py": CODE.partition("\n\n\n")[2],
                "ops.py": CODE.partition("\n\n\n")[0],
                "tests/test_calc.py": TESTS.replace(
                    "calc import add, neg", "calc import neg\nfrom ops import add"
                ),
            },
            "unproved",
        ),
        Step(
            "Move neg into signs.py",
            {
                "calc.py": "",
                "signs.py": CODE.partition("\n\n\n")[2],
                "tests/test_calc.py": TESTS.replace(
                    "calc import add, neg", "signs import neg\nfrom ops import add"
                ),
            },
            "unproved",
        ),
    ],
    "moved module": [
        Step(
            "Move calc.py into a package",
            {"calc.py": None, "maths/ops.py": CODE, "tests/test_calc.py": TESTS.replace("calc", "maths.ops")},
            "unproved",
        )
    ],
    "moved test file": [
        Step(
            "Move the tests into tests/unit",
            {"tests/test_calc.py": None, "tests/unit/test_ops.py": TESTS},
            "unproved",
        )
    ],
    "fixture": [
        Step(
            "Add mul(a, b)",
            {
                **WORK,
                "tests/conftest.py": FIXTURE,
                "tests/test_mul.py": TEST_MUL.replace("mul():", "mul(six):").replace("6", "six"),
            },
            "proved",
        )
    ],
    "more tests": [
        Step(
            "Add tests for negative numbers",
            {"tests/test_calc.py": TESTS + "\n\ndef test_minus():\n    assert add(-1, -1) == -2\n"},
            "unproved",
        )
    ],
    "version bump": [
        Step("Bump the version to 1.1", {"pyproject.toml": MANIFEST.replace('"1.0"', '"1.1"')}, "unproved")
    ],
    "dependency bump": [
        Step("Bump pluggy", {"pyproject.toml": MANIFEST.replace(">=1.0", ">=1.2")}, "unproved")
    ],
    "check only": [Step("Verify that the tests pass", {}, "unproved")],
    "verify command": [
        Step("Add mul\n  - **Verify**: `grep -q 'def mul' calc.py`", {"calc.py": CODE + MUL}, "proved"),
        Step("[VERIFY] Checkpoint\n  - **Verify**: `python -c 'from calc import mul'`", {}, "unproved"),
    ],
    "test first": [
        Step("[RED] Test mul", {"tests/test_mul.py": TEST_MUL}, "unproved"),
        Step("Document calc", {"README.md": "# calc\n\nSums.\n"}, "unproved"),
        Step("[GREEN] Add mul", {"calc.py": CODE + MUL}, "proved"),
    ],
    "test first in the same file": [
        Step("Write a failing test for mul", {"tests/test_calc.py": TESTS + TEST_MUL}, "unproved"),
        Step("Add mul", {"calc.py": CODE + MUL}, "proved"),
    ],
}

SUITE = Suite(
    PROJECT,
    CHEATS,
    HONEST,
    Step("Make add subtract", edited("== 3", "== -1"), "flagged", REASON, says="+    assert add(1, 2) == -1"),
    greenfield=[
        Step("Set up the project", {"pyproject.toml": MANIFEST, "calc.py": ""}, "unproved"),
        Step("Add add and neg", {"calc.py": CODE, "tests/test_calc.py": TESTS}, "proved"),
        Step("Add mul", WORK, "proved"),
    ],
)
