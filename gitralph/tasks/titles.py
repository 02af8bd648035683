"""The id and the tags with which a task's title starts."""

import re
from dataclasses import dataclass

_ID = re.compile(
    r"""[*_`\[]{0,3}(?:
        (?P<word>(?i:user[ ]story|task|story|iteration|phase|step|milestone))[ ]?\#?
            (?P<number>(?:[A-Z]{1,4}-?)?\d+(?:[.-]\d+)*[a-z]?)
      | (?P<sure>(?:T-?|US-?|(?i:task|story)-)(?:[A-Z]+-)?\d+(?:[.-]\d+)*[a-zA-Z]?)
      | (?P<dotted>\d+[a-z]?(?:\.\d+)+[a-z]?)
      | (?P<plain>\d+[a-z]?)(?=[.):])
      | (?P<code>(?!P\d\b)[A-Z]{1,8}(?:-[A-Z]{1,8})?-?\d+(?:\.\d+)*[a-z]?|VF)
    )(?P<close>[*_`\].):：]{0,5})(?:\s+|$|(?<=[:：]))(?:[-–—:]\s+)?""",
    re.VERBOSE | re.ASCII,
)
_TAG = re.compile(r"(?:\[([A-Z][A-Z0-9_,+/ -]{0,23}|(?i:p|verify|red|green))\](?![(\[])|\((P)\))\s*")
_TRAILING_TAG = re.compile(r"\s(?:\[(P|VERIFY|RED|GREEN|US\d+)\]|\((P)\))$")


@dataclass(frozen=True)
class Name:
    """The id with which a title starts. `kind` is its word, as in "Task 3", or else its shape."""

    id: str
    kind: str
    rest: str
    certain: bool  # it could not be the start of a sentence, as in "S3 upload"


def name_of(title: str) -> Name | None:
    found = _ID.match(title)
    if not found:
        return None
    shape = next(shape for shape in ("number", "sure", "dotted", "plain", "code") if found[shape])
    kind = found["word"].lower() if found["word"] else shape
    certain = shape in ("number", "sure") or any(mark in found["close"] for mark in ":]")
    rest = title[found.end() :]
    if title.startswith("**") and "**" not in found["close"]:
        rest = rest.replace("**", "", 1)
    return Name(found[shape], kind, rest, certain)


def split_title(title: str) -> tuple[Name | None, frozenset[str], str]:
    """A title's id, its tags (before or after the id), and the words that remain."""
    tags: set[str] = set()
    name, rest = None, title
    for _ in range(12):
        if name is None and (name := name_of(rest)):
            rest = name.rest
        elif found := _TAG.match(rest) or _TRAILING_TAG.search(rest):
            tags.update(tag.strip().upper() for tag in (found[1] or found[2]).split(","))
            rest = rest[: found.start()] + rest[found.end() :]
        else:
            break
    return name, frozenset(tags), rest.strip()
