"""The workflow that `init --github-actions` writes: linted, and its shell steps run here."""

import json
import os
import shutil
import signal
import subprocess

import pytest
from ruamel.yaml import YAML

from tests.forge.remotes import STATE, refs
from tests.support import wait_until

FILE = ".github/workflows/git-ralph.yml"
EPIC = "## Specs\n\n### login\nGoal: Log in\n\n### search\nGoal: Search\n\n### admin\nGoal: Admin\nDepends on: login\n"
pytestmark = pytest.mark.slow


class Job:
    """A fresh checkout, in which steps run as Actions runs `shell: bash`."""

    def __init__(self, workflow, name, origin, url, folder, **env):
        self.steps = {step.get("name"): step.get("run") for step in workflow["jobs"][name]["steps"]}
        self.project = origin.clone(folder)
        self.project.git("remote", "set-url", "origin", url)
        self.temp = self.project.root.with_suffix(".temp")
        self.temp.mkdir()
        self.env = {
            "RUNNER_TEMP": self.temp,
            "GITHUB_OUTPUT": self.temp / "out",
            "GITHUB_PATH": self.temp / "path",
        }
        self.env |= env

    def start(self, step, **env):
        argv = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", self.steps[step]]
        environment = {**os.environ, **{key: str(value) for key, value in (self.env | env).items()}}
        with (self.temp / "log").open("a") as log:
            return subprocess.Popen(argv, cwd=self.project.root, env=environment, stdout=log, stderr=log)

    def run(self, step, code=0, **env):
        assert self.start(step, **env).wait(600) == code, (self.temp / "log").read_text()
        return (self.temp / "log").read_text()


@pytest.fixture
def job(app, origin):
    if not shutil.which("jq"):
        pytest.skip("jq is not installed")
    app.ralph("init", "--github-actions")
    workflow, made = YAML(typ="safe").load(app.read(FILE)), []

    def make(name, **env):
        made.append(
            Job(workflow, name, origin, app.git("config", "remote.origin.url"), f"job{len(made)}", **env)
        )
        return made[-1]

    return make


def plan(job, session="", epic=""):
    planning = job("plan", SESSION=session, EPIC=epic)
    planning.run("Choose the sessions")
    return json.loads((planning.temp / "out").read_text().removeprefix("sessions="))


def work(job, entry):
    return job("work", NAME=entry["name"], START=json.dumps(entry["start"], indent=2))


def test_actionlint_accepts_it_and_no_script_holds_an_expression(project):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not installed")
    project.ralph("init", "--github-actions")
    done = subprocess.run(["actionlint", FILE], cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    jobs = YAML(typ="safe").load(project.read(FILE))["jobs"]
    assert not any("${{" in step.get("run", "") for job in jobs.values() for step in job["steps"])
    assert "matrix.session.name" in jobs["work"]["concurrency"]["group"]
    assert jobs["work"]["steps"][-1]["if"] == "always()"


def test_a_job_that_times_out_pushes_its_state_and_the_next_one_finishes(app, agent, github, origin, job):
    assert plan(job) == []
    agent.does('test "$RALPH_TASK" = 1 && work')
    app.ralph("start", *agent.flags, "--max-failures", 1, code=1)
    app.ralph("push")
    (entry,) = plan(job)

    agent.does('test "$RALPH_TASK" != 3 || hold three; work')
    first = work(job, entry)
    step = first.start("Run the session")
    try:
        wait_until(lambda: agent.is_at("three") or step.poll() is not None)
        step.send_signal(signal.SIGKILL)
        step.wait()
        first.run("Push the state back")
    finally:
        agent.release("three")
    assert origin.trailers("Ralph-Result") == ["passed", "failed", "passed", "interrupted"]
    assert refs(origin, STATE) == refs(first.project, STATE)

    work(job, entry).run("Run the session")
    assert [pull["draft"] for pull in github.pulls] == [False]
    assert plan(job) == [] and plan(job, session="prd") == [entry]


def test_an_epics_ready_specs_are_the_matrix(app, agent, github, origin, job):
    settings = f'agent_cmd = "{agent.command}"\ntest_cmd = "sh check.sh"\nmax_iterations = 1\n'
    app.commit({"specs/_epics/shop/epic.md": EPIC, ".gitralph/config.toml": settings})
    app.git("push", "-q")
    assert plan(job, epic="another") == []
    matrix = plan(job, epic="shop")
    assert [entry["name"] for entry in matrix] == ["login", "search"]

    agent.does("exit 1")
    one = work(job, matrix[1])
    one.run("Run the session", code=1)
    one.run("Push the state back")
    assert agent.calls == ["research  1"] and list(refs(origin, "refs/heads/ralph")) == [
        "refs/heads/ralph/search"
    ]


def test_the_install_steps(job, request):
    installing = job("work")
    assert installing.steps["Install git ralph"] == job("plan").steps["Install git ralph"]
    assert "Set the repository variable" in installing.run("Install git ralph", code=1, SOURCE="")
    installing.run("Install git ralph", SOURCE=request.config.rootpath)
    program = f"{(installing.temp / 'path').read_text().strip()}/git-ralph"
    subprocess.run([program, "init", "--yes"], cwd=installing.project.root, check=True, capture_output=True)

    # This one would change the machine, so its programs only say how they were called.
    installing.project.write({f"fake/{name}": f'#!/bin/sh\necho {name} "$@"\n' for name in ("npm", "sudo")})
    path = f"{installing.project.root}/fake:{os.environ['PATH']}"
    said = installing.run("Install the agent and the sandbox", PATH=path, AGENT="@openai/codex")
    assert "npm install --global @openai/codex" in said and "bubblewrap" in said
