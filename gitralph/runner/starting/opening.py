"""A start's settings, options and supplies, checked against its session. Nothing here writes."""

import os
from dataclasses import dataclass
from functools import partial

from gitralph import config, tasks
from gitralph.config import Settings, Values
from gitralph.errors import RalphError
from gitralph.git import Repo, short_name
from gitralph.runner.starting.choosing import StartRequest, choose
from gitralph.session.address import Address
from gitralph.session.memo import files_seen
from gitralph.session.records import Options, State
from gitralph.session.store import Session
from gitralph.tasks import TaskList
from gitralph.workflow import artifacts, loading, plans, supplies
from gitralph.workflow.definition import FOLDER, Workflow
from gitralph.workflow.intake import is_another_branchs
from gitralph.workflow.outset import Outset
from gitralph.workflow.standing import Standing, template_values
from gitralph.workflow.templates import fill

_GATE_SETTINGS = ("test_cmd", "no_tests", "commit_hooks")


@dataclass(frozen=True)
class Opening:
    """A session as it will be once this start has been written."""

    address: Address
    state: State
    is_new: bool
    workflow: Workflow
    settings: Settings
    task_list: TaskList | None  # the user's file, as it is now
    first: str | None  # where --from moves an existing session
    supplied: dict[str, bytes]
    follows: State | None  # the closed session that had this name
    keeps_gates: bool


def prepare(repo: Repo, request: StartRequest) -> Opening:
    if os.environ.get("RALPH_SESSION"):
        raise RalphError(
            "This is a turn of a git ralph session, which starts no other.", "Do the task itself."
        )
    repo.require_usable()
    choice = choose(repo, request)
    address, state, resumed = choice.address, choice.state.model_copy(deep=True), not choice.is_new
    if resumed and not request.name and is_another_branchs(repo, state):
        base = short_name(str(state.base))
        raise RalphError(
            f"Session {state.name} is open on the {state.task_file} of {base}, and this branch has another.",
            f"Resume it with `--name {state.name}`, or start on this one with `--name NEW`.",
        )
    workflow = loading.load(repo.root, state.workflow)
    settings = _pin_settings(repo, state, request.flags, resumed=resumed)
    file = repo.root / state.task_file if state.task_file else None
    task_list = (
        plans.read(tasks.load(file), str(state.task_file), settings) if file and file.exists() else None
    )
    if not resumed:
        outset = Outset(repo, workflow, state.start)
        state.options.first = outset.first_step(state.name, state.goal, state.options.variables, task_list)
    first = _set_options(state, request, workflow, resumed=resumed)
    supplied = supplies.from_files(workflow, request.use, settings)
    if not resumed:
        state.options.supplied = list(supplied)
        supplied |= _check_new(repo, state, workflow, settings, has_tasks=task_list is not None)
    elif first or supplied:
        supplied |= _check_resumed(Standing(Session(address), workflow), state.options, first, supplied)
    pinned = choice.state.settings
    keeps_gates = resumed and all(pinned.get(k) == state.settings.get(k) for k in _GATE_SETTINGS)
    follows = None if request.first else choice.follows  # naming a step asks for it to be done again
    return Opening(
        address, state, choice.is_new, workflow, settings, task_list, first, supplied, follows, keeps_gates
    )


def _pin_settings(repo: Repo, state: State, flags: Values, *, resumed: bool) -> Settings:
    """Pinned settings stay, but for those that the user has changed in a file or gives as a flag."""
    own = files_seen(Address(repo, state.name), state)
    files, seen = config.file_values(repo.root), own.settings if own else state.file_settings
    kept = {key: value for key, value in state.settings.items() if files.get(key) == seen.get(key)}
    changed = {key: value for key, value in files.items() if value != seen.get(key)}
    values = config.overlay(config.overlay(kept, changed), flags)
    if resumed and values.get("unit") != state.settings.get("unit"):
        raise RalphError(
            "A session cannot change what one task is.", "Start another with --name, or drop --unit."
        )
    config.validate(Settings, flags, "The command line")
    state.settings, state.file_settings = values, files
    return config.validate(Settings, values, f"The settings of session {state.name}")


def _set_options(state: State, request: StartRequest, workflow: Workflow, *, resumed: bool) -> str | None:
    first, last = (workflow.step(name).name if name else None for name in (request.first, request.stop_after))
    if first and last and workflow.index(first) > workflow.index(last):
        raise RalphError(f"--from {first} comes after --stop-after {last}.", "Swap them, or drop one.")
    if unknown := set(request.variables) - set(workflow.variables):
        known = ", ".join(workflow.variables) or "none"
        raise RalphError(
            f"The workflow {state.workflow} has no variable {min(unknown)!r}.", f"It has: {known}."
        )
    options = state.options
    options.variables |= {key: value for key, value in request.variables.items() if key != FOLDER}
    options.stop_after = last
    options.skip = [workflow.step(name).name for name in request.skip] or options.skip
    options.skip = [name for name in options.skip if name != first]
    if cycle := loading.unbounded_cycle(workflow, options.skip):
        raise RalphError(
            f"With --skip, nothing would end {' -> '.join(cycle)}.", "Use --from or --stop-after."
        )
    if not resumed:
        options.first = first or options.first
    return first if resumed else None


def _check_new(
    repo: Repo, state: State, workflow: Workflow, settings: Settings, *, has_tasks: bool
) -> dict[str, bytes]:
    def artifact(name: str) -> bytes | None:
        template = workflow.writers[name].outputs[name]
        file = repo.root / fill(template, template_values(workflow, state, settings, [], lambda path: False))
        return tasks.load(file) if file.is_file() else None

    first = workflow.step(state.options.first or workflow.steps[0].name)
    return supplies.for_slice(supplies.Slice(workflow, state.options, first, has_tasks, artifact))


def _check_resumed(
    standing: Standing, options: Options, first: str | None, supplied: dict[str, bytes]
) -> dict[str, bytes]:
    workflow, values = standing.workflow, standing.template_values()
    for step, data in supplied.items():
        again = first and workflow.index(first) <= workflow.index(step)
        if values["turns"][step] and not again and standing.session.read(f"supplied/{step}") != data:
            hint = f"Replace its document with `git ralph edit {step} --file FILE`."
            raise RalphError(f"--use comes too late: the step {step} has run.", hint)
    if not first:
        return {}
    part = supplies.Slice(
        workflow, options, workflow.step(first), bool(standing.plan), partial(artifacts.read, standing)
    )
    return supplies.for_slice(part)
