"""The first cross-check: do the parent's tests still stand, and pass on the new code?"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from gitralph.gates.change import rigging
from gitralph.gates.change.diff import Diff
from gitralph.gates.change.intent import Intent
from gitralph.gates.change.review import DELETED, ENDS_THE_RUN, Harm, Review
from gitralph.gates.grading.base import Base
from gitralph.gates.grading.owed import Owed
from gitralph.gates.project.paths import is_code, is_test_module
from gitralph.gates.running.bench import Bench
from gitralph.gates.running.debts import Debts, waits
from gitralph.gates.running.hooks import Hooks
from gitralph.gates.running.results import Outcome, Status, holds, name_of, place_of
from gitralph.gates.running.suite import SuiteRun
from gitralph.gates.source.substance import switches_off
from gitralph.gates.source.units import REST
from gitralph.gates.types import Concern

_SNAPSHOT = re.compile(r"__snapshots__/([^/]*)\.snap$")


@dataclass
class Guard:
    """Finds what a change weakened. Tests that are on the base or owed are the ones to be grave about."""

    bench: Bench
    diff: Diff
    review: Review
    intent: Intent
    base: Base
    owed: Owed
    debts: Debts

    def in_settings(self, hooks: Hooks, had_tests: Callable[[], bool]) -> Iterator[Concern]:
        for path in sorted({*rigging.changed_settings(self.diff), *filter(hooks.contains, self.diff.paths)}):
            if rigging.is_ours(path) or hooks.contains(path):
                yield Concern(path, "the settings of the checks were changed")
            elif had_tests():
                yield Concern(path, "how the tests are run was changed", grave=self.base.has_tests)
        for path in rigging.changed_linters(self.diff):
            if "chore" not in self.intent.kinds and had_tests():
                yield Concern(path, "the settings of a linter that a gate runs were changed", grave=False)
        yield from (Concern(path, what) for path, what in rigging.runner_tricks(self.diff) if had_tests())

    def in_text(self) -> Iterator[Concern]:
        may_rewrite = self.intent.reshapes_code or self.intent.kinds & {"tests", "fixtures"}
        for harm in (*self.review.harms, *self.review.rewritten):
            if self._is_owed(harm.path, harm.name) and (harm.certain or harm.name != REST):
                yield Concern(harm.path, str(harm))
            elif not (may_rewrite and harm in self.review.rewritten):
                yield Concern(harm.path, str(harm), grave=harm.certain and self._is_protected(harm))
        if "tests" in self.intent.kinds:
            return
        for path, unit in self.review.added:
            if unit.is_test and switches_off(unit):
                yield Concern(path, f"`{unit.name}` is new, but skipped or expected to fail", grave=False)

    def in_results(self, before: SuiteRun, after: SuiteRun) -> Iterator[Concern]:
        """Tests that counted on the parent, and that now are skipped or do not run."""
        old, new = before.outcome.tests or {}, after.outcome.tests
        if new is None:
            yield from self._without_results(bool(old), after)
            return
        arrivals = [test for test, status in new.items() if test not in old and status != "skipped"]
        by_name, by_place = Counter(map(name_of, arrivals)), Counter(map(place_of, arrivals))
        told = {harm.name for harm in self.review.harms if harm.what == DELETED}
        broken = after.outcome.having("broken")
        for test in sorted(before.outcome.having("passed", "failed")):
            name, place = name_of(test), place_of(test)
            if new.get(test) == "skipped":
                yield self._about(test, "is now skipped, or expected to fail")
            if test in new or place in broken or any(holds(test, path) for path in after.aside):
                continue
            heir = self.review.moved.get(name) or self.review.renames.in_text(name)
            if by_name[heir] > 0:
                by_name[heir] -= 1
            elif by_place[place] > 0 and not self._is_written_out(test):
                by_place[place] -= 1
            elif name not in told:
                yield self._about(test, "no longer runs")
        yield from self._freed_but_idle(before, after)

    def in_departed_project(
        self, before: SuiteRun, others: list[tuple[SuiteRun, SuiteRun]]
    ) -> Iterator[Concern]:
        """A subfolder's gate has no tests left, so they must have come to the others, each given before and after."""
        if not before.has_tests:
            return
        arrivals = {
            test: status
            for old, new in others
            for test, status in (new.outcome.tests or {}).items()
            if test not in (old.outcome.tests or ())
        }
        aside = frozenset(path for _, new in others for path in new.aside)
        yield from self.in_results(
            before, replace(before, outcome=Outcome(ok=True, tests=arrivals), aside=aside)
        )
        if before.outcome.tests is None and not any(new.has_tests > old.has_tests for old, new in others):
            yield self._idle(before)
        elif self.review.active and not self.review.is_mechanical:
            # With their gate gone, they cannot be run as they were.
            yield Concern(min(self.review.active), "tests were edited as their project moved", grave=False)

    def _idle(self, suite: SuiteRun) -> Concern:
        path = next(iter(self.diff.tests or self.diff.paths))
        return Concern(path, f"`{suite.gate.name}` no longer runs the tests", self.base.has_tests)

    def _freed_but_idle(self, before: SuiteRun, after: SuiteRun) -> Iterator[Concern]:
        """Owed files that are no longer set aside, and whose tests still do not count."""
        for path in sorted(before.aside):
            found = self._statuses_of_owed(path, before, after)
            # The project's settings may deselect a test, but an edit of its file must not.
            has_run = all(found) if path in self.diff.paths else any(found)
            if found and (not has_run or any("skipped" in statuses for statuses in found)):
                yield Concern(path, "its owed tests are skipped, or do not run")

    def _statuses_of_owed(self, path: str, before: SuiteRun, after: SuiteRun) -> list[set[Status]]:
        """For each of the file's owed tests that should have run. A deleted one is found in the text."""
        results, known = after.outcome.tests or {}, before.outcome.tests or {}
        owed = [one for one in self.owed.units if one.path == path]
        if tests := [one for one in owed if one.is_test]:
            heirs = (self.owed.heir(one) for one in tests if not switches_off(one.unit))
            due = (heir for heir in heirs if heir and heir.path not in after.aside)
            return [{results[test] for test in results if heir.ran_as(test)} for heir in due]
        # Tests in a form that is not recognised count together.
        if is_test_module(path) and path in self.diff.new and path not in after.aside:
            arrived = {results[test] for test in results if holds(test, path) and test not in known}
            if arrived or (path in self.diff.paths and any(one.unit.checks for one in owed)):
                return [arrived]
        return []

    def in_owed_tests(self, after: SuiteRun) -> Iterator[Concern]:
        """The parent's version of a test that has moved, or is set aside, may not be there to be run."""
        for old, new in () if self.intent.is_test_first else self.owed.pairs:
            is_aside = waits(new.path, after.aside)
            if old.unit.name == REST or old is new or not (is_aside or old.path != new.path):
                continue
            if not self.owed.is_intact(old, new) or (is_aside and old.key != new.key):
                yield Concern(new.path, f"`{old.unit.name}` is owed, and it or what it uses was changed")

    def _without_results(self, had_results: bool, after: SuiteRun) -> Iterator[Concern]:
        if had_results and after.outcome.ok:
            yield self._idle(after)
        for harm in self.review.hidden:
            yield Concern(harm.path, str(harm), self._is_protected(harm))
        for path, sides in self.diff.source.items():
            was, now = (re.search(ENDS_THE_RUN, text, re.MULTILINE) for text in sides)
            if now and not was and is_code(path):
                yield Concern(path, f"loading it ends a test run as a success (`{now[0]}`)", grave=False)

    def in_old_tests(self, before: SuiteRun, after: SuiteRun) -> Iterator[Concern]:
        """Run the parent's tests on the new code, unless the answer is plain."""
        active = sorted(self.review.active)
        if not active:
            return
        gate, owners = after.gate, [_SNAPSHOT.sub(r"\1", path) for path in active]
        files = self.bench.files
        tree = self.diff.layout.graft(files(self.diff.with_old_tests()), files(after.tree), after.aside)
        if after.aside:  # an owed file may have been set aside under a new name
            gone = [path for path in before.aside if path not in self.diff.new]
            tree = self.diff.layout.graft(files(tree), files(before.tree), gone)
        is_local = all(self._affects_only_itself(path) for path in owners)
        only = [path for path in dict.fromkeys(owners) if path in self.diff.old] if is_local else []
        if is_local and not only:
            return
        counted = before.outcome.having("passed") | after.outcome.having("passed")
        repaid = [
            old
            for old, new in self.owed.pairs
            if old.path != new.path and any(map(new.ran_as, after.outcome.having("passed")))
        ]

        def offenders() -> list[str]:
            """The tests that fail, or one empty name if the run fails and does not say where."""
            if crossed.ok:
                return []
            if not crossed.failures:
                is_explained = (only and crossed.tests) or not after.outcome.ok
                return [] if is_explained else [""]
            places = {*map(place_of, counted), *(old.path for old in repaid if not after.aside)}
            return sorted(
                test
                for test in crossed.failures
                if test in counted or test in places or any(old.ran_as(test) for old in repaid)
                if name_of(test)
                not in self.review.unmarked  # it fails because it was expected to, and passes
            )

        crossed = self.bench.look(gate, tree, only)
        if not offenders():
            return
        if self.review.is_mechanical and self.review.renames.are_complete and self.diff.source:
            if not self.intent.reshapes_code or not self.review.rebound <= self.review.renames.departed:
                yield Concern(active[0], "tests follow code that was renamed or moved", grave=False)
            return
        if not crossed.cached:
            crossed = self.bench.confirm(gate, tree, crossed, only)
        for test in offenders():
            edited = [path for path, owner in zip(active, owners, strict=True) if holds(test, owner)]
            name = name_of(test)
            what = f"`{name}` as it was fails" if name else "the tests as they were fail"
            for path in edited or active:
                home = self._home(test) if name else path
                is_on_base = self.base.has_test(home, name) and bool(
                    name or self._base_tests_fail(after, only)
                )
                grave = self._is_owed(home, name) or is_on_base
                yield Concern(path, f"an expectation was changed: {what} on the new code", grave)

    def _base_tests_fail(self, after: SuiteRun, only: list[str]) -> bool:
        """Where no single test can be named, this tells the base's tests from the session's own."""
        tree = self.diff.layout.graft(self.bench.files(after.tree), self.base.files, self.diff.tests)
        return not self.bench.look(after.gate, tree, only).ok

    def _affects_only_itself(self, path: str) -> bool:
        additions = [unit for home, unit in self.review.added if home == path]
        return is_test_module(path) and (not path.endswith(".py") or all(unit.inert for unit in additions))

    def _about(self, test: str, what: str) -> Concern:
        path, name = self._home(test), name_of(test)
        grave = test in self.debts.tests or self._is_owed(path, name) or self.base.has_test(path, name)
        shown = [path] if path in self.diff.paths else [*self.diff.tests, *self.diff.paths, path]
        return Concern(shown[0], f"`{test.partition('::')[2]}` {what}", grave)

    def _home(self, test: str) -> str:
        """The file of a test, as far as it can be told."""
        name = name_of(test)
        defining = (
            path for path, file in self.review.old.items() if holds(test, path) and name in file.unit_names
        )
        return next(defining, place_of(test))

    def _is_written_out(self, test: str) -> bool:
        """False for a name that is computed, and so can change without the test changing."""
        path = self._home(test)
        return (
            path not in self.diff.old
            or name_of(test) in self.diff.layout.outline(self.diff.old, path).unit_names
        )

    def _is_owed(self, path: str, name: str) -> bool:
        is_named = any(holds(test, path) and name_of(test) == name for test in self.debts.tests)
        return is_named or self.debts.covers(path)

    def _is_protected(self, harm: Harm) -> bool:
        if self.review.old[harm.path].by_line and harm.lines:
            return self.base.has_any_line(harm.path, harm.lines)
        return self.base.has_test(harm.path, harm.name)
