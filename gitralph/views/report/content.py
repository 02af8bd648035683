"""What the report shows of each iteration and artifact, cut so that the page stays light."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from gitralph.git.patches import FilePatch, Patches
from gitralph.session.records import Record
from gitralph.session.store import artifact_path
from gitralph.text import decoded, head
from gitralph.views.iterations import commit_of, trees_of
from gitralph.workflow import artifacts
from gitralph.workflow.standing import Standing

_ALL_DIFFS = 16_000_000
_LEAST, _MOST = 4_000, 200_000  # bytes for one iteration's diff, or one document
_FILES_LISTED = 100


@dataclass(frozen=True)
class Document:
    name: str
    text: str


@dataclass(frozen=True)
class Iteration:
    record: Record
    commit: str
    on_branch: bool
    files: list[FilePatch]  # flagged ones first
    unlisted: int
    added: int
    removed: int
    documents: list[Document]


def iterations(standing: Standing) -> Iterator[Iteration]:
    session = standing.session
    records, live = session.records(), {record.number for record in standing.history.live}
    limit = max(_LEAST, min(_MOST, _ALL_DIFFS // max(1, len(records))))
    with closing(Patches(standing.repo)) as patches:
        for record in records:
            trees, flagged = trees_of(standing, record), {flag.path for flag in record.flags}
            files = patches.between(*trees, limit, flagged, min(_MOST, 5 * limit)) if trees else []
            files.sort(key=lambda file: not file.wanted)
            listed = max(_FILES_LISTED, len(flagged))
            stored = {name: session.read(artifact_path(record.number, name)) for name in record.artifacts}
            yield Iteration(
                record,
                commit_of(standing, record),
                record.number in live,
                files[:listed],
                len(files[listed:]),
                sum(file.added or 0 for file in files),
                sum(file.removed or 0 for file in files),
                [_document(name, data, limit) for name, data in stored.items() if data],
            )


def documents(standing: Standing) -> list[Document]:
    """Those that were written, as they are now."""
    names = dict.fromkeys(name for r in standing.history.live if r.accepted for name in r.artifacts)
    return [
        _document(name, data, _MOST) for name in names if (data := artifacts.read(standing, name)) is not None
    ]


def _document(name: str, data: bytes, limit: int) -> Document:
    return Document(name, head(decoded(data), limit))
