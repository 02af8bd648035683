"""Git's nouns as plain values. Object ids are hex strings."""

from typing import NamedTuple

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
FILE_MODE = 0o100644
TREE_MODE = 0o040000
GITLINK_MODE = 0o160000


class Entry(NamedTuple):
    oid: str
    mode: int = FILE_MODE

    @property
    def is_file(self) -> bool:
        return self.mode & 0o170000 == 0o100000


class Change(NamedTuple):
    """One path in two trees; None means that it is absent."""

    path: str
    old: Entry | None
    new: Entry | None


class Commit(NamedTuple):
    oid: str
    tree: str
    parents: tuple[str, ...]
    message: str
    time: int

    @property
    def parent(self) -> str | None:
        return self.parents[0] if self.parents else None

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def short_name(branch: str) -> str:
    return branch.removeprefix("refs/heads/")
