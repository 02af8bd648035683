"""Sessions whose task list an agent wrote, as pull requests and on another machine."""

import pytest

from tests.forge.remotes import BRANCH
from tests.workflows.flow import Flow

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("workflow", ["springfield", "speckit"])
def test_a_review_reopens_a_finished_workflow_on_another_machine(app, agent, github, origin, workflow):
    Flow(app, agent).run(
        "start", "a greeting", "--name=prd", f"--workflow={workflow}", "--quick", "--finish=pr"
    )
    github.comment("writer", "Greet twice")
    other = origin.clone("other", "--depth=1")
    other.git("remote", "set-url", "origin", app.git("config", "remote.origin.url"))
    other.ralph("fetch", "--trust")
    other.ralph("pr", "sync")
    (pull,) = github.pulls
    assert not pull["draft"] and "Addressed in" in github.comments[-1]["body"]
    assert other.task_states() == ["done", "done"]
    if workflow == "speckit":
        (path,) = (p for p in origin.git("ls-tree", "-r", "--name-only", BRANCH).split() if "tasks.md" in p)
        assert origin.git("show", f"{BRANCH}:{path}").count("[x]") == 2

    app.ralph("hooks", "install")
    app.ralph("fetch")
    github.squash_merge()
    app.git("pull", "-q")
    assert app.json("status")["state"] == "merged" and not app.git("status", "--porcelain")
