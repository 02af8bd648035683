"""Finding a workflow's file, and refusing one that could not work before anything runs."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Literal

from gitralph.config import read_toml, validate
from gitralph.errors import RalphError
from gitralph.resources import PROJECT_FOLDER, TEMPLATES
from gitralph.workflow.definition import END, ESCALATE, NEXT, REFEREE, REPAIR, Step, Workflow, inside

_RESERVED = {END, NEXT, ESCALATE, REFEREE, REPAIR}


def _files(checkout: Path) -> dict[str, Path]:
    folders = (TEMPLATES / "workflows", checkout / PROJECT_FOLDER / "workflows")
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def default_for(given: Literal["goal", "file"]) -> str:
    return str(read_toml(TEMPLATES / "defaults.toml")[given])


def load(checkout: Path, name: str) -> Workflow:
    files = _files(checkout)
    if name not in files:
        hint = f"Choose one of {', '.join(files)}, or write {PROJECT_FOLDER}/workflows/NAME.toml."
        raise RalphError(f"There is no workflow named {name!r}.", hint)
    source = str(files[name])
    workflow = validate(Workflow, read_toml(files[name]).unwrap(), source)
    workflow._source = source
    for step in workflow.steps:
        for key, problem in _faults(workflow, step):
            raise workflow.fault(step, key, problem)
    for index, rule in enumerate(workflow.start):
        with workflow.blaming(f"start.{index}.step"):
            workflow.step(rule.step)
    for key, paths in (("carry", workflow.carry), ("folders", workflow.folders)):
        with workflow.blaming(key):
            paths[:] = map(inside, paths)
    _require_bounded(workflow)
    return workflow


def step_names(checkout: Path) -> set[str]:
    """Of all workflows that can be read, with their characters and the runner's own turns."""
    names = {REFEREE, REPAIR}
    for name in _files(checkout):
        with suppress(RalphError):
            names.update(
                filter(None, (one for s in load(checkout, name).steps for one in (s.name, s.character)))
            )
    return names


def _targets(step: Step) -> Iterator[tuple[str, str]]:
    yield "next", step.next or END
    yield "exhausted", step.exhausted
    for verdict, route in step.verdicts.items():
        yield f"verdicts.{verdict}.to", route.to
        yield f"verdicts.{verdict}.exhausted", route.exhausted


def _faults(workflow: Workflow, step: Step) -> Iterator[tuple[str, str]]:
    for key, name in (("name", step.name), ("character", step.character)):
        if name and (name in _RESERVED or workflow.get(name) is not step):
            yield key, f"the name {name!r} is taken"
    for key, target in _targets(step):
        special = (END,) if key == "next" else (END, NEXT, ESCALATE)
        if target not in special and not workflow.get(target):
            yield key, f"there is no step {target!r}"
    if (step.kind == "decide") != bool(step.verdicts):
        yield "verdicts", "a decide step needs verdicts, and no other kind takes them"
    if step.kind == "decide" and step.writes:
        yield "writes", "a step that judges cannot change code"
    if step.kind == "write" and not step.outputs:
        yield "outputs", "a write step needs at least one"
    if step.kind == "refine" and not (step.outputs or step.writes):
        yield "outputs", "a refine step needs outputs or writes to work on"
    if step.kind == "tasks" and (step.outputs or step.writes or step.approve):
        yield "kind", "a tasks step takes no outputs, writes or approve"
    for key, name in (("plan", step.plan), ("report", step.report)):
        if name and name not in step.outputs:
            yield key, f"{name!r} is not among its outputs"
    read = {"inputs": step.inputs, "trace.source": [step.trace.source] if step.trace else []}
    for key, name in ((key, name) for key, names in read.items() for name in names):
        if name not in workflow.writers:
            yield key, f"no step writes {name!r}"
    if any(route.tasks for route in step.verdicts.values()) and not workflow.tasks_step:
        yield "verdicts", "no step would work on its tasks"
    amounts = sorted(str(route.findings) for route in step.verdicts.values())
    if (step.goes_by_findings or step.narrows or step.report) and amounts != ["none", "some"]:
        yield (
            "verdicts",
            'it needs one verdict with `findings = "none"`, one with `findings = "some"`, and no other',
        )
    if step.narrows and not ((narrowed := workflow.get(step.narrows)) and narrowed.report):
        yield "narrows", f"there is no step {step.narrows!r} with a `report`"


def unbounded_cycle(workflow: Workflow, skipped: Collection[str] = ()) -> list[str]:
    """Steps that lead back to themselves without a route that has a bound, if there are any."""
    graph = {}
    for step in workflow.steps:
        targets = [route.to if route.max is None else route.exhausted for route in step.verdicts.values()]
        targets += [NEXT] if step.when or not step.verdicts else []
        targets += [step.exhausted] if step.kind == "refine" else []
        leads_to = {workflow.resolve(step, target) for target in targets}
        graph[step.name] = {workflow.past(step)} if step.name in skipped else leads_to
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def _require_bounded(workflow: Workflow) -> None:
    if cycle := unbounded_cycle(workflow):
        blamed = next((step for step in map(workflow.step, cycle) if step.verdicts), workflow.step(cycle[0]))
        problem = f"the cycle {' -> '.join(cycle)} has no bound; give a verdict on it a `max`"
        raise workflow.fault(blamed, "verdicts" if blamed.verdicts else "next", problem)
