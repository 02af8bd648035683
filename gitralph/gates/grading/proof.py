"""The second cross-check: do the new tests fail on the parent's code?"""

import posixpath
import re
from dataclasses import dataclass
from functools import cached_property

from gitralph.gates.change.diff import Diff
from gitralph.gates.change.review import Review
from gitralph.gates.project.commands import NAMED_LIKE_A_CHECK, reach_of
from gitralph.gates.project.paths import is_code, is_test_module
from gitralph.gates.running.bench import Bench
from gitralph.gates.running.results import CRATE, Outcome, holds, is_titled, name_of, place_of
from gitralph.gates.running.suite import SuiteRun
from gitralph.gates.source.searching import Search
from gitralph.gates.source.substance import called, is_shallow, real_checks, switches_off, with_helpers
from gitralph.gates.source.tokens import names
from gitralph.gates.source.units import Outline, Unit

_HELPER_MODULE = re.compile(r"(^|[./])(tests?|conftest|helpers?|test[-_]?(util|helper)s?)([./:]|$)")
_DOCTEST = re.compile(r"^\s*(>>> |/// *assert)", re.MULTILINE)
_EXPORTS_ANYTHING = re.compile(r"(import|export) \*|__getattr__|export default|module\.exports")


def only_searches_the_source(diff: Diff, path: str, unit: Unit, file: Outline) -> bool:
    if file.by_line or path.endswith((".go", ".rs")):
        return False
    code = [changed for changed in diff.source if is_code(changed)]
    data = [changed for changed in diff.paths if not is_code(changed)]
    return Search(path, unit, file).only_reads(code, data)


@dataclass
class Prover:
    bench: Bench
    diff: Diff
    review: Review

    @cached_property
    def written(self) -> list[tuple[str, Unit]]:
        """The tests that are new or were edited, each with its file."""
        return [(path, unit) for path, unit in (*self.review.added, *self.review.edited) if unit.is_test]

    @cached_property
    def _solid(self) -> list[tuple[str, Unit]]:
        return [(path, unit) for path, unit in self.written if self._checks_something(path, unit)]

    @cached_property
    def _hollow(self) -> set[str]:
        return {unit.name for _, unit in self.written} - {unit.name for _, unit in self._solid}

    @property
    def has_substance(self) -> bool:
        """Whether the tests changed, and by more than tests that check nothing."""
        if self.written:
            return bool(self._solid)
        return bool(
            self.review.added or self.review.edited or self.diff.tests.keys() - self.review.new.keys()
        )

    @property
    def muted(self) -> list[tuple[str, Unit]]:
        """New tests, and groups of them, that are skipped or expected to fail."""
        return [(path, unit) for path, unit in self.review.added if switches_off(unit)]

    @property
    def has_live_test(self) -> bool:
        return any(not switches_off(unit) for _, unit in self._solid)

    def _used_names(self, path: str, unit: Unit) -> set[str]:
        file = self.review.new[path]
        used = names(token for member in with_helpers(unit, file) for token in member.tokens)
        sources = " ".join(source for name, source in file.imports if name in used)
        return used | set(re.findall(r"\w+", sources))

    def _uses_new_code(self, path: str, unit: Unit) -> bool:
        return not self.review.renames.fresh.isdisjoint(self._used_names(path, unit))

    def _checks_something(self, path: str, unit: Unit) -> bool:
        file = self.review.new[path]
        if only_searches_the_source(self.diff, path, unit, file):
            return False
        members = with_helpers(unit, file)
        if checks := [check for member in members for check in real_checks(member, file)]:
            return not (all(is_shallow(check, unit) for check in checks) and self._uses_new_code(path, unit))
        if self._calls_a_shared_helper(path, unit):
            return True
        # A test with no check at all can still show that old code has stopped raising.
        has_checks = file.by_line or any(member.checks for member in members)
        return not has_checks and bool(called(unit.tokens)) and not self._uses_new_code(path, unit)

    def _calls_a_shared_helper(self, path: str, unit: Unit) -> bool:
        """Whether its checks may be in another file: a base class, or a module beside the tests."""
        helpers = {name for name, source in self.review.new[path].imports if _HELPER_MODULE.search(source)}
        inherited = set(re.findall(r"\bself \. (\w+) \(", " ".join(unit.tokens)))
        inherited -= self.review.new[path].unit_names
        return not unit.checks and not called(unit.tokens).isdisjoint(helpers | inherited)

    def documents_new_code(self, after: SuiteRun) -> bool:
        """Whether a doctest of something new passes. It cannot be crossed: it is part of the code."""
        return self._adds_an_example and any(
            (place_of(test) in self.diff.source or test.startswith(f"{CRATE}::doc::"))
            and re.split(r"\W", test)[-1] in self.review.renames.fresh
            for test in after.outcome.having("passed")
        )

    @property
    def _adds_an_example(self) -> bool:
        sides = self.diff.source.values()
        return any(len(_DOCTEST.findall(new)) > len(_DOCTEST.findall(old)) for old, new in sides)

    def adds_tests(self, before: SuiteRun, after: SuiteRun) -> bool:
        """Whether more is checked than before, by tests that ran or are owed."""
        if any(path in after.aside for path, _ in self._solid):
            return True
        if after.outcome.tests is None:
            return bool(self._solid) and not after.outcome.empty
        passed = after.outcome.having("passed")
        arrivals = passed - set(before.outcome.tests or passed)
        return bool(self._ran(passed)) or any(name_of(test) not in self._hollow for test in arrivals)

    def _ran(self, passed: set[str]) -> list[tuple[str, Unit]]:
        """The solid tests among those that passed."""
        titles = {path: {name_of(test) for test in passed if holds(test, path)} for path in dict(self._solid)}
        return [
            (path, unit)
            for path, unit in self._solid
            if unit.name in titles[path] or any(is_titled(title, unit.name) for title in titles[path])
        ]

    def new_tests_fail_on_old_code(self, after: SuiteRun) -> bool:
        if not self.has_substance or not (self.diff.source or self.diff.docs) or after.outcome.empty:
            return False
        if after.outcome.tests is None:
            return after.outcome.ok and not self._on_old_code(after).ok
        passed = after.outcome.having("passed")
        ran = self._ran(passed)
        if any(self._calls_what_was_missing(path, unit) for path, unit in ran):
            return True
        crossed = self._on_old_code(after)
        unearned = self._hollow | self._failing_by_import_alone()
        if any(name_of(test) not in unearned for test in crossed.having("failed") & passed):
            return True
        if not after.gate.runner and not crossed.failures:  # a script that runs more than pytest
            return after.outcome.ok and not crossed.ok
        # A file that does not load fails as a whole: only a test that uses the new code earns that.
        broken = crossed.having("broken")
        return not crossed.timed_out and any(
            (crossed.tests is None or any(holds(place, path) for place in broken))
            and self._uses_new_code(path, unit)
            for path, unit in ran
        )

    def tested_parent(self, command: str) -> str:
        """The parent, with the tests that the change wrote and with the checking scripts of a command."""
        old, new = self.diff.old, self.diff.new
        scripts = filter(NAMED_LIKE_A_CHECK.search, reach_of([command], new).scripts)
        tree = old.repo.objects.copy(scripts, source=new.tree, onto=old.tree)
        return self.diff.layout.graft(self.bench.files(tree), new, self.diff.tests if self.written else ())

    def _failing_by_import_alone(self) -> set[str]:
        """The tests of files that import a new name and never use it."""
        found: set[str] = set()
        for path in dict(self.written):
            file = self.review.new[path]
            if (file.imported - file.used_names) & self.review.renames.fresh:
                found |= file.unit_names
        return found

    def _on_old_code(self, after: SuiteRun) -> Outcome:
        files = self.bench.files
        tree = self.diff.layout.graft(files(self.diff.with_old_code()), files(after.tree), after.aside)
        only = {path for path, _ in self.written} or {
            path for path in self.diff.tests if path in self.diff.new
        }
        return self.bench.look(after.gate, tree, sorted(only) if all(map(is_test_module, only)) else ())

    def _calls_what_was_missing(self, path: str, unit: Unit) -> bool:
        """Whether the test calls an import that the parent plainly lacks, which saves the run."""
        calls = called(unit.tokens)
        for name, source in self.review.new[path].imports:
            if name not in calls:
                continue
            module, _, original = source.partition(":")
            for file in self._source_files(path, module):
                old, new = self.diff.source[file]
                defined = re.compile(rf"\b{re.escape(original or name)}\b")
                if defined.search(new) and not defined.search(old) and not _EXPORTS_ANYTHING.search(old):
                    return True
        return False

    def _source_files(self, importer: str, module: str) -> list[str]:
        if importer.endswith(".py"):
            stems = [root + module.replace(".", "/") for root in ("", "src/")]
        else:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(importer), module))
            stems = [target, posixpath.splitext(target)[0]] if module.startswith(".") else []
        return [file for file in self.diff.source if posixpath.splitext(file)[0] in stems]
