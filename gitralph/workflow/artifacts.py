"""The documents that a workflow's steps write: where each lies, and what it says now."""

from pathlib import PurePosixPath

from gitralph.errors import RalphError
from gitralph.session.records import Record
from gitralph.session.store import artifact_path
from gitralph.workflow.definition import Step, leaves_project
from gitralph.workflow.standing import Standing


def outputs(standing: Standing, step: Step) -> dict[str, str]:
    """Each output's path in the project, or "" for one that lives in the state ref."""
    if not any(step.outputs.values()):
        return dict(step.outputs)
    from gitralph.workflow.templates import fill

    values = standing.template_values()
    paths = {name: fill(template, values) for name, template in step.outputs.items()}
    for name, path in paths.items():
        if leaves_project(path):
            raise standing.workflow.fault(step, f"outputs.{name}", f"{path!r} is not a path in the project")
    return {name: path and str(PurePosixPath(path)) for name, path in paths.items()}


def _versions(standing: Standing, name: str) -> list[Record]:
    """The iterations on the branch that wrote this artifact, oldest first."""
    return [record for record in standing.history.live if record.accepted and name in record.artifacts]


def supplied(standing: Standing, step: Step) -> bytes | None:
    """What --use gave for the step, until an iteration on the branch has taken it in."""
    session = standing.session
    given = session.entry(f"supplied/{step.name}") if step.outputs else None
    taken = (artifact_path(r.number, name) for name in step.outputs for r in _versions(standing, name))
    if given is None or given in map(session.entry, taken):
        return None
    return standing.repo.objects.blob(given.oid)


def location(standing: Standing, name: str) -> str:
    if versions := _versions(standing, name):
        return versions[-1].artifacts[name]
    writer = standing.workflow.writers.get(name)
    return outputs(standing, writer)[name] if writer else ""


def read(standing: Standing, name: str) -> bytes | None:
    """The artifact as it is now, people's edits included."""
    if path := location(standing, name):
        return standing.read_path(path)
    plan = standing.plan
    if plan and not plan.path and plan.tasks.name == name:
        return plan.tasks.data
    versions = _versions(standing, name)
    return standing.session.read(artifact_path(versions[-1].number, name)) if versions else None


def require(standing: Standing, name: str) -> bytes:
    known = standing.workflow.writers
    if name in known and (data := read(standing, name)) is not None:
        return data
    written = ", ".join(other for other in known if read(standing, other) is not None) or "none yet"
    raise RalphError(f"There is no artifact {name!r}.", f"This session has: {written}.")


def meant_by(standing: Standing, name: str) -> str:
    """The artifact that a person means by a step, or by its file in the project."""
    known = standing.workflow.writers
    if step := standing.workflow.get(name):
        return next(iter(step.outputs), name)
    at_path = (one for one in known if f"/{location(standing, one)}".endswith(f"/{name}"))
    return name if name in known else next(at_path, name)


def is_task_list(standing: Standing, name: str) -> bool:
    plan, workflow = standing.plan, standing.workflow
    if (step := workflow.get(name)) and step.kind == "tasks":
        return True
    if plan is None:
        return False
    return name in (plan.tasks.name, PurePosixPath(plan.tasks.name).name, *(s.plan for s in workflow.steps))
