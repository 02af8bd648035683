"""A scripted agent that can take any step of any workflow."""

import json
import shlex

# Knows only the contract. Unless it has a reply, it writes each output, gives the first verdict and finds nothing.
GENERIC = r"""
turn=$(grep -c "^$RALPH_STEP " "$LOGS/calls")
write() { for file in $RALPH_OUTPUTS; do printf "$1" > "$file"; done; }
more() { for file in $RALPH_OUTPUTS; do printf "$1" >> "$file"; done; }
usual() {
    if test -n "$RALPH_TASK"; then work; return; fi
    case $RALPH_STEP in clarify|analyze) ;; *) write "# $RALPH_STEP, take $turn\n\n- [ ] Add one\n";; esac
    result "{\"verdict\": \"${RALPH_VERDICTS%%,*}\", \"findings\": []}"
}
if test -e "$LOGS/reply-$RALPH_STEP-$turn"; then . "$LOGS/reply-$RALPH_STEP-$turn"; else usual; fi
"""


class Flow:
    """A project and a scripted agent, for any workflow."""

    def __init__(self, project, agent):
        self.project, self.agent = project, agent
        agent.does(GENERIC)

    def replies(self, **steps):
        """For each turn of a step: a verdict, a result, a shell script, or a script and a result."""
        for step, replies in steps.items():
            for turn, reply in enumerate(replies, 1):
                if isinstance(reply, str):
                    reply = {"verdict": reply} if reply.isupper() else (reply, None)
                script, result = ("usual", reply) if isinstance(reply, dict) else reply
                script += "" if result is None else f"\nresult {shlex.quote(json.dumps(result))}"
                (self.agent.folder / f"reply-{step}-{turn}").write_text(script)

    def run(self, *args, code=0):
        return self.project.ralph(*args, *self.agent.flags, code=code)

    @property
    def steps(self):
        return " ".join(call.split()[0] for call in self.agent.calls)

    def prompts(self, step):
        files = self.agent.folder.glob(f"prompt-*-{step}")
        return [file.read_text() for file in sorted(files, key=lambda file: int(file.name.split("-")[1]))]
