"""Requirements that no task names: a fact that the runner can work out without asking an agent."""

import re

from gitralph.tasks import TaskList
from gitralph.text import decoded, without_comments
from gitralph.workflow import artifacts
from gitralph.workflow.definition import Step
from gitralph.workflow.standing import Standing

_RANGE = re.compile(r"\b([A-Z]+-?)(\d{1,4})\s*(?:\.\.|–|-|to|through)\s*\1(\d{1,4})\b")


def unnamed(source: str, pattern: re.Pattern[str], task_list: TaskList | None) -> list[str]:
    """The ids in `source` that no task mentions, alone or in a range such as FR-001..FR-004."""
    text = "\n".join(f"{task.title}\n{task.body}" for task in task_list.tasks) if task_list else ""
    for prefix, first, last in set(_RANGE.findall(text)):
        text += "".join(f" {prefix}{number:0{len(first)}}" for number in range(int(first), int(last)))
    named = {found[0] for found in re.finditer(pattern, text)}
    wanted = dict.fromkeys(found[0] for found in re.finditer(pattern, without_comments(source)))
    return [name for name in wanted if name not in named]


def untraced(standing: Standing, step: Step) -> list[str]:
    if not step.trace or not standing.plan:
        return []
    source = decoded(artifacts.read(standing, step.trace.source))
    return unnamed(source, step.trace.pattern, standing.plan.tasks)[:200]


def remarks(standing: Standing) -> list[str]:
    ran = {record.step for record in standing.history.live}
    return [
        f"No task names these requirements of {step.trace.source}: {', '.join(names)}."
        for step in standing.workflow.steps
        if step.trace and step.name in ran and (names := untraced(standing, step))
    ]
