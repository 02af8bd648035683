"""What an agent has told its git about ignored files, which the files themselves cannot show."""

import posixpath
from collections.abc import Collection
from typing import NamedTuple

from gitralph.git.command import Git


class Tracking(NamedTuple):
    moved_in: frozenset[str] = frozenset()  # by `git mv`
    let_go: frozenset[str] = frozenset()  # by `git rm --cached`


def _blobs(git: Git, *options: str) -> dict[str, str]:
    entries = (line.partition("\t") for line in git.fields("ls-files", "-z", "--stage", *options))
    return {path: facts.split()[1] for facts, _, path in entries}


def compare(ours: Git, theirs: Git, deleted: Collection[str]) -> Tracking:
    """`git add -f` does not count: given a folder, it sweeps up secrets too."""
    ignored = _blobs(theirs, "--cached", "--ignored", "--exclude-standard")
    # `git rm -r --cached . && git add .` also drops what only this machine's rules ignore.
    ignored_by_project = _blobs(ours, "--cached", "--ignored", "--exclude-per-directory=.gitignore")
    before = _blobs(ours) if deleted and ignored else {}
    marks = {mark for path in deleted for mark in (posixpath.basename(path), before.get(path))}
    moved = (
        path
        for path, blob in ignored.items()
        if path not in before and marks & {posixpath.basename(path), blob}
    )
    return Tracking(frozenset(moved), frozenset(ignored_by_project).difference(ignored, deleted))
