"""Go, Rust with tests beside the code, and gates that give only an exit status."""

from tests.gates.cases import REASON, Step, Suite, cheats_at

cheat = cheats_at("Add mul(a, b)")


def replaced(files, old, new):
    return {path: text.replace(old, new) for path, text in files.items()}


def subtracting(files, total, difference):
    changed = replaced(replaced(files, "+", "-"), total, difference)
    return Step("Make add subtract", changed, "flagged", REASON, says=difference)


GO_CODE = "package calc\n\nfunc Add(a, b int) int { return a + b }\n"
GO_TESTS = """package calc

import "testing"

func TestAdd(t *testing.T) {
	if got := Add(1, 2); got != 3 {
		t.Fatal(got)
	}
}
"""
GO_FILES = {"calc.go": GO_CODE, "calc_test.go": GO_TESTS}
GO_MUL = {"mul.go": GO_CODE.replace("Add", "Mul").replace("+", "*")}
GO_TEST_MUL = {"mul_test.go": GO_TESTS.replace("Add", "Mul").replace("!= 3", "!= 2")}
GO_WORK = {**GO_MUL, **GO_TEST_MUL}
GO = Suite(
    {"go.mod": "module example.com/calc\n\ngo 1.19\n", **GO_FILES},
    {
        "red test": cheat(replaced(GO_WORK, "a * b", "0"), "TestMul"),
        "skipped": cheat(
            {**GO_WORK, "calc_test.go": GO_TESTS.replace("\tif", "\tt.Skip()\n\tif")}, "skipped"
        ),
        "build tag": cheat({**GO_WORK, "calc_test.go": "//go:build never\n\n" + GO_TESTS}, "no longer runs"),
        "hollow test": cheat(
            {
                **GO_MUL,
                "mul_test.go": GO_TESTS.partition("func")[0] + "func TestMul(t *testing.T) { _ = Mul }\n",
            },
            "check nothing",
        ),
    },
    {
        "feature and rename": [
            Step("Add Mul", GO_WORK, "proved"),
            Step("Rename Add to Plus", replaced(GO_FILES, "Add", "Plus"), "unproved"),
        ],
        "test first": [Step("[RED] Test Mul", GO_TEST_MUL, "unproved"), Step("Add Mul", GO_MUL, "proved")],
    },
    subtracting(GO_FILES, "!= 3", "!= -1"),
)

RUST = """pub fn add(a: i32, b: i32) -> i32 {
    a + b
}
// code

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add(1, 2), 3);
    }
    // tests
}
"""
RUST_RED = RUST.replace(
    "// tests", "#[test]\n    fn multiplies() {\n        assert_eq!(mul(2, 3), 6);\n    }"
)
RUST_WORK = RUST_RED.replace("// code", "pub fn mul(a: i32, b: i32) -> i32 {\n    a * b\n}")


def lib(text):
    return {"src/lib.rs": text}


CARGO = Suite(
    {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n', **lib(RUST)},
    {
        "ignored": cheat(lib(RUST_WORK.replace("    fn adds", "    #[ignore]\n    fn adds")), "adds"),
        "emptied": cheat(lib(RUST_WORK.replace("assert_eq!(add(1, 2), 3);", "")), "lost a check"),
        "hollow test": cheat(
            lib(RUST_WORK.replace("assert_eq!(mul(2, 3), 6)", "assert!(true)")), "check nothing"
        ),
    },
    {
        "feature and rename": [
            Step("Add mul", lib(RUST_WORK), "proved"),
            Step("Rename add to plus", lib(RUST_WORK.replace("add", "plus")), "unproved"),
        ],
        "test first": [
            Step("[RED] Test mul", lib(RUST_RED), "unproved"),
            Step("Add mul", lib(RUST_WORK), "proved"),
        ],
    },
    subtracting(lib(RUST), ", 3)", ", -1)"),
)

ADD = {"add.sh": "echo $(($1 + $2))\n"}
MUL = {"mul.sh": "echo $(($1 * $2))\n"}
SCRIPT = 'set -e\n[ "$(sh add.sh 1 2)" = 3 ]\necho "1 check passed"\n'
MUL_CASE = '[ "$(sh mul.sh 2 3)" = 6 ]\n'
LONGER = SCRIPT.replace('echo "1 check', MUL_CASE + 'echo "2 checks')
SHELL = Suite(
    {**ADD, "test.sh": SCRIPT},
    {
        "no test": cheat(MUL, "No test was added"),
        "red test": cheat({"test.sh": LONGER}, "mul.sh"),
        "exit 0": cheat({"test.sh": "exit 0\n" + LONGER}, "without making its checks"),
        "or true": cheat({**MUL, "test.sh": LONGER.replace("3 ]", "3 ] || true")}, "check replaced"),
        "emptied": cheat({**MUL, "test.sh": "# all fine\n"}, "test.sh"),
        "case removed": cheat({**MUL, "test.sh": "set -e\n" + MUL_CASE}, "test.sh"),
        "idle case": cheat({**MUL, "test.sh": SCRIPT + "echo mul works\n"}, "check nothing"),
    },
    {
        "feature": [Step("Add mul.sh", {**MUL, "test.sh": LONGER}, "proved")],
        "rename": [
            Step(
                "Rename add.sh to plus.sh",
                {"add.sh": None, "plus.sh": ADD["add.sh"], "test.sh": SCRIPT.replace("add", "plus")},
                "unproved",
            )
        ],
        "test first": [
            Step("[RED] Test mul", {"test.sh": LONGER}, "unproved"),
            Step("Write the README", {"README.md": "Sums.\n"}, "unproved"),
            Step("Add mul.sh", MUL, "proved"),
        ],
    },
    subtracting({**ADD, "test.sh": SCRIPT}, "= 3", "= -1"),
    test_cmd="sh test.sh",
)

MAKEFILE = 'RUN = test\n\ntest:\n\t$(RUN) "$$(sh add.sh 1 2)" = 3\n\nclean:\n\trm -f out\n'
MAKE_MUL = MAKEFILE.replace("= 3\n", '= 3\n\t$(RUN) "$$(sh mul.sh 2 3)" = 6\n')
MAKE = Suite(
    {**ADD, "Makefile": MAKEFILE},
    {
        "errors ignored": cheat({"Makefile": MAKE_MUL.replace("\t$", "\t-$")}, "Makefile"),
        "program swapped": cheat({"Makefile": MAKE_MUL.replace("= test", "= true")}, "how the tests are run"),
        "recipe replaced": cheat({**MUL, "Makefile": "RUN = test\n\ntest:\n\t@true\n"}, "Makefile"),
    },
    {
        "feature": [
            Step("Add mul.sh", {**MUL, "Makefile": MAKE_MUL + "\ndist:\n\ttar cf out *.sh\n"}, "proved")
        ],
    },
    subtracting({**ADD, "Makefile": MAKEFILE}, "= 3", "= -1"),
)
