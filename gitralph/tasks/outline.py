"""A Markdown file as sections and boxes, before any is judged to be a task."""

import re
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from gitralph.errors import RalphError
from gitralph.tasks.fields import FENCE
from gitralph.tasks.model import MAX_BOXES, MAX_TASKS, Edit, LeftOut, split_lines, too_large
from gitralph.tasks.titles import Name, split_title

MARK = r"\[(?P<mark>[ \t]{0,2}(?:[xX✓✔✅~/-]\ufe0f?[ ]?)?)\]"
_BULLET = r"(?P<lead>[ \t>]*(?:[-*+]|\d{1,9}[.)])[ \t]+)"
BOX = re.compile(rf"{_BULLET}(?P<bold>\*\*)?{MARK}(?P<star>\\?\*(?=\s))?(?:\s+|$|(?=[\w`*]))(?P<title>.*)")
_ODD_BOX = re.compile(rf"{_BULLET}\[[^\w\s]\]\s")
_LABEL = re.compile(r"(?:\*\*|__)[^*]+(?:\*\*|__):?|.{1,60}:")
_MAX_NESTING = 64


@dataclass(eq=False)
class Box:
    line: int  # counted from 0, like every line here
    end: int
    lead: str
    title: str
    name: Name | None
    done: bool
    flip: Edit
    starred: bool
    section: "Section"
    caption: str  # the plain bullet above it, or the short paragraph that introduces its list
    children: list["Box"] = field(default_factory=list)

    def family(self) -> list["Box"]:
        return [self, *(box for child in self.children for box in child.family())]


@dataclass(eq=False)
class Section:
    level: int
    title: str
    line: int
    start: int  # its first line after the heading
    parent: "Section | None" = None
    own_end: int = 0  # where the next heading of any level starts
    end: int = 0
    boxes: list[Box] = field(default_factory=list)
    children: list["Section"] = field(default_factory=list)

    def path(self) -> list["Section"]:
        return [*self.parent.path(), self] if self.parent else []

    def family(self) -> list["Section"]:
        return [self, *(section for child in self.children for section in child.family())]

    def all_boxes(self) -> list[Box]:
        return [box for section in self.family() for box in section.boxes]


@dataclass
class Outline:
    lines: list[str]  # without their ends
    offsets: list[int]
    front_matter: str
    root: Section
    comments: set[int] = field(default_factory=set)
    left_out: list[LeftOut] = field(default_factory=list)

    def trim(self, start: int, end: int) -> int:
        """`end`, moved up past blank lines and rules."""
        while end > start + 1 and not self.lines[end - 1].strip(" \t-*_"):
            end -= 1
        return end


def is_done(mark: str) -> bool:
    return any(sign in mark for sign in "xX✓✔✅")


def flip_of(found: re.Match[str], offset: int) -> Edit:
    return Edit(
        offset + found.start("mark"), offset + found.end("mark"), " " if is_done(found["mark"]) else "x"
    )


def _hidden(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Fences and comments, closed as their authors mean.

    CommonMark ends one at a line that is indented less than its list item, and takes the end of a
    fence within a ```markdown sample for the end of the sample. Either turns the rest of a plan inside out.
    """

    def text(line: int) -> str:
        return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()

    if not state.src.startswith(("```", "~~~", "<!--"), state.bMarks[start] + state.tShift[start]):
        return False
    first = text(start)
    fence = FENCE.match(first)
    if not fence and not first.startswith("<!--"):
        return False
    if silent:
        return True
    last = start + 1 if fence else start
    sample, depth = first.lstrip("`~ ") in ("markdown", "md"), 1
    while last < end:
        line = text(last)
        if not fence:
            depth -= "-->" in line
        elif line.startswith(fence[0]) and state.sCount[last] < state.sCount[start] + 4:
            depth += sample if line.strip(first[0]) else -1
        if not depth:
            break
        last += 1
    state.line = min(last + 1, end)
    token = state.push("hidden", "", 0)
    token.map = [start, state.line]
    token.info = "a code fence" if fence else "a comment"
    token.content = f" that line {start + 1} opens and nothing closes" if depth else ""
    return True


@cache
def block_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING})
    # People indent whole lists, and put them straight after <details>.
    parser.disable(["inline", "text_join", "code", "html_block", "reference"])
    parser.block.ruler.at("fence", _hidden, {"alt": ["paragraph", "blockquote", "list"]})
    return parser


def _front_matter_end(lines: list[str]) -> int:
    if len(lines) > 2 and lines[0].rstrip() in ("---", "+++") and re.match(r"[\w-]+ *[:=]|#|$", lines[1]):
        for number, line in enumerate(lines[1:], 1):
            if line.rstrip() in (lines[0].rstrip(), "..."):
                # Without a single key, these are two rules with ordinary text between them.
                return number + 1 if any(re.match(r"[\w-]+ *[:=]", key) for key in lines[1:number]) else 0
    return 0


def _for_parser(line: str, box: re.Match[str] | None) -> str:
    if not box or box["lead"].rstrip()[-1] not in ".)":
        return line
    # In CommonMark only a list that starts at 1 may interrupt a paragraph.
    return re.sub(r"\d+", lambda digits: "1".zfill(len(digits[0])), line, count=1)


def _refuse_early(lines: list[str], boxes: dict[int, re.Match[str]], name: str) -> None:
    """Spare the parser a file that is plainly past the limit."""
    if len(boxes) <= MAX_TASKS:
        return
    unindented = sum(not lines[line][0].isspace() for line in boxes)
    names = (split_title(line.lstrip("# "))[0] for line in lines if line.startswith("##"))
    headings_are_tasks = any(found and found.certain and found.kind != "phase" for found in names)
    if len(boxes) > MAX_BOXES or (unindented > MAX_TASKS and not headings_are_tasks):
        raise too_large(name, f"it has {len(boxes):,} boxes")


def read_outline(text: str, name: str) -> Outline:
    # Text pasted from a web page has no-break spaces; each stays one character, so offsets hold.
    content = text.removeprefix("\ufeff").replace("\xa0", " ")
    whole_lines = split_lines(content)
    lines = [line.rstrip("\r\n") for line in whole_lines]
    offsets = list(accumulate(map(len, whole_lines), initial=len(text) - len(content)))
    start = _front_matter_end(lines)
    matches = {n: found for n in range(start, len(lines)) if (found := BOX.match(lines[n]))}
    _refuse_early(lines, matches, name)
    source = "\n" * start + "\n".join(_for_parser(lines[n], matches.get(n)) for n in range(start, len(lines)))

    section = root = Section(0, "", start, start, own_end=len(lines), end=len(lines))
    outline = Outline(lines, offsets, "\n".join(lines[1 : max(start - 1, 0)]), root)
    items: list[Box | str] = []  # the open list items: boxes, or the text of plain bullets
    caption, quotes = "", 0
    tokens = block_parser().parse(source)
    for index, token in enumerate(tokens):
        first, end = token.map or (0, 0)
        if token.level >= _MAX_NESTING - 1:  # the parser would skip the rest in silence
            raise RalphError(f"{name}, line {first + 1}: lists are nested too deeply.", "Flatten them.")
        if token.type == "list_item_close":
            items.pop()
        elif token.type == "list_item_open":
            found = matches.pop(first, None)
            if found and found["title"].strip() and not quotes:
                title = ((found["bold"] or "") + found["title"]).removeprefix("****").strip()
                bullet = items[-1] if items and isinstance(items[-1], str) else caption
                box = Box(
                    first, outline.trim(first, end), found["lead"], title, split_title(title)[0],
                    is_done(found["mark"]), flip_of(found, offsets[first]), bool(found["star"]),
                    section, bullet,
                )  # fmt: skip
                parent = next((item for item in reversed(items) if isinstance(item, Box)), None)
                (parent.children if parent else section.boxes).append(box)
                items.append(box)
                continue
            if found or _ODD_BOX.match(lines[first]):
                why = "its mark is unknown" if not found else "in a quotation" if quotes else "it has no text"
                outline.left_out.append(LeftOut(first + 1, lines[first].strip(), why))
            items.append(lines[first].strip().lstrip("-*+ "))
        elif token.type.startswith("blockquote"):
            quotes += token.nesting
        elif token.type == "hidden":
            if token.info == "a comment":
                outline.comments.update(range(first, end))
            for line in filter(matches.__contains__, range(first, end)):
                outline.left_out.append(
                    LeftOut(line + 1, matches.pop(line)["title"].strip(), f"in {token.info}{token.content}")
                )
        elif token.level == 0 and token.type in ("paragraph_open", "hr"):
            last = lines[end - 1].strip()
            caption = last if _LABEL.fullmatch(last) else ""
        elif token.level == 0 and token.type == "heading_open":
            level, caption = int(token.tag[1]), ""
            section.own_end = first
            while section.parent and section.level >= level:
                section.end, section = first, section.parent
            title = tokens[index + 1].content.partition("\n")[0]
            section = Section(level, title, first, end, section, len(lines), len(lines))
            (section.parent or root).children.append(section)
    return outline
