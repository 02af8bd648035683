"""What a task's own words ask for, where that is work that no test can prove."""

from collections.abc import Callable

from gitralph.gates.diff import Diff
from gitralph.gates.files import is_code
from gitralph.gates.wording import TAGS, Kind, kinds_in
from gitralph.tasks import Task


def is_check_only(task: Task) -> bool:
    """A `[VERIFY]` task with a command, which needs no agent if that command passes."""
    return "VERIFY" in _tags(task) and task.verify is not None


def _tags(task: Task | None) -> set[str]:
    return {tag.upper() for tag in task.tags} if task else set()


class Intent:
    def __init__(self, task: Task | None, asked: str = "") -> None:
        self._tags = _tags(task)
        title = task.summary if task else asked.strip().partition("\n")[0]
        self.kinds: set[Kind] = {TAGS[tag] for tag in self._tags if tag in TAGS} or kinds_in(title)

    @property
    def reshapes_code(self) -> bool:
        return bool(self.kinds & {"refactor", "tidy", "dependency"})

    def is_test_first(self, diff: Diff) -> bool:
        """A `[RED]` task may also add the stubs that its tests need."""
        return "RED" in self._tags or ("tests" in self.kinds and not diff.behaviour)

    def fits(self, diff: Diff, *, adds_tests: bool, had_tests: Callable[[], bool]) -> bool:
        """Whether the change is of the kind that was asked for."""

        def is_done(kind: Kind) -> bool:
            match kind:
                case "docs":
                    return _changes_only_prose(diff)
                case "tests":
                    return adds_tests and self.is_test_first(diff)
                case "fixtures":
                    return bool(diff.tests) and not diff.behaviour
                case "refactor":
                    return any(path in diff.old for path in (*diff.behaviour, *diff.tests))
                case "tidy":
                    return not diff.is_empty
                case "dependency":
                    return bool(diff.manifests)
                case "version":
                    return bool(diff.manifests or diff.behaviour)
                case "chore":
                    has_code = any(is_code(path) and "config" not in path for path in diff.behaviour)
                    return not diff.is_empty and not (has_code and had_tests())
                case "check":
                    return not diff.behaviour

        # A check that comes with other work does not excuse that work.
        return any(map(is_done, sorted(self.kinds - {"check"} or self.kinds)))


def _changes_only_prose(diff: Diff) -> bool:
    if any(not path.endswith(".txt") for path in diff.behaviour):
        return False
    return any(
        diff.old.text(path).split() != diff.new.text(path).split()
        or not path.endswith((".md", ".rst", ".txt"))
        for path in diff.docs
    ) or any(old.split() != new.split() for old, new in diff.source.values())
