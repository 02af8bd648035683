"""Where a new task belongs in a Markdown file, and how the file would number it."""

import re

from gitralph.tasks import units
from gitralph.tasks.model import Slot
from gitralph.tasks.outline import Box, Outline, Section


def next_id(ids: list[str]) -> str:
    """One more than the highest of the ids that are written like the last."""
    numbered = [found for name in ids if (found := re.fullmatch(r"(.*?)(\d{1,18})[a-zA-Z]?", name))]
    if not numbered:
        return ""
    prefix, digits = numbered[-1].groups()
    highest = max(int(found[2]) for found in numbered if found[1] == prefix)
    return prefix + str(highest + 1).zfill(len(digits))


def _new_section(above: list[Section]) -> str:
    """A heading that ends the optional sections at the end of the file."""
    levels = [section.level for each in above for section in each.path() if section.level > 1]
    return f"\n{'#' * min(levels)} More tasks\n" if levels else ""


def box_slot(outline: Outline, boxes: list[Box]) -> Slot:
    required = [
        box for box in boxes if not units.is_optional(box.section) and not units.caption_is_optional(box)
    ]
    if not required:
        heading = _new_section([box.section for box in boxes]) or "\n## Tasks\n"
        return Slot(outline.offsets[-1], f"{heading}\n- [ ] ", "  ")
    last = required[-1]
    lead = re.sub(r"\d+", lambda number: str(int(number[0]) + 1), last.lead)
    names = [box.name for box in boxes if box.name and box.name.kind in ("sure", "dotted", "plain", "task")]
    number = next_id([name.id for name in names]) if 2 * len(names) > len(boxes) else ""
    if number:
        number = {"plain": "{}. ", "task": "Task {}: "}.get(names[-1].kind, "{} ").format(number)
    gap = "\n" if last.section.boxes[0] is not last and not outline.lines[last.line - 1].strip() else ""
    return Slot(outline.offsets[last.end], f"{gap}{lead}[ ] {number}", re.sub(r"\S", " ", lead))


def heading_slot(outline: Outline, headings: list[Section]) -> Slot:
    required = [section for section in headings if not units.is_optional(section.parent or section)]
    last = (required or headings)[-1]
    names = [name for section in headings if (name := units.heading_name(section))]
    prefix = "[ ] " if units.HEADING_BOX.match(last.title) else ""
    if names and (number := next_id([name.id for name in names])):
        shapes = {"plain": "{}. ", "dotted": "{} ", "sure": "{}: ", "code": "{}: "}
        prefix += shapes.get(names[-1].kind, names[-1].kind.title() + " {}: ").format(number)
    before = f"\n{'#' * last.level} {prefix}"
    boxes = [] if prefix.startswith("[") else [box for section in headings for box in section.boxes]
    caption = f"{boxes[-1].caption}\n" if boxes and units.criteria_heading(boxes[-1]) else ""
    after = f"\n{caption}- [ ] Done as described\n" if boxes else ""
    if not required:
        before = _new_section([last.parent or last]) + before
    return Slot(outline.offsets[outline.trim(last.line, last.end) if required else -1], before, "", after)
