"""Telling a test that checks something from one that only looks as if it did."""

import re
from collections import defaultdict
from itertools import pairwise

from gitralph.gates.source.assertions import ASSERTION
from gitralph.gates.source.tokens import Tokens, is_string, names
from gitralph.gates.source.units import Outline, Unit

_VOCABULARY = re.compile(
    r"assert(_eq|_ne|(Not)?(Equal|In|Is)|Is(Not)?None|IsNot|True|False)?|expect|self|pytest|require|if|is|in"
    r"|not|and|or|bool|len|str|int|[Tt]rue|[Ff]alse|None|null|nil|undefined"
)
# These are vocabulary only after a dot: a project may well have a function `toRoman` or a variable `ok`.
_MATCHER = re.compile(rf"to(Be|Equal|Strict|Match|Have|Contain|Throw).*|to|be|deep|(?i:{ASSERTION.pattern})")
_WORD = re.compile(r'["\w]')
_NEGATED = re.compile(r"! =|\bnot\b|[nN]ot\w*Equal|assert_ne|[<>]")
_ALWAYS_TRUE = re.compile(r"(^| )(or|\| \|) (True|true|1)( |$)|^(True|true|1) (or|\| \|)")
_IDLE_COMMANDS = frozenset({"echo", "printf", "true", ":", "set", "cd", "exit", "fi", "done", "then", "else"})
_ASKS_IF_DEFINED = frozenset({"hasattr", "getattr", "callable", "typeof", "isfunction", "dir"})
_SWITCH = re.compile(
    r"\b(mark|unittest|it|test|describe|suite) \. (skip|todo|fails|failing)\b|\bexpectedFailure\b"
    r"|mark \. xfail(?! \( (?!reason|strict|raises|\)))|^(xit|xtest) |\bxdescribe\b|# \[ ignore\b"
)
_ANY_STUB_PASSES = re.compile(
    r"^[^=]* is not None$|\bassertIsNotNone\b|\. toBeDefined\b|\bNotImplementedError\b"
)
_REPLACES = re.compile(r'\b(?:patch|patch \. object|setattr|spyOn) \( (?:[\w. ]+ , )?"(?:[\w.]+\.)?(\w+)"')


def switches_off(unit: Unit) -> int:
    """How often it skips a test, or expects one to fail, on no condition."""
    return len(_SWITCH.findall(" ".join(unit.tokens)))


def is_shallow(check: Tokens, unit: Unit) -> bool:
    """Whether a stub would pass it, or it calls only what the test has replaced by a mock."""
    calls, mocked = called(check), set(_REPLACES.findall(" ".join(unit.tokens)))
    return bool(_ANY_STUB_PASSES.search(" ".join(check))) or (bool(calls) and calls <= mocked)


def _is_vocabulary(before: str, token: str) -> bool:
    return bool(_VOCABULARY.fullmatch(token) or (before == "." and _MATCHER.fullmatch(token)))


def called(tokens: Tokens) -> set[str]:
    triples = zip(("", *tokens), tokens, tokens[1:], strict=False)
    return names(
        token for before, token, after in triples if after == "(" and not _is_vocabulary(before, token)
    )


def _is_trivial(check: Tokens, file: Outline, constants: set[str]) -> bool:
    """Whether it holds whatever the code does, or as soon as a name exists."""
    worded = [(before, token) for before, token in pairwise(("", *check)) if _WORD.match(token)]
    words = [token for _, token in worded]
    operands = [token for before, token in worded if not _is_vocabulary(before, token)]
    if file.by_line:
        is_idle = bool(words) and words[0] in _IDLE_COMMANDS and not {"|", "&", ">"} & set(check)
        return is_idle or not operands
    half = len(operands) // 2
    mirrors = operands[:half] == operands[half:] and not _NEGATED.search(" ".join(check))
    if names(operands) <= constants or mirrors or _ALWAYS_TRUE.search(" ".join(check)):
        return True
    calls = called(check)
    if _ASKS_IF_DEFINED.intersection(check):
        return calls <= _ASKS_IF_DEFINED
    compares = "=" in check or any(word in ("toBe", "toEqual", "assertEqual", "in") for word in words)
    return not calls and not compares and operands[0] in file.imported and names(operands) == set(operands)


def _constants(unit: Unit) -> set[str]:
    """Names that a test sets to a literal, and then only checks."""
    outside_checks = unit.outside_checks()
    found = set()
    for index, name in enumerate(unit.tokens):
        sign, value, following = (*unit.tokens[index + 1 : index + 4], "", "", "")[:3]
        is_literal = is_string(value) or value.isdigit() or value.lower() in ("true", "false")
        if sign == "=" and is_literal and following.isidentifier() and outside_checks[name] == 1:
            found.add(name)
    return found


def real_checks(unit: Unit, file: Outline) -> list[Tokens]:
    constants = _constants(unit)
    return [check for check in unit.checks if not _is_trivial(check, file, constants)]


def with_helpers(unit: Unit, file: Outline) -> list[Unit]:
    """A test, and the helpers, fixtures and constants of its file that it uses."""
    helpers = defaultdict(list)
    for other in (*file.units.values(), *file.definitions):
        if not other.is_test:
            helpers[other.name].append(other)
    found = [unit]
    for member in found:
        found += [helper for name in names(member.tokens) for helper in helpers.pop(name, ())]
    return found
