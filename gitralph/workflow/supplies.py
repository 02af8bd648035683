"""Whether a slice of a workflow has what it needs, and what stands in for the steps that it leaves out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from gitralph import tasks
from gitralph.config import Settings
from gitralph.errors import RalphError
from gitralph.session.records import Options
from gitralph.text import decoded
from gitralph.workflow import plans
from gitralph.workflow.definition import END, Step, Workflow
from gitralph.workflow.findings import as_tasks, is_foreign, read_report

TASK_LIST = "task list"  # among the supplies; no step can have this name


@dataclass(frozen=True)
class Slice:
    workflow: Workflow
    options: Options
    first: Step
    has_tasks: bool
    artifact: Callable[[str], bytes | None]


def from_files(workflow: Workflow, files: Mapping[str, Path], settings: Settings) -> dict[str, bytes]:
    """What --use gives, by step."""
    supplied = {}
    for name, path in files.items():
        step, data = workflow.step(name), tasks.load(path)
        if step.kind != "write" or len(step.outputs) != 1:
            hint = "It takes a step that writes one document."
            raise RalphError(f"--use cannot stand in for the step {step.name}.", hint)
        if not data.strip():
            raise RalphError(f"{path} is empty.", f"Fill it, or drop --use {name}.")
        if step.plan:
            plans.read(data, str(path.with_suffix(Path(step.plan).suffix)), settings)
        supplied[step.name] = data
    return supplied


def for_slice(part: Slice) -> dict[str, bytes]:
    """Refuse a slice that would have nothing to work on. One that begins at the tasks may get a report's."""
    workflow, first, options = part.workflow, part.first, part.options
    if first.narrows:
        _report(part, workflow.step(first.narrows))
    work = workflow.tasks_step
    if not work or part.has_tasks or work.name in options.skip:
        return {}
    begin, at = workflow.index(first.name), workflow.index(work.name)
    if not begin <= at <= workflow.index(options.stop_after or END):
        return {}
    running = [step for step in workflow.steps[begin:] if step.name not in options.skip]
    running += map(workflow.step, options.supplied)
    makers = [step for step in workflow.steps[:at] if step.makes_tasks or step.report]
    if not makers or any(step in running for step in makers):
        return {}
    if first is work and makers[0].report:
        return {TASK_LIST: _tasks_of(part, makers[0])}
    hint = f"Run the step {makers[0].name} too, or give a task list with --prd FILE."
    raise RalphError(f"The step {work.name} would have no task list.", hint)


def _report(part: Slice, step: Step) -> str:
    name = str(step.report)
    report = decoded(part.artifact(name))
    if not read_report(report) and not is_foreign(report):
        raise RalphError(
            f"There are no findings in {step.outputs[name] or name} to go on from.",
            f"Begin with the step {step.name}.",
        )
    return report


def _tasks_of(part: Slice, step: Step) -> bytes:
    report = _report(part, step)
    whole = [("Fix the findings of this report", report)]
    return tasks.from_items("Findings", as_tasks(read_report(report), grouped=True) or whole)
