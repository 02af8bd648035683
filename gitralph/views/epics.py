"""Epics and their specs, for `list`."""

from __future__ import annotations

import shlex
from itertools import groupby
from typing import TYPE_CHECKING, TypedDict

import click

from gitralph.text import one_line
from gitralph.views.style import tint

if TYPE_CHECKING:
    from gitralph.specs.epic.places import Place

_COLOURED_AS = {"complete": "done", "blocked": "blocked", "ready": "ready"}


class SpecStatus(TypedDict):
    kind: str
    name: str
    epic: str
    state: str
    goal: str
    depends_on: list[str]
    waits_for: list[str]
    session: str | None
    activity: str | None
    start: list[str]  # the arguments after `git ralph` that start this spec alone


def as_json(place: Place) -> SpecStatus:
    return {
        "kind": "spec",
        "name": place.spec.name,
        "epic": place.epic,
        "state": place.state,
        "goal": place.spec.goal,
        "depends_on": list(place.spec.needs),
        "waits_for": place.waits_for,
        "session": place.session.name if place.session else None,
        "activity": place.activity,
        "start": ["start", "--epic", place.epic, "--name", place.spec.name],
    }


def render(places: list[Place]) -> str:
    parts = []
    for epic, group in groupby(places, key=lambda place: place.epic):
        own = list(group)
        done, width = sum(p.state == "complete" for p in own), max(len(p.spec.name) for p in own)
        lines = [f"{click.style(one_line(f'Epic {epic}'), bold=True)}: {done} of {len(own)} merged"]
        for place in own:
            remark = f"waits for {', '.join(place.waits_for)}" if place.waits_for else place.spec.goal
            remark = f"({place.activity}) {remark}" if place.activity else remark
            state = tint(f"{place.state:<8}", _COLOURED_AS[place.state])
            lines.append(f"  {place.spec.name:<{width}}  {state}  {one_line(remark, 80)}")
        parts.append("\n".join(lines))
    return "\n\n".join(parts)


def render_ready(places: list[Place]) -> str:
    return "\n".join(one_line(f"git ralph {shlex.join(as_json(place)['start'])}", 500) for place in places)
