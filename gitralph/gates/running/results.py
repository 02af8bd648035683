"""The outcome of one command on one tree, and the cache of those."""

import hashlib
import posixpath
import re
import threading
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from gitralph.session.records import GateStatus, Stored

# "broken" is for a file or package that could not be loaded or built.
Status = Literal["passed", "skipped", "failed", "broken"]
# By id: `place::name`, or only the place if that is broken. A place is a file, a Go `folder/`, or CRATE.
Results = dict[str, Status]
CRATE = "crate"
_CACHED_OUTCOMES = 200


def place_of(test: str) -> str:
    return test.partition("::")[0]


def name_of(test: str) -> str:
    """The name in the source, without classes, modules or parameters."""
    return test.partition("::")[2].partition("[")[0].rpartition("::")[2].strip()


def is_titled(reported: str, written: str) -> bool:
    """Whether a result's name is that of a test in the source. A computed one is matched by its fixed start."""
    start, *computed = re.split(r"[%$\[]", written)
    return reported.startswith(start.strip()) if computed else reported == written.strip()


def holds(test: str, path: str) -> bool:
    """Whether this test may be written in that file."""
    place = place_of(test)
    if place == CRATE:
        return path.endswith(".rs")
    return place in (path, f"{posixpath.dirname(path) or '.'}/")


class Outcome(Stored):
    """`tests` is None where only the exit status is known. With `empty`, no test ran and none failed."""

    ok: bool
    empty: bool = False
    timed_out: bool = False
    seconds: float = 0
    output: str = ""
    tests: Results | None = None
    cached: bool = Field(False, exclude=True)
    flaky: bool = Field(False, exclude=True)

    @property
    def status(self) -> GateStatus:
        if self.flaky:
            return "flaky"
        if self.ok:
            return "passed"
        return "timeout" if self.timed_out else "failed"

    def having(self, *statuses: Status) -> set[str]:
        return {test for test, status in (self.tests or {}).items() if status in statuses}

    @property
    def failures(self) -> set[str]:
        return self.having("failed", "broken")


class Cache:
    """The latest outcomes, one file each."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._files = dict.fromkeys(sorted(folder.glob("*"), key=lambda file: file.stat().st_mtime))

    def _file(self, key: tuple[str, ...]) -> Path:
        return self._folder / hashlib.sha256(ascii(key).encode()).hexdigest()[:32]

    def get(self, *key: str) -> Outcome | None:
        try:
            with self._lock:
                data = self._file(key).read_bytes()
            return Outcome.model_validate_json(data).model_copy(update={"cached": True})
        except (FileNotFoundError, ValidationError):  # a crash may have cut the file short
            return None

    def put(self, outcome: Outcome, *key: str) -> None:
        file = self._file(key)
        with self._lock:
            self._folder.mkdir(parents=True, exist_ok=True)
            file.write_text(outcome.model_dump_json(), encoding="utf-8")
            self._files.pop(file, None)
            self._files[file] = None
            while len(self._files) > _CACHED_OUTCOMES:
                oldest = next(iter(self._files))
                del self._files[oldest]
                oldest.unlink(missing_ok=True)
