"""Pull requests and issues."""

from urllib.parse import quote, urlencode

from pydantic import BaseModel, ConfigDict

from gitralph.forge.gh import Api, ForgeError

BODY_LIMIT = 65_536


class Reply(BaseModel):
    """The part of an answer that we use."""

    model_config = ConfigDict(defer_build=True)


class User(Reply):
    login: str


class Head(Reply):
    sha: str


class Pull(Reply):
    number: int
    node_id: str
    html_url: str
    state: str
    title: str
    body: str | None
    head: Head
    draft: bool = False
    merged_at: str | None = None


class Issue(Reply):
    title: str
    body: str | None
    user: User | None
    pull_request: Reply | None = None


class _Repository(Reply):
    default_branch: str


class _Permission(Reply):
    permission: str  # maintain is reported as write, and triage as read


def default_branch(api: Api) -> str:
    return api.get(_Repository, "").default_branch


def can_write(api: Api, user: User | None) -> bool:
    """`author_association` would not do: a member or a collaborator may have read access only."""
    if user is None:
        return False
    try:
        answer = api.get(_Permission, f"collaborators/{quote(user.login)}/permission")
    except ForgeError as error:
        may_not_ask = api.fork and error.status == 403 and not error.may_pass  # only writers may
        if error.status == 404 or may_not_ask:
            return False
        raise
    return answer.permission in ("admin", "write")


def issue(api: Api, number: int) -> Issue:
    return api.get(Issue, f"issues/{number}")


def get(api: Api, number: int) -> Pull:
    return api.get(Pull, f"pulls/{number}")


def find_open(api: Api, branch: str) -> Pull | None:
    query = urlencode({"head": f"{(api.fork or api).owner}:{branch}", "state": "open"})
    return next(iter(api.every(Pull, f"pulls?{query}")), None)


def create(api: Api, branch: str, base: str, title: str, body: str, *, draft: bool) -> Pull:
    fields = {"head": branch, "base": base, "title": title, "body": body, "draft": draft}
    if api.fork:
        fields["head"] = f"{api.fork.owner}:{branch}"
        if api.fork.owner.lower() == api.owner.lower():
            fields["head_repo"] = api.fork.full_name
    try:
        return api.send(Pull, "POST", "pulls", fields)
    except ForgeError as error:
        if not (draft and _lacks_drafts(error)):
            raise
    return api.send(Pull, "POST", "pulls", fields | {"draft": False})


def update(api: Api, pull: Pull, title: str, body: str, *, draft: bool) -> Pull:
    if (title, body) != (pull.title, pull.body):
        pull = api.send(Pull, "PATCH", f"pulls/{pull.number}", {"title": title, "body": body})
    if draft == pull.draft:
        return pull
    verb = "convertPullRequestToDraft" if draft else "markPullRequestReadyForReview"  # REST cannot
    query = f"mutation($id: ID!) {{ {verb}(input: {{pullRequestId: $id}}) {{ clientMutationId }} }}"
    try:
        api.raw("graphql", body={"query": query, "variables": {"id": pull.node_id}})
    except ForgeError as error:
        if draft and _lacks_drafts(error):
            return pull
        raise
    return pull.model_copy(update={"draft": draft})


def _lacks_drafts(error: ForgeError) -> bool:
    """Private repositories on some plans have none."""
    return not error.may_pass and "draft" in error.message.lower()
