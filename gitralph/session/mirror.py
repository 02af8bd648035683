"""A remote's copy of a session, fetched beside ours and never over it."""

from gitralph.errors import ExitCode, RalphError
from gitralph.git import Update
from gitralph.git.remote import Remote
from gitralph.session.address import Address
from gitralph.session.store import Session

_ROOT = "refs/ralph-remotes"


class Mirror(Address):
    def __init__(self, remote: Remote, name: str) -> None:
        super().__init__(remote.repo, name)
        self.remote, self.local = remote, Address(remote.repo, name)
        self.namespace = f"{_ROOT}/{remote.label}/{name}/"
        self.state_ref, self.branch = f"{self.namespace}state", f"{self.namespace}branch"
        self.base = f"{self.namespace}base"

    def listing(self, *, for_push: bool = False) -> dict[str, str]:
        return self.remote.refs(self.local.branch, f"{self.local.namespace}*", for_push=for_push)

    def download(self, listing: dict[str, str], *options: str, base: str | None = None) -> None:
        """`listing` says what the remote has: git refuses to fetch a ref that it lacks."""
        copies = {f"{self.local.namespace}*": f"{self.namespace}*"}
        for theirs, ours in ((self.local.branch, self.branch), (base, self.base)):
            if theirs and theirs in listing:
                copies[theirs] = ours
        self.remote.fetch(copies, *options)

    def complete(self, listing: dict[str, str]) -> None:
        """Get the base too, and in a shallow clone all history from where the branch left it."""
        base = Session(self).state.base
        listing = listing | (self.remote.refs(base) if base else {})
        if base in listing and not self.repo.refs.get(str(base)):
            self.download(listing, base=base)
        for option in ("--deepen=64", "--deepen=2048", "--unshallow"):
            if self._is_whole(base if base in listing else None):
                return
            self.download(listing, option, base=base)

    def _is_whole(self, base: str | None) -> bool:
        repo, ends, start = self.repo, self.repo.shallow_ends(), Session(self).state.start
        tip = repo.refs.get(self.branch)
        if not ends or not tip:
            return True
        if start not in repo.objects or not ends.isdisjoint(repo.first_parents(tip, start)):
            return False
        base_tip = base and (repo.refs.get(base) or repo.refs.get(self.base))
        return not base_tip or repo.merge_base(base_tip, tip) is not None


def prune(remote: Remote, names: list[str]) -> list[str]:
    """Forget the copies of sessions other than `names`, and return which."""
    prefix, refs = f"{_ROOT}/{remote.label}/", remote.repo.refs
    owners = {(ref, oid): ref.removeprefix(prefix).split("/")[0] for ref, oid in refs.under(prefix).items()}
    stale = {entry: name for entry, name in owners.items() if name not in names}
    refs.update(*(Update(ref, None, oid) for ref, oid in stale))
    return sorted(set(stale.values()))


class Diverged(RalphError):
    """Both copies have something that the other lacks."""

    def __init__(self, mirror: Mirror, *, only_branch: bool) -> None:
        name, remote = mirror.name, mirror.remote.name
        theirs = mirror.branch.removeprefix("refs/")
        if only_branch:
            message = f"ralph/{name} on {remote} has commits that the one here lacks."
            hint = f'Take them in with `git -C "$(git ralph path --name {name})" merge {theirs}`'
        else:
            message = f"Session {name} went on both here and on {remote}."
            hint = f"Compare them with `git log --left-right ralph/{name}...{theirs}`"
        super().__init__(
            f"{message} The copies have diverged; both are kept.",
            f"{hint}, or go on from theirs with `git ralph fetch --name {name} --theirs`.",
            ExitCode.NEEDS_PERSON,
        )
