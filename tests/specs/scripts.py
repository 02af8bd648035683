"""A scripted agent for the spec workflows, and an epic for it to write."""

import textwrap

EPIC = """\
# Epic: Shop

A shop that sells things.

## Specs

### cart

Goal: Add a cart
Depends on: catalog

### catalog

Goal: Add a catalog
Depends on: none

### search

Goal: Add search
Depends on: none
"""
# It knows only the contract: it writes each output and gives the first verdict.
_USUAL = """\
echo "$RALPH_SESSION $RALPH_STEP" >> "$LOGS/steps"
cp "$LOGS/prompt-$RALPH_ITERATION-$RALPH_STEP" "$LOGS/last-$RALPH_SESSION-$RALPH_STEP"
once() { mkdir "$LOGS/once-$1" 2>/dev/null; }
usual() {
  if test -n "$RALPH_TASK"; then
    file="$RALPH_SESSION-$RALPH_TASK-$RALPH_ITERATION.sh"
    echo "echo done" > "$file"; echo "test -f $file" > "tests/test_$file"
    result '{"summary": "Built '"$file"'", "learnings": ["'"$RALPH_SESSION"' keeps prices in cents"]}'
  fi
  for output in $RALPH_OUTPUTS; do
    case "$output" in
      *tasks.md) cat "$LOGS/tasks" > "$output";;
      *epic.md) cat "$LOGS/epic" > "$output";;
      *) echo "Words of $RALPH_STEP in iteration $RALPH_ITERATION." > "$output";;
    esac
  done
  test -z "$RALPH_VERDICTS" || result '{"verdict": "'"${RALPH_VERDICTS%%,*}"'"}'
}
"""


class Writer:
    def __init__(self, agent):
        self.agent, self.flags, self.folder = agent, agent.flags, agent.folder
        self.writes(tasks="- [ ] 1.1 Add the feature\n", epic=EPIC)
        self.does()

    def writes(self, **documents):
        for name, text in documents.items():
            (self.folder / name).write_text(text)

    def does(self, **steps):
        """What these steps do in place of `usual`."""
        cases = "".join(f"{step}) {textwrap.dedent(script)}\n;;\n" for step, script in steps.items())
        self.agent.does(f"{_USUAL}case $RALPH_STEP in\n{cases}*) usual;;\nesac")

    def steps(self, session=None):
        file = self.folder / "steps"
        calls = [line.split() for line in file.read_text().splitlines()] if file.exists() else []
        return [step for name, step in calls if session in (None, name)]

    def prompt(self, step, session="login"):
        return (self.folder / f"last-{session}-{step}").read_text()

    def start(self, project, *options, code=0):
        spec = ("--workflow", "spec", "--name", "login", *self.flags)
        return project.ralph("start", "Add a login", *spec, *options, code=code)
