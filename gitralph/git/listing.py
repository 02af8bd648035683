"""Every file of a tree with its size, without reading any."""

from typing import NamedTuple

from gitralph.git.repository import Repo


class File(NamedTuple):
    path: str
    oid: str
    size: int


def regular_files(repo: Repo, tree: str) -> list[File]:
    files = []
    for line in repo.shared.fields("ls-tree", "-r", "--long", "--full-tree", "-z", tree):
        facts, _, path = line.partition("\t")
        mode, _, oid, size = facts.split()
        if mode.startswith("100"):
            files.append(File(path, oid, int(size)))
    return files
