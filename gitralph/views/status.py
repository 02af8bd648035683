"""A session at a glance. `status` is run often, so its answer is kept until a ref moves."""

import json
from contextlib import suppress

import click

from gitralph import __version__
from gitralph.files import stamp, write_file
from gitralph.resources import PROJECT_FOLDER
from gitralph.session.address import Address
from gitralph.session.lock import runner_pid
from gitralph.text import count, dollars, duration, one_line, printable
from gitralph.views.status_json import Status
from gitralph.views.style import suggestions, tint

_TASKS_SHOWN = 30


def load(address: Address) -> Status:
    refs, file = address.repo.refs, address.local_file("status")
    workflows = sorted((address.repo.root / PROJECT_FOLDER / "workflows").glob("*.toml"))
    key = [__version__, refs.get(address.state_ref), refs.get(address.branch), *map(stamp, workflows)]
    status: Status | None = None
    with suppress(OSError, ValueError):
        stored_key, stored = json.loads(file.read_bytes())
        status = stored if stored_key == key else None
    if status is None:
        from gitralph.views.summary import summarise

        status = summarise(address)
        with suppress(OSError):
            write_file(file, json.dumps([key, status]).encode())
    if runner_pid(address) is not None:
        follow = [("git ralph watch", "follow it"), ("git ralph stop", "end it after this iteration")]
        wanted = status["next"] if status["waiting_for"] else []
        return {**status, "state": "running", "next": [*wanted, *follow]}
    return {**status, "active": []}


def tally(status: Status) -> str:
    states = [task["state"] for task in status["tasks"] if task["state"] not in ("optional", "skipped")]
    return f"{states.count('done')}/{len(states)}" if states else "-"


def render(status: Status, *, everything: bool = False) -> str:
    spent = f"{count(status['iterations'], 'iteration')}, agent time {duration(status['agent_seconds'])}"
    step = f", at step {status['step']}" if status["step"] and status["workflow"] != "prd" else ""
    lines = [
        f"{click.style('Session ' + status['name'], bold=True)}: {tint(status['state'])}{step}",
        *([f"  {one_line(status['goal'])}"] if status["goal"] else []),
        f"  {status['branch']}, from {printable(status['base'] or 'a detached HEAD')}",
        f"  {tally(status) + ' tasks done, ' if status['tasks'] else ''}{spent}, cost {dollars(status['cost_usd'])}",
    ]
    parts = [
        "\n".join(lines),
        _task_lines(status, everything),
        printable(status["message"]),
        suggestions(status["next"]),
    ]
    return "\n\n".join(part for part in parts if part)


def _task_lines(status: Status, everything: bool) -> str:
    tasks = status["tasks"]
    active = {job["task"] for job in status["active"]}
    first = next((index for index, task in enumerate(tasks) if task["state"] != "done"), len(tasks))
    start = 0 if everything else max(0, min(first - 5, len(tasks) - _TASKS_SHOWN))
    shown = tasks if everything else tasks[start : start + _TASKS_SHOWN]
    width = max((len(task["id"]) for task in shown), default=0)
    lines = []
    for task in shown:
        state = "running" if task["id"] in active else task["proof"] or task["state"]
        box = "[x]" if task["state"] == "done" else "[ ]"
        lines.append(
            f"  {box} {printable(task['id']):<{width}}  {tint(f'{state:<8}')}  {one_line(task['title'], 100)}"
        )
    if len(shown) < len(tasks):
        lines.append(f"  … and {len(tasks) - len(shown)} more; --all shows them")
    return "\n".join(lines)
