"""What a change did to the text of the tests."""

import builtins
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from gitralph.gates.diff import Diff
from gitralph.gates.files import is_code, is_test_module
from gitralph.gates.outline import REST, Unit, is_shell_like, outline
from gitralph.gates.substance import real_checks
from gitralph.gates.tokens import Tokens, insertions, names, tokenize

_NOT_THE_PROJECTS = frozenset(
    {*dir(builtins), "true", "false", "null", "nil", "undefined", "not", "is", "in"}
)
_WAYS_OUT = frozenset(
    ["return", "try", "catch", "except", "suppress", "if", "skip", "skipif", "skipIf", "skipTest", "xfail", "expectedFailure", "Skip", "Skipf", "SkipNow", "ignore", "should_panic", "todo", "fails", "failing", "only", "xit", "xtest"]
)
_WAYS_OUT_BY_LINE = re.compile(
    r"\b(exit|return)\s+0\b|^\s*exit\s*$|\bexec\s+true|\bset \+e|\bif\s+false|^\s*: *<<|^\s*(skip|xit)\b"
    r"|@(Disabled|Ignore)|^\t@?-",
    re.MULTILINE,
)
_NEUTRALISERS = frozenset({"|", "!", "-", "true", "echo", ":"})
_DOTTED = re.compile(r'"[\w./-]*[./][\w./-]*"')


@dataclass(frozen=True)
class Harm:
    """`certain` if the unit checks less than before; otherwise it only checks something else."""

    path: str
    unit: Unit
    what: str
    certain: bool
    lines: tuple[Tokens, ...] = ()


class Review:
    """Pairs each unit of the old tests with the new one that it became.

    `added` and `edited` hold new units. `moved` maps a test's old name to its new one. `rewritten` are units
    whose checks stand but whose other lines were replaced. `active` are the files whose change could alter
    the result of a test that was there before.
    """

    def __init__(self, diff: Diff) -> None:
        self._diff = diff
        self.harms: list[Harm] = []
        self.rewritten: list[Harm] = []
        self.added: list[tuple[str, Unit]] = []
        self.edited: list[tuple[str, Unit]] = []
        self.moved: dict[str, str] = {}
        self.active: set[str] = set()
        self.is_mechanical = True  # nothing but names, places and imports changed, or was harmlessly added
        readable = {path: sides for path, sides in diff.tests.items() if self._is_program(path)}
        self.old = {path: outline(path, sides.old) for path, sides in readable.items()}
        self.new = {path: outline(path, sides.new) for path, sides in readable.items()}
        self._pair_units()
        self._note_additions()
        self._note_data([path for path in diff.tests if path not in readable])

    def _is_program(self, path: str) -> bool:
        return (
            is_code(path)
            or path in self._diff.layout.reach.scripts
            or not self._diff.layout.is_all_test(path)
        )

    @cached_property
    def _source_names(self) -> tuple[set[str], set[str]]:
        old, new = set[str](), set[str]()
        for path, sides in self._diff.source.items():
            for found, text in ((old, sides.old), (new, sides.new)):
                found |= {*names(tokenize(path, text)), *re.findall(r"\w+", path)} if text else set()
        return old - _NOT_THE_PROJECTS, new - _NOT_THE_PROJECTS

    @cached_property
    def fresh_names(self) -> set[str]:
        """What the changed source files name now and did not before."""
        return self._source_names[1] - self._source_names[0]

    @cached_property
    def renames(self) -> dict[str, str]:
        """Names of the source that the tests replaced by fresh ones, on lines that are otherwise equal."""
        old, new = Counter[Tokens](), Counter[Tokens]()
        for path, sides in self._diff.tests.items():
            for lines, text in ((old, sides.old), (new, sides.new)):
                lines.update(
                    tokenize(path, re.sub(r"\btest_\w+|\bTest\w+", "", line)) for line in text.splitlines()
                )
        if not old - new:
            return {}
        known = self._source_names[0] | self.fresh_names

        def shape(line: Tokens) -> Tokens:
            return tuple("" if token in known else token for token in line)

        arrivals = defaultdict(list)
        for line in new - old:
            arrivals[shape(line)].append(line)
        votes = Counter(
            (before, after)
            for line in old - new
            for arrival in arrivals[shape(line)][:20]
            for before, after in zip(line, arrival, strict=True)
            if before != after and after in self.fresh_names and before not in arrival
        )
        renames: dict[str, str] = {}
        for (before, after), _ in votes.most_common():
            if before not in renames and after not in renames.values():
                renames[before] = after
        return renames

    @property
    def keeps_old_names(self) -> bool:
        return not self._source_names[1].isdisjoint(self.renames)

    def renamed(self, text: str) -> str:
        return re.sub(r"\w+", lambda word: self.renames.get(word[0], word[0]), text) if self.renames else text

    def _after_renames(self, unit: Unit) -> Unit:
        def apply(tokens: Tokens) -> Tokens:
            # Other strings are data: to change one is to change what is expected.
            return tuple(self.renamed(t) if t[0] != '"' or _DOTTED.fullmatch(t) else t for t in tokens)

        return replace(unit, tokens=apply(unit.tokens), checks=tuple(map(apply, unit.checks)))

    def _pair_units(self) -> None:
        unclaimed = {(path, key): unit for path, file in self.new.items() for key, unit in file.units.items()}
        homeless = []
        for path, file in self.old.items():
            for key, unit in file.units.items():
                if (path, key) in unclaimed:
                    self._compare(path, unit, path, unclaimed.pop((path, key)))
                else:
                    homeless.append((path, unit))
        by_body, by_name = defaultdict(list), defaultdict(list)
        for place, unit in unclaimed.items():
            by_body[unit.is_test, unit.tokens].append(place)
            by_name[unit.name].append(place)
        for path, unit in homeless:
            self.active.add(path)
            twins = [*by_body[unit.is_test, self._after_renames(unit).tokens], *by_name[unit.name]]
            if twin := next((place for place in twins if place in unclaimed), None):
                self.moved[unit.name] = unclaimed[twin].name
                self._compare(path, unit, twin[0], unclaimed.pop(twin))
            elif unit.is_test or unit.checks:
                self.is_mechanical = False
                self.harms.append(Harm(path, unit, "was deleted", certain=unit.is_test, lines=unit.checks))
        self.added = [(path, unit) for (path, _), unit in unclaimed.items()]

    def _compare(self, path: str, old: Unit, new_path: str, new: Unit) -> None:
        if old.tokens == new.tokens:
            return
        self.active |= {path, new_path}
        before = self._after_renames(old)
        if before.tokens == new.tokens:
            return
        self.is_mechanical = False
        self.edited.append((new_path, replace(new, checks=_missing(new.checks, before.checks))))
        file = self.new[new_path]
        was, now = real_checks(before, self.old[path]), real_checks(new, file)
        gone = _missing(was, now)
        if file.by_line:
            gone = tuple(
                line for line in gone if not any(_extends(line, other) for other in _missing(now, was))
            )
        if self._gained_a_way_out(path, before, new_path, new):
            self.harms.append(Harm(path, old, "can now pass without making its checks", certain=True))
        elif gone and len(now) < len(was):
            self.harms.append(Harm(path, old, "lost a check", certain=True, lines=gone))
        elif gone:
            is_script = file.by_line and is_shell_like(path)
            self.harms.append(Harm(path, old, "had a check replaced", certain=is_script, lines=gone))
        elif not file.by_line and insertions(before.tokens, new.tokens) is None:
            self.rewritten.append(Harm(path, old, "was rewritten", certain=False))

    def _gained_a_way_out(self, path: str, old: Unit, new_path: str, new: Unit) -> bool:
        if self.new[new_path].by_line:
            before, after = self._diff.tests[path].old, self._diff.tests[new_path].new
            return _leaves_early(after, before) > _leaves_early(before, before)
        start = " ".join(old.tokens).rstrip(")} ")
        if not old.is_test or " ".join(new.tokens).startswith(start):
            return False

        def ways_out(unit: Unit) -> int:
            in_checks = sum(token in _WAYS_OUT for check in unit.checks for token in check)
            return sum(token in _WAYS_OUT for token in unit.tokens) - in_checks

        return ways_out(new) > ways_out(old)

    def _note_additions(self) -> None:
        imported = {name for file in self.old.values() for name, _ in file.imports}
        used = {
            path: names(token for unit in file.units.values() for token in unit.tokens)
            for path, file in self.old.items()
        }
        for path, unit in self.added:
            shadows = not unit.is_test and (unit.name in imported or unit.name in used[path])
            if shadows or not (unit.inert or self.new[path].by_line):
                self.active.add(path)
                self.is_mechanical = False
        for path, old in self.old.items():
            new = self.new[path]
            rebinds = any(name in used[path] or name == "*" for name, _ in new.imports - old.imports)
            lost = any(name in used[path] for name, _ in old.imports - new.imports)
            if (old.units and (rebinds or lost)) or (new.units and self._is_shared(path)):
                self.active.add(path)

    def _is_shared(self, path: str) -> bool:
        return not is_test_module(path) and self._diff.layout.is_all_test(path)

    def _note_data(self, paths: list[str]) -> None:
        arrived = {self._diff.new.entry(path) for path in paths if path not in self._diff.old}
        for path in paths:
            if entry := self._diff.old.entry(path):
                self.active.add(path)
                self.is_mechanical &= entry in arrived


def describe(harm: Harm) -> str:
    return f"{'the file' if harm.unit.name == REST else f'`{harm.unit.name}`'} {harm.what}"


def _missing(these: Iterable[Tokens], among: Iterable[Tokens]) -> tuple[Tokens, ...]:
    return tuple((Counter(these) - Counter(among)).elements())


def _extends(old: Tokens, new: Tokens) -> bool:
    inserted = insertions(old, new)
    return inserted is not None and _NEUTRALISERS.isdisjoint(inserted[:2]) and "|" not in inserted


def _leaves_early(script: str, original: str) -> int:
    """How many ways out stand before the last of the original's lines."""
    last = original.strip().rpartition("\n")[2]
    start = script.rpartition(last)[0] if last in script else script
    return len(_WAYS_OUT_BY_LINE.findall(start))
