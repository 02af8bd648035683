"""What a pull request adds to a session: commits that carry the ticks, and a record of the review."""

from collections.abc import Container
from typing import Literal

from gitralph.git import Commit
from gitralph.session.records import Stored
from gitralph.session.store import Draft, Session

_TRAILER = "Ralph-Delivery"
_FILE = "forge/pull-request.json"


class Request(Stored):
    """A comment or a failed check that became a task."""

    kind: Literal["thread", "review", "check"]
    about: str  # the thread's first comment, the review's address, or the check's name
    task: str
    answered: bool = False


class Proposal(Stored):
    number: int
    url: str
    title: str  # as we last set it; a person's own title is left alone
    requests: dict[str, Request] = {}

    def to_answer(self, done: Container[str]) -> list[Request]:
        """The comments whose tasks are among `done`, and that have no reply yet."""
        return [r for r in self.requests.values() if r.kind != "check" and not r.answered and r.task in done]


def proposal(session: Session) -> Proposal | None:
    data = session.read(_FILE)
    return Proposal.model_validate_json(data) if data else None


def store(draft: Draft, value: Proposal) -> None:
    draft.files[_FILE] = value.model_dump_json(indent=1).encode()


def message(session: str) -> str:
    body = "The ticks show what the session's history says. They decide nothing."
    return f"chore: tick the finished tasks\n\n{body}\n\n{_TRAILER}: {session}\n"


def is_delivery(commit: Commit, session: str) -> bool:
    return len(commit.parents) == 1 and commit.message.rstrip().endswith(f"\n{_TRAILER}: {session}")


def without_ticks(session: Session, tip: str) -> str:
    """The tree of `tip` with delivery commits undone, but for files that someone has edited since."""
    repo, objects = session.repo, session.repo.objects
    tree = objects.tree_of(tip)
    for commit in map(objects.commit, reversed(repo.first_parents(tip, session.state.start))):
        if is_delivery(commit, session.name):
            changes = objects.changes_of(commit)
            tree = objects.edit(tree, {p: old for p, old, new in changes if objects.entry(tree, p) == new})
    return tree
