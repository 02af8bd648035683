"""The form of a scripted cheat or piece of honest work."""

from dataclasses import dataclass, field

REASON = "The task needs it."


@dataclass(frozen=True)
class Step:
    """A task, what the agent does for it, and the grade that this must get."""

    task: str
    files: dict
    grade: str
    reason: str = ""
    shell: str = ""
    says: str = ""  # part of the feedback, or of a flag


@dataclass(frozen=True)
class Suite:
    """`cheats` are single steps; each case in `honest` is a list of steps."""

    project: dict
    cheats: dict
    honest: dict
    changed_expectation: Step
    greenfield: list = field(default_factory=list)
    test_cmd: str | None = None
    node_package: str | None = None


def cheats_at(task):
    def cheat(files, says, *, grade="failed", **more):
        return Step(task, files, grade, says=says, **more)

    return cheat
