"""From bytes to a task list, and back with other ticks."""

from collections.abc import Collection, Iterator, Sequence, Set
from pathlib import PurePath

from gitralph.config import Unit
from gitralph.errors import RalphError
from gitralph.tasks import order
from gitralph.tasks.markdown import read_markdown
from gitralph.tasks.model import (
    RESERVED_IDS,
    Document,
    Draft,
    Edit,
    Task,
    TaskList,
    apply,
    check_count,
    check_size,
)
from gitralph.tasks.structured import read_structured
from gitralph.text import count, numbered, printable


def read(
    data: bytes,
    name: str,
    *,
    unit: Unit | None = None,
    independent: bool = False,
    ids: Sequence[str] | None = None,
) -> TaskList:
    """Read a task file. `name` picks the format; `ids`, one a task, replace the file's own."""
    task_list = read_any(data, name, unit, independent, ids)
    if task_list.tasks:
        return task_list
    hint = "Write each task as `- [ ] Add a login form`, or under a heading such as `### Task 1: Log in`."
    if task_list.document.template is not None:
        hint = "Add an entry with a `title` to its list."
    elif unit is None and task_list.document.text.count("## ") > 1:
        hint += " If its headings are the tasks, pass `--unit heading`."
    left_out = task_list.left_out
    why = (
        f" Left out: {count(len(left_out), 'line')}, first line {left_out[0].line} ({left_out[0].why})."
        if left_out
        else ""
    )
    raise RalphError(f"No task found in {name}.{why}", hint)


def read_any(
    data: bytes, name: str, unit: Unit | None, independent: bool = False, ids: Sequence[str] | None = None
) -> TaskList:
    """Like `read`, but the list may be empty."""
    document = _parse(data, name, unit)
    drafts = document.drafts
    check_count(name, len(drafts))
    ids = _default_ids(drafts) if ids is None else ids
    if not len(drafts) == len(ids) == len(set(ids)):
        raise ValueError(f"{name} has {len(drafts)} tasks, which need as many distinct ids")
    named = order.named_dependencies(document, name)
    order.require_named(drafts, named)
    ranked = order.ranking(drafts)
    sequence = order.dependencies_first(drafts, ranked, named, name)
    after = order.all_dependencies(drafts, sequence, named, independent)
    tasks = tuple(
        Task(
            task_id, draft.title, draft.summary, draft.line, draft.done, draft.optional, draft.body,
            draft.context, draft.tags, draft.files, draft.verify, draft.commit,
            tuple(ids[position] for position in sorted(set(waits_for))), draft.priority,
        )
        for task_id, draft, waits_for in zip(ids, drafts, after, strict=True)
    )  # fmt: skip
    return TaskList(
        name=name,
        data=data,
        dialect=document.dialect,
        tasks=tasks,
        by_id={task.id: task for task in tasks},
        preamble=document.preamble,
        commands=document.commands,
        left_out=document.left_out,
        document=document,
        unit=unit,
        by_rank=tuple(tasks[position] for position in ranked),
        dependencies_first=tuple(tasks[position] for position in sequence),
    )


def _parse(data: bytes, name: str, unit: Unit | None) -> Document:
    check_size(name, len(data))
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise RalphError(
            f"{name}, line {line}: not UTF-8 text (byte {error.start}).", "Save it as UTF-8."
        ) from None
    suffixes = {suffix.lower() for suffix in PurePath(name).suffixes[-2:]}  # as in prd.json.example
    try:
        if suffixes & {".json", ".yaml", ".yml"} and not name.lower().endswith(".md"):
            return read_structured(text, name, is_json=".json" in suffixes)
        return read_markdown(text, name, unit)
    except RecursionError:
        raise RalphError(f"{name} is nested too deeply.", "Flatten it and try again.") from None


class IdSource:
    """Hands out ids that nothing else has: a wanted one that is taken becomes `T4-2`, `T4-3`..."""

    def __init__(self, taken: Collection[str]) -> None:
        self.taken = {*taken, *RESERVED_IDS}
        self._untried: dict[str, Iterator[str]] = {}

    def claim(self, wanted: str) -> str:
        names = self._untried.setdefault(wanted, numbered(wanted))
        found = next(name for name in names if name not in self.taken)
        self.taken.add(found)
        return found


def _default_ids(drafts: list[Draft]) -> list[str]:
    source = IdSource(())
    own = ["-".join(printable(draft.own_id or "").split())[:60] for draft in drafts]
    own = [name and source.claim(name) for name in own]
    return [name or source.claim(str(position)) for position, name in enumerate(own, 1)]


def tick(task_list: TaskList, done: Set[str]) -> bytes:
    """The file with exactly the tasks in `done` ticked. Nothing but marks changes."""
    document, tasks = task_list.document, task_list.tasks
    flipped = {position for position, task in enumerate(tasks) if task.done != (task.id in done)}
    if not flipped:
        return task_list.data
    edits: list[Edit] = [edit for position in sorted(flipped) for edit in document.drafts[position].flip]
    for label in document.labels:
        if label.flip and not flipped.isdisjoint(label.members):
            members = tasks[label.members.start : label.members.stop]
            required = [task for task in members if not task.optional] or members
            if label.done != all(task.id in done for task in required):
                edits.append(label.flip)
    return apply(document.text, edits).encode()
