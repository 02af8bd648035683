"""Reading the Markdown dialects."""

import re
from collections import Counter
from textwrap import dedent

from gitralph.tasks import fields, units
from gitralph.tasks.commands import validation_commands, verify_command
from gitralph.tasks.model import (
    CONTEXT_LIMIT,
    PREAMBLE_LIMIT,
    Document,
    Draft,
    Edit,
    Label,
    LeftOut,
    Slot,
    check_count,
)
from gitralph.tasks.outline import Box, Outline, Section, flip_of, is_done, read_outline
from gitralph.tasks.slots import box_slot, heading_slot
from gitralph.tasks.structured import front_matter_commands
from gitralph.tasks.titles import split_title
from gitralph.text import head

_OPTIONAL = re.compile(r"[(\[]optional[)\]]|^[*_]*optional[*_]*:|^~~[^~]+~~(?:$|\s[(–—-])", re.IGNORECASE)
_OPTIONAL_HEADING = re.compile(r"\(optional[^()\\]*\)", re.IGNORECASE)
_FINISHED = "done|completed?|finished"
_BOLD = r"\*{0,2}"
_DONE_SIGN = re.compile(
    rf"\s?(?:[✅✔✓☑]\ufe0f?(?: ?{_BOLD}(?i:{_FINISHED})\b{_BOLD})?"
    rf"|(?<=\s){_BOLD}(?i:\[x\]$|[\[(](?:{_FINISHED})[\])](?!\()){_BOLD}"
    rf"|\s[-–—] {_BOLD}(?i:{_FINISHED}){_BOLD}$|\s{_BOLD}(?:DONE|COMPLETED?){_BOLD}$)"
)
_STATUS = re.compile(r"\s*(?:[-*+] )?\*{0,2}status\*{0,2}:\*{0,2}\s*(\S.*)", re.IGNORECASE)
_COMMAND_HEADING = re.compile(r"(?:validation|verification) commands?$")


def read_markdown(text: str, name: str, unit: str | None) -> Document:
    outline = read_outline(text, name)
    reader = _Reader(outline)
    headings = units.task_headings(outline, unit)
    if headings or unit == "heading":
        check_count(name, len(headings))
        reader.take_headings(headings)
        slot = heading_slot(outline, headings) if headings else Slot(len(text))
    else:
        boxes = reader.without_criteria(outline.root.all_boxes())
        check_count(name, len(boxes))
        reader.take_boxes(boxes)
        slot = box_slot(outline, boxes)
    return Document(
        text,
        _dialect(reader.drafts, reader.labels, headings),
        reader.drafts,
        slot,
        reader.labels,
        reader.preamble(),
        _commands(outline, name),
        tuple(sorted(outline.left_out, key=lambda box: box.line)),
    )


class _Reader:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.drafts: list[Draft] = []
        self.labels: list[Label] = []
        self.taken = set(outline.comments)  # lines that belong to no context or preamble
        self.contexts: dict[Section, str] = {}
        self.details: dict[str, Section] = {}
        self.numbered = True

    def leave_out(self, box: Box, why: str) -> None:
        self.outline.left_out += [LeftOut(each.line + 1, each.title, why) for each in box.family()]

    def without_criteria(self, boxes: list[Box]) -> list[Box]:
        headings = [units.criteria_heading(box) for box in boxes]
        if all(headings):
            return boxes
        for box, heading in zip(boxes, headings, strict=True):
            if heading:
                self.leave_out(box, f'under "{heading}"')
        return [box for box, heading in zip(boxes, headings, strict=True) if not heading]

    def take_boxes(self, boxes: list[Box]) -> None:
        self.numbered = units.has_numbering(boxes)
        for section in self.outline.root.family():
            if (name := units.heading_name(section)) and name.certain and not section.all_boxes():
                self.details.setdefault(name.id, section)
        for box, following in zip(boxes, [*boxes[1:], None], strict=False):
            self._extend(box, min(following.line if following else box.section.own_end, box.section.own_end))
            self.taken.update(range(box.line, box.end))
        for box in boxes:
            context = self._context(box.section)
            optional = units.is_optional(box.section) or units.caption_is_optional(box)
            if box.caption and box.caption not in context:
                context = f"{context}\n\n{head(box.caption, CONTEXT_LIMIT)}".strip()
            self._take_box(box, context, optional, str(box.section.line))

    def _extend(self, box: Box, limit: int) -> None:
        """Fields and code right after a box are its own, even if they are not indented."""
        following = next(filter(None, map(str.strip, self.outline.lines[box.end : limit])), "")
        if fields.FENCE.match(following) or fields.starts_field(following):
            box.end = self.outline.trim(box.line, limit)

    def _take_box(self, box: Box, context: str, optional: bool, batch: str) -> None:
        optional = optional or box.starred
        if not units.mostly_numbered(box.children):
            draft = self._draft(box.title, box.line, box.end, self._text(box.line + 1, box.end), box.done)
            draft.flip, draft.context = [box.flip], context
            draft.optional |= optional
            draft.batch = batch if "P" in draft.tags else None
            if box.name and box.name.kind in ("task", "sure") and (details := self.details.get(box.name.id)):
                draft.body = f"{draft.body}\n\n{self._text(details.start, details.end)}".strip()
                self.taken.update(range(details.line, details.end))
                del self.details[box.name.id]
            return
        first = len(self.drafts)
        intro = f"{box.title}\n{self._text(box.line + 1, box.children[0].line)}"
        context = f"{context}\n\n{head(intro, CONTEXT_LIMIT)}".strip()
        for child in box.children:
            self._take_box(child, context, optional or bool(_OPTIONAL.search(box.title)), str(box.line))
        members = range(first, len(self.drafts))
        self.labels.append(Label(box.name.id if box.name else None, members, box.done, box.flip))
        self.outline.left_out.append(LeftOut(box.line + 1, box.title, "a label for the tasks below it"))

    def take_headings(self, headings: list[Section]) -> None:
        for section in headings:
            self.taken.update(range(section.line, section.end))
        for box in self.outline.root.all_boxes():
            if box.line not in self.taken:
                self.leave_out(box, "outside the headings that are the tasks")
        spans: dict[Section, range] = {}
        for index, section in enumerate(headings):
            draft = self._take_heading(section)
            parent = section.parent or self.outline.root
            draft.context = self._context(parent)
            draft.optional |= units.is_optional(parent) or bool(_OPTIONAL_HEADING.search(section.title))
            draft.batch = str(parent.line) if "P" in draft.tags else None
            for above in parent.path():
                spans[above] = range(spans[above].start if above in spans else index, index + 1)
        for section, members in spans.items():
            if (name := units.heading_name(section)) and name.kind != "phase":
                self.labels.append(Label(name.id, members))

    def _take_heading(self, section: Section) -> Draft:
        lines, offsets = self.outline.lines, self.outline.offsets
        end = self.outline.trim(section.line, section.end)
        title, body = section.title, self._text(section.start, end)
        start = offsets[section.line] + lines[section.line].find(title)
        boxes = [box for top in section.all_boxes() for box in top.family()]
        boxes = [box for box in boxes if not box.starred] or boxes
        if own := units.HEADING_BOX.match(title):
            title, done, flip = title[own.end() :], is_done(own["mark"]), [flip_of(own, start)]
        elif boxes:
            done = all(box.done for box in boxes)
            flip = [box.flip for box in boxes if box.done == done]
        else:
            flip = [Edit(start + sign.start(), start + sign.end(), "") for sign in _DONE_SIGN.finditer(title)]
            to_done = Edit(start + len(title), start + len(title), " [x]")
            title = _DONE_SIGN.sub("", title).strip()
            for line in range(section.start, min(section.start + 4, end)):
                if status := _STATUS.match(lines[line]):
                    place = offsets[line] + status.start(1), offsets[line] + len(lines[line].rstrip())
                    if re.match(rf"[✅✔✓]|\W*(?:{_FINISHED})\b", status[1], re.IGNORECASE):
                        flip.append(Edit(*place, "open"))
                    to_done = Edit(*place, "done")
                    body = f"{self._text(section.start, line)}\n{self._text(line + 1, end)}".strip()
                    break
            done, flip = bool(flip), flip or [to_done]
        draft = self._draft(title, section.line, end, body, done, re.sub(r"^[^\w*\[`]+", "", title))
        draft.flip = flip
        return draft

    def _draft(self, title: str, line: int, end: int, body: str, done: bool, bare: str = "") -> Draft:
        name, tags, summary = split_title(bare or title)
        if name and not (name.certain or self.numbered):
            name, summary = None, title
        span = self.outline.offsets[line], self.outline.offsets[end]
        draft = Draft(title, summary or title, line + 1, span, done, [], body=body, tags=tags)
        draft.own_id = name.id if name else None
        draft.optional = bool(_OPTIONAL.search(summary) or "OPTIONAL" in tags)
        declared = fields.fields_of(body.split("\n")) if ":" in body else {}
        if "files" in declared:
            draft.files = fields.declared_files(declared["files"])
        elif "P" in tags or (name and name.kind == "sure"):
            draft.files = fields.paths_in(summary, declared=False)
        if "verify" in declared:
            draft.verify = verify_command(declared["verify"])
        if "commit" in declared:
            draft.commit = fields.commit_subject(declared["commit"][0])
        if "depends" in declared:
            listed = ", ".join(filter(None, declared["depends"]))
            draft.needs = fields.references(listed)
            draft.needs_only = bool(draft.needs) or fields.says_none(listed)
        draft.needs += fields.inline_references(title)
        self.drafts.append(draft)
        return draft

    def _text(self, start: int, end: int) -> str:
        return dedent("\n".join(self.outline.lines[start:end])).strip("\n") if start < end else ""

    def _remaining(self, start: int, end: int) -> str:
        lines = (self.outline.lines[line].rstrip() for line in range(start, end) if line not in self.taken)
        return re.sub(r"\n{3,}", "\n\n", "\n".join(line for line in lines if line != "---")).strip()

    def _context(self, section: Section) -> str:
        """The heading path, then the text of each section on it. The title's own is the preamble."""
        if section not in self.contexts:
            above = self._context(section.parent).partition("\n\n")[2] if section.parent else ""
            own = self._remaining(section.start, section.own_end) if section.level > 1 else ""
            path = " > ".join(head(each.title, 200) for each in section.path())
            parts = path, head(above, CONTEXT_LIMIT // 2), head(own, CONTEXT_LIMIT)
            self.contexts[section] = "\n\n".join(filter(None, parts))
        return self.contexts[section]

    def preamble(self) -> str:
        sections = [s for s in self.outline.root.family() if s.level < 2 or s not in self.contexts]
        parts = [self.outline.front_matter, *(self._remaining(s.line, s.own_end) for s in sections)]
        return head("\n\n".join(filter(None, parts)), PREAMBLE_LIMIT)


def _commands(outline: Outline, name: str) -> tuple[str, ...]:
    commands = front_matter_commands(outline.front_matter, name)
    for section in outline.root.family():
        if _COMMAND_HEADING.match(units.topic(section.title)):
            commands += validation_commands(outline.lines[section.start : section.own_end])
    return tuple(dict.fromkeys(commands))


def _dialect(drafts: list[Draft], labels: list[Label], headings: list[Section]) -> str:
    ids = Counter(re.sub(r"\d+[a-z]?", "0", draft.own_id or "") for draft in drafts)
    shape = ids.most_common(1)[0][0] if ids else ""
    if headings:
        return "story headings" if shape.startswith("US") else "task headings"
    if shape == "T0":
        return "Spec-Kit"
    if shape.startswith("0") and any(draft.verify or draft.commit for draft in drafts):
        return "Smart Ralph"
    return "numbered outline" if labels or shape.startswith("0") else "checklist"
