"""Reading prd.json, ralphy's YAML and their relatives."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate, pairwise
from textwrap import indent

from gitralph.errors import RalphError
from gitralph.tasks import fields
from gitralph.tasks.commands import all_of, verify_command
from gitralph.tasks.model import PREAMBLE_LIMIT, Document, Draft, Edit, Slot, line_end, split_lines
from gitralph.tasks.nodes import Node, fault, parse_json, parse_yaml
from gitralph.tasks.slots import next_id
from gitralph.tasks.titles import split_title
from gitralph.text import head

_LISTS = ("userStories", "user_stories", "stories", "tasks", "features", "items")
_TITLES = ("title", "name", "task", "story", "description")
_MARKS = ("passes", "completed", "done", "complete", "status")
_NEEDS = ("dependsOn", "depends_on", "dependencies", "depends", "blockedBy", "blocked_by")
_DONE = ("true", "yes", "1", "done", "completed", "complete", "passed", "passing", "closed")
_OPEN = ("false", "no", "0", "")
_PRIORITIES = {"critical": 0, "highest": 0, "high": 1, "medium": 2, "normal": 2, "low": 3, "lowest": 4}
_EXPECTS_FAILURE = re.compile(r"\b(?:no|not|nothing|none|empty|fails?|zero|0)\b", re.IGNORECASE)

Entry = dict[str, Node]


def _key(entry: Entry, names: tuple[str, ...]) -> str | None:
    return next((name for name in names if name in entry), None)


def _scalar(node: Node | None) -> str:
    return node.value.strip() if node and isinstance(node.value, str) else ""


def _items(node: Node | None) -> list[Node]:
    return [] if node is None or node.value == "" else node.value if isinstance(node.value, list) else [node]


def _render(node: Node) -> str:
    """A value as plain text for a prompt."""
    if isinstance(node.value, str):
        return node.value.strip()
    if isinstance(node.value, list):
        return "\n".join("- " + indent(_render(item), "  ").lstrip() for item in node.value)
    lines = []
    for key, item in node.value.items():
        if text := _render(item):
            inline = isinstance(item.value, str) and "\n" not in text
            lines.append(f"{key}: {text}" if inline else f"{key}:\n{indent(text, '  ')}")
    return "\n".join(lines)


def _number(text: str) -> float | None:
    found = re.fullmatch(r"[pP]?(-?\d{1,15}(?:\.\d+)?)", text)
    return float(found[1]) if found else _PRIORITIES.get(text.lower())


def _verify(node: Node | None) -> str | None:
    commands = []
    for item in _items(node):
        if isinstance(item.value, dict):
            command = _scalar(item.value.get("command"))
            if _EXPECTS_FAILURE.search(_scalar(item.value.get("expect"))):
                return None  # "no matches": its exit status is not the verdict
        else:
            text = _scalar(item)
            script = ["```", *text.split("\n"), "```"]
            command = verify_command(script if "\n" in text else [text]) or ""
        commands.append(command)
    return all_of(commands) if all(commands) else None


@dataclass
class _Reader:
    text: str
    name: str
    is_json: bool
    mark: str  # the key that says "done" in this file
    graph: bool  # some entry declares dependencies, so position implies none

    def __post_init__(self) -> None:
        self.starts = list(accumulate(map(len, split_lines(self.text)), initial=0))
        self.newline = line_end(self.text)

    def line_start(self, offset: int) -> int:
        return max(self.starts[bisect_right(self.starts, offset) - 1], self.text.startswith("\ufeff"))

    def gap_before(self, offset: int) -> str:
        """The line break and indentation before `offset`, or a space if it does not start its line."""
        start = self.line_start(offset)
        lead = self.text[start:offset] if offset - start < 200 else "."
        return " " if lead.strip() else self.newline + lead

    def draft(self, node: Node, in_brackets: bool) -> Draft:
        entry = node.value if isinstance(node.value, dict) else {}
        title_key = next((key for key in _TITLES if _scalar(entry.get(key))), None)
        if title_key is None:
            raise fault(self.name, self.text, node.start, "this task has no title", "Give it a `title` key.")
        title, _, more = _scalar(entry[title_key]).partition("\n")
        name, tags, summary = split_title(title)
        own_id = _scalar(entry.get("id"))
        if own_id and not (name and name.id == own_id):
            title, summary = f"{own_id} {title}", title if name else summary
        elif name and not (name.certain or name.kind in ("dotted", "plain")):
            name, summary = None, title
        span = node.start, node.end
        if not in_brackets:
            span = self.line_start(self.text.rfind("-", 0, node.start)), self._next_line(node.end)
        done, flip = self._mark(node, entry)
        needs = _key(entry, _NEEDS)
        hidden = {title_key, "id", "priority", "parallel_group", _key(entry, _MARKS)}
        body = _render(Node({key: item for key, item in entry.items() if key not in hidden}, 0, 0))
        return Draft(
            title.strip(),
            summary or title,
            bisect_right(self.starts, node.start),
            span,
            done,
            [flip],
            own_id=own_id or (name.id if name else None),
            optional=_scalar(entry.get("optional")).lower() == "true",
            body=f"{more}\n{body}".strip(),
            context=head(_scalar(entry.get("phase")), 200),
            tags=tags,
            files=fields.paths_in(" ".join(map(_scalar, _items(entry.get("files")))), declared=True),
            verify=_verify(entry.get("verify")),
            commit=fields.commit_subject(_scalar(entry.get("commit"))),
            priority=_number(_scalar(entry.get("priority"))),
            needs=[_scalar(item) for item in _items(entry[needs])] if needs else [],
            needs_only=self.graph,
            group=_number(_scalar(entry.get("parallel_group"))) or None,
        )

    def _next_line(self, end: int) -> int:
        return self.starts[min(bisect_right(self.starts, end - 1), len(self.starts) - 1)]

    def _mark(self, node: Node, entry: Entry) -> tuple[bool, Edit]:
        key = _key(entry, _MARKS) or self.mark
        mark = entry.get(key)
        word = _scalar(mark).lower()
        if mark and key != "status" and (word not in _DONE + _OPEN or not isinstance(mark.value, str)):
            raise fault(self.name, self.text, max(mark.start, node.start), f"`{key}` must be true or false")
        done = word in _DONE
        quote = '"' if self.is_json else ""
        value = str(not done).lower() if key != "status" else f"{quote}{'pending' if done else 'done'}{quote}"
        if mark and mark.start >= 0:
            anchor = re.match(r"&\S+\s+", self.text[mark.start : mark.end])
            if anchor:  # other tasks may share it, and would change with it
                raise fault(
                    self.name, self.text, mark.start, f"`{key}` has an anchor", "Write the values out."
                )
            return done, Edit(mark.start, mark.end, value if mark.start < mark.end else f" {value}")
        last = max(entry.values(), key=lambda item: item.key_start)
        member = f"{quote}{key}{quote}: {value}"
        if node.flow:
            return done, Edit(last.end, last.end, f",{self.gap_before(last.key_start)}{member}")
        line = " " * (last.key_start - self.line_start(last.key_start)) + member
        end = self._next_line(node.end)
        ended = self.text[end - 1] in "\r\n"
        return done, Edit(end, end, line + self.newline if ended else self.newline + line)


def _template(entries: list[Entry], drafts: list[Draft], mark: str, text: str) -> dict[str, object]:
    """A new entry with the keys that this file uses. The first None takes the title."""
    template: dict[str, object] = {}
    last = entries[-1] if entries else {}
    if number := next_id([_scalar(entry.get("id")) for entry in entries]):
        bare = number.isdigit() and "id" in last and text[last["id"].start].isdigit()
        template["id"] = int(number) if bare else number
    template[_key(last, _TITLES) or "title"] = None
    if drafts and all(draft.priority is not None for draft in drafts):
        template["priority"] = int(max(draft.priority or 0 for draft in drafts)) + 1
    return template | {mark: "pending" if mark == "status" else False}


def read_structured(text: str, name: str, *, is_json: bool) -> Document:
    root = parse_json(text, name) if is_json else parse_yaml(text, name)
    top = root.value if isinstance(root.value, dict) else {"tasks": root}
    key = next((key for key in _LISTS if key in top and isinstance(top[key].value, list)), None)
    if key is None:
        raise RalphError(
            f"{name} has no list of tasks.", "Put them in a list named `userStories` or `tasks`."
        )
    listing, nodes = top[key], _items(top[key])
    entries = [node.value for node in nodes if isinstance(node.value, dict)]
    mark = next(filter(None, (_key(entry, _MARKS) for entry in entries)), None)
    mark = mark or ("completed" if key == "tasks" else "passes")
    reader = _Reader(text, name, is_json, mark, any(_key(entry, _NEEDS) for entry in entries))
    drafts = [reader.draft(node, listing.flow) for node in nodes]
    for earlier, draft in pairwise(drafts):
        if draft.span[0] < earlier.span[1]:
            raise fault(name, text, draft.span[0], "this task is repeated by an alias", "Write it out.")

    separator = "," + reader.gap_before(nodes[-1].start) if nodes and listing.flow else None
    slot = Slot(drafts[-1].span[1]) if drafts else Slot(listing.end - 1)
    if drafts and not listing.flow:
        lead = text[drafts[-1].span[0] : nodes[-1].start].partition("-")[0]
        slot = Slot(slot.offset, f"{lead}- ", f"{lead}  ")
    elif drafts and "\n" in text[nodes[-1].start : nodes[-1].end]:
        slot = Slot(slot.offset, indent=reader.gap_before(max(n.key_start for n in entries[-1].values())))
    command = _scalar(top.get("test_command") or top.get("testCommand"))
    return Document(
        text,
        "prd.json" if is_json else "YAML",
        drafts,
        slot,
        preamble=head(_render(Node({k: v for k, v in top.items() if k != key}, 0, 0)), PREAMBLE_LIMIT),
        commands=(command,) if command else (),
        separator=separator or ("," if listing.flow else None),
        template=_template(entries, drafts, mark, text),
    )


def front_matter_commands(front_matter: str, name: str) -> list[str]:
    """Only `test_command` is parsed: other keys are often not valid YAML, as in `task: Fix: it`."""
    found = re.search(r"^test_command:.*(?:\n[ \t].*)*", front_matter, re.MULTILINE)
    if not found:
        return []
    lines_above = "\n" * (front_matter.count("\n", 0, found.start()) + 1)
    root = parse_yaml(lines_above + found[0], name).value
    return (
        list(filter(None, map(_scalar, _items(root.get("test_command"))))) if isinstance(root, dict) else []
    )
