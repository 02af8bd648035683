"""Deciding what one task is in a Markdown file: a box, or a heading."""

import re
from collections import Counter
from functools import lru_cache

from gitralph.tasks.outline import MARK, Box, Outline, Section
from gitralph.tasks.titles import Name, split_title

HEADING_BOX = re.compile(rf"(?:[-*] )?{MARK}\s+")
_CRITERIA = re.compile(
    r"(?:acceptance|success|exit|completion|done) criteri|definition of done|success metrics|open questions"
    r"|test(?:ing)? strateg|test(?:ing)? plan$|(?:testing|verification|validation|review|qa) checklist"
)
_PREREQUISITES = re.compile(r"pre-?(?:requisite|condition|flight)|before (?:you|starting)")
_OPTIONAL = re.compile(
    r"(?:^|[(\[]\s*)(?:optional|future|nice[ -]to[ -]haves?|out[ -]of[ -]scope|non-goals)\b"
)
_STAGES = ("phase", "step", "milestone")


@lru_cache(maxsize=256)
def topic(title: str) -> str:
    """A heading in lower case, without the number, emoji or emphasis around it."""
    return re.sub(r"^[\W_]*(?:\d+(?:\.\d+)*[.):]?\s[\W_]*)?", "", title.lower()).rstrip("*_: ")


def criteria_heading(box: Box) -> str | None:
    """The heading or caption that makes this box a check on the work instead of work."""
    if has_task_id(box):
        return None
    titles = (box.caption, *(section.title for section in box.section.path()))
    return next((title.strip("*_: ") for title in titles if _CRITERIA.match(topic(title))), None)


def is_optional(section: Section) -> bool:
    return any(above.level > 1 and _OPTIONAL.search(topic(above.title)) for above in section.path())


def caption_is_optional(box: Box) -> bool:
    return bool(re.match(r"(?:optional|nice[ -]to[ -]haves?|out of scope)(?: tasks)?$", topic(box.caption)))


def has_task_id(box: Box) -> bool:
    return box.name is not None and box.name.kind in ("sure", "dotted", "task")


def mostly_numbered(boxes: list[Box]) -> bool:
    return any(boxes) and 2 * sum(map(has_task_id, boxes)) >= len(boxes) + (len(boxes) == 2)


def has_numbering(boxes: list[Box]) -> bool:
    """Whether most boxes follow one scheme, so that a leading "2.0" or "V4" is an id and not a word."""
    names = [box.name for box in boxes if box.name]
    codes = Counter(name.id[0] for name in names if name.kind == "code")
    followers = max([len(names) - codes.total(), *(number for number in codes.values() if number > 1)])
    return 2 * followers > len(boxes)


def heading_name(section: Section) -> Name | None:
    box = HEADING_BOX.match(section.title)
    return split_title(re.sub(r"^[^\w*\[]+", "", section.title[box.end() if box else 0 :]))[0]


def _kind(section: Section) -> str | None:
    """What a heading says that it is: a task, a story, an iteration or a stage."""
    if HEADING_BOX.match(section.title):
        return "task"
    name = heading_name(section) if section.level > 1 else None
    if name is None:
        return None
    if name.kind == "sure":
        return "task" if name.id.upper().startswith("T") else "story"
    return "stage" if name.kind in _STAGES else name.kind.removeprefix("user ")


def _innermost(section: Section, kinds: tuple[str, ...]) -> list[Section]:
    inner = [found for child in section.children for found in _innermost(child, kinds)]
    if _kind(section) not in kinds:
        return inner
    boxes_only_here = section.boxes and not any(found.all_boxes() for found in inner)
    return inner if inner and not boxes_only_here else [section]


def _is_work(box: Box) -> bool:
    prerequisite = any(_PREREQUISITES.match(topic(title)) for title in (box.caption, box.section.title))
    return not prerequisite and criteria_heading(box) is None


def _named_headings(root: Section, work: list[Box]) -> list[Section]:
    named = _innermost(root, ("task", "story", "iteration"))
    inside = [box for section in named for box in section.all_boxes()]
    taken = set(inside)
    outside = [box for box in work if box not in taken]
    kinds = Counter(map(_kind, named))
    if mostly_numbered([box for box in inside if criteria_heading(box) is None]):
        return []
    if len(outside) > 1 and mostly_numbered(outside) and not (inside and kinds["task"]):
        return []  # the headings only describe what a numbered list tracks
    if kinds["task"] and not inside:
        named = [section for section in named if _kind(section) == "task"]
        return named if len(named) > 1 or not outside else []
    if not inside:
        return [] if outside else [section for section in named if _kind(section) == "story"]
    if len(outside) > len(inside) and (len(named) == 1 or kinds["iteration"]):
        return []
    boxed = {_kind(section) for section in named if section.all_boxes()}
    return [section for section in named if _kind(section) in boxed | {"task"}]


def _headings_over_criteria(root: Section, boxes: list[Box]) -> list[Section]:
    """Where every box is a criterion, the work is what the headings describe."""
    if any(box.lead.rstrip()[-1] in ".)" for box in boxes):
        return []  # numbered criteria are a dialect of their own
    stages = _innermost(root, ("stage",))
    if len(stages) > 1 and not any(stage.all_boxes() for stage in stages):
        return stages
    captioned = [box.section for box in boxes if _CRITERIA.match(topic(box.caption))]
    owners = [section for section in dict.fromkeys(captioned) if section.level > 1 and not section.children]
    return owners if len(owners) > 1 else []


def _any_headings(root: Section) -> list[Section]:
    """For `--unit heading`: the headings that hold boxes, or else the commonest level."""
    sections = root.family()[1:]
    if root.all_boxes():
        sections = [s for s in sections if s.boxes and not _CRITERIA.match(topic(s.title))] or sections
        chosen = set(sections)
        deeper = {above for section in sections for above in section.path()[:-1] if above.level == 1}
        chosen -= deeper
        return [s for s in sections if s in chosen and not chosen.intersection(s.path()[:-1])]
    numbered = [section for section in sections if heading_name(section)]
    levels = Counter(section.level for section in numbered or sections if section.level > 1)
    level = levels.most_common(1)[0][0] if levels else 1
    return [section for section in numbered or sections if section.level == level]


def task_headings(outline: Outline, unit: str | None) -> list[Section]:
    """The headings that are the tasks; none where the boxes are."""
    if unit == "box":
        return []
    root = outline.root
    boxes = root.all_boxes()
    work = list(filter(_is_work, boxes))
    if unit == "heading":
        return _innermost(root, ("task", "story", "iteration")) or _any_headings(root)
    return _named_headings(root, work) or (_headings_over_criteria(root, boxes) if boxes and not work else [])
