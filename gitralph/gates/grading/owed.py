"""The tests that were owed before a change, and where the change has put them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gitralph.gates.change.diff import Diff
from gitralph.gates.change.review import Review
from gitralph.gates.project.paths import is_code, is_test_module
from gitralph.gates.running.debts import Debts
from gitralph.gates.running.results import holds, is_titled, name_of, place_of
from gitralph.gates.source.substance import switches_off, with_helpers
from gitralph.gates.source.tokens import Tokens, names
from gitralph.gates.source.units import REST, Outline, Unit

_REPLACES_CODE = frozenset({"mock", "doMock", "patch", "setattr"})


@dataclass(frozen=True)
class Placed:
    """A unit of one version of a test file."""

    path: str
    key: str
    file: Outline

    @property
    def unit(self) -> Unit:
        return self.file.units[self.key]

    @property
    def is_test(self) -> bool:
        """In a conftest.py or a helper module, a name that starts with `test` says little."""
        return self.unit.is_test and (
            is_test_module(self.path) or (bool(self.unit.checks) and not self.file.by_line)
        )

    @property
    def code(self) -> list[Tokens]:
        return [member.tokens for member in with_helpers(self.unit, self.file)]

    @property
    def imports(self) -> set[tuple[str, str]]:
        """Those that it uses, without the part of a relative path that a move changes."""
        used = {"*", *names(token for tokens in self.code for token in tokens)}
        return {(name, source.lstrip("./")) for name, source in self.file.imports if name in used}

    @property
    def surroundings(self) -> set[Tokens]:
        """What in its file may skip it, or replace the code under it, without being named."""
        others = (unit for unit in self.file.units.values() if not unit.is_test)
        return {
            unit.tokens
            for unit in others
            if switches_off(unit) or not (unit.inert or _REPLACES_CODE.isdisjoint(unit.tokens))
        }

    def ran_as(self, test: str) -> bool:
        """The tests of a helper module run in the files that inherit them."""
        is_home = holds(test, self.path) or not is_test_module(self.path)
        return is_home and (self.file.by_line or is_titled(name_of(test), self.unit.name))


@dataclass
class Owed:
    diff: Diff
    review: Review
    debts: Debts

    @cached_property
    def units(self) -> list[Placed]:
        """On the parent: the tests that are owed by name, and what is new in the files that are owed."""
        layout, parent = self.diff.layout, self.diff.old
        stand_ins, found = self.debts.stand_ins(parent), []
        by_name = {(place_of(test), name_of(test)) for test in self.debts.tests}
        for path in sorted(filter(is_code, {*self.debts.files, *dict(by_name)})):
            file, earlier = layout.outline(parent, path), layout.outline(stand_ins, path).units
            found += [
                Placed(path, key, file)
                for key, unit in file.units.items()
                if (path, unit.name) in by_name or (self.debts.covers(path) and earlier.get(key) != unit)
            ]
        return found

    def heir(self, old: Placed) -> Placed | None:
        """The same unit after the change, unless that deleted it."""
        if old.path not in self.review.new:
            return old
        path, key = self.review.heirs.get((old.path, old.key), (old.path, old.key))
        return Placed(path, key, self.review.new[path]) if key in self.review.new[path].units else None

    @cached_property
    def pairs(self) -> list[tuple[Placed, Placed]]:
        """Each owed unit with its heir."""
        return [(old, new) for old in self.units if (new := self.heir(old))]

    @cached_property
    def followed(self) -> list[str]:
        """Entries for the places and names that the change has given to what is owed."""
        return sorted(set(self._follow()).difference(self.debts.entries))

    def _follow(self) -> Iterator[str]:
        for old, new in self.pairs:
            if old.unit.name == REST or is_test_module(old.path) > is_test_module(new.path):
                continue
            for test in filter(old.ran_as, self.debts.tests):
                groups, _, parameters = test.removeprefix(old.path).rpartition(f"::{old.unit.name}")
                yield f"{new.path}{groups}::{new.unit.name}{parameters}"
            if self.debts.covers(old.path) and not self.debts.covers(new.path):
                is_renamed = old.path not in self.diff.new and new.path not in self.diff.old
                yield (
                    self.debts.renamed(old.path, new.path)
                    if is_renamed
                    else Debts.entry_for(new.path, self.diff.old)
                )

    def is_intact(self, old: Placed, new: Placed) -> bool:
        """Whether it still means the same. It may follow a name that the change gave to the code."""
        renames = self.review.renames
        code = (renames.in_unit(member).tokens for member in with_helpers(old.unit, old.file))
        imports = {(renames.in_text(name), renames.in_text(source)) for name, source in old.imports}
        is_same = set(code) == set(new.code) and imports == new.imports
        return is_same and new.surroundings <= old.surroundings
