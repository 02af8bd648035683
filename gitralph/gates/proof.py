"""The second cross-check: do the new tests fail on the parent's code?"""

import posixpath
import re
from dataclasses import dataclass
from functools import cached_property

from gitralph.gates.bench import Bench
from gitralph.gates.diff import Diff
from gitralph.gates.files import is_test_module
from gitralph.gates.outline import Unit
from gitralph.gates.results import Outcome, holds, name_of
from gitralph.gates.review import Review
from gitralph.gates.substance import called, real_checks, with_helpers
from gitralph.gates.suite import Standing
from gitralph.gates.tokens import names


@dataclass
class Prover:
    bench: Bench
    diff: Diff
    review: Review

    @cached_property
    def written(self) -> list[tuple[str, Unit]]:
        """The tests that are new or were edited."""
        return [(path, unit) for path, unit in (*self.review.added, *self.review.edited) if unit.is_test]

    @cached_property
    def has_substance(self) -> bool:
        """Whether the change to the tests is more than tests that check nothing."""
        if not self.written:
            return bool(
                self.review.added or self.review.edited or self.diff.tests.keys() - self.review.new.keys()
            )
        return any(self._checks_something(path, unit) for path, unit in self.written)

    def _used_names(self, path: str, unit: Unit) -> set[str]:
        file = self.review.new[path]
        used = names(token for member in with_helpers(unit, file) for token in member.tokens)
        return used | {
            word for name, source in file.imports if name in used for word in re.findall(r"\w+", source)
        }

    def _checks_something(self, path: str, unit: Unit) -> bool:
        file = self.review.new[path]
        members = with_helpers(unit, file)
        calls = any(called(member.tokens) for member in members)
        if any(real_checks(member, file) for member in members):
            is_outside = {name for name, _ in file.imports} | self.review.fresh_names
            has_fixture = ":" in unit.tokens[:2] or not path.endswith(".py") or unit.tokens[1:2] != ("=",)
            return calls or has_fixture or not is_outside.isdisjoint(unit.tokens)
        if self.is_extended(path, unit):
            return True  # a new row in a table of cases
        # With no check at all, it says that old code no longer raises.
        return calls and not unit.checks and self.review.fresh_names.isdisjoint(self._used_names(path, unit))

    def is_extended(self, path: str, unit: Unit) -> bool:
        whole = next((old for old in self.review.old[path].units.values() if old.name == unit.name), None)
        return bool(
            whole
            and not unit.checks
            and not self.review.old[path].by_line
            and real_checks(whole, self.review.old[path])
        )

    def turned_green(self, before: Standing, after: Standing) -> bool:
        """Whether something that was red on the parent passes now."""
        red, passed = before.outcome.failures, after.outcome.having("passed")
        if before.aside - after.aside and (after.outcome.ok or passed - before.outcome.having("passed")):
            return True
        if not red or after.outcome.tests is None:
            return after.outcome.ok and not after.outcome.empty and not before.outcome.ok
        return any(test in red or test.partition("::")[0] in red for test in passed)

    def new_tests_fail_on_old_code(self, after: Standing) -> bool:
        if not self.has_substance or not (self.diff.source or self.diff.docs) or after.outcome.empty:
            return False
        passed = after.outcome.having("passed")
        solid = [(path, unit) for path, unit in self.written if self._checks_something(path, unit)]
        if after.outcome.tests is None:
            return after.outcome.ok and self._fails(self._on_old_code(after))
        by_name: dict[str, list[str]] = {}
        for test in passed:
            by_name.setdefault(name_of(test), []).append(test)
        ran = [
            (path, unit)
            for path, unit in solid
            if any(holds(test, path) for test in by_name.get(unit.name, []))
        ]
        if any(self._imports_what_was_missing(path, unit) for path, unit in ran):
            return True
        crossed = self._on_old_code(after)
        hollow = {unit.name for _, unit in self.written} - {unit.name for _, unit in solid}
        if any(name_of(test) not in hollow for test in crossed.having("failed") & passed):
            return True
        if crossed.failures - after.outcome.failures == set() and crossed.tests is not None:
            return not after.gate.runner and after.outcome.ok and self._fails(crossed)
        # A file that does not load fails as a whole: only a test that uses the new code earns that.
        broken = crossed.having("broken")
        return not crossed.timed_out and any(
            (crossed.tests is None or any(holds(place, path) for place in broken))
            and any(holds(test, path) for test in passed)
            and not self.review.fresh_names.isdisjoint(self._used_names(path, unit))
            and (unit.name in by_name or "each" in unit.tokens or "${" in unit.name)
            for path, unit in solid
        )

    @staticmethod
    def _fails(outcome: Outcome) -> bool:
        return not outcome.ok

    def _on_old_code(self, after: Standing) -> Outcome:
        tree = self.diff.layout.graft(
            self.bench.files(self.diff.with_old_code()), self.bench.files(after.tree), after.aside
        )
        changed = [path for path in self.diff.tests if path in self.diff.new]
        written = [path for path, _ in self.written]
        only = (
            changed
            if all(map(is_test_module, changed))
            else written
            if all(map(is_test_module, written))
            else []
        )
        return self.bench.look(after.gate, tree, sorted(set(only)))

    def _imports_what_was_missing(self, path: str, unit: Unit) -> bool:
        """Whether the test calls an import that the parent plainly lacks, which saves the run."""
        wanted = called(unit.tokens)
        for name, source in self.review.new[path].imports:
            module, _, original = source.partition(":")
            if path.endswith(".py"):
                stems = [module.replace(".", "/"), f"src/{module.replace('.', '/')}"]
            else:
                stems = [posixpath.splitext(posixpath.normpath(f"{posixpath.dirname(path)}/{module}"))[0]]
            for file, (old, new) in self.diff.source.items() if name in wanted else ():
                exported = rf"\b{re.escape(original or name)}\b"
                is_open = re.search(r"(import|export) \*|__getattr__|export default|module\.exports", old)
                if posixpath.splitext(file)[0] in stems and not is_open:
                    if re.search(exported, new) and not re.search(exported, old):
                        return True
        return False
