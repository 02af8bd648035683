"""Text that a forge shows and does not act on."""

import html
import re

from gitralph.text import one_line

_BEGIN, _END = "<!-- git ralph: begin -->", "<!-- git ralph: end -->"
_MARKUP = re.compile(r"[\\`*_\[\]|~$]")
# Escapes do not stop a mention or a reference to an issue; a zero-width space inside it does.
_LINKING = re.compile(r"(@|#(?=\d)|\bgh-(?=\d)|/(?=(?:issues|pull)/\d)|\bRalph-)", re.IGNORECASE)


def unlinked(text: str, limit: int = 200) -> str:
    """One line that mentions nobody and refers to no issue, so that it can close none."""
    return _LINKING.sub("\\1\u200b", one_line(text, limit))


def inert(text: str, limit: int = 200) -> str:
    """The same, with no Markdown or HTML either."""
    return _MARKUP.sub(r"\\\g<0>", html.escape(unlinked(text, limit), quote=False))


def size(text: str) -> int:
    """Bytes are never fewer than characters, however a forge counts those."""
    return len(text.encode())


def around(body: str | None) -> tuple[str, str]:
    """What stands before and after our part of a body, the marks included. People's own text stays."""
    before, begun, rest = (body or "").partition(_BEGIN)
    gap = "\n\n" if before and not begun else ""
    return f"{before}{gap}{_BEGIN}\n", f"\n{_END}{rest.partition(_END)[2]}"


def fitted(sections: list[tuple[str, list[str]]], room: int) -> str:
    """Headed lists within `room`. Earlier ones are served first, and each says what it left out."""
    sections = [(heading, lines) for heading, lines in sections if lines]
    room -= sum(size(heading) + 40 for heading, _ in sections)
    parts = []
    for heading, lines in sections:
        shown = []
        for line in lines:
            if size(line) + 1 > room:
                break
            room -= size(line) + 1
            shown.append(line)
        more = [f"- … and {len(lines) - len(shown)} more"] * (len(shown) < len(lines))
        parts.append("\n".join([f"## {heading}", "", *shown, *more]))
    return "\n\n".join(parts)
