"""Writing new tasks. Their text stays text: it can't start another task or hide one."""

import json
import re
from collections.abc import Sequence
from textwrap import indent

from gitralph.errors import RalphError
from gitralph.tasks.model import Document, Edit, Slot, TaskList, apply, line_end
from gitralph.tasks.reader import read_any
from gitralph.text import fenced, printable

_STRUCTURE = re.compile(
    r"^[ \t>]*(?:(?:[-*+]|\d+[.)])\s+)*(?:\[.{0,4}\]|#|```|~~~|<!--|[-=]+\s*$)", re.MULTILINE
)


def _clean(title: str, body: str) -> tuple[str, str]:
    """One line of title; any further lines join the body."""
    first, _, more = printable(title).strip().partition("\n")
    if not first:
        raise RalphError("A task needs a title.", "Say in a few words what is to be done.")
    return " ".join(first.split()), f"{more}\n{printable(body)}".strip("\n").rstrip()


def _markdown(slot: Slot, title: str, body: str) -> str:
    # Escaped, these no longer make the task optional or done; they still show as typed.
    title = re.sub(r"(?i)([(\[](?:optional[^()\[\]]*|x|done|completed?|finished))([)\]])", r"\1\\\2", title)
    title = re.sub(r"(?i)^([*_]*optional[*_]*):", r"\1\\:", title).replace("~~", r"\~\~")
    if _STRUCTURE.search(body):
        body = fenced(body, "text")
    gap = "" if slot.indent else "\n"
    return f"{slot.before}{title}\n" + (f"{gap}{indent(body, slot.indent)}\n" if body else "") + slot.after


def _entry(document: Document, title: str, body: str) -> str:
    values = {key: title if value is None else value for key, value in (document.template or {}).items()}
    if body:
        values["details" if "description" in values else "description"] = body
    slot = document.slot
    if document.separator is None:  # a JSON scalar is valid YAML
        lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())
        return slot.before + slot.indent.join(lines)
    members = [f'"{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in values.items()]
    closing = document.separator[1:] if slot.indent else ""
    entry = "{" + slot.indent + f",{slot.indent or ' '}".join(members) + closing + "}"
    return (document.separator if document.drafts else "") + entry


def append(task_list: TaskList, title: str, body: str = "") -> bytes:
    """The file with one more required, open task after the last such, in the file's own style."""
    document = task_list.document
    title, body = _clean(title, body)
    text, offset = document.text, document.slot.offset
    new = (
        _markdown(document.slot, title, body) if document.template is None else _entry(document, title, body)
    )
    if document.separator is None and text[offset - 1] not in "\r\n":
        new = "\n" + new
    data = apply(text, [Edit(offset, offset, re.sub(r"\r\n?|\n", line_end(text), new))]).encode()

    after = read_any(data, task_list.name, task_list.unit)
    if len(after.tasks) != len(task_list.tasks) + 1 or len(after.due) <= len(task_list.due):
        raise RalphError(
            f"Added to {task_list.name}, this would not be read as one more open task.",
            "Reword it, or add it with `git ralph edit`.",
        )
    return data


def from_items(heading: str, items: Sequence[tuple[str, str]]) -> bytes:
    """A new Markdown checklist from (title, body) pairs."""
    tasks = "".join(_markdown(Slot(0, "- [ ] ", "  "), *_clean(title, body)) for title, body in items)
    heading = re.sub(r"^(?=(?:[-*] )?\[)", r"\\", " ".join(printable(heading).split()))
    return f"# {heading}\n\n{tasks}".encode()
