"""What reviewers and checks say of a pull request. Only people with write access are heard."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Literal

from gitralph.forge.gh import Api, ForgeError
from gitralph.forge.pulls import Pull, Reply, User, can_write
from gitralph.text import head, tail

# We reply under the user's own login, so this is how we know our replies from their comments.
_OURS = "<!-- git ralph: reply -->"
_FAILED = ("failure", "timed_out", "error")
_PASSED = ("success", "neutral", "skipped")
_THREADS = """query($owner: String!, $name: String!, $number: Int!, $endCursor: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $endCursor) {
      nodes { isResolved comments(first: 1) { nodes { id } } }
      pageInfo { hasNextPage endCursor }
} } } }"""
_UNRESOLVED = (
    ".data.repository.pullRequest.reviewThreads.nodes[] | select(.isResolved | not) | .comments.nodes[]"
)
_REVIEWERS = """query($owner: String!, $name: String!, $number: Int!, $endCursor: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviews(first: 100, after: $endCursor) {
      nodes { authorCanPushToRepository author { ... on User { login } } }
      pageInfo { hasNextPage endCursor }
} } } }"""
_WRITERS = (
    ".data.repository.pullRequest.reviews.nodes[]"
    " | select(.authorCanPushToRepository and .author.login) | .author"
)


class _Node(Reply):
    id: str


class _Comment(Reply):
    id: int
    node_id: str
    user: User | None
    body: str
    path: str
    diff_hunk: str = ""
    line: int | None = None
    original_line: int | None = None
    in_reply_to_id: int | None = None


class _Review(Reply):
    id: int
    user: User | None
    body: str | None
    state: str
    html_url: str


class _Output(Reply):
    title: str | None = None
    summary: str | None = None
    text: str | None = None


class _App(Reply):
    slug: str = ""


class _CheckRun(Reply):
    id: int
    name: str
    conclusion: str | None
    output: _Output
    app: _App | None = None


class _Status(Reply):
    context: str
    state: str
    description: str | None = None


@dataclass(frozen=True)
class Item:
    """Something to address. `key` stays the same for as long as it says nothing new."""

    key: str
    kind: Literal["thread", "review", "check"]
    about: str  # the thread's first comment, the review's address, or the check's name
    place: str  # a file and line, a reviewer, or a check
    text: str
    job: int | None = None  # of GitHub Actions, which says nothing but in its log


@dataclass(frozen=True)
class Feedback:
    items: list[Item]
    approved: bool
    unsettled: list[str]  # checks that have neither passed nor failed
    unheard: int  # unresolved threads in which nobody with write access spoke

    @property
    def green(self) -> bool:
        return not self.unsettled and all(item.kind != "check" for item in self.items)


def gather(api: Api, pull: Pull) -> Feedback:
    writes = _write_access(api, pull)
    items, unheard = [], 0
    for comments in _unresolved_threads(api, pull):
        heard = [c for c in comments if c.user and not c.body.startswith(_OURS) and writes(c.user.login)]
        if heard:
            items.append(_thread(comments[0], heard))
        else:
            unheard += 1
    verdicts = {  # each person's latest
        review.user.login: review
        for review in api.every(_Review, f"pulls/{pull.number}/reviews")
        if review.user and review.state not in ("COMMENTED", "PENDING") and writes(review.user.login)
    }
    items += [
        Item(f"review:{review.id}", "review", review.html_url, login, head(review.body, 8000))
        for login, review in verdicts.items()
        if review.state == "CHANGES_REQUESTED" and review.body and review.body.strip()
    ]
    states = {review.state for review in verdicts.values()}
    failed, unsettled = _checks(api, pull.head.sha)
    return Feedback(
        items + failed, "APPROVED" in states and "CHANGES_REQUESTED" not in states, unsettled, unheard
    )


def _write_access(api: Api, pull: Pull) -> Callable[[str], bool]:
    if not api.fork:
        return cache(lambda login: can_write(api, User(login=login)))
    # A contributor may not ask for people's permissions. But each review tells, and each comment is in one.
    writers = {user.login for user in api.query(User, _REVIEWERS, _WRITERS, pull.number)}
    return lambda login: login in writers


def _unresolved_threads(api: Api, pull: Pull) -> list[list[_Comment]]:
    unresolved = {node.id for node in api.query(_Node, _THREADS, _UNRESOLVED, pull.number)}
    threads: dict[int, list[_Comment]] = {}
    for comment in sorted(api.every(_Comment, f"pulls/{pull.number}/comments"), key=lambda c: c.id):
        threads.setdefault(comment.in_reply_to_id or comment.id, []).append(comment)
    return [comments for comments in threads.values() if comments[0].node_id in unresolved]


def _thread(first: _Comment, heard: list[_Comment]) -> Item:
    line = first.line or first.original_line
    said = "\n\n".join(f"{c.user.login} wrote:\n{head(c.body, 4000)}" for c in heard[-10:] if c.user)
    text = f"{said}\n\nIt is about the end of this diff:\n{tail(first.diff_hunk, 1500)}"
    place = f"{first.path}:{line}" if line else first.path
    return Item(f"comment:{heard[-1].id}", "thread", str(first.id), place, text)


def _checks(api: Api, commit: str) -> tuple[list[Item], list[str]]:
    found: list[tuple[str, str | None, str, int | None]] = []
    for run in api.every(_CheckRun, f"commits/{commit}/check-runs", ".check_runs[]"):
        said = "\n".join(filter(None, (run.output.title, run.output.summary, run.output.text)))
        job = run.id if run.app and run.app.slug == "github-actions" else None
        found.append((run.name, run.conclusion, head(said, 4000), job))
    for status in api.every(_Status, f"commits/{commit}/status", ".statuses[]"):
        found.append((status.context, status.state, status.description or "", None))
    failed = {
        name: Item(f"check:{commit}:{name}", "check", name, name, said, job)
        for name, result, said, job in found
        if result in _FAILED
    }
    return list(failed.values()), [name for name, result, _, _ in found if result not in _FAILED + _PASSED]


def full_text(api: Api, item: Item) -> str:
    """With the part of a job's log that leads up to its last error."""
    with suppress(ForgeError):  # logs expire
        if item.job:
            log = api.raw(f"actions/jobs/{item.job}/logs").decode(errors="replace")
            before, mark, after = log.rpartition("##[error]")
            log = before + mark + after.partition("\n")[0] if mark else log
            return f"{item.text}\n{tail(log, 6000)}".strip()
    return item.text


def reply(api: Api, number: int, text: str, thread: str | None) -> None:
    path = f"pulls/{number}/comments/{int(thread)}/replies" if thread else f"issues/{number}/comments"
    try:
        api.send(Reply, "POST", path, {"body": f"{_OURS}\n{text}"})
    except ForgeError as error:
        if not (thread and error.status == 404):  # the comment was deleted meanwhile
            raise
