"""Installed outside the checkout, in each usual way, the demo and a real PRD run."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
pytestmark = pytest.mark.slow


def run(*argv, **env):
    done = subprocess.run(list(map(str, argv)), env={**os.environ, **env}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def source(kind, folder):
    if kind == "git":
        return f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "build", f"--{kind}", "--outdir", folder / "dist", ROOT)
    return next((folder / "dist").iterdir())


def pip(package, folder):
    run(sys.executable, "-m", "venv", folder / "venv")
    run(folder / "venv/bin/pip", "install", "-q", package)
    return folder / "venv/bin"


def pipx(package, folder):
    run(sys.executable, "-m", "pipx", "install", package, PIPX_BIN_DIR=str(folder / "bin"))
    return folder / "bin"


def uv(package, folder):
    run(
        sys.executable,
        "-m",
        "uv",
        "tool",
        "install",
        "--python",
        sys.executable,
        package,
        UV_TOOL_BIN_DIR=str(folder / "bin"),
    )
    return folder / "bin"


@pytest.mark.parametrize(("installer", "kind"), [(pip, "wheel"), (pipx, "sdist"), (uv, "git")])
def test_an_installed_copy_works(app, agent, tmp_path, monkeypatch, installer, kind):
    if kind == "git" and not (ROOT / ".git").exists():
        pytest.skip("this copy of the source is not a git repository")
    programs = installer(source(kind, tmp_path), tmp_path)
    others = [folder for folder in os.get_exec_path() if not Path(folder, "git-ralph").exists()]
    monkeypatch.setenv("PATH", os.pathsep.join([str(programs), *others]))
    assert app.git("ralph", "--version").startswith("git ralph 0.")
    assert "Merged into" in app.ralph("demo", env={"TMPDIR": str(tmp_path)})
    app.ralph("hooks", "install")
    app.ralph("start", *agent.flags)
    assert app.read("PRD.md").count("[x]") == 3
