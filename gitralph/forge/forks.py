"""Which repository a fork's pull requests and issues are in: its own, or with `upstream` its parent."""

from gitralph import config
from gitralph.forge.gh import Api
from gitralph.forge.pulls import Reply
from gitralph.git.remote import Remote


class _Name(Reply):
    full_name: str


class _Repository(Reply):
    parent: _Name | None = None


def parent_of(own: Api) -> Api | None:
    if not (parent := own.get(_Repository, "").parent):
        return None
    owner, _, name = parent.full_name.partition("/")
    return Api(own.host, owner, name, fork=own)


def chosen(remote: Remote) -> Api:
    """Only this clone's own files can choose the parent: a pull request there is in front of other people."""
    own = Api.of(remote)
    parent = parent_of(own) if config.load(remote.repo.root).upstream else None
    return parent or own


def as_remote(api: Api, pushed_to: Remote) -> Remote:
    """Where git finds the repository. It need not be among the clone's remotes."""
    if not api.fork:
        return pushed_to
    url = next(url for url in (pushed_to.url or "", pushed_to.push_url) if api.fork.full_name in url)
    before, _, after = url.rpartition(api.fork.full_name)
    return Remote(pushed_to.repo, before + api.full_name + after)
