"""What an agent has told its git about ignored files, which the files themselves cannot show."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from gitralph.git.command import Git
from gitralph.git.litter import is_litter

_TRACKED_YET_IGNORED = ("ls-files", "-z", "--cached", "--ignored")


@dataclass(frozen=True)
class Tracking:
    taken_in: frozenset[str] = frozenset()  # by `git add -f` or `git mv`
    let_go: frozenset[str] = frozenset()  # by `git rm --cached`


def compare(
    ours: Git,
    theirs: Git,
    *,
    written: Collection[str],
    deleted: Collection[str],
    is_ours: Callable[[str], bool],
) -> Tracking:
    """Only what was plainly meant counts: an ignored file may be a secret."""
    if (listing := theirs.maybe(*_TRACKED_YET_IGNORED, "--exclude-standard")) is None:
        return Tracking()
    now = set(listing.split("\0")[:-1])
    added = now.difference(ours.fields(*_TRACKED_YET_IGNORED, "--exclude-standard"))
    wanted = {path for path in added if not (is_ours(path) or is_litter(path))}
    # `git add -f .` sweeps up litter too, and `git add .` may have come before the rule that ignores a file.
    if wanted != added or ".gitignore" in _names(written):
        moved = _names(deleted)
        wanted = {path for path in wanted if PurePosixPath(path).name in moved}
    # `git rm -r --cached . && git add .` also drops what only this machine's rules ignore.
    by_the_project = set(ours.fields(*_TRACKED_YET_IGNORED, "--exclude-per-directory=.gitignore"))
    return Tracking(frozenset(wanted), frozenset(by_the_project.difference(now, deleted)))


def _names(paths: Collection[str]) -> set[str]:
    return {PurePosixPath(path).name for path in paths}
