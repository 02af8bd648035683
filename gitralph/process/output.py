"""Taking in any amount of output in bounded memory and disk space."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

LOG_START_BYTES = 16 << 20
LOG_END_BYTES = 1 << 20
LINE_BYTES = 8 << 20
TAIL_BYTES = 64 << 10


class Tail:
    """The last `limit` bytes of a stream."""

    def __init__(self, limit: int) -> None:
        self._limit, self._held = limit, 0
        self._chunks: deque[bytes] = deque()

    def add(self, chunk: bytes) -> None:
        self._chunks.append(chunk)
        self._held += len(chunk)
        while self._held - len(self._chunks[0]) >= self._limit:
            self._held -= len(self._chunks.popleft())

    def value(self) -> bytes:
        return b"".join(self._chunks)[-self._limit :]


class Log:
    """Appends a stream to a file, leaving out the middle of a very long one."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("ab", buffering=0)
        self._seen = 0
        self._end = Tail(LOG_END_BYTES)

    def add(self, chunk: bytes) -> None:
        room = max(0, LOG_START_BYTES - self._seen)
        self._seen += len(chunk)
        if room:
            self._write(chunk[:room])
        if len(chunk) > room:
            self._end.add(chunk[room:])

    def close(self) -> None:
        if (missing := self._seen - LOG_START_BYTES - LOG_END_BYTES) > 0:
            self._write(b"\n[%d bytes left out]\n" % missing)
        self._write(self._end.value())
        self._file.close()

    def _write(self, data: bytes) -> None:
        with suppress(OSError):  # a full disk costs the transcript, not the work
            self._file.write(data)


class Lines:
    """Hands on whole lines without their newline, cut to LINE_BYTES."""

    def __init__(self, on_line: Callable[[bytes], bool | None]) -> None:
        self._on_line = on_line
        self._partial = bytearray()

    def add(self, chunk: bytes) -> bool:
        """Whether the receiver asked to stop. An empty chunk is the end of the stream."""
        first, *rest = (chunk or (b"\n" if self._partial else b"")).split(b"\n")
        self._partial += first[: LINE_BYTES - len(self._partial)]
        if not rest:
            return False
        lines = [bytes(self._partial), *rest[:-1]]
        self._partial = bytearray(rest[-1])
        answers = [self._on_line(line) for line in lines]
        return any(answers)
