"""The user's uncommitted documents that a session stores, so that agents see them. What is stored is pushed."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from gitralph.git import Repo, merge_text
from gitralph.session.memo import files_seen
from gitralph.session.records import State
from gitralph.session.store import Draft
from gitralph.workflow import artifacts
from gitralph.workflow.definition import FOLDER, Workflow, inside
from gitralph.workflow.standing import Standing

_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")
_CONTRACTS = (".json", ".yaml", ".yml", ".graphql", ".proto", ".feature")  # never carried if ignored
_SPEC_HOMES = frozenset({"specs", ".specify", ".kiro", "openspec"})
_SPEC_DOCUMENTS = (
    "spec",
    "plan",
    "requirements",
    "design",
    "research",
    "data-model",
    "quickstart",
    "proposal",
)
_CARRIED_FILES = 200
_CARRIED_BYTES = 1_000_000


def spec_folder(task_file: str) -> str | None:
    """The folder of documents that a task file belongs to, where the layout says that there is one."""
    path = PurePosixPath(task_file)
    in_folder = not path.is_absolute() and len(path.parts) > 1
    return str(path.parent) if in_folder and path.name.lower() == "tasks.md" else None


def session_folder(state: State) -> str | None:
    return state.options.variables.get(FOLDER) or (spec_folder(state.task_file) if state.task_file else None)


def is_prose(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _PROSE


def _is_document(file: Path) -> bool:
    plain = file.is_file() and not file.is_symlink() and file.suffix.lower() in (*_PROSE, *_CONTRACTS)
    return plain and file.stat().st_size <= _CARRIED_BYTES


def _places(state: State, workflow: Workflow) -> list[str]:
    """Folders and files. One such as `docs` may hold anything beside its tasks.md, so it is not taken whole."""
    if not (folder := session_folder(state)):
        return list(workflow.carry)
    above = PurePosixPath(folder).parent
    if str(above) in workflow.folders or _SPEC_HOMES.intersection(above.parts):
        return [inside(folder), *workflow.carry]
    names = {*(f"{name}.md" for name in _SPEC_DOCUMENTS), *workflow.writers}
    return [*(inside(f"{folder}/{name}") for name in sorted(names)), *workflow.carry]


def uncommitted(repo: Repo, state: State, workflow: Workflow) -> dict[str, bytes]:
    """The documents that differ from the session's first commit."""
    start, found = repo.objects.tree_of(state.start), dict[str, bytes]()
    for place in _places(state, workflow):
        for file in filter(_is_document, [repo.root / place, *sorted((repo.root / place).rglob("*"))]):
            path, data = file.relative_to(repo.root).as_posix(), file.read_bytes()
            if (
                len(found) == _CARRIED_FILES
                or path == state.task_file
                or data == repo.objects.read(start, path)
            ):
                continue
            is_wanted = file.name in workflow.writers or not repo.is_ignored(path)
            if is_wanted or (is_prose(path) and _all_are_ignored(repo, place)):
                found[path] = data
    return found


def _all_are_ignored(repo: Repo, place: str) -> bool:
    """People ignore all of their specs, or single files that are meant for nobody else."""
    folder = place if (repo.root / place).is_dir() else PurePosixPath(place).parent
    return repo.is_ignored(f"{folder}/any-document.md")


def carry(standing: Standing, draft: Draft) -> None:
    repo, session, state = standing.repo, standing.session, draft.state
    start, found = repo.objects.tree_of(state.start), uncommitted(repo, state, standing.workflow)
    folder = session_folder(state)
    # What is missing here may be another machine's, or lie in a stash with all of its folder.
    may_drop = not files_seen(session.address, state) and (not folder or (repo.root / folder).is_dir())
    for path in {*found, *(standing.carried() if may_drop else ())}:
        committed = repo.objects.entry(start, path)
        if (
            repo.objects.entry(standing.tree, path) == committed
        ):  # else the branch has its own: see `edited_twice`
            entry = repo.store_file(path, session.secrets.scrub(found[path])) if path in found else None
            unchanged = entry and committed and entry.oid == committed.oid
            draft.files[f"carried/{path}"] = None if unchanged else entry


def edited_twice(standing: Standing) -> Iterator[tuple[str, str, bytes, bytes]]:
    """The artifacts that both the user and a step have changed: name, path, the user's text, and both merged."""
    repo, session, objects = standing.repo, standing.session, standing.repo.objects
    if files_seen(session.address, session.state) or not session.state.iterations:
        return
    start, carried = objects.tree_of(session.state.start), standing.carried()
    found = uncommitted(repo, session.state, standing.workflow)
    for name in standing.workflow.writers if found else ():
        path = artifacts.location(standing, name)
        if path not in found or artifacts.is_task_list(standing, name) or standing.workflow.freezes(path):
            continue
        committed, ours = (repo.read_file(tree, path) for tree in (start, standing.tree))
        taken = repo.read_file(session.version.tree, f"carried/{path}") if path in carried else committed
        theirs = session.secrets.scrub(found[path])
        if taken is not None and ours not in (None, committed) and theirs != taken:
            yield name, path, theirs, merge_text(taken, ours or b"", theirs)
