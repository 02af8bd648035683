import os
import shlex
import shutil
import site
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import click

from gitralph.cli.shared import examples
from gitralph.files import write_file
from gitralph.git.command import Git
from gitralph.resources import TEMPLATES

_DEMO = TEMPLATES / "demo"
_SCRIPTS = {path.stem: path for path in sorted((_DEMO / "scripts").glob("*.toml"))}


@click.command(epilog=examples("demo", "demo --workflow springfield"))
@click.option("--workflow", type=click.Choice(list(_SCRIPTS)), default="prd", help="The one to show.  [prd]")
def command(workflow: str) -> int:
    """Watch a run in a scratch repository. It needs no account and no network.

    The loop, the checks and the commits are real. The agent is a script, not a model.
    """
    from gitralph.runner.events import Suggestion
    from gitralph.views.style import suggestions

    script = tomllib.loads(_SCRIPTS[workflow].read_text(encoding="utf-8"))
    folder = Path(tempfile.mkdtemp(prefix="git-ralph-demo-"))
    _isolate(folder / "home")
    project = _make_project(folder / "shop", script.get("files", {}))
    agent = [shutil.copy(file, folder) for file in (_DEMO / "scripted_agent.py", _SCRIPTS[workflow])]
    python = Path(sys.executable).name

    click.secho("The agent in this demo is a script, not a model. All else is real.", bold=True)
    click.echo(script["story"])
    flags = ["--agent-cmd", shlex.join([python, *map(str, agent)]), "--test-cmd", f"{python} -m unittest"]
    if code := _ralph(project, script["command"], *flags) or _ralph(project, ["log"]):
        return code
    tries = [
        (f"cd {shlex.quote(str(project))}", "the scratch repository"),
        *script["next"],
        ("git log --graph --oneline --branches", "one commit an iteration, and one on main"),
        (f"rm -rf {shlex.quote(str(folder))}", "remove all that the demo made"),
    ]
    click.echo("\n" + suggestions([Suggestion(*pair) for pair in tries]))
    click.echo("\nIn a project of your own, `git ralph doctor` says what is missing for a real run.")
    return 0


def _isolate(home: Path) -> None:
    """Keep the user's settings, hooks and signing key out of the demo, and the demo out of their home."""
    home.mkdir()
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_", "RALPH_"))]:
        del os.environ[name]
    os.environ.update(
        PYTHONUSERBASE=site.getuserbase(),  # we may be installed there
        PYTHONDONTWRITEBYTECODE="1",
        HOME=str(home),
        PATH=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
        GIT_CONFIG_NOSYSTEM="1",
        GIT_PAGER="cat",
    )


def _make_project(root: Path, own_files: dict[str, str]) -> Path:
    files = tomllib.loads((_DEMO / "project.toml").read_text(encoding="utf-8")) | own_files
    for name, text in files.items():
        write_file(root / name, text.encode())
    git = Git(root)
    git("init", "--initial-branch=main")
    git("config", "user.name", "git ralph demo")
    git("config", "user.email", "demo@example.com")
    git("add", ".")
    git("commit", "--message=feat: open the shop")
    return root


def _ralph(project: Path, shown: list[str], *flags: str) -> int:
    click.secho(f"\n$ git ralph {shlex.join(shown)}", bold=True)
    argv = [sys.executable, "-P", "-m", "gitralph", *shown, *flags]
    return subprocess.call(argv, cwd=project, stdin=subprocess.DEVNULL)
