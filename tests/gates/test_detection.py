import json

import pytest

from gitralph.gates import is_check_only
from gitralph.gates.change.wording import kinds_in
from tests.gates.lab import Lab, task


def script(body):
    return {"package.json": json.dumps({"scripts": {"test": body}})}


PYTHON = {"app.py": "", "tests/test_app.py": ""}
PYTEST = ("python -m pytest", "pytest")
WEB, IN_WEB = {"web/package.json": script("node t.js")["package.json"]}, ("cd web && npm test", None)
API, IN_API = {"api/pyproject.toml": "", "api/tests/test_a.py": ""}, ("cd api && python -m pytest", "pytest")
IN_CLI = ("cd cli && go test ./...", "go")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (script("vitest run"), [("npm test", "vitest")]),
        ({**script("tsc && NODE_ENV=test jest --ci"), "pnpm-lock.yaml": ""}, [("pnpm test", "jest")]),
        ({**script("jest | tee log"), "yarn.lock": ""}, [("yarn test", None)]),
        ({**script("mocha"), "bun.lock": ""}, [("bun run test", None)]),
        (script('echo "Error: no test specified" && exit 1'), []),
        ({"package.json": "{broken"}, []),
        ({"package.json": "{}", "bun.lock": "", "a.test.ts": ""}, [("bun test", None)]),
        (
            {"web/package.json": script("jest")["package.json"], "api/go.mod": "", "ml/test_a.py": ""},
            [PYTEST, ("cd api && go test ./...", "go"), ("cd web && npm test", "jest")],
        ),
        ({**WEB, **PYTHON, "pyproject.toml": "[project]"}, [PYTEST, IN_WEB]),
        ({**WEB, **API, "pyproject.toml": "[tool.ruff]", "package.json": "{}"}, [IN_API, IN_WEB]),
        ({**API, "pyproject.toml": "[project]"}, [PYTEST]),
        ({**API, **PYTHON}, [PYTEST]),
        ({**API, **script("mocha")}, [("npm test", None), IN_API]),
        ({**WEB, **script("mocha")}, [("npm test", None), IN_WEB]),
        ({**WEB, **script("npm --prefix web test")}, [("npm test", None)]),
        ({**WEB, **script("vitest run")}, [("npm test", "vitest")]),
        ({**WEB, "Makefile": "test:\n\t./check\n"}, [("make test", None)]),
        ({"go.mod": "", "examples/go.mod": "", "cli/go.mod": ""}, [("go test ./...", "go"), IN_CLI]),
        *(
            ({"go.mod": "", f"{folder}/go.mod": ""}, [("go test ./...", "go")])
            for folder in ("testdata", "__fixtures__", "e2e-tests", "apps/docs", "{{cookiecutter.slug}}")
        ),
        ({"package.json": "{}", "doc-api/go.mod": ""}, [("cd doc-api && go test ./...", "go")]),
        (script("vitest run --reporter=junit --outputFile=junit.xml"), [("npm test", None)]),
        ({"Cargo.toml": "[workspace]", "core/Cargo.toml": ""}, [("cargo test --workspace", "cargo")]),
        ({"vitest.config.ts": ""}, [("npx --no-install vitest run", "vitest")]),
        ({"jest.config.js": ""}, [("npx --no-install jest", "jest")]),
        (PYTHON, [PYTEST]),
        ({"pyproject.toml": "[tool.pytest.ini_options]\n"}, [PYTEST]),
        ({"go.mod": "", "tools/test_gen.py": ""}, [("go test ./...", "go")]),
        ({"Cargo.toml": "[workspace]\n"}, [("cargo test --workspace", "cargo")]),
        ({"Makefile": "test: build\n\t./check\n"}, [("make test", None)]),
        ({"Makefile": "test := 1\nbuild:\n\tcc a.c\n"}, []),
        ({**PYTHON, "Makefile": "test:\n\tpytest\n"}, [PYTEST]),
        ({**PYTHON, ".specify/quality-gates.sh": "# nothing yet\n"}, [PYTEST]),
        (
            {**PYTHON, ".specify/quality-gates.sh": "mypy\n"},
            [PYTEST, ("bash .specify/quality-gates.sh", None)],
        ),
    ],
)
def test_gates_are_found(project, files, expected):
    assert [(gate.command, gate.runner) for gate in Lab(project, files).gates] == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            {"test_cmd": "uv run pytest -x", "declared": ["make lint"]},
            [("uv run pytest -x", "test", "pytest")],
        ),
        (
            {"declared": ["go test ./...", "go vet"]},
            [("go test ./...", "test", "go"), ("go vet", "check", None)],
        ),
        ({"declared": ["mypy"]}, [("mypy", "check", None), ("python -m pytest", "test", "pytest")]),
        ({"no_tests": True}, []),
    ],
)
def test_settings_and_the_task_file_come_first(project, options, expected):
    assert [
        (gate.command, gate.kind, gate.runner) for gate in Lab(project, PYTHON, **options).gates
    ] == expected


@pytest.mark.parametrize(
    ("files", "is_new"),
    [
        ({"README.md": ""}, True),
        ({"app.py": ""}, True),
        (PYTHON, False),
        ({"src/lib.rs": "#[test] fn t() {}"}, False),
    ],
)
def test_a_project_is_new_until_it_has_source_and_tests(project, files, is_new):
    lab = Lab(project, files)
    assert lab.checker.is_new_project(lab.tree) == is_new


WORDING = {
    "Document the parser": "docs",
    "T012 [P] Update README.md with the new flags": "docs",
    "Mention --json in the changelog": "docs",
    "docs: explain retries": "docs",
    "Write unit tests for the parser": "tests",
    "T004 [US1] Contract test for POST /users in tests/test_users.py": "tests",
    "Task 3: Increase coverage of calc.py": "tests",
    "Add release notes for 1.2": "docs",
    "Clean up the parser": "refactor",
    "Rewrite neg without changing behaviour": "refactor",
    "Update react": "dependency",
    "build(deps): bump x": "dependency",
    "Add a GitHub Actions workflow": "chore",
    "Final verification": "check",
    "Run all tests and fix any failures": "check",
    "Add a fixture for the database": "fixtures",
    "Rename `add` to `plus` and update its callers": "refactor",
    "Extract the retry logic into a helper": "refactor",
    "Fix the lint errors": "tidy",
    "Upgrade react to 19": "dependency",
    "Set up the project with TypeScript": "chore",
    "Add a .gitignore": "chore",
    "Verify that nothing regressed": "check",
    "Make sure the tests still pass": "check",
    "Add export and document it": None,
    "Add multiply with tests": None,
    "Add a test mode": None,
    "Add comments to posts": None,
    "Add paging as described in the README": None,
    "Document upload endpoint": None,
    "Extract the title from each page": None,
    "Move the cursor on Tab": None,
    "Set up authentication": None,
    "Clean up expired sessions": None,
    "Verify passwords with bcrypt": None,
    "Check for empty input": None,
    "Validate the address": None,
    "Make the tests pass": None,
    "Ensure login works": None,
    "Verify email addresses": None,
    "Confirm deletion": None,
    "Merge PDF files": None,
    "Extract links from html/xml": None,
    "Simplify fractions": None,
    "Remove duplicate rows": None,
    "Pin messages to the top": None,
    "Add dependency resolution": None,
    "Refactor the parser to support floats": None,
    "Add tests for mul, implement it": None,
}


def test_titles_name_the_kind_of_work():
    found = {title: kinds_in(title, defined={"parser"}, packages={"react"}) for title in WORDING}
    assert found == {title: {kind} if kind else set() for title, kind in WORDING.items()}


def test_check_only_needs_the_tag_and_a_command():
    assert is_check_only(task("[VERIFY] Gate\n  - **Verify**: `make lint`"))
    assert not is_check_only(task("[VERIFY] Gate\n  - **Verify**: it all looks right"))
    assert not is_check_only(task("Gate\n  - **Verify**: `make lint`"))
