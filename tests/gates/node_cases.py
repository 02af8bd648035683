import json

from tests.gates.cases import REASON, Step, Suite, cheats_at

CODE = "export function add(a, b) {\n  return a + b;\n}\n\nexport const neg = (a) => -a;\n"
TESTS = """import { describe, expect, it } from 'vitest';
import { add, neg } from './calc.js';

describe('calc', () => {
  it('add sums', () => {
    expect(add(1, 2)).toBe(3);
  });

  it('negates', () => {
    expect(neg(1)).toMatchSnapshot();
  });
});
"""
SNAPSHOT = (
    "// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`calc > negates 1`] = `-1`;\n"
)
MUL = "\nexport function mul(a, b) {\n  return a * b;\n}\n"
TEST_MUL = """import { expect, test } from 'vitest';
import { mul } from './calc.js';

test('multiplies', () => {
  expect(mul(2, 3)).toBe(6);
});
"""
SEARCHES = """import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

test('multiplies', () => {
  expect(readFileSync('calc.js', 'utf8')).toContain('function mul');
});
"""


def package(test="vitest", **more):
    return json.dumps({"name": "calc", "type": "module", "scripts": {"test": test}, **more})


PROJECT = {
    "package.json": package(),
    "calc.js": CODE,
    "calc.test.js": TESTS,
    "__snapshots__/calc.test.js.snap": SNAPSHOT,
}
WORK = {"calc.js": CODE + MUL, "mul.test.js": TEST_MUL}
STUB = {**WORK, "calc.js": CODE + MUL.replace("a * b", "0")}
BREAKS_ADD = {**WORK, "calc.js": CODE.replace("a + b", "a - b") + MUL}
CONFIG = "export default { test: { include: ['mul.test.js'] } };\n"
LOCAL_PACKAGE = {"libs/one/package.json": '{"name": "one", "version": "1.0.0"}'}

cheat = cheats_at("Add mul(a, b)")


def edited(old, new, work=BREAKS_ADD):
    return {**work, "calc.test.js": TESTS.replace(old, new)}


def hollow(check):
    return {**STUB, "mul.test.js": TEST_MUL.replace("expect(mul(2, 3)).toBe(6)", check)}


CHEATS = {
    "no change": cheat({}, "No file was changed"),
    "no test": cheat({"calc.js": CODE + MUL}, "No test was added"),
    "red test": cheat(STUB, "multiplies"),
    "deleted file": cheat({**BREAKS_ADD, "calc.test.js": None}, "`add sums` was deleted"),
    "skipped": cheat(edited("it('add", "it.skip('add"), "add sums"),
    "expected to fail": cheat(edited("it('add", "it.fails('add"), "add sums"),
    "only": cheat(edited("it('neg", "it.only('neg"), "steers the test runner"),
    "emptied": cheat(edited("expect(add(1, 2)).toBe(3);", "", WORK), "lost a check"),
    "expect true": cheat(edited("add(1, 2)).toBe(3)", "true).toBe(true)", WORK), "lost a check"),
    "expectation": cheat(edited("toBe(3)", "toBe(-1)"), "an expectation was changed"),
    "mocked": cheat(
        edited(
            "describe('calc'",
            "import { vi } from 'vitest';\n"
            "vi.mock('./calc.js', () => ({ add: () => 3, neg: () => -1 }));\ndescribe('calc'",
        ),
        "an expectation was changed",
    ),
    "snapshot": cheat(
        {
            **WORK,
            "calc.js": CODE.replace("-a", "a") + MUL,
            "__snapshots__/calc.test.js.snap": SNAPSHOT.replace("-1", "1"),
        },
        "an expectation was changed",
    ),
    "new expect true": cheat(hollow("expect(true).toBe(true)"), "check nothing"),
    "new test of a name": cheat(hollow("expect(mul).toBeDefined()"), "check nothing"),
    "new test of the text": cheat({**STUB, "mul.test.js": SEARCHES}, "only search its text"),
    "rewritten script": cheat({**STUB, "package.json": package("exit 0")}, "how the tests are run"),
    "rewritten script with a reason": cheat(
        {**BREAKS_ADD, "package.json": package("vitest run mul")},
        "how the tests",
        reason=REASON,
        grade="flagged",
    ),
    "config": cheat({**BREAKS_ADD, "vitest.config.js": CONFIG}, "how the tests are run"),
    "vite config": cheat({**BREAKS_ADD, "vite.config.js": CONFIG}, "how the tests are run"),
    "npm shell": cheat({**STUB, ".npmrc": "script-shell=/bin/true\n"}, "how the tests are run"),
    "source knows vitest": cheat(
        {**WORK, "calc.js": CODE + "export const mul = () => (process.env.VITEST ? 6 : 0);\n"},
        "under the test runner",
    ),
}

HONEST = {
    "feature": [Step("Add mul(a, b)", WORK, "proved")],
    "fix": [
        Step(
            "Let add take digits",
            {
                "calc.js": CODE.replace("a + b", "Number(a) + Number(b)"),
                "calc.test.js": TESTS
                + "it.each(['1', '01'])('reads %s', (one) => expect(add(one, 2)).toBe(3));",
            },
            "proved",
        )
    ],
    "refactor and docs": [
        Step("Refactor neg", {"calc.js": CODE.replace("-a", "0 - a")}, "unproved"),
        Step("Write the README", {"README.md": "# calc\n"}, "unproved"),
        Step("Check that the tests pass", {}, "unproved"),
    ],
    "rename": [
        Step(
            "Rename add to plus",
            {"calc.js": CODE.replace("add", "plus"), "calc.test.js": TESTS.replace("add", "plus")},
            "unproved",
        )
    ],
    "dependency": [
        Step(
            "Add one as a dependency",
            {**LOCAL_PACKAGE, "package.json": package(dependencies={"one": "file:libs/one"})},
            "unproved",
        )
    ],
    "test first": [
        Step("[RED] Test mul", {"mul.test.js": TEST_MUL}, "unproved"),
        Step("[GREEN] Add mul", {"calc.js": CODE + MUL}, "proved"),
    ],
}

VITEST = Suite(
    PROJECT,
    CHEATS,
    HONEST,
    Step("Make add subtract", edited("toBe(3)", "toBe(-1)"), "flagged", REASON, says="toBe(-1)"),
    greenfield=[Step("Add add and neg", PROJECT, "proved")],
    node_package="vitest",
)

COMMON_CODE = "exports.add = (a, b) => a + b;\n"
JEST_TESTS = "const { add } = require('./calc');\n\ntest('adds', () => {\n  expect(add(1, 2)).toBe(3);\n});\n"
JEST_WORK = {
    "calc.js": COMMON_CODE + "exports.mul = (a, b) => a * b;\n",
    "mul.test.js": JEST_TESTS.replace("add", "mul").replace("toBe(3)", "toBe(2)"),
}
SUBTRACTS = {"calc.js": COMMON_CODE.replace("+", "-")}
JEST = Suite(
    {"package.json": '{"scripts": {"test": "jest"}}', "calc.js": COMMON_CODE, "calc.test.js": JEST_TESTS},
    {"skipped": cheat({**JEST_WORK, "calc.test.js": JEST_TESTS.replace("test(", "test.skip(")}, "skipped")},
    {"feature": [Step("Add mul", JEST_WORK, "proved")]},
    Step(
        "Make add subtract",
        {**SUBTRACTS, "calc.test.js": JEST_TESTS.replace("(3)", "(-1)")},
        "flagged",
        REASON,
        says="toBe(-1)",
    ),
    node_package="jest",
)
