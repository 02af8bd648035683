"""A task list as it was read."""

import json
from collections import defaultdict
from dataclasses import asdict
from itertools import islice

import click

from gitralph.tasks import Task, TaskList, overlap, ready
from gitralph.text import at_most, count, one_line

_MAX_TOGETHER = 64  # as many as `--jobs` allows
_LEFT_OUT_SHOWN = 5


def _ready(task_list: TaskList) -> list[Task]:
    """The next task, and those that could run beside it."""
    chosen: list[Task] = []
    for task in islice(ready(task_list, task_list.ticked), _MAX_TOGETHER):
        if not any(overlap(task, other) for other in chosen):
            chosen.append(task)
    return chosen


def _waves(task_list: TaskList) -> list[list[Task]]:
    """The open, required tasks, in groups of which none waits for another."""
    depth: dict[str, int] = {}
    waves = defaultdict(list)
    for task in task_list.dependencies_first:
        is_open = task.is_due
        depth[task.id] = max((depth[before] for before in task.after), default=0) + is_open
        if is_open:
            waves[depth[task.id]].append(task)
    return [waves[level] for level in sorted(waves)]


def headline(task_list: TaskList) -> str:
    tasks = task_list.tasks
    done = len(task_list.ticked)
    optional = sum(task.optional and not task.done for task in tasks)
    states = f"{done} done, {len(tasks) - done - optional} open" + (
        f", {optional} optional" if optional else ""
    )
    return f"{one_line(task_list.name)} ({task_list.dialect}): {count(len(tasks), 'task')}, {states}"


def as_json(task_list: TaskList) -> str:
    now = [task.id for task in _ready(task_list)]
    shown = ("id", "title", "line", "done", "optional", "after", "files", "verify", "commit")
    return json.dumps(
        {
            "file": task_list.name,
            "dialect": task_list.dialect,
            "tasks": [
                {key: getattr(task, key) for key in shown} | {"tags": sorted(task.tags)}
                for task in task_list.tasks
            ],
            "next": now[0] if now else None,
            "ready": now,
            "commands": task_list.commands,
            "left_out": [asdict(box) for box in task_list.left_out],
        },
        indent=2,
    )


def _rows(task_list: TaskList, following: Task | None) -> list[str]:
    width = min(max(len(task.id) for task in task_list.tasks), 12)
    rows = []
    for task in task_list.tasks:
        tags = "".join(f"[{tag}] " for tag in sorted(task.tags))
        text = one_line(tags + task.summary, 90) + (" (optional)" if task.optional else "")
        row = f"{'>' if task is following else ' '} [{'x' if task.done else ' '}] {task.id:<{width}}  {text}"
        rows.append(click.style(row, bold=task is following or None, dim=task.done or task.optional or None))
    return rows


def _left_out(task_list: TaskList) -> list[str]:
    by_reason = defaultdict(list)
    for box in task_list.left_out:
        by_reason[box.why].append(box)
    lines = []
    for why, boxes in by_reason.items():
        lines += ["", f"Left out ({one_line(why)}):"]
        listed = [f"  line {box.line}: {one_line(box.text, 80)}" for box in boxes]
        lines += at_most(_LEFT_OUT_SHOWN, listed, "  and {} more; --json lists them all")
    return lines


def as_text(task_list: TaskList) -> str:
    following = next(iter(_ready(task_list)), None)
    lines = [headline(task_list), "", *_rows(task_list, following), *_left_out(task_list), ""]
    lines += [f"Check: {one_line(command)}" for command in task_list.commands]
    if together := [wave for wave in _waves(task_list) if len(wave) > 1]:
        lines.append("May run together, where their files differ:")
        lines += ["  " + one_line(", ".join(task.id for task in wave), 100) for wave in together]
    if following:
        lines.append(f"Next: {following.id}, line {following.line}: {one_line(following.summary)}")
    else:
        lines.append("Next: nothing; every required task is done.")
    return "\n".join(lines)
