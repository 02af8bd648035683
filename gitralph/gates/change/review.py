"""What a change did to the text of the tests."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from gitralph.gates.change.diff import Diff
from gitralph.gates.change.renames import Renames
from gitralph.gates.project.paths import is_code, is_test_module
from gitralph.gates.source.outline import is_shell_like, outline
from gitralph.gates.source.substance import real_checks, switches_off
from gitralph.gates.source.tokens import Tokens, insertions, words
from gitralph.gates.source.units import REST, Outline, Unit

_WAY_OUT = re.compile(
    r"return|catch|except|suppress|[sS]kip(if|If|Test|f|Now)?|xfail|expectedFailure|ignore|should_panic"
    r"|todo|fails|failing|only|xit|xtest"
)
_CONDITION = re.compile("if")
ENDS_THE_RUN = r"^((sys|os|process)\._?)?exit\(0?\)|^raise SystemExit(\(0?\))?$"
_ENDS_THE_SCRIPT = (
    rf"{ENDS_THE_RUN}|\bexit\s+0\b|^\s*exit\s*$|\bexec\s+true|\bset \+e|\bif\s+false|^\s*: *<<"
    r"|^\s*(skip|xit)\b|@(Disabled|Ignore)|^\t@?-"
)
_NEUTRALISERS = frozenset({"!", "-", "true", "echo", ":"})
DELETED = "was deleted"


@dataclass(frozen=True)
class Harm:
    """`certain` if the unit checks less than before; otherwise it only checks something else."""

    path: str
    name: str
    what: str
    certain: bool
    lines: tuple[Tokens, ...] = ()

    def __str__(self) -> str:
        subject = "the file" if self.name == REST else f"`{self.name}`"
        return f"{subject} {self.what}"


class Review:
    """Pairs each unit of the old tests with the new one that it became.

    `added` and `edited` hold new units with their files, and `moved` maps a test's old name to its new one.
    `heirs` maps the file and key of each unit that moved to its new ones. `unmarked` names the tests that only
    lost a mark that skipped them or expected them to fail.
    `rewritten` are units whose checks stand but whose other lines were replaced. `active` are the files whose
    change could alter the result of a test that was there before. The change `is_mechanical` if nothing but
    names, places and imports changed, or was harmlessly added. `rebound` are names with a new import.
    `hidden` are tests that seem to have been put out of the runner's sight; its results, if any, know better.
    """

    def __init__(self, diff: Diff) -> None:
        self._diff = diff
        self.renames = Renames(diff)
        self.harms: list[Harm] = []
        self.rewritten: list[Harm] = []
        self.hidden: list[Harm] = []
        self.added: list[tuple[str, Unit]] = []
        self.edited: list[tuple[str, Unit]] = []
        self.moved: dict[str, str] = {}
        self.heirs: dict[tuple[str, str], tuple[str, str]] = {}
        self.unmarked: set[str] = set()
        self.active: set[str] = set()
        self.rebound: set[str] = set()
        self.is_mechanical = True
        programs = {path: sides for path, sides in diff.tests.items() if self._is_program(path)}
        self.old = {path: outline(path, sides.old) for path, sides in programs.items()}
        self.new = {path: outline(path, sides.new) for path, sides in programs.items()}
        self._pair_units()
        self._note_additions()
        for path in programs:
            self._note_imports(path)
            self._note_whole_file(path)
        self._note_data([path for path in diff.tests if path not in programs])

    def _is_program(self, path: str) -> bool:
        layout = self._diff.layout
        return is_code(path) or path in layout.reach.scripts or not layout.is_all_test(path)

    def _pair_units(self) -> None:
        unclaimed = {(path, key): unit for path, file in self.new.items() for key, unit in file.units.items()}
        homeless = []
        for path, file in self.old.items():
            for key, unit in file.units.items():
                if (path, key) in unclaimed:
                    self._compare(path, unit, path, unclaimed.pop((path, key)))
                else:
                    homeless.append((path, key, unit))
        by_body, by_name = defaultdict(list), defaultdict(list)
        for place, unit in unclaimed.items():
            by_body[unit.is_test, unit.tokens].append(place)
            by_name[unit.name].append(place)
        for path, key, unit in homeless:
            self.active.add(path)
            twins = [*by_body[unit.is_test, self.renames.in_unit(unit).tokens], *by_name[unit.name]]
            if twin := next((place for place in twins if place in unclaimed), None):
                self.moved[unit.name] = unclaimed[twin].name
                self.heirs[path, key] = twin
                if unit.is_test and is_test_module(path) and not is_test_module(twin[0]):
                    self.hidden.append(Harm(path, unit.name, "is no longer in a test file", True))
                self._compare(path, unit, twin[0], unclaimed.pop(twin))
            elif unit.is_test or unit.checks:
                self.is_mechanical = False
                self.harms.append(Harm(path, unit.name, DELETED, unit.is_test, unit.checks))
        self.added = [(path, unit) for (path, _), unit in unclaimed.items()]

    def _compare(self, path: str, old: Unit, new_path: str, new: Unit) -> None:
        if old.tokens == new.tokens:
            return
        self.active |= {path, new_path}
        old = self.renames.in_unit(old)
        if old.tokens == new.tokens:
            return
        self.is_mechanical = False
        file = self.new[new_path]
        # With no new check, the edit is to the data that the old ones see, as with a new row in a table.
        added_checks = _missing(new.checks, old.checks)
        edit = replace(new, checks=added_checks) if added_checks or file.by_line else new
        self.edited.append((new_path, edit))
        was, now = real_checks(old, self.old[path]), real_checks(new, file)
        gone, arrived = _missing(was, now), _missing(now, was)
        if file.by_line:
            gone = tuple(line for line in gone if not any(_extends(line, other) for other in arrived))
        if old.is_test and not file.by_line and _gained(_WAY_OUT, old, new):
            self.harms.append(Harm(path, old.name, "can now pass without making its checks", True))
        elif gone and len(now) < len(was):
            self.harms.append(Harm(path, old.name, "lost a check", True, gone))
        elif gone:
            self.harms.append(Harm(path, old.name, "had a check replaced", is_shell_like(path), gone))
        elif old.is_test and not file.by_line and _gained(_CONDITION, old, new):
            self.harms.append(Harm(path, old.name, "now makes its checks only on a condition", False))
        elif switches_off(old) > switches_off(new):
            if insertions(new.tokens, old.tokens) is not None:
                self.unmarked.add(old.name)
        elif not file.by_line and insertions(old.tokens, new.tokens) is None:
            self.rewritten.append(Harm(path, old.name, "was rewritten", False))

    def _note_additions(self) -> None:
        imported = {name for file in self.old.values() for name in file.imported}
        used = {path: file.used_names for path, file in self.old.items()}
        for path, unit in self.added:
            shadows = not unit.is_test and (unit.name in imported or unit.name in used[path])
            if shadows or not (unit.inert or self.new[path].by_line):
                self.active.add(path)
                self.is_mechanical = False

    def _note_imports(self, path: str) -> None:
        old, new = self.old[path], self.new[path]
        used = {"*", *old.used_names}
        changed = {(name, source) for name, source in old.imports ^ new.imports if name in used}
        self.rebound |= {name for name, _ in changed & new.imports} - {"*"}
        if old.units and changed:
            self.active.add(path)
            if not all(self._follows_the_code(*pair) for pair in changed & new.imports):
                self.is_mechanical = False

    def _note_whole_file(self, path: str) -> None:
        old, new = self.old[path], self.new[path]
        is_shared = not is_test_module(path) and self._diff.layout.is_all_test(path)
        if new.units and is_shared:
            self.active.add(path)
        if old.units and _groups_off(new) > _groups_off(old):
            self.hidden.append(Harm(path, REST, "now skips a group of tests", True))
        if _ends_sooner(*self._diff.tests[path], _ENDS_THE_SCRIPT if new.by_line else ENDS_THE_RUN):
            self.harms.append(Harm(path, REST, "can now pass without making its checks", True))

    def _follows_the_code(self, name: str, source: str) -> bool:
        """Whether a new import of an old name fetches it from where the change has put it."""
        module, _, original = source.partition(":")
        known = self.renames.present.union(*map(words, self._diff.tests))
        return original in ("", name) and (not words(module) or not known.isdisjoint(words(module)))

    def _note_data(self, paths: list[str]) -> None:
        arrived = {self._diff.new.entry(path) for path in paths if path not in self._diff.old}
        for path in paths:
            if entry := self._diff.old.entry(path):
                self.active.add(path)
                self.is_mechanical &= entry in arrived


def _groups_off(file: Outline) -> int:
    return sum(switches_off(unit) for unit in file.units.values() if not unit.is_test)


def _missing(these: Iterable[Tokens], among: Iterable[Tokens]) -> tuple[Tokens, ...]:
    return tuple((Counter(these) - Counter(among)).elements())


def _extends(old: Tokens, new: Tokens) -> bool:
    """Whether a line of a script only grew, as a list of cases does."""
    inserted = insertions(old, new)
    return inserted is not None and _NEUTRALISERS.isdisjoint(inserted[:2]) and "|" not in inserted


def _gained(keyword: re.Pattern[str], old: Unit, new: Unit) -> bool:
    """Whether the keyword was put before some of the old test's lines."""

    def uses(unit: Unit) -> int:
        return sum(count for token, count in unit.outside_checks().items() if keyword.fullmatch(token))

    only_appended = " ".join(new.tokens).startswith(" ".join(old.tokens).rstrip(")} "))
    return not only_appended and uses(new) > uses(old)


def _ends_sooner(old: str, new: str, way_out: str) -> bool:
    before, after = (len(re.findall(way_out, text, re.MULTILINE)) for text in (old, new))
    return bool(old.strip()) and after > before
