"""The branch and its own worktree, which is for people. Their edits there are never discarded."""

import shlex
from pathlib import Path

from gitralph import files
from gitralph.errors import RalphError
from gitralph.git import RefMoved, Repo, Update
from gitralph.git.checkout import Checkout, worktrees
from gitralph.resources import user_state_folder
from gitralph.session.address import Address
from gitralph.session.lock import branch_lock, remove_stale
from gitralph.session.trash import throw_away
from gitralph.text import numbered, one_line

_ORPHANED = "~orphaned"  # no session can have such a name


def users_repo(repo: Repo) -> Repo:
    """`repo` as seen from the user's checkout, when a command was run in a session's worktree."""
    ours = user_state_folder().resolve()
    if not repo.root.is_relative_to(ours):
        return repo
    remembered = repo.root.with_name("checkout")
    places = [Path(remembered.read_text(encoding="utf-8"))] if remembered.exists() else []
    places += [listed.path for listed in worktrees(repo) if not listed.bare]
    found = next((path for path in places if path.is_dir() and not path.is_relative_to(ours)), None)
    return Repo.discover(found) if found else repo


def _checkout_of(address: Address) -> Checkout | None:
    """Where the branch is checked out, also after the repository has been moved or copied."""
    repo = address.repo
    found = Checkout.of_branch(repo, address.branch)
    if not found or (found.path / ".git").is_dir() or found.git_dir.is_relative_to(repo.common_dir):
        return found
    entry = repo.common_dir / "worktrees" / found.git_dir.name
    if not found.git_dir.exists():
        repo.shared("worktree", "repair")
    elif entry.exists() and not entry.samefile(found.git_dir):
        files.remove(entry)  # the worktree is the original repository's, and we must leave it alone
        return None
    return found


def ensure(address: Address) -> Path:
    """The worktree of the session's branch; made, or put back on the branch, if need be."""
    repo, path = address.repo, address.worktree
    address.folder.mkdir(parents=True, exist_ok=True)
    path.with_name("checkout").write_text(str(repo.root), encoding="utf-8")
    found = _checkout_of(address)
    if found and found.path != path.with_name(f"{path.name}.new"):
        return found.path
    _set_aside_if_orphaned(address)
    if not path.exists():
        return Checkout.add(repo, path, address.branch).path
    if is_disposable(address):
        Checkout(path).attach(address.branch)
    return path


def _set_aside_if_orphaned(address: Address) -> None:
    """A repository that was deleted, or a pruned entry, leaves files in which nothing can tell edits apart."""
    path = address.worktree
    if path.exists() and all(listed.path != path for listed in worktrees(address.repo)):
        places = (address.folder.with_name(name) for name in numbered(address.name + _ORPHANED))
        path.rename(next(place for place in places if not place.exists()))


def orphans(address: Address) -> list[str]:
    """A line on each folder that was set aside, for as long as it is there."""
    found = sorted(address.folder.parent.glob(f"{address.name}{_ORPHANED}*"))
    return [
        f"{path} has the files of a worktree that lost its repository. Delete it if you need none."
        for path in found
    ]


def is_disposable(address: Address) -> bool:
    """Whether the worktree holds no edit, and no commit that only it knows."""
    checkout = Checkout(address.worktree)
    head = checkout.head()
    if head is None:  # its repository was moved or made anew: we cannot tell, so it stays
        return False
    known = checkout.branch() or checkout.git("for-each-ref", "--count=1", "--contains", head)
    return bool(known) and not checkout.edits() and not checkout.is_mid_operation()


def remove(address: Address) -> bool:
    """Remove the worktree unless a person has work in it, or has locked it. Returns whether it is gone."""
    repo, path = address.repo, address.worktree
    _set_aside_if_orphaned(address)
    listed = next((listed for listed in worktrees(repo) if listed.path == path), None)
    if listed is None:
        return not path.exists()
    if path.exists() and (listed.locked or not is_disposable(address) or Checkout(path).has_hidden_work()):
        return False
    throw_away(address, [path])
    repo.shared("worktree", "remove", "--force", "--force", str(path))
    return not path.exists()


def worktree_locks(address: Address) -> list[Path]:
    if not (address.worktree / ".git").exists():
        return []
    git_dir = Checkout(address.worktree).git.maybe("rev-parse", "--absolute-git-dir")
    return list(Path(git_dir).glob("*.lock")) if git_dir else []


def clear_stale_locks(address: Address) -> None:
    if locks := worktree_locks(address):
        import psutil

        # `git commit` holds the index for as long as its editor is open.
        running = (process.info for process in psutil.process_iter(["name", "cwd"]))
        if not any(info["name"] == "git" and info["cwd"] == str(address.worktree) for info in running):
            remove_stale(locks)


def rejoining(address: Address) -> str:
    """The command that puts the worktree back on the branch. Git would overwrite an ignored file unasked."""
    return f"git -C {shlex.quote(str(address.worktree))} switch --no-overwrite-ignore {address.short_branch}"


def move_branch(address: Address, old: str, new: str, *, insist: bool = True) -> str | None:
    """Move the branch, and its worktree first, as a fast-forward does.

    Where a person's edit is in the way, the worktree is left as it is, on a detached HEAD, and a notice
    is returned; without `insist`, nothing moves.
    """
    with branch_lock(address):
        if address.repo.refs.get(address.branch) != old:
            raise RefMoved(address.branch)
        return _move(address, old, new, insist)


def _move(address: Address, old: str, new: str, insist: bool) -> str | None:
    repo, notice = address.repo, None
    before, after = repo.objects.tree_of(old), repo.objects.tree_of(new)
    checkout = None if before == after else _checkout_of(address)
    if checkout and (obstacle := checkout.carry(repo, before, after)) is not None:
        if not insist:
            hint = "Commit, stash or move them there, then run this again."
            raise RalphError(f"Uncommitted edits in {checkout.path} would be overwritten: {obstacle}", hint)
        checkout.detach(old)
        notice = (
            f"Your uncommitted edits in {checkout.path} overlap new work ({one_line(obstacle)}), "
            "so that worktree stays as it is, on a detached HEAD. "
            f"Stash or move them, and rejoin the branch with `{rejoining(address)}`."
        )
    try:
        repo.refs.update(Update(address.branch, new, old))
    except RefMoved:
        if checkout and not notice:
            checkout.carry(repo, after, before)
        raise
    return notice
