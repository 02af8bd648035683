"""Writing notes. `git notes add` loses notes when two writers race, so the ref is swapped here."""

from collections.abc import Iterable, Mapping

from gitralph.git.refs import RefMoved, Update
from gitralph.git.repository import Repo


def _places(oid: str) -> tuple[str, str, str]:
    """Where we put a commit's note, and where git may have moved it: any depth of fan-out is valid."""
    return f"{oid[:2]}/{oid[2:]}", oid, f"{oid[:2]}/{oid[2:4]}/{oid[4:]}"


def without_note(repo: Repo, ref: str, commits: Iterable[str]) -> set[str]:
    notes = repo.refs.get(ref)
    tree = repo.objects.tree_of(notes)
    return set(commits) - {path.replace("/", "") for path in repo.objects.files(tree)}


def write_notes(repo: Repo, ref: str, notes: Mapping[str, str]) -> None:
    """Give each commit its note, replacing any that it has."""
    edits: dict[str, bytes | None] = {}
    for oid, text in notes.items():
        ours, *others = _places(oid)
        edits |= {ours: text.encode(), **dict.fromkeys(others)}
    while True:
        old = repo.refs.get(ref)
        before = repo.objects.tree_of(old)
        tree = repo.objects.edit(before, edits)
        if tree == before:
            return None
        try:
            commit = repo.write_commit(tree, [old] if old else [], "Notes added by git ralph\n")
            return repo.refs.update(Update(ref, commit, old))
        except RefMoved:
            continue
