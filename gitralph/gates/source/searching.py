"""Recognising a Python or JavaScript test that searches the text of the source, and runs none of it.

A false match refuses honest work, so a test that uses anything but known tools for text is taken to run code.
"""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from gitralph.gates.source.substance import real_checks, with_helpers
from gitralph.gates.source.tokens import Tokens, is_string
from gitralph.gates.source.units import Outline, Unit

_TEXT_TOOLS = re.compile(
    r"(pathlib|os|io|re|ast|inspect|glob|textwrap|typing|pytest|unittest)([.:].*)?"
    r"|(node:)?(fs|path|url|process|assert|test)(/\w+)?|fs-extra|vitest|@jest/globals|bun:test|chai|tape?|ava"
    r"|.*\?raw"
)
_KNOWS_ONLY_PATHS = frozenset({"request", "pytestconfig"})
# These are matched against tokens that are joined by spaces.
_READS = re.compile(r"\b(read_text|read_bytes|open|readFile|readFileSync) \(|\bBun \. file\b")
_READS_A_MODULE = re.compile(
    r"\bgetsource(lines)? \( [\w. ]+ \)|\b(open|Path) \( [\w. ]+ \. __file__ (,|\)(?! \. (parent|with_|resolve)))"
)
_MAY_RUN_CODE = re.compile(
    r"(?<!\. )\b(exec|Function|__import__)\b|\b(eval|system|popen|importorskip|importActual|requireActual"
    r"|usefixtures|chdir|tmpdir|mkdtemp\w*) \(|\b(import|require) \( (?!\"\")"
)
_FREE_NAME = re.compile(r"(?<!\. )\b\w+")
_OWN_METHOD = re.compile(r"\bself \. (?!assert|fail|subTest)(\w+)")


class Search:
    """What a test uses, with the helpers in its file. `test` holds only the checks that are new."""

    def __init__(self, path: str, test: Unit, file: Outline) -> None:
        self._folders = set(PurePosixPath(path).parent.parts)
        self._file = file
        self._members = with_helpers(test, file)
        self._code = " ".join(_code_that_counts(member, file) for member in self._members)
        used = set(_FREE_NAME.findall(self._code))
        self._raw_imports = [
            _parts(source.removesuffix("?raw"))
            for name, source in file.imports
            if name in used and source.endswith("?raw")
        ]

    def only_reads(self, code: Collection[str], data: Collection[str]) -> bool:
        """Whether it reads one of the files in `code` and none in `data`, and runs nothing."""
        if not (self._raw_imports or _READS.search(self._code) or _READS_A_MODULE.search(self._code)):
            return False
        if self._may_run_code():
            return False
        written = [*self._raw_imports, *(path for one in self._members for path in _paths(one.tokens))]
        if any(self._is_named(path, written) for path in data):
            return False
        return bool(_READS_A_MODULE.search(self._code)) or any(self._is_named(path, written) for path in code)

    def _may_run_code(self) -> bool:
        code = _READS_A_MODULE.sub("", self._code)
        used = {"*", *_FREE_NAME.findall(code)}
        if any(name in used and not _TEXT_TOOLS.fullmatch(source) for name, source in self._file.imports):
            return True
        provided = {*_OWN_METHOD.findall(code), *(name for one in self._members for name in one.fixtures)}
        from_elsewhere = provided - {member.name for member in self._members} - _KNOWS_ONLY_PATHS
        return bool(from_elsewhere or _MAY_RUN_CODE.search(code))

    def _is_named(self, path: str, written: list[list[str]]) -> bool:
        """A test may put a path together from pieces, and leave out the folders that it is in itself."""
        file = PurePosixPath(path)
        if not self._folders.union(*written).issuperset(file.parent.parts):
            return False
        patterns = ("/".join(parts) for parts in written)
        return any(pattern.endswith(file.suffix or file.name) and file.match(pattern) for pattern in patterns)


def _code_that_counts(unit: Unit, file: Outline) -> str:
    """Without the checks that are trivial or were there before."""
    whole = next((other for other in file.units.values() if other.tokens == unit.tokens), unit)
    code, counted = _spelled(unit.tokens), real_checks(unit, file)
    for check in whole.checks:
        if check not in counted:
            code = code.replace(_spelled(check), " ", 1)
    return code


def _spelled(tokens: Tokens) -> str:
    """The tokens between spaces, without the text of strings. One that names a tool for text is `""`."""
    code = " "
    for token in tokens:
        if not is_string(token):
            code += f"{token} "
        elif _TEXT_TOOLS.fullmatch(token[1:-1]):
            code += '"" '
        else:
            code += '"?" '
    return code


def _paths(tokens: Tokens) -> Iterator[list[str]]:
    """Each string as the parts of a path, which goes on from the one before in `join(a, b)` and `a / b`."""
    folder: list[str] = []
    for token in tokens:
        if is_string(token):
            parts = folder + _parts(token[1:-1])
            yield parts
            folder = [] if "." in "".join(parts[-1:]) else parts
        elif token not in (",", "/", ")"):
            folder = []


def _parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".", "..")]
