"""What a fetched session would run needs the user's word on these paths too."""

import pytest

from tests.specs.scripts import EPIC
from tests.support import Project


@pytest.fixture
def other(code, tmp_path):
    """Another clone, with which `code` shares a remote."""
    origin = Project.create(tmp_path / "origin.git", "--bare")
    code.commit({".gitralph/config.toml": "sandbox = false\n", "specs/_epics/shop/epic.md": EPIC})
    code.git("remote", "add", "origin", origin.root)
    code.git("push", "-q", "origin", "main")
    code.git("clone", "-q", origin.root, tmp_path / "other")
    return Project(tmp_path / "other")


def test_an_epic_hands_on_no_fetched_settings(code, other, writer):
    code.commit({"specs/catalog/tasks.md": "- [ ] Add it\n"})
    code.ralph("start", "--epic", "shop", *writer.flags, code=3)
    code.git("push", "-q", "origin", "main")
    code.ralph("push", "--name", "catalog")
    other.git("pull", "-q")
    other.ralph("fetch", "--name", "catalog")
    other.ralph("switch", "catalog")
    before = writer.steps()

    said = other.ralph("start", code=3)
    assert writer.steps() == before
    assert writer.agent.command in said and "git ralph fetch --name catalog --trust" in said
    other.ralph("fetch", "--name", "catalog", "--trust")
    assert "Session cart" in other.ralph("start", "--dry-run")


def test_keeping_a_prototypes_code_runs_no_fetched_gate(code, other, writer, tmp_path):
    ran = tmp_path / "ran"
    writer.does(prototype="usual; echo 'echo trial' > trial.sh")
    writer.start(code, "--skip", "interview", code=3)
    code.ralph("prototype", "Is it fast?", code=3)
    code.ralph("push")
    other.ralph("fetch", "--trust")
    other.ralph("start", "--test-cmd", f"touch {ran}; sh check.sh", code=3)
    other.ralph("push")
    code.ralph("fetch")
    ran.unlink(missing_ok=True)

    assert f"touch {ran}" in code.ralph("prototype", "--keep", "trial.sh", code=3)
    assert not ran.exists()
    code.ralph("prototype", "--keep", "trial.sh", "--trust")
    assert ran.exists()
