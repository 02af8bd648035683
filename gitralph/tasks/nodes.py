"""JSON and YAML as values that know where they stand in the text."""

import json
import re
from dataclasses import dataclass
from json.decoder import JSONDecoder
from typing import Any

from gitralph.errors import RalphError
from gitralph.tasks.model import check_count, split_lines

_FILLER = re.compile(r"[\s,:]*")
_ENTRY_START = re.compile(r"^ {0,4}- +(?:title|id|name):", re.MULTILINE)


@dataclass(slots=True)
class Node:
    """Scalars stay text, so that the id 1.10 is not the number 1.1. Null is the empty text."""

    value: "str | list[Node] | dict[str, Node]"
    start: int
    end: int
    key_start: int = 0
    flow: bool = True  # in brackets, not laid out by indentation

    def __post_init__(self) -> None:
        if isinstance(self.value, str):  # an escape can spell half a character, which nothing could store
            self.value = self.value.encode(errors="replace").decode()


def line_at(text: str, offset: int) -> int:
    return len(split_lines(text[:offset] + "."))


def fault(
    name: str, text: str, offset: int, problem: str, hint: str = "Correct it and try again."
) -> RalphError:
    return RalphError(f"{name}, line {line_at(text, offset)}: {problem}.", hint)


def parse_json(text: str, name: str) -> Node:
    decoder = JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)

    def skip(position: int) -> int:
        found = _FILLER.match(text, position)
        return found.end() if found else position

    def walk(start: int) -> Node:
        if text[start] not in "[{":
            value, end = decoder.raw_decode(text, start)
            return Node(
                value if isinstance(value, str) else "" if value is None else json.dumps(value), start, end
            )
        items: list[Node] = []
        members: dict[str, Node] = {}
        position = skip(start + 1)
        while text[position] not in "]}":
            if text[start] == "[":
                items.append(node := walk(position))
            else:
                key, end = decoder.raw_decode(text, position)
                if key in members:
                    raise fault(name, text, position, f"the key `{key}` is repeated")
                members[key] = node = walk(skip(end))
                node.key_start = position
            position = skip(node.end)
        return Node(items if text[start] == "[" else members, start, position + 1)

    text = text.replace("\ufeff", " ", 1) if text.startswith("\ufeff") else text
    try:
        whole = decoder.decode(text)
    except json.JSONDecodeError as error:
        raise fault(name, text, error.pos, f"not valid JSON at column {error.colno}: {error.msg}") from None
    for value in whole.values() if isinstance(whole, dict) else [whole]:
        check_count(name, len(value) if isinstance(value, list) else 0, "entries")
    return walk(skip(0))


def parse_yaml(text: str, name: str) -> Node:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    check_count(name, len(_ENTRY_START.findall(text)), "entries")
    shift = int(text.startswith("\ufeff"))
    budget = 4 * len(text) + 1000  # aliases can multiply a small file without bound

    def walk(node: Any) -> Node:
        nonlocal budget
        start, end = node.start_mark.index + shift, node.end_mark.index + shift
        budget -= 1 + (len(node.value) if node.id == "scalar" else 0)
        if budget < 0:
            raise fault(name, text, start, "its aliases expand too far", "Write the values out.")
        if node.id == "scalar":
            return Node("" if node.tag.endswith(":null") else node.value, start, end)
        value: list[Node] | dict[str, Node]
        if node.id == "sequence":
            children = value = [walk(item) for item in node.value]
        else:
            value = {}
            for key, item in node.value:
                if str(key.value) in value:
                    raise fault(
                        name, text, key.start_mark.index + shift, f"the key `{key.value}` is repeated"
                    )
                value[str(key.value)] = child = walk(item)
                child.key_start = key.start_mark.index + shift
                if child.start == child.end or child.start < child.key_start:  # nothing, or an alias
                    written = re.compile(r"\s*:(?:[ \t]*(\*[^\s,\]}]+))?").match(
                        text, key.end_mark.index + shift
                    )
                    if written:
                        child.start, child.end = written.span(1) if written[1] else (written.end(),) * 2
            children = list(value.values())
            inherited = value.pop("<<", None)
            if inherited and isinstance(inherited.value, dict):
                value |= {
                    key: Node(item.value, -1, -1) for key, item in inherited.value.items() if key not in value
                }
        if not node.flow_style:  # the parser ends a block after the comments that follow it
            end = max(start, *(child.end for child in children))
        return Node(value, start, end, flow=bool(node.flow_style))

    try:
        root = YAML(typ="safe").compose(text[shift:])
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "it can't be read")
        offset = mark.index if mark else getattr(error, "position", 0)
        raise fault(name, text, offset + shift, f"not valid YAML: {problem}") from None
    return Node("", 0, 0) if root is None else walk(root)
