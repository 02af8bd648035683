"""Which repository a fork's pull requests and issues are in: its own, unless the user chose one above it."""

from dataclasses import replace

from gitralph.forge.gh import Api
from gitralph.forge.pulls import Reply
from gitralph.git.remote import Remote

_PREFIX, _SUFFIX = "remote.", ".gh-resolved"


class _Name(Reply):
    full_name: str


class _Repository(_Name):
    parent: _Name | None = None
    source: _Name | None = None  # the first of a chain of forks


def upstreams(own: Api) -> list[Api]:
    """Those that `own` was forked from."""
    about = own.get(_Repository, "")
    return [replace(_beside(own, up.full_name), fork=own) for up in (about.parent, about.source) if up]


def chosen(remote: Remote) -> Api:
    """`gh`'s default repository if the remote is a fork of it, and else the remote's own."""
    own, default = Api.of(remote), _default_name(remote)
    if not default or default.lower() == own.full_name.lower() or not (above := upstreams(own)):
        return own
    name_now = _beside(own, default).get(_Name, "").full_name  # it may have been renamed since
    return next((api for api in above if api.full_name == name_now), own)


def as_remote(api: Api, pushed_to: Remote) -> Remote:
    """Where git finds the repository. It need not be among the clone's remotes."""
    if not api.fork:
        return pushed_to
    url = next(url for url in (pushed_to.url or "", pushed_to.push_url) if api.fork.full_name in url)
    before, _, after = url.rpartition(api.fork.full_name)
    return Remote(pushed_to.repo, before + api.full_name + after)


def _beside(api: Api, full_name: str) -> Api:
    owner, _, name = full_name.partition("/")
    return Api(api.host, owner, name)


def _default_name(remote: Remote) -> str | None:
    """`gh repo set-default` marks the repository's remote as `base`, or puts its name on another remote."""
    for key, value in remote.repo.config.items():
        if key.startswith(_PREFIX) and key.endswith(_SUFFIX):
            if value != "base":
                return "/".join(value.split("/")[-2:])  # a host may come first
            marked = Remote(remote.repo, key.removeprefix(_PREFIX).removesuffix(_SUFFIX))
            return next((api.full_name for api in Api.readings(marked)), None)
    return None
