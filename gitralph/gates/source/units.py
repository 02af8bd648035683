"""A test file as units (tests, helpers and the rest), each with the checks that it makes."""

import re
from collections import Counter
from dataclasses import dataclass, field

from gitralph.gates.source.tokens import Tokens

REST = "(top level)"
CHECKER = re.compile(r"_?(assert|expect|require$|check|verify|raises$|warns$|fail$)\w*", re.IGNORECASE)
RUNS_AROUND_TESTS = re.compile(r"(set_?up|tear_?down|pytest|load_tests|TestMain$|init$)", re.IGNORECASE)


@dataclass(frozen=True)
class Unit:
    """`tokens` leave out a test's name, so that it is known again under another.

    Adding an `inert` unit cannot change the result of any test that does not name it.
    `fixtures` are the arguments that the test runner provides.
    """

    name: str
    tokens: Tokens
    checks: tuple[Tokens, ...] = ()
    is_test: bool = False
    inert: bool = False
    fixtures: Tokens = ()

    def outside_checks(self) -> Counter[str]:
        return Counter(self.tokens) - Counter(token for check in self.checks for token in check)


@dataclass
class Outline:
    """`imports` holds each imported name with its module. With `by_line`, the one unit is the whole file.

    `definitions` are pieces of other units, each under a name that it gives the tests to use.
    """

    units: dict[str, Unit] = field(default_factory=dict)
    imports: set[tuple[str, str]] = field(default_factory=set)
    definitions: list[Unit] = field(default_factory=list)
    by_line: bool = False

    @property
    def imported(self) -> set[str]:
        return {name for name, _ in self.imports}

    @property
    def unit_names(self) -> set[str]:
        return {unit.name for unit in self.units.values()}

    @property
    def used_names(self) -> set[str]:
        return {token for unit in self.units.values() for token in unit.tokens if token.isidentifier()}
