"""What a change has done towards the owed tests."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from gitralph.gates.change.diff import Diff
from gitralph.gates.grading.owed import Owed, Placed
from gitralph.gates.grading.proof import only_searches_the_source
from gitralph.gates.project.paths import is_code, is_helper
from gitralph.gates.running.debts import waits
from gitralph.gates.running.results import Outcome, holds, place_of
from gitralph.gates.running.suite import SuiteRun
from gitralph.gates.source.definitions import changed_definitions
from gitralph.gates.source.tokens import names, words

# How Python, Node, Vite, Jest, Go and Rust say that a name or a module does not exist.
_LACKS = re.compile(
    r"(?:cannot import name|No module named|has no attribute|Cannot find (?:module|package)|Failed to load url"
    r"|Failed to resolve import|export named|undefined:|unresolved imports?|cannot find [\w, ]+?(?= `))"
    r" ['\"`]?([\w./:@-]+)|(\w+)\)? is not a (?:function|constructor)"
)
_SCRIPT_SUFFIX = re.compile(r"\.[cm]?[jt]sx?$")


@dataclass
class Repayment:
    diff: Diff
    owed: Owed

    def turned_green(self, before: SuiteRun, after: SuiteRun) -> bool:
        """Whether something that was red on the parent passes now."""
        red = before.outcome.failures
        if after.outcome.tests is None or not (red or before.aside):
            freed = before.aside - after.aside
            tests = [new for old, new in self.owed.pairs if old.path in freed and old.is_test]
            was_red = not before.outcome.ok or bool(freed)
            is_hollow = bool(tests) and all(map(self._only_searches, tests))
            return was_red and after.outcome.ok and not after.outcome.empty and not is_hollow
        gained = after.outcome.having("passed") - before.outcome.having("passed")
        failing = (new for _, new in self.owed.pairs if any(map(new.ran_as, after.outcome.failures)))
        is_in_doubt = any(map(self._uses_this_work, failing))
        return any(self._earns(test, before, after, is_in_doubt) for test in gained)

    def _earns(self, test: str, before: SuiteRun, after: SuiteRun, is_in_doubt: bool) -> bool:
        """A file that loads at last shows earlier work too, which cannot make up for failures of this work."""
        pairs = [(old, new) for old, new in self.owed.pairs if old.is_test and new.ran_as(test)]
        if pairs and all(self._only_searches(new) for _, new in pairs):
            return False
        red = before.outcome.failures
        if test in red or place_of(test) in red:
            return True
        if not pairs:
            return any(holds(test, path) for path in before.aside)
        departed = red.difference(after.outcome.tests or ())
        return any(
            any(map(old.ran_as, departed))
            or (old.path in before.aside and (not is_in_doubt or self._uses_this_work(new)))
            for old, new in pairs
        )

    def _uses_this_work(self, test: Placed) -> bool:
        return not self._written.isdisjoint(_used(test))

    def _only_searches(self, test: Placed) -> bool:
        return only_searches_the_source(self.diff, test.path, test.unit, test.file)

    @property
    def owes_searches(self) -> bool:
        return any(new.is_test and self._only_searches(new) for _, new in self.owed.pairs)

    @cached_property
    def _written(self) -> set[str]:
        """The definitions that the change added or altered, and the modules that it began."""
        found: set[str] = set()
        for path in filter(is_code, self.diff.behaviour):
            found |= changed_definitions(path, *self.diff.source[path])
            if path not in self.diff.old:
                found.add(PurePosixPath(path).stem)
        return found

    def advances(self, after: SuiteRun, whole: Outcome) -> bool:
        """Whether it wrote code that owed tests use, while they cannot load for want of other code.

        `whole` is the run in which nothing was set aside.
        """
        waiting = [new for _, new in self.owed.pairs if waits(new.path, after.aside)]
        imports = {pair for one in waiting for pair in one.imports}
        imports |= self._imports_of_helpers({_last_name(source.partition(":")[0]) for _, source in imports})
        wanted = {name for name, _ in imports}.union(*map(_used, waiting))
        wanted |= {source.partition(":")[2] for _, source in imports}
        given = wanted & self._written
        # If the run misses this very code, then it is not where the tests look for it.
        homes = (words(source) for name, source in imports if name in given)
        lacking = {_last_name("".join(groups)) for groups in _LACKS.findall(whole.output)}
        return bool(given) and bool(lacking.difference(given, *homes))

    def _imports_of_helpers(self, modules: set[str]) -> set[tuple[str, str]]:
        files = self.diff.new
        helpers = (path for path in files.walk() if is_helper(path) and PurePosixPath(path).stem in modules)
        return {pair for path in helpers for pair in self.diff.layout.outline(files, path).imports}


def _used(one: Placed) -> set[str]:
    return names(token for tokens in one.code for token in tokens)


def _last_name(module: str) -> str:
    return re.split(r"[./:]", _SCRIPT_SUFFIX.sub("", module).rstrip(".:"))[-1]
