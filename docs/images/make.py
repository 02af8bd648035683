"""Make run.svg and report.png from one real run of a scripted agent: `python docs/images/make.py`.

Needs tmux and Chromium.
"""

import io
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from gitralph.resources import TEMPLATES

HERE = Path(__file__).resolve().parent
COLUMNS = 88
COMMAND = "git ralph start --jobs 3 --independent"
MOMENT = ("4/6 tasks", "attempt 2", "Rounding tax")  # the frame to keep
SETTINGS = 'agent_cmd = "scripted-agent"\ntest_cmd = "python3 -m unittest"\n'
AGENT = """\
import sys, time, tomllib
sys.path.insert(0, {demo!r})
from scripted_agent import fits, play

turns = tomllib.load(open({scenario!r}, "rb"))["turns"]
turn = next(turn for turn in turns if fits(turn, ""))
play(turn)
sys.stdout.flush()
time.sleep(turn["seconds"])
"""
PALETTE = ("171c23", "f4756e", "4cc276", "e2b341", "6ea6ff", "c096f5", "56c8d8", "e2e7ee")


def call(*argv: str) -> str:
    return subprocess.check_output(argv, text=True)


def tmux(*args: str) -> str:
    return call("tmux", "-u", "-f", os.devnull, "-S", "../tmux.socket", *args)


def prepare(folder: Path) -> None:
    """Enter a new project, with a home of its own."""
    demo, scenario = TEMPLATES / "demo", HERE / "scenario.toml"
    files = tomllib.loads((demo / "project.toml").read_text()) | tomllib.loads(scenario.read_text())["files"]
    files = {f"shop/{name}": text for name, text in files.items()} | {
        "shop/.gitralph/config.toml": SETTINGS,
        "home/.gitconfig": "[user]\nname = git ralph demo\nemail = demo@example.com\n",
        "agent.py": AGENT.format(demo=str(demo), scenario=str(scenario)),
        "bin/scripted-agent": f"#!/bin/sh\nexec python3 {shlex.quote(str(folder / 'agent.py'))}\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "bin/scripted-agent").chmod(0o755)
    path = os.pathsep.join([str(folder / "bin"), str(Path(sys.executable).parent), *os.get_exec_path()])
    os.environ.clear()
    os.environ.update(HOME=str(folder / "home"), PATH=path, LANG="C.UTF-8", PYTHONDONTWRITEBYTECODE="1")
    os.chdir(folder / "shop")
    for command in ("init --initial-branch=main", "add .", "commit --message=Begin"):
        call("git", *command.split())


def record() -> str:
    """Run to the end, and return the terminal as it was at the chosen moment."""
    tmux("new-session", "-d", "-x", str(COLUMNS), "-y", "50", f"{COMMAND}; touch ../ended; cat")
    frame = ""
    try:
        while not Path("../ended").exists():
            screen = tmux("capture-pane", "-p", "-e")
            if not frame and all(words in screen for words in MOMENT):
                frame = screen
            time.sleep(0.1)
        return frame or sys.exit(f"The run never showed {MOMENT}:\n{screen}")
    finally:
        tmux("kill-server")


def draw(frame: str) -> str:
    console = Console(file=io.StringIO(), record=True, width=COLUMNS, force_terminal=True)
    console.print(Text.assemble(("$ ", "green"), COMMAND))
    console.print(Text.from_ansi(frame.rstrip()), no_wrap=True, end="\n\n")
    colours = [(red, green, blue) for red, green, blue in map(bytes.fromhex, PALETTE)]
    svg = console.export_svg(title="git ralph", theme=TerminalTheme(colours[0], colours[-1], colours))
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)  # rich would load a font from the network
    return re.sub(r"\s+\n", "\n", svg)


def photograph(page: str, picture: Path) -> None:
    flags = (
        "--headless --no-sandbox --disable-background-networking --hide-scrollbars --window-size=1200,1500"
    )
    subprocess.run(
        ["chromium", *flags.split(), f"--screenshot={picture}", page], check=True, capture_output=True
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch))
        frame = record()
        report = Path(call("git", "ralph", "report").strip())
        if any(str(path) in frame for path in (sys.prefix, scratch, HERE.parents[1])):
            sys.exit("A local path would show in the pictures.")
        (HERE / "run.svg").write_text(draw(frame), encoding="utf-8")
        photograph(report.as_uri(), HERE / "report.png")
