"""Writing the index: one iteration for each batch of files, the last of which also tidies up."""

from collections import deque
from dataclasses import replace
from functools import partial
from urllib.parse import quote

from gitralph.errors import RalphError
from gitralph.git import Repo
from gitralph.git.workspace import Workspace
from gitralph.resources import IO_FOLDER
from gitralph.runner.context import Context
from gitralph.runner.job import Job, Labour, Outcome
from gitralph.session.store import artifact_path
from gitralph.specs.index.scan import FOLDER, TYPES, Note, Scope, Source, Survey, read_notes, survey
from gitralph.text import at_most, count, decoded, head, one_line, printable
from gitralph.workflow.briefing import Document
from gitralph.workflow.standing import Standing

SUMMARY = f"{FOLDER}/index.md"
RESOURCES = f"{FOLDER}/resources.md"
RESOURCE_KINDS = {"url": "URL", "mcp": "MCP server", "skill": "Skill"}
_NOTE_LIMIT = 6000
_LISTED_PER_TYPE = 200


def scope_of(standing: Standing) -> Scope:
    try:
        return Scope.model_validate_json(standing.session.state.options.variables["scope"])
    except (KeyError, ValueError):
        raise RalphError("The variable `scope` is missing or damaged.", "Run `git ralph index`.") from None


def resource_line(kind: str, text: str) -> str:
    return f"- {RESOURCE_KINDS[kind]}: {one_line(text, 1000)}"


def written_notes(standing: Standing) -> set[str]:
    return {path for record in standing.history.live if record.accepted for path in record.artifacts.values()}


class Indexer:
    """The aide of one run. It scans the tree once, and again only if a person moves the branch."""

    def __init__(self) -> None:
        self._reads = -1
        self._batches: deque[list[Source]] = deque()

    def __call__(self, context: Context, standing: Standing, job: Job, turn: Labour) -> Labour:
        scope, start = scope_of(standing), standing.session.state.start
        if self._reads != standing.history.reads:
            self._reads = standing.history.reads
            written = written_notes(standing)
            self._batches = deque(survey(standing.repo, standing.tree, start, scope, written).batches())
        elif self._batches and standing.history.live[-1].accepted:
            self._batches.popleft()
        batch = self._batches[0] if self._batches else []
        describe = partial(_describe, context.repo, job, turn, batch)
        return describe if len(self._batches) > 1 else partial(_last, context.repo, start, scope, describe)


def _describe(repo: Repo, job: Job, turn: Labour, batch: list[Source], workspace: Workspace) -> Outcome:
    record, usual = job.record, job.briefing
    if not batch:
        record.title = "tidy the index"
        return Outcome(record, job.start_tree)
    names = [source.file.path for source in batch]
    job.briefing = replace(
        usual,
        step=usual.step.model_copy(update={"outputs": dict.fromkeys(names, "")}),
        outputs=[Document(name, f"{IO_FOLDER}/notes/{name}.md") for name in names],
    )
    try:
        outcome = turn(workspace)
    finally:
        job.briefing = usual
    record.artifacts = {}
    if not record.accepted:
        return outcome
    notes = {}
    for source in batch:
        data = outcome.files[artifact_path(record.number, source.file.path)]
        assert isinstance(data, bytes)
        notes[source.note_path] = source.note(printable(head(decoded(data), _NOTE_LIMIT)))
    record.title = f"describe {count(len(batch), 'file')}"
    record.interim = True
    record.artifacts = {path.removeprefix(f"{FOLDER}/"): path for path in notes}
    outcome.files = {
        artifact_path(record.number, name): notes[path] for name, path in record.artifacts.items()
    }
    outcome.tree = repo.objects.edit(job.start_tree, notes)
    return outcome


def _last(repo: Repo, start: str, scope: Scope, describe: Labour, workspace: Workspace) -> Outcome:
    outcome = describe(workspace)
    if outcome.record.accepted:
        found = survey(repo, outcome.tree, start, scope.model_copy(update={"force": False}))
        outcome.tree = tidied(repo, outcome.tree, found, scope)
        outcome.record.interim = False
    return outcome


def tidied(repo: Repo, tree: str, found: Survey, scope: Scope) -> str:
    """`tree` after all that needs no agent: dropped and reused notes, outside resources, and the summary."""
    objects = repo.objects
    tree = objects.edit(tree, {**dict.fromkeys(found.dropped), **found.reused})
    page = decoded(objects.read(tree, RESOURCES)) or "# Outside resources\n\n"
    if new := [line for line in dict.fromkeys(scope.resources) if line not in page.splitlines()]:
        page = "\n".join([page.removesuffix("\n"), *new, ""])
        tree = objects.edit(tree, {RESOURCES: page.encode()})
    notes = read_notes(repo, tree)
    resources = [line for line in page.splitlines() if line.startswith("- ")]
    if not (notes or resources or found.dropped):
        return tree
    return objects.edit(tree, {SUMMARY: _summary(notes, resources).encode()})


def _summary(notes: dict[str, Note], resources: list[str]) -> str:
    lines = ["# Index of the code", "", f"Written by `git ralph index`. Search it: `grep -ril WORD {FOLDER}`"]
    for kind in TYPES:
        own = sorted((path, note) for path, note in notes.items() if note.type == kind)
        if not own:
            continue
        lines += ["", f"## {kind.title()} ({len(own)})", ""]
        lines += at_most(_LISTED_PER_TYPE, [_link(*entry) for entry in own], f"- and {{}} more in `{kind}/`")
    if resources:
        lines += ["", "## Outside resources", "", *resources]
    return "\n".join(lines) + "\n"


def _link(path: str, note: Note) -> str:
    first = next((line for line in note.text.splitlines() if line.strip() and line[0] != "#"), "")
    return f"- [`{note.source}`]({quote(path.removeprefix(f'{FOLDER}/'))}): {one_line(first, 160)}"
