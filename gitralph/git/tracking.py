"""What an agent has told its git about ignored files, which the files themselves cannot show."""

import posixpath
from collections.abc import Collection
from typing import NamedTuple

from gitralph.git.command import Git


class Tracking(NamedTuple):
    moved_in: frozenset[str] = frozenset()  # by `git mv`
    let_go: frozenset[str] = frozenset()  # by `git rm --cached`


def compare(ours: Git, theirs: Git, deleted: Collection[str]) -> Tracking:
    """`git add -f` does not count: given a folder, it sweeps up secrets too."""
    ignored = theirs.index("--cached", "--ignored", "--exclude-standard")
    # `git rm -r --cached . && git add .` also drops what only this machine's rules ignore.
    ignored_by_project = ours.index("--cached", "--ignored", "--exclude-per-directory=.gitignore")
    before = ours.index() if deleted and ignored else {}
    names = set(map(posixpath.basename, deleted))
    blobs = {before[path].oid for path in deleted if path in before}
    moved = (
        path
        for path, entry in ignored.items()
        if path not in before and (posixpath.basename(path) in names or entry.oid in blobs)
    )
    return Tracking(frozenset(moved), frozenset(ignored_by_project).difference(ignored, deleted))
