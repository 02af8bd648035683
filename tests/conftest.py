"""Every test runs with a scratch HOME, a cleared environment and no agent CLI on its PATH."""

import contextlib
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from tests.agent import FILES, PRD, Agent
from tests.dialogue import Dialogue
from tests.forge.remotes import Origin
from tests.support import SPAWNED, Project

ROOT = Path(__file__).parent.parent
AGENT_CLIS = {"claude", "codex", "opencode", "gemini"}
NODE_TOOLS = Path(os.environ.get("GITRALPH_TEST_TOOLS", ROOT / ".tools")) / "node_modules" / ".bin"
# What installers need to reach their registries, and toolchains to find themselves.
INHERITED = ("PIP_", "SSL_", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE")
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))


def pytest_configure():
    # A shell's background job ignores SIGINT, and the commands that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the slow tests, as CI does")


def pytest_collection_modifyitems(config, items):
    slow = [item for item in items if item.get_closest_marker("slow")]
    if slow and not config.getoption("--slow"):
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(scope="session")
def safe_path(tmp_path_factory):
    """The machine's PATH, where a folder that holds an agent CLI is mirrored without it."""
    folders = []
    for folder in map(Path, dict.fromkeys([str(Path(sys.executable).parent), *os.get_exec_path()])):
        if not os.access(folder, os.X_OK):
            continue
        if any((folder / name).exists() for name in AGENT_CLIS):
            mirror = tmp_path_factory.mktemp("bin")
            for program in folder.iterdir():
                if program.name not in AGENT_CLIS:
                    (mirror / program.name).symlink_to(program)
            folder = mirror
        if folder.name != "shims":  # version managers' shims need the real HOME
            folders.append(str(folder))
    return os.pathsep.join(folders)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, safe_path):
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
    )
    for name in list(os.environ):
        if not name.startswith((*INHERITED, "PYTEST_")):
            monkeypatch.delenv(name)
    settings = {"HOME": home, "PATH": safe_path, "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": 1}
    for name, value in {**settings, "RUSTUP_HOME": RUSTUP_HOME}.items():
        monkeypatch.setenv(name, str(value))
    assert not any(shutil.which(name) for name in AGENT_CLIS)
    yield home
    while SPAWNED:
        SPAWNED.pop().terminate()


@pytest.fixture
def node_tools():
    """The folder of programs that `.ci/run` installs from npm."""
    if not NODE_TOOLS.is_dir():
        pytest.skip("the npm test tools are not installed: run .ci/install-tools")
    return NODE_TOOLS


@pytest.fixture
def project(tmp_path):
    """A new repository with no commit."""
    return Project.create(tmp_path / "project")


@pytest.fixture
def agent(tmp_path):
    return Agent(tmp_path / "agent")


@pytest.fixture
def app(project):
    """A committed project with a passing gate and a PRD of three tasks."""
    project.commit({**FILES, "PRD.md": PRD}, "begin")
    return project


@pytest.fixture
def dialogue():
    """Start a command at a terminal."""
    with contextlib.ExitStack() as stack:
        yield lambda project, *args, **env: stack.enter_context(
            contextlib.closing(Dialogue(project, args, env))
        )


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a shell script on PATH."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def install(name, script=""):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
        return folder / name

    return install


@pytest.fixture
def origin(app, home, tmp_path):
    """A bare remote that has the app's main branch."""
    settings = home / ".config" / "gitralph" / "config.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text("sandbox = false\n")  # it has tests of its own, and only costs time here
    origin = Origin.create(tmp_path / "origin.git", "--bare")
    app.git("remote", "add", "origin", origin.root)
    app.git("push", "-qu", "origin", "main")
    return origin
