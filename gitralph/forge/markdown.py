"""Text that a forge shows and does not act on."""

import html
import re

from gitralph.text import one_line

_BEGIN, _END = "<!-- git ralph: begin -->", "<!-- git ralph: end -->"
_MARKUP = re.compile(r"[\\`*_\[\]|~$]")
# Escapes do not stop a mention or a reference to an issue; a zero-width space inside it does.
_LINKING = re.compile(r"(@|#(?=\d)|\bgh-(?=\d)|/(?=(?:issues|pull)/\d)|\bRalph-)", re.IGNORECASE)
_ADDRESS = re.compile(r"(:(?=//)|www(?=\.))", re.IGNORECASE)
# A forge takes very long runs of backticks for text, and would then act on what is between them.
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`).+?(?<!`)\1(?!`)")


def unlinked(text: str, limit: int = 200) -> str:
    """One line that mentions nobody and refers to no issue, so that it can close none."""
    return _LINKING.sub("\\1\u200b", one_line(text, limit))


def inert(text: str, limit: int = 200) -> str:
    """The same, with no link, HTML or Markdown either, but for code spans."""
    line = unlinked(text, limit)
    parts, end = [], 0
    for span in _CODE_SPAN.finditer(line):
        parts.append(_escaped(line[end : span.start()]))
        parts.append(span[0].replace("<!--", "<\u200b!--"))  # or it could pose as one of our marks
        end = span.end()
    return "".join(parts) + _escaped(line[end:])


def _escaped(text: str) -> str:
    # A bare address would become a link, and take in the backtick that opens a span after it.
    return _MARKUP.sub(r"\\\g<0>", html.escape(_ADDRESS.sub("\\1\u200b", text), quote=False))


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
        if len(shown) < len(lines):
            shown.append(f"- … and {len(lines) - len(shown)} more")
        parts.append("\n".join([f"## {heading}", "", *shown]))
    return "\n\n".join(parts)
