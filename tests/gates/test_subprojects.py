"""A repository that holds several projects, through the command line."""

API = {
    "PRD.md": "- [ ] Add two\n",
    "api/pyproject.toml": "",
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
