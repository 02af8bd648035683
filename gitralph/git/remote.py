"""Talking to a remote. Refspecs are always spelled out, so that no setting can widen or prune them."""

import zlib
from collections.abc import Mapping, Sequence

from gitralph.errors import RalphError
from gitralph.git.command import Git, GitError
from gitralph.git.repository import Repo

# Tells our own hooks that this push is ours.
_NO_HOOKS = {"GIT_RALPH_HOOKS": "off"}


class Remote:
    """`name` is a configured remote, or a URL. Only an `attended` one may ask for a password."""

    def __init__(self, repo: Repo, name: str, *, attended: bool = True) -> None:
        self.repo, self.name, self._attended = repo, name, attended
        self._git = Git(repo.root, env=_NO_HOOKS)
        self.url = repo.config.get(f"remote.{name}.url")
        self.label = name if self.url else f"url-{zlib.crc32(name.encode(errors='replace')):08x}"

    @classmethod
    def named(cls, repo: Repo, name: str, *, attended: bool = True) -> "Remote":
        remote = cls(repo, name, attended=attended)
        if not remote.url:
            hint = "Add it with `git remote add NAME URL`, or choose one with `git ralph config remote NAME`."
            raise RalphError(f"There is no remote named {name!r}.", hint)
        return remote

    @property
    def push_url(self) -> str:
        return self._git.maybe("remote", "get-url", "--push", "--", self.name) or self.name

    def refs(self, *patterns: str, for_push: bool = False) -> dict[str, str]:
        where = self.push_url if for_push else self.name
        listing = self._git("ls-remote", "--refs", "--", where, *patterns, may_prompt=self._attended)
        return {ref: oid for oid, _, ref in (line.partition("\t") for line in listing.splitlines())}

    def fetch(self, copies: Mapping[str, str], *options: str) -> None:
        """Copy each remote ref, or pattern, over a local one."""
        quiet = ("-q", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-fetch-head")
        refspecs = (f"+{theirs}:{ours}" for theirs, ours in copies.items())
        self._git("fetch", *quiet, *options, "--", self.name, *refspecs, may_prompt=self._attended)

    def push(self, refspecs: Sequence[str], leases: Mapping[str, str], *, verify: bool = True) -> None:
        """All or nothing, where the remote can. A leased ref is replaced only if it is still as given."""
        options = ["-q", "--no-follow-tags", *(f"--force-with-lease={r}:{oid}" for r, oid in leases.items())]
        rest = (*options, "--verify" if verify else "--no-verify", "--", self.name, *refspecs)
        try:
            self._git("push", "--atomic", *rest, may_prompt=self._attended)
        except GitError as error:
            if "--atomic" not in error.stderr:
                raise
            self._git("push", *rest, may_prompt=self._attended)
