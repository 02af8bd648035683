"""Which iterations count, read from the branch as people left it: reset, reverted, amended or rebased."""

from collections import Counter
from functools import cache
from typing import NamedTuple

from gitralph.git import Change, Commit, Entry
from gitralph.session.messages import Claim, claims, reverted
from gitralph.session.records import Record
from gitralph.session.store import Session


class Unchecked(NamedTuple):
    """A commit that says it does a task, with no record that agrees."""

    commit: Commit
    task: str
    original: Record | None  # the iteration that it was amended or squashed from


class History:
    """`live` holds the records that count, in the branch's order."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._repo = session.repo
        self._changes = cache(self._changes_of)
        self._patch_id = cache(self._patch_id_of)
        self.tip = ""
        self.reads = 0  # grows whenever someone else has moved the branch
        self.live: list[Record] = []
        self.unchecked: list[Unchecked] = []
        self.commits: dict[int, str] = {}  # where each live iteration is now; a rebase changes that

    def refresh(self, *, force: bool = False) -> None:
        """Read the branch again if it moved."""
        tip = self._session.tip()
        if tip == self.tip and not force:
            return
        self._session.refresh()
        self.tip = tip
        self.reads += 1
        self._read()

    def extend(self, record: Record) -> None:
        """Take in an iteration that was just put on the tip, without reading all again."""
        self.tip = self.commits[record.number] = record.commit
        self.live = [*self.live, record]

    def commit_of(self, record: Record) -> Commit:
        """Of an iteration that counts."""
        return self._repo.objects.commit(self.commits[record.number])

    def _read(self) -> None:
        records = self._session.records()
        self._by_commit: dict[str, list[Record]] = {}
        for record in records:
            self._by_commit.setdefault(record.commit, []).append(record)
        self._by_hand = [record for record in records if record.by_hand]
        walked = self._repo.first_parents(self.tip, self._session.state.start)
        seen: dict[int, Record] = {}
        undone: set[int] = set()
        pending: list[Unchecked] = []
        self.commits = {}
        for oid in walked:
            matched, unmatched = self._identify(oid)
            pending += unmatched
            for record in matched:
                seen.pop(record.number, None)  # picked again: it counts from here
                seen[record.number], self.commits[record.number] = record, oid
                undone.discard(record.number)
            if seen and not matched and not unmatched:
                commit = self._repo.objects.commit(oid)
                for number, counts in self._effect(commit, seen).items():
                    (undone.discard if counts else undone.add)(number)
        self.live = [record for number, record in seen.items() if number not in undone]
        self.unchecked = pending

    def _identify(self, oid: str) -> tuple[list[Record], list[Unchecked]]:
        exact = self._by_commit.get(oid, [])
        if exact and not exact[0].by_hand:
            return exact, []
        commit = self._repo.objects.commit(oid)
        matched, unmatched = list(exact), []
        for claim in claims(commit.message, self._session.name):
            if any(record.task == claim.task for record in exact):
                continue
            original = self._session.record(claim.number) if claim.number else None
            if record := self._match(commit, claim, original):
                matched.append(record)
            elif claim.task:
                unmatched.append(Unchecked(commit, claim.task, original))
        return matched, unmatched

    def _match(self, commit: Commit, claim: Claim, original: Record | None) -> Record | None:
        if original and original.task != claim.task:
            original = None
        if original and not (original.task and original.accepted):
            return original  # it makes no task done, so a person may change it freely
        candidates = [r for r in self._by_hand if r.task == claim.task and self._stands_for(r, commit)]
        for record in ([original] if original else []) + candidates[::-1]:
            if record.commit in self._repo.objects and self._same_change(record.commit, commit.oid):
                return record
        return None

    def _stands_for(self, record: Record, commit: Commit) -> bool:
        """A refusal does not outlive a new message, which may give the reason that was missing."""
        objects = self._repo.objects
        return record.accepted or (
            record.commit in objects and objects.commit(record.commit).message == commit.message
        )

    def _same_change(self, one: str, other: str) -> bool:
        return self._changes(one) == self._changes(other) or self._patch_id(one) == self._patch_id(other)

    def _effect(self, commit: Commit, seen: dict[int, Record]) -> dict[int, bool]:
        """What a person's commit does: for each iteration that it bears on, whether that counts from here on."""
        messages = [commit.message]
        for side in commit.parents[1:]:
            messages += self._repo.messages_with("^This reverts commit", side, commit.parents[0])
        effect = self._by_content(commit, seen)
        if reverted(commit.message):
            effect |= {number: False for number in seen if self._takes_back_lines(commit, number)}
        for message in messages:
            effect |= self._by_message(message)
        return effect

    def _by_message(self, message: str) -> dict[int, bool]:
        effect: dict[int, bool] = {}
        for prefix in reverted(message):
            if target := self._repo.refs.get(f"{prefix}^{{commit}}"):
                own = {record.number: True for record in self._identify(target)[0]}
                inner = own or self._by_message(self._repo.objects.commit(target).message)
                effect |= {number: not counts for number, counts in inner.items()}
        return effect

    def _takes_back_lines(self, commit: Commit, number: int) -> bool:
        """For a revert of several commits, whose files a later iteration has changed too."""
        theirs = {change.path: change for change in self._changes(commit.oid)}
        changes = self._changes(self.commits[number])
        if not changes or any(change.path not in theirs for change in changes):
            return False
        pairs = [(self._net_lines(change), self._net_lines(theirs[change.path])) for change in changes]
        return any(+made or -made for made, _ in pairs) and all(
            +made <= -undone and -made <= +undone for made, undone in pairs
        )

    def _net_lines(self, change: Change) -> Counter[bytes]:
        """Added lines count up, and removed ones down."""
        objects = self._repo.objects
        old, new = (
            objects.blob(side.oid).splitlines() if side and side.oid in objects else [] for side in change[1:]
        )
        lines = Counter(new)
        lines.subtract(old)
        return lines

    def _by_content(self, commit: Commit, seen: dict[int, Record]) -> dict[int, bool]:
        """From the files alone: `git revert -n A B` names one commit, and a rebase breaks names."""
        now = {path: new for path, _, new in self._changes(commit.oid)}
        earlier: dict[str, set[Entry | None]] = {}
        effect = {}
        for number in seen if now else ():
            changes = self._changes(self.commits[number])
            for path, old, _ in changes:
                earlier.setdefault(path, set()).add(old)
            if changes and all(path in now for path, _, _ in changes):
                if all(now[path] == new for path, _, new in changes):
                    effect[number] = True
                elif all(now[path] in earlier[path] for path, _, _ in changes) and not self._moved(
                    commit, changes
                ):
                    effect[number] = False
        return effect

    def _moved(self, commit: Commit, changes: list[Change]) -> bool:
        """Whether files that an iteration added were renamed rather than taken away."""
        added = {new.oid for _, old, new in self._changes(commit.oid) if new and not old}
        return any(new and new.oid in added for _, _, new in changes)

    def _changes_of(self, oid: str) -> list[Change]:
        return self._repo.objects.changes_of(self._repo.objects.commit(oid))

    def _patch_id_of(self, oid: str) -> str:
        commit = self._repo.objects.commit(oid)
        return self._repo.patch_id(self._repo.objects.tree_of(commit.parent), commit.tree)
