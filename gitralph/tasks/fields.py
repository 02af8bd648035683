"""The fields of a task's body: files, dependencies, a commit's subject."""

import re
from collections.abc import Iterable

_FIELD = re.compile(
    r"(?P<lead>\s*(?:[-*+]\s+)?)[*_]{0,2}"
    r"(?P<name>files?|verify|verification|commit|depends(?: on)?|dependencies|blocked by|do|done when)"
    r"(?:[*_]{0,2}:|:)(?:\*\*|__)?(?P<value>.*)",
    re.IGNORECASE,
)
_ANY_FIELD = re.compile(r"\s*(?:[-*+]\s+)?(?:\*\*[^*]+(?::\*\*|\*\*:)|\[.?\]\s|_\w+:)|#")
_ALIASES = {"file": "files", "verification": "verify"} | dict.fromkeys(
    ("depends on", "dependencies", "blocked by"), "depends"
)
_NOTHING = re.compile(r"\W*(?:none|n/a|nothing|no commit|no dependencies)\b|\W*$", re.IGNORECASE)
_PATH = re.compile(r"[\w.@*\[(][\w.@*?+\[\]()/-]*")
_EXTENSION = re.compile(r"[\w*\])]\.[a-z][a-z0-9]{0,5}$")
_REFERENCE = r"(?:(?i:tasks?|story|stories)\s+#?)?((?:[A-Z]{1,8}-){0,2}[A-Z]{0,8}\d+(?:\.\d+)*[a-z]?)\b"
_NEXT_REFERENCE = re.compile(
    rf"(?:[\s,;&+*_`#\[\]-]|and\b|\([^()]*\))*{_REFERENCE}(?:\s*(?:[-–]|\.\.|to|through)\s*{_REFERENCE})?"
)
_INLINE_NEEDS = re.compile(r"[(\[,;—–]\s*(?:depends on|depends:|blocked by):?\s([^)]*)", re.IGNORECASE)
FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}")
RANGE = ".."


def starts_field(line: str) -> bool:
    return bool(_FIELD.match(line))


def fields_of(lines: Iterable[str]) -> dict[str, list[str]]:
    """The first field of each name: the rest of its line, then the lines that continue it."""
    fields: dict[str, list[str]] = {}
    current: list[str] = []
    fence, depth = "", 0
    for line in lines:
        text = line.strip()
        indent = len(line) - len(line.lstrip())
        if fence:
            fence = "" if text.startswith(fence) else fence
        elif opening := FENCE.match(text):
            fence = opening[0]
        elif found := _FIELD.match(line):
            name, value = found["name"].lower(), found["value"].strip()
            current = [value.removesuffix("_") if line[found.end("lead")] == "_" else value]
            fields.setdefault(_ALIASES.get(name, name), current)
            depth = indent + bool(found["lead"].strip())
            continue
        elif (indent < depth or _ANY_FIELD.match(line)) if text else any(current):
            current = []
        current.append(text)
    return fields


def paths_in(text: str, *, declared: bool) -> tuple[str, ...]:
    """Paths in `text`. Outside a Files field, only words that can hardly be anything else."""
    paths = []
    for word in re.split(r"[\s,;]+", text):
        quoted = word.lstrip("(").startswith("`")
        path = re.sub(r":[\d-]+$", "", word.strip("`'\"():").rstrip(".`)")).removeprefix("./")
        if not _PATH.fullmatch(path) or not re.search(r"[^\W\d]", path):
            continue
        certain = (_EXTENSION.search(path) and path not in ("e.g", "i.e")) or path.endswith(
            ("/", "/*", "/**")
        )
        if certain or (declared and (quoted or "/" in path or re.fullmatch(r"[A-Z]\w+file", path))):
            paths.append(path)
    return tuple(dict.fromkeys(paths))


def declared_files(lines: list[str]) -> tuple[str, ...]:
    return () if lines[0] and _NOTHING.match(lines[0]) else paths_in(" ".join(lines), declared=True)


def commit_subject(text: str) -> str | None:
    if _NOTHING.match(text):
        return None
    quoted = re.match(r'`(.+)`|"(.+)"', text)
    subject = (quoted[1] or quoted[2]).split("` (")[0] if quoted else text
    command = re.search(r"""\bgit commit\b.*?-a?m\s*(["'])(.+?)\1""", subject)
    return command[2] if command else subject


def references(text: str) -> list[str]:
    """The ids with which `text` starts; a range is one item, `T1..T4`."""
    names, position = [], 0
    while found := _NEXT_REFERENCE.match(text, position):
        position = found.end()
        if (
            found[1].isdigit()
            and not re.search("[a-z#]", found[0])
            and re.match(r" (?!and)\w", text[position:])
        ):
            break  # a quantity, as in "2 new packages"
        names.append(found[1] + RANGE + found[2] if found[2] else found[1])
    return names


def inline_references(title: str) -> list[str]:
    found = _INLINE_NEEDS.search(title)
    return references(found[1]) if found else []


def says_none(text: str) -> bool:
    return bool(text and _NOTHING.match(text))
