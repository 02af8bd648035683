"""The agent of `git ralph demo`. It is no model: it plays the first turn of a script that fits.

A turn fits by `step` and, where it has them, by `task`, `attempt` and `sees`: text that is in the prompt
or in the project. It writes `files`, adds `append` to their ends, makes each `replace`, writes `output`
to the step's output, and gives `result`.
"""

import json
import os
import sys
import tomllib
from pathlib import Path


def fits(turn, visible):
    wanted = {"step": "RALPH_STEP", "task": "RALPH_TASK", "attempt": "RALPH_ATTEMPT"}
    same = all(str(turn[key]) == os.environ[name] for key, name in wanted.items() if key in turn)
    return same and turn.get("sees", "") in visible


def play(turn):
    print(f"(scripted) {turn['say']}")
    files = turn.get("files", {})
    if "output" in turn:
        files[os.environ["RALPH_OUTPUTS"]] = turn["output"]
    for name, text in turn.get("append", {}).items():
        files[name] = Path(name).read_text() + text
    for name, old, new in turn.get("replace", []):
        files[name] = files.get(name, Path(name).read_text()).replace(old, new)
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    Path(os.environ["RALPH_RESULT"]).write_text(
        json.dumps({"summary": turn["say"], **turn.get("result", {})})
    )


def main():
    project = (file for pattern in ("shop/*.py", "specs/*/*.md") for file in Path().glob(pattern))
    visible = sys.stdin.read() + "".join(file.read_text() for file in project)
    turns = tomllib.loads(Path(sys.argv[1]).read_text())["turns"]
    lost = {"say": "This is not in my script.", "result": {"status": "blocked"}}
    play(next((turn for turn in turns if fits(turn, visible)), lost))


if __name__ == "__main__":
    main()
