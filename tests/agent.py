"""Small projects, and scripted agents that work on them."""

import shlex
import textwrap

PRD = "# Three little things\n\n- [ ] Add one\n- [ ] Add two\n- [ ] Add three\n"
# The gate runs each script in tests/, so that a task is proved by adding one that fails without its file.
GATE = 'for test in tests/*.sh; do sh "$test" || { echo "FAILED $test"; exit 1; }; done'
FILES = {"app.sh": "echo app\n", "tests/test_app.sh": "test -f app.sh\n", "check.sh": GATE + "\n"}
HELPERS = """\
set -e
cat > "$LOGS/prompt-$RALPH_ITERATION-$RALPH_STEP"
echo "$RALPH_STEP $RALPH_TASK $RALPH_ATTEMPT" >> "$LOGS/calls"
result() { printf '%s' "$1" > "$RALPH_RESULT"; }
prove() { echo "grep -q done feature$RALPH_TASK.sh" > "tests/test_$RALPH_TASK.sh"; }
work() { echo "echo done $RALPH_TASK" > "feature$RALPH_TASK.sh"; prove; }
hold() { touch "$LOGS/at-$1"; until test -e "$LOGS/go-$1"; do sleep 0.02; done; }
"""


class Agent:
    """A shell script as the agent. It may call `work`, `prove`, `result JSON` and `hold NAME`."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.does("work")

    def does(self, script):
        text = f"LOGS={shlex.quote(str(self.folder))}\n{HELPERS}{textwrap.dedent(script)}\n"
        (self.folder / "agent.sh").write_text(text)

    @property
    def command(self):
        return f"sh {shlex.quote(str(self.folder / 'agent.sh'))}"

    @property
    def flags(self):
        return ["--agent-cmd", self.command, "--test-cmd", "sh check.sh"]

    def as_engine(self, engine, then=""):
        """A line of settings that runs the script, with that engine's arguments, in place of its program."""
        program = self.folder / engine
        program.write_text(f'#!/bin/sh\n{self.command} "$@"\n{then}\n')
        program.chmod(0o755)
        return f'engines.{engine}.path = "{program}"\n'

    @property
    def calls(self):
        """Each call as "STEP TASK ATTEMPT"."""
        file = self.folder / "calls"
        return file.read_text().splitlines() if file.exists() else []

    @property
    def tasks(self):
        return [call.split(" ")[1] for call in self.calls]

    def prompt(self, iteration, step="implement"):
        return (self.folder / f"prompt-{iteration}-{step}").read_text()

    def is_at(self, name):
        return (self.folder / f"at-{name}").exists()

    def release(self, name):
        (self.folder / f"go-{name}").touch()
