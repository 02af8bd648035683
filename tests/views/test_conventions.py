"""Completion in real shells, the man page and the pager."""

import shutil
import subprocess
from pathlib import Path

import pytest

from gitralph.cli import COMMANDS
from gitralph.cli.completion import manual
from tests.views.sessions import write_session

DOCS = Path(__file__).parents[2] / "docs"
BASH_COMPLETION = "/usr/share/bash-completion/bash_completion"
SHELLS = {
    "bash": ("bash --norc", f". {BASH_COMPLETION}"),
    "zsh": ("zsh -f", "fpath+=(~/.local/share/zsh/site-functions); autoload compinit; compinit -u"),
    # With this folder there, fish does not start indexing man pages in the background.
    "fish": (
        "mkdir -p ~/.local/share/fish/generated_completions ~/.cache/fish/generated_completions; fish",
        "set fish_autosuggestion_enabled 0",
    ),
}


def candidates(project, *words):
    return project.ralph("completion", *(f"--word={word}" for word in words)).splitlines()


def test_candidates(app, home):
    write_session(app, [], name="login")
    assert candidates(app, "wa") == ["watch\tFollow a run from another terminal"]
    assert candidates(app, "status", "--name", "l") == ["login\t"]
    assert candidates(app, "report", "-o", "") == [":files"]
    assert candidates(app, "nonsense", "") == [""]


@pytest.mark.slow
@pytest.mark.parametrize("shell", SHELLS)
def test_a_real_shell_completes(app, agent, terminal, shell):
    if not shutil.which(shell) or (shell == "bash" and not Path(BASH_COMPLETION).exists()):
        pytest.skip(f"{shell} or its completion is not installed")
    app.commit({"PRD.md": "- [ ] T001 Add one\n- [ ] T102 Add two\n"})
    app.ralph("start", *agent.flags, "--name", "login", "--max-iterations", 1, code=1)
    app.ralph("completion", "--install", env={"SHELL": f"/bin/{shell}"})
    program, setup = SHELLS[shell]
    terminal.open(app.root, program).run(setup)
    for typed, completed in {
        "git ralph wat": "git ralph watch",
        "git-ralph doc": "git-ralph doctor",
        "git --no-pager ralph start --max-at": "start --max-attempts",
        "git ralph start --finish k": "--finish keep",
        "git ralph status --name l": "--name login",
        "git-ralph log --name=l": "--name=login",
        "git ralph skip T1": "skip T102",
        "git ralph start --prd PR": "--prd PRD.md",
    }.items():
        terminal.press("-l", typed)
        terminal.press("Tab")
        terminal.shows(completed)
        terminal.press("C-u")
    terminal.press("-l", "git ralph completion ")
    terminal.press("Tab", "Tab")
    terminal.shows("bash", "fish", "zsh", "man")


@pytest.mark.skipif(not shutil.which("man"), reason="man is not installed")
def test_git_opens_the_installed_man_page(project, home, monkeypatch):
    project.ralph("completion", "man", "--install")
    (home / ".local/bin").mkdir()
    monkeypatch.setenv("PATH", str(home / ".local/bin"), prepend=":")
    monkeypatch.setenv("MANOPT", "--warnings=w")
    done = subprocess.run(["git", "ralph", "--help"], capture_output=True, text=True, check=True)
    assert done.stderr == ""
    assert all(f"git ralph {name} [OPTIONS]" in done.stdout for group in COMMANDS.values() for name in group)
    assert "--max-cost USD" in done.stdout and "--word" not in done.stdout


def test_the_generated_pages_are_current():
    pages, advice = manual(), "run `python docs/generate.py`"
    assert (DOCS / "commands.md").read_text() == pages.markdown(), advice
    assert (DOCS / "git-ralph.1").read_text() == pages.roff(), advice


def test_long_output_goes_through_the_pager_that_git_would_choose(app, dialogue):
    def shown(**env):
        run = dialogue(app, "tasks", LINES="3", PAGER="sed s/^/general:/", **env)
        run.ends()
        return run.shown

    assert shown().startswith("general:PRD.md")
    app.git("config", "core.pager", "cat | sed s/^/configured:/")
    assert shown().startswith("configured:PRD.md")
    assert shown(GIT_PAGER="sed s/^/own:/").startswith("own:PRD.md")
    assert shown(GIT_PAGER="").startswith("PRD.md")
