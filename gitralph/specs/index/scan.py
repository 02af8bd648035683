"""What the index lacks. A note names the blob that it describes, so no unchanged source file is read."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from gitralph.config import Strict
from gitralph.gates.project.paths import is_code, is_test
from gitralph.git import Repo
from gitralph.git.listing import File, regular_files
from gitralph.specs import HOME
from gitralph.text import decoded

FOLDER = f"{HOME}/.index"
OTHER = "other"
_WORDS = {
    "migrations": "migration migrations migrate alembic",
    "controllers": "controller controllers handler handlers route routes router routers endpoint endpoints "
    "resolver resolvers api views",
    "services": "service services usecase usecases job jobs worker workers",
    "models": "model models entity entities schema schemas repository repositories",
    "helpers": "helper helpers util utils utilities lib common",
}
TYPES = (*_WORDS, OTHER)
_TYPE_OF_WORD = {word: kind for kind, words in _WORDS.items() for word in words.split()}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NOT_OURS = re.compile(
    r"(^|/)(\.[^/]+|node_modules|vendor|third_party|venv|dist|build|target)/|\.(min\.js|d\.ts|pb\.go)$|_pb2\.py$"
    r"|[^/]{200}|[`\\]"  # a name that no note or prompt could hold
)
_NOTE = re.compile(r"---\r?\n(?:.*\n)*?blob: ([0-9a-f]{40})\s+---\s*")
_LARGEST_FILE = 300_000
_BATCH_FILES, _BATCH_BYTES = 20, 150_000


class Scope(Strict):
    """What `git ralph index` was asked for."""

    paths: list[str] = []
    types: list[str] = []
    exclude: list[str] = []
    force: bool = False
    changed: bool = False
    resources: list[str] = []  # lines for the page of outside resources

    def covers(self, path: str) -> bool:
        if self.paths and not any(top == "." or f"{path}/".startswith(f"{top}/") for top in self.paths):
            return False
        patterns = (pattern.removeprefix("./").strip("/") for pattern in self.exclude)
        return not any(fnmatchcase(f"/{path}/", f"*/{pattern}/*") for pattern in patterns)


class Source(NamedTuple):
    file: File
    type: str

    @property
    def note_path(self) -> str:
        return f"{FOLDER}/{self.type}/{self.file.path}.md"

    def note(self, text: str) -> bytes:
        head = f"---\nsource: {self.file.path}\ntype: {self.type}\nblob: {self.file.oid}\n---\n\n"
        return (head + text.strip() + "\n").encode()


class Note(NamedTuple):
    type: str
    source: str
    blob: str
    text: str


@dataclass(frozen=True)
class Survey:
    due: list[Source]  # an agent must describe these
    reused: dict[str, bytes]  # notes for content that is described under another path
    dropped: list[str]
    current: int
    untyped: int  # source files of no usual type, which were left out

    def batches(self) -> Iterator[list[Source]]:
        batch: list[Source] = []
        for source in self.due:
            size = sum(one.file.size for one in batch) + source.file.size
            if batch and (len(batch) == _BATCH_FILES or size > _BATCH_BYTES):
                yield batch
                batch = []
            batch.append(source)
        if batch:
            yield batch


def type_of(path: str) -> str | None:
    """By the last word of the file's name, or else by the nearest folder that says. None: not a source file."""
    if not (is_code(path) or path.endswith(".sql")) or not path.isprintable():
        return None
    if _NOT_OURS.search(path) or is_test(path):
        return None
    *folders, name = path.split("/")
    words = [*folders, *_WORD.findall(name.rpartition(".")[0])[-1:]]
    found = [kind for word in words if (kind := _TYPE_OF_WORD.get(word.lower()))]
    return "migrations" if "migrations" in found else found[-1] if found else OTHER


def read_notes(repo: Repo, tree: str) -> dict[str, Note]:
    notes = {}
    for kind in TYPES:
        for path, entry in repo.objects.files(tree, f"{FOLDER}/{kind}").items():
            text = decoded(repo.objects.blob(entry.oid)) if entry.is_file else ""
            if head := _NOTE.match(text):
                source = path.removeprefix(f"{FOLDER}/{kind}/").removesuffix(".md")
                notes[path] = Note(kind, source, head[1], text[head.end() :])
    return notes


def survey(repo: Repo, tree: str, start: str, scope: Scope, fresh: Collection[str] = ()) -> Survey:
    """`start` is the commit that the run began at, and `fresh` the notes that it has written since."""
    notes = read_notes(repo, tree)
    files = (file for file in regular_files(repo, tree) if 0 < file.size <= _LARGEST_FILE)
    typed = (Source(file, kind) for file in files if (kind := type_of(file.path)))
    sources = {source.note_path: source for source in typed}
    dropped = [path for path in notes if path not in sources]
    texts = {note.blob: note.text for note in notes.values()}
    moved = {notes[path].blob for path in dropped}
    recent = _changed_since_indexed(repo, tree, start) if scope.changed else None
    due: dict[str, Source] = {}
    reused, current, untyped = {}, 0, 0
    for path, source in sources.items():
        file, note = source.file, notes.get(path)
        covered, named = scope.covers(file.path), file.path in scope.paths
        fits = source.type in scope.types if scope.types else source.type != OTHER or bool(note or named)
        stale = note is not None and note.blob != file.oid
        wanted = covered and fits and (recent is None or stale or file.path in recent)
        if covered and not fits and not scope.types:
            untyped += 1
        if wanted and (file.oid not in texts or (scope.force and path not in fresh)):
            due.setdefault(file.oid, source)
        elif note and not stale:
            current += 1
        elif wanted or file.oid in moved:
            reused[path] = source.note(texts[file.oid])
    return Survey(list(due.values()), reused, dropped, current, untyped)


def _changed_since_indexed(repo: Repo, tree: str, start: str) -> set[str] | None:
    commits = repo.commits_touching(start, FOLDER)
    if not commits:
        return None
    return {change.path for change in repo.objects.changes(repo.objects.tree_of(commits[0]), tree)}
