"""Many diffs from one git process, each read only as far as it is wanted."""

import codecs
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from gitralph.git.command import GitError
from gitralph.git.repository import Repo

_ARGS = ("diff-tree", "--stdin", "-r", "-M", "--numstat", "--patch")
# diff-tree echoes a line that names no object, and no line of a diff looks like this one.
_END = b"#end\n"


@dataclass
class FilePatch:
    """`added` and `removed` are None for a binary or very large file. `text` holds whole lines."""

    path: str
    added: int | None
    removed: int | None
    text: str = ""
    cut: bool = False
    wanted: bool = False


def _names_one_of(header: bytes, paths: Collection[str]) -> bool:
    """Git quotes an unusual name as C would."""
    sides = codecs.escape_decode(header)[0].decode(errors="replace")
    return any(f"{side}/{path}{end}" in sides for path in paths for side in "ab" for end in ' "\n')


class Patches:
    def __init__(self, repo: Repo) -> None:
        self._process = repo.shared.serve(
            "-c", "core.quotePath=false", "-c", "core.bigFileThreshold=4m", *_ARGS
        )

    def between(
        self, old: str, new: str, limit: int, wanted: Collection[str] = (), wanted_limit: int = 0
    ) -> list[FilePatch]:
        """The files that differ in two trees. They share `limit` bytes; a wanted one has its own limit."""
        files: list[FilePatch] = []
        bodies: list[list[bytes]] = []
        header, room = b"", 0
        for line in self._answer(f"{old} {new}\n"):
            if line.startswith(b"diff --git "):
                if line != header:  # a file that became a link has two patches
                    file, header = files[len(bodies)], line
                    bodies.append([])
                    file.wanted = _names_one_of(line, wanted)
                    room = wanted_limit if file.wanted else limit // min(3, len(files) - len(bodies) + 1)
            elif bodies:
                file.cut = file.cut or len(line) > room
                if not file.cut and not line.startswith(b"index "):
                    bodies[-1].append(line)
                    room -= len(line)
                    limit -= 0 if file.wanted else len(line)
            elif b"\t" in line:
                *counts, path = line.decode(errors="replace").rstrip("\n").split("\t", 2)
                added, removed = (int(count) if count != "-" else None for count in counts)
                files.append(FilePatch(path, added, removed))
        for file, body in zip(files, bodies, strict=True):
            file.text = b"".join(body).decode(errors="replace")
        return files

    def _answer(self, request: str) -> Iterator[bytes]:
        process = self._process
        assert process.stdin and process.stdout
        process.stdin.write(request.encode() + _END)
        process.stdin.flush()
        while (line := process.stdout.readline()) != _END:
            if not line:
                raise GitError(_ARGS, process.communicate()[1])
            yield line

    def close(self) -> None:
        if self._process.returncode is None:
            self._process.communicate()
