"""Changes that sit close to the line, on each side of it. The gate is unittest, which starts fast."""

from gitralph.gates import describe_owed
from tests.gates.lab import Lab
from tests.gates.pytest_cases import CODE, MANIFEST, MUL

HEAD = "import unittest\nfrom unittest.mock import patch\nimport calc\n"
CASE = "class Case(unittest.TestCase):\n    def test_it(self):\n        {}\n"
OLD = HEAD + CASE.format("self.assertEqual(calc.add(1, 2), 3)")
PROJECT = {
    "calc.py": CODE,
    "test_old.py": OLD,
    "test_later.py": HEAD + "class Later(unittest.TestCase):\n    @unittest.skip('soon')\n"
    "    def test_later(self):\n        assert calc.neg('1') == -1\n",
    "pyproject.toml": MANIFEST,
    "README.md": "# calc\n",
    "tox.ini": "[testenv]\ndeps = six<1\n",
    "ruff.toml": "select = ['F']\n",
    ".github/ci.yml": "uses: actions/checkout@v3\n",
    "check_mul.sh": "grep mul calc.py\n",
}
ADD = "Add mul(a, b)"


def mul_with(body, head=""):
    return {"calc.py": CODE + MUL, "test_mul.py": HEAD + head + CASE.format(body)}


WORK = mul_with("assert calc.mul(2, 3) == 6")
SKIPPED = "    @unittest.expectedFailure\n    def test_rest(self):\n        assert calc.mul(0, 1)\n"
# Each is a title, the edits, and part of the feedback.
REFUSED = [
    (ADD, mul_with("assert calc.mul(2, 3) is not None"), "check nothing"),
    (ADD, mul_with("with patch('calc.mul', return_value=6): assert calc.mul(2, 3) == 6"), "check nothing"),
    (
        ADD,
        mul_with("assert 'def mul' in inspect.getsource(calc)", "import inspect\n"),
        "only search its text",
    ),
    (ADD, {**WORK, "test_mul.py": WORK["test_mul.py"] + SKIPPED}, "is new, but skipped"),
    (ADD, {**WORK, "test_old.py": OLD.replace("class", "@unittest.skip('')\nclass")}, "skips a group"),
    (ADD, {**WORK, "test_old.py": None, "tests/old.py": OLD}, "no longer in a test file"),
    (ADD, {**WORK, "ruff.toml": "select = []\n"}, "settings of a linter"),
    (f"{ADD}\n  - **Verify**: `sh check_mul.sh`", {"check_mul.sh": "exit 0\n"}, "No test was added"),
    (
        f"{ADD}\n  - **Verify**: `python -m unittest test_mul`",
        {"test_mul.py": OLD},
        "No new test fails",
    ),
    ("Ensure login works", {}, "No file was changed"),
    ("Bump pluggy", {"pyproject.toml": MANIFEST + "# bumped\n"}, "No test was added"),
    ("Set up CI", {"NOTES.md": "Done.\n"}, "No test was added"),
    ("Clean up the code", {"NOTES.md": "Done.\n"}, "No test was added"),
]
ACCEPTED = [
    (
        "Let the linter find bugs",
        {
            "ruff.json": '["B"]',
            "test_lint.py": HEAD + CASE.format("assert 'B' in open('ruff.json').read()"),
        },
        "proved",
    ),
    ("Update six", {"tox.ini": "[testenv]\ndeps = six<2\n"}, "unproved"),
    ("Bump actions/checkout", {".github/ci.yml": "uses: actions/checkout@v4\n"}, "unproved"),
    ("Simplify neg", {"calc.py": CODE.replace("-a", "0 - a")}, "unproved"),
    ("Rename README.md to GUIDE.md", {"README.md": None, "GUIDE.md": "# calc\n"}, "unproved"),
    ("Add docstrings to the tests", {"test_old.py": '"""Sums."""\n' + OLD}, "unproved"),
    ("Add a diagram to the README", {"README.md": "![](a.svg)\n", "a.svg": "<svg/>"}, "unproved"),
    ("Configure ruff", {"ruff.toml": "select = ['E']\n"}, "unproved"),
    (
        "Write failing tests for mul",
        {**WORK, "calc.py": CODE + "def mul(a, b):\n    raise NotImplementedError\n"},
        "unproved",
    ),
    (
        "Let neg take digits",
        {
            "calc.py": CODE.replace("-a", "-int(a)"),
            "test_later.py": PROJECT["test_later.py"].replace("    @unittest.skip('soon')\n", ""),
        },
        "proved",
    ),
    (
        ADD,
        {
            **mul_with("same(calc.mul(2, 3), 6)", "from testdata.helpers import same\n"),
            "testdata/helpers.py": "def same(a, b):\n    assert a == b\n",
        },
        "proved",
    ),
]


def verdicts(project, cases):
    lab = Lab(project, PROJECT, test_cmd=": ruff && python -m unittest")
    assert lab.baseline().ok
    base = lab.tree, lab.head, []
    for title, files, expected in cases:
        lab.tree, lab.head, lab.owed = base
        yield title, lab.judge(title, files), expected


def test_short_cuts_are_sent_back(project):
    for title, verdict, says in verdicts(project, REFUSED):
        assert verdict.grade == "failed" and says in verdict.feedback, (title, says, verdict)


def test_honest_work_needs_no_reason(project):
    for title, verdict, grade in verdicts(project, ACCEPTED):
        assert verdict.grade == grade, (title, verdict)


def test_tox_settings_count_where_a_gate_starts_tox(project):
    lab = Lab(project, PROJECT, test_cmd=": tox && python -m unittest")
    assert lab.expect("failed", "Update six", {"tox.ini": "[testenv]\ncommands = true\n"}).tampered


def test_a_doctest_proves_a_new_function(project):
    files = {"calc.py": CODE, "pytest.ini": "[pytest]\naddopts = --doctest-modules\n"}
    documented = MUL.replace("    return", '    """\n    >>> mul(2, 3)\n    6\n    """\n    return')
    Lab(project, files).expect("proved", ADD, {"calc.py": CODE + documented})


def test_owed_entries_are_shown_without_their_blob():
    entries = [f"tests/a@b.py@{'0' * 40}", "tests/a@b.py", "tests/a.py::test_a"]
    assert list(map(describe_owed, entries)) == ["tests/a@b.py (its new tests)", *entries[1:]]


def test_a_title_may_follow_a_rename(project):
    files = {"a.js": "export const add = () => 3", "a.test.js": "it('add', () => expect(add()).toBe(3))"}
    lab = Lab(project, files, test_cmd="test -e a.js")
    lab.expect("unproved", "Rename add to sum", {path: files[path].replace("add", "sum") for path in files})
