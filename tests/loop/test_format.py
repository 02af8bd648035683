"""A session that version 0.1.0 stored, in format 1, opens whole and goes on."""

import subprocess
from pathlib import Path

STORED = Path(__file__).with_name("format1.fast-export")


def test_a_session_in_format_1_goes_on_to_its_merge(project):
    subprocess.run(["git", "fast-import", "--quiet"], cwd=project.root, input=STORED.read_bytes(), check=True)
    project.git("reset", "-q", "--hard")
    assert [(entry["result"], entry["proof"]) for entry in project.json("log")] == [
        ("failed", None),
        ("passed", "proved"),
        ("passed", "flagged"),
        ("blocked", None),
    ]
    assert project.task_states() == ["done", "done", "open", "skipped", "open"]
    assert "It is obsolete." in project.ralph("start", "--trust", code=3)
    prompt = project.ralph("show", 5, "--transcript")
    assert "The third" in prompt and "Tests are shell." in prompt
    assert "4 tasks done: 3 proved, 1 flagged. 1 skipped." in project.ralph("merge")
