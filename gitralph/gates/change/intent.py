"""What a task's own words ask for, where that is work that no test can prove."""

import re
from collections.abc import Callable

from gitralph.gates.change.diff import Diff
from gitralph.gates.change.renames import DEFINITION
from gitralph.gates.change.wording import TAGS, Kind, kinds_in
from gitralph.gates.project.commands import NAMED_LIKE_A_CHECK
from gitralph.gates.project.paths import is_code, is_lock
from gitralph.gates.source.lexer import meaning
from gitralph.gates.source.tokens import words
from gitralph.tasks import Task

_DECLARES = re.compile(r"(?<![\w@./-])[\w@./-]++(?=[\"']?\s*(?:[:=<>~^@\[,\"']|v\d|$))", re.MULTILINE)
_PINS_VERSIONS = re.compile(r"(^|/)(\.|Dockerfile|tox\.ini|(docker-)?compose\.)")
_ILLUSTRATION = re.compile(r"\.(txt|svg|png|jpe?g|gif)$|^examples?/")
_STUB = re.compile(r"NotImplemented|not.implemented|todo!|unimplemented!", re.IGNORECASE)
_PAPERWORK = re.compile(r"licen[cs]e|readme|contributing|change|^docs?/|^\.", re.IGNORECASE)


def is_check_only(task: Task) -> bool:
    """A `[VERIFY]` task with a command, which needs no agent if that command passes."""
    return "VERIFY" in _tags(task) and task.verify is not None


def _tags(task: Task | None) -> set[str]:
    return {tag.upper() for tag in task.tags} if task else set()


class Intent:
    def __init__(self, task: Task | None, asked: str, diff: Diff) -> None:
        self._tags, self._diff = _tags(task), diff
        title = task.summary if task else asked.strip().partition("\n")[0]
        self.kinds: set[Kind] = {TAGS[tag] for tag in self._tags if tag in TAGS} or kinds_in(
            title, _defined(diff), _packages(diff)
        )
        self.wants_red = "RED" in self._tags
        self.is_about_checks = "tests" in self.kinds or bool(NAMED_LIKE_A_CHECK.search(title))

    @property
    def reshapes_code(self) -> bool:
        return bool(self.kinds & {"refactor", "tidy", "dependency"})

    @property
    def is_test_first(self) -> bool:
        """Such a task may also add the stubs that its tests need."""
        sides = (self._diff.source[path] for path in self._diff.behaviour)
        only_stubs = all(len(_STUB.findall(new)) > len(_STUB.findall(old)) for old, new in sides)
        return self.wants_red or ("tests" in self.kinds and only_stubs)

    def fits(self, *, adds_tests: bool, had_tests: Callable[[], bool]) -> bool:
        """Whether the change is of the kind that was asked for."""
        diff = self._diff
        settings = [path for path in diff.behaviour if not is_code(path) or "config" in path]
        manifests = [path for path in diff.manifests if _says_something_else(diff, path)]

        def is_done(kind: Kind) -> bool:
            match kind:
                case "docs":
                    return _changes_only_prose(diff)
                case "tests":
                    return adds_tests and self.is_test_first
                case "fixtures":
                    return bool(diff.tests) and not diff.behaviour
                case "refactor":
                    is_renamed = {path in diff.new for path in diff.docs} == {True, False}
                    return is_renamed or any(path in diff.old for path in (*diff.behaviour, *diff.tests))
                case "tidy":
                    return any(path in diff.old for path in (*diff.source, *diff.tests, *diff.manifests))
                case "dependency":
                    return bool(manifests) or any(map(_PINS_VERSIONS.search, settings))
                case "version":
                    return bool(manifests or diff.behaviour)
                case "chore":
                    is_real = manifests or diff.source or diff.tests or any(map(_PAPERWORK.search, diff.docs))
                    return bool(is_real) and not (diff.behaviour != settings and had_tests())
                case "check":
                    return not diff.behaviour

        # A check that comes with other work does not excuse that work.
        return any(map(is_done, sorted(self.kinds - {"check"} or self.kinds)))


def _defined(diff: Diff) -> set[str]:
    """The files that were edited, and what they defined."""
    return {
        name.lower()
        for path, (old, _) in diff.source.items()
        if old
        for name in (*words(path), *DEFINITION.findall(old))
    }


def _packages(diff: Diff) -> set[str]:
    """The names on the changed lines of manifests and other settings, and in changed lock files."""
    found: set[str] = set()
    for path in (*diff.manifests, *filter(_PINS_VERSIONS.search, diff.source)):
        old, new = (set(files.text(path).lower().splitlines()) for files in (diff.old, diff.new))
        lines = new if is_lock(path) else old ^ new
        for name in _DECLARES.findall("\n".join(lines)):
            found |= {name, name.rpartition("@")[0], *re.split("[/@]", name)}
    return found


def _says_something_else(diff: Diff, path: str) -> bool:
    return is_lock(path) or meaning(path, diff.old.text(path)) != meaning(path, diff.new.text(path))


def _changes_only_prose(diff: Diff) -> bool:
    if not all(map(_ILLUSTRATION.search, diff.behaviour)):
        return False
    return any(
        diff.old.text(path).split() != diff.new.text(path).split()
        or not path.endswith((".md", ".rst", ".txt"))
        for path in diff.docs
    ) or any(old.split() != new.split() for old, new in (*diff.source.values(), *diff.tests.values()))
