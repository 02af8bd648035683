"""Three-way merge of task files, task by task.

Merging lines alone would take a tick and an edit on the next line for a conflict, and keep both
versions of both tasks.
"""

import re
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher

from gitralph.config import Unit
from gitralph.errors import RalphError
from gitralph.git import merge_text
from gitralph.tasks.identity import carry_ids, unmarked
from gitralph.tasks.model import Edit, TaskList, apply, line_end, split_lines
from gitralph.tasks.reader import read, read_any, tick
from gitralph.tasks.slots import next_id

_BOM = b"\xef\xbb\xbf"


@dataclass
class _Side:
    """A file, with its tasks under keys that all three files share."""

    listing: TaskList
    keys: list[str]

    def texts(self) -> dict[str, str]:
        document = self.listing.document
        return {key: document.text[slice(*d.span)] for key, d in zip(self.keys, document.drafts, strict=True)}

    def done(self) -> dict[str, bool]:
        return {key: task.done for key, task in zip(self.keys, self.listing.tasks, strict=True)}

    def frame(self, token: str) -> str:
        """The text with one line, `token` and a key, in place of each task."""
        document = self.listing.document
        pairs = zip(self.keys, document.drafts, strict=True)
        return apply(document.text, (Edit(*draft.span, f"{token}{key}\n") for key, draft in pairs))

    def ends(self) -> tuple[str, str]:
        document = self.listing.document
        start = document.drafts[0].span[0] if document.drafts else document.slot.offset
        return document.text[:start], document.text[document.slot.offset :]


def _merge_lines(base: str, ours: str, theirs: str) -> str | None:
    """Both sides' changes, even to neighbouring lines; None if they change the same line."""
    if base in (ours, theirs) or ours == theirs:
        return theirs if ours == base else ours
    lines = split_lines(base)
    hunks = []
    for side in (split_lines(ours), split_lines(theirs)):
        for tag, start, end, first, last in SequenceMatcher(None, lines, side).get_opcodes():
            if tag == "replace" and end - start == last - first:
                hunks += [(start + n, start + n + 1, side[first + n]) for n in range(end - start)]
            elif tag != "equal":
                hunks.append((start, end, "".join(side[first:last])))
    merged, position = [], 0
    for start, end, text in sorted(dict.fromkeys(hunks), key=lambda hunk: hunk[:2]):
        if start < position:
            return None
        merged += [*lines[position:start], text]
        position = end
    return "".join(merged + lines[position:])


def _merge_task(base: str, ours: str, theirs: str) -> list[str]:
    if (merged := _merge_lines(base, ours, theirs)) is not None:
        return [merged]
    if unmarked(ours) == unmarked(base):
        return [theirs]
    return [ours] if unmarked(theirs) in (unmarked(base), unmarked(ours)) else [ours, theirs]


def _side(base: TaskList, listing: TaskList) -> _Side:
    """A new task's key is its text, so that one added on both sides appears once."""
    seen: Counter[int] = Counter()
    keys = []
    for task_id, task in zip(carry_ids(base, listing), listing.tasks, strict=True):
        content = hash((task.title, unmarked(task.body), task.context.partition("\n")[0]))
        seen[content] += 1
        keys.append(task_id if task_id in base.by_id else f"+{content}.{seen[content]}")
    return _Side(listing, keys)


def _agree_on_ticks(sides: list[_Side]) -> None:
    base, ours, theirs = (side.done() for side in sides)
    done = {key for key in ours | theirs if ours.get(key) or theirs.get(key)}
    done -= {key for key in base if base[key] and not (ours.get(key, True) and theirs.get(key, True))}
    done |= {key for key in base if base[key] and key not in ours and key not in theirs}
    for side in sides:
        listing = side.listing
        data = tick(
            listing, {task.id for task, key in zip(listing.tasks, side.keys, strict=True) if key in done}
        )
        if data != listing.data:
            side.listing = read_any(data, listing.name, listing.unit)


def _surviving_texts(sides: list[_Side]) -> dict[str, list[str]]:
    base, ours, theirs = (side.texts() for side in sides)
    texts = {}
    for key, text in (theirs | ours).items():
        if key not in base:
            texts[key] = [text]
        elif key in ours and key in theirs:
            texts[key] = _merge_task(base[key], ours[key], theirs[key])
        elif unmarked(text) != unmarked(base[key]):
            # Edited here and deleted there. Under a fresh key it counts as added, and so it stays.
            keys = sides[1 if key in ours else 2].keys
            keys[keys.index(key)] = f"{key} kept"
            texts[f"{key} kept"] = [text]
    return texts


def _renumber(sides: list[_Side], texts: dict[str, list[str]]) -> None:
    """Where both sides gave a new task the same id, ours yields: their other tasks may depend on theirs."""
    base, ours, theirs = (dict(zip(side.keys, side.listing.document.drafts, strict=True)) for side in sides)
    ids = [draft.own_id for draft in (*ours.values(), *theirs.values()) if draft.own_id]
    claimed = {draft.own_id for key, draft in theirs.items() if key not in base and key not in ours}
    claimed -= {need for draft in ours.values() for need in draft.needs}
    for key, draft in ours.items():
        if (
            draft.own_id
            and draft.own_id in claimed
            and key not in base
            and key not in theirs
            and key in texts
        ):
            ids.append(free := next_id([*ids, draft.own_id]))
            lead = r"\bid[\"']?\s*:" if sides[1].listing.document.template else r"[\]#]"
            place = rf"({lead}.*?)(?<![\w.]){re.escape(draft.own_id)}(?!\w)"
            texts[key] = [re.sub(place, rf"\g<1>{free or draft.own_id}", texts[key][0], count=1)]


def _union(base: str, ours: str, theirs: str) -> str:
    return merge_text(base.encode(), ours.encode(), theirs.encode()).decode()


def _assemble(sides: list[_Side], texts: dict[str, list[str]]) -> str | None:
    separator = max((side.listing.document.separator or "" for side in sides), key=len)
    if not separator:
        token = "\x1f"
        while any(token in side.listing.document.text for side in sides):
            token += "\x1e"
        frame = _union(*(side.frame(token) for side in sides))
        return re.sub(f"{token}(.*)\n", lambda found: "".join(texts.pop(found[1], [])), frame)
    keys = _union(*("".join(f"{key}\n" for key in side.keys) for side in sides)).split("\n")
    start, end = (_merge_lines(*parts) for parts in zip(*(side.ends() for side in sides), strict=True))
    entries = separator.join(text for key in keys for text in texts.pop(key, []))
    return None if start is None or end is None else start + entries + end


def merge(base: bytes, ours: bytes, theirs: bytes, name: str, *, unit: Unit | None = None) -> bytes:
    """Both sides' changes. A task that both reworded is kept in both wordings."""
    if base in (ours, theirs) or ours == theirs:
        merged = theirs if ours == base else ours
        return read(merged, name, unit=unit).data

    # An editor that changed the line ends or the byte-order mark has not changed every task.
    versions = base, ours, theirs
    styles = [
        (data[:3] if data.startswith(_BOM) else b"", line_end(data.decode("latin-1"))) for data in versions
    ]
    bom, newline = styles[2] if styles[1] == styles[0] else styles[1]
    listings = []
    for data, (_, own_newline) in zip(versions, styles, strict=True):
        data = data.removeprefix(_BOM)
        if own_newline != newline:
            data = re.sub(rb"\r\n?|\n", newline.encode(), data)
        listings.append(
            read_any(data if data.endswith((b"\n", b"\r")) else data + newline.encode(), name, unit)
        )

    first = listings[0]
    sides = [_Side(first, list(first.by_id)), _side(first, listings[1]), _side(first, listings[2])]
    _agree_on_ticks(sides)
    texts = _surviving_texts(sides)
    _renumber(sides, texts)
    expected = sum(map(len, texts.values()))
    text = _assemble(sides, texts)
    problem = "both changed the same line outside the tasks"
    if text is not None:
        try:
            result = read(bom + text.encode(), name, unit=unit)
        except RalphError as error:
            problem = f"the result would not be valid ({error.message.rstrip('.')})"
        else:
            if len(result.tasks) >= expected and not texts:
                return result.data
            problem = "the result would lose a task"
    raise RalphError(
        f"The two versions of {name} can't be merged: {problem}.",
        "Nothing was changed. Undo one of the two edits and try again.",
    )
