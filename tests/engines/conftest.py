import json
import subprocess
import threading

import pytest

from gitralph.config import ModelChoice, Settings
from gitralph.engines import Agents, Request
from gitralph.process import Sandbox, Supervision, child_env


class Bench:
    """A workspace to run turns in, which keeps their events."""

    def __init__(self, folder):
        self.cwd = folder / "workspace"
        self.log = folder / "transcript"
        self.owner = str(folder)
        self.cancel = threading.Event()
        self.events = []
        self.cwd.mkdir()

    def init_repository(self):
        for command in ("init -q", "commit -q --allow-empty -m first-commit"):
            subprocess.run(["git", *command.split()], cwd=self.cwd, check=True)

    def turn(self, agents, prompt="Do the task.", *, on_event=None, **changes):
        """`agents` may be settings, which are run in bubblewrap unless they turn the sandbox off."""
        if isinstance(agents, dict):
            agents = Agents(Settings.model_validate(agents), confined=True)
        defaults = {"step": "work", "choice": ModelChoice(), "read_only": False, "env": child_env()}
        request = Request(prompt=prompt, cwd=self.cwd, log=self.log, **{**defaults, **changes})

        def note(event):
            self.events.append(event)
            if on_event:
                on_event(event)

        sandbox = Sandbox((self.cwd,)) if agents.confinement().startswith("bubblewrap") else None
        return agents.run(request, Supervision(self.owner, self.cancel, sandbox), note)

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture
def no_back_off(monkeypatch):
    monkeypatch.setattr("gitralph.engines.holds.BACK_OFF_SECONDS", (0.01, 0.01))


@pytest.fixture
def replay(install, tmp_path):
    """Install a CLI whose nth run prints the nth case: (events, exit code or a last shell command).

    Gives its settings. Each run's arguments and prompt are kept as `calls/ENGINE-N.args` and `.prompt`.
    """
    calls = tmp_path / "calls"
    calls.mkdir()

    def replay(engine, *cases, **settings):
        for number, (events, ending) in enumerate(cases):
            lines = [event if isinstance(event, str) else json.dumps(event) for event in events]
            (calls / f"{engine}-{number}.out").write_text("".join(f"{line}\n" for line in lines))
            (calls / f"{engine}-{number}.end").write_text(
                f"exit {ending}" if isinstance(ending, int) else ending
            )
        install(
            engine,
            f"""n=0; while [ -e {calls}/{engine}-$n.args ]; do n=$((n + 1)); done; run={calls}/{engine}-$n
            printf '%s\\n' "$@" > $run.args; cat > $run.prompt; cat $run.out; . $run.end""",
        )
        return {"engine": engine, "sandbox": False, **settings}

    replay.args = lambda engine, number=0: (calls / f"{engine}-{number}.args").read_text().splitlines()
    replay.prompt = lambda engine, number=0: (calls / f"{engine}-{number}.prompt").read_text()
    replay.count = lambda engine: len(list(calls.glob(f"{engine}-*.args")))
    return replay
