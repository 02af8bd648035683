"""Checks of the project: its task file, and the gates that a start would use."""

import os
from collections.abc import Iterator

from gitralph import tasks
from gitralph.config import Settings
from gitralph.errors import RalphError
from gitralph.git import Repo
from gitralph.runner.context import Context
from gitralph.runner.control import Control
from gitralph.runner.health.check import Check, failure
from gitralph.runner.starting.baseline import FRESH_CHECKOUT_HINT, choose_gates
from gitralph.session.address import Address
from gitralph.session.lifecycle import remove_folders
from gitralph.session.records import Gate
from gitralph.text import count, duration, tail
from gitralph.workflow import loading, plans
from gitralph.workflow.standing import Standing


def examine(repo: Repo, settings: Settings, standing: Standing | None, *, run_gates: bool) -> Iterator[Check]:
    """With an open session these are its pinned gates, on its branch; else those detected at HEAD."""
    task_list = standing.plan.tasks if standing and standing.plan else None
    if not standing and (file := tasks.find_default(repo.root)):
        try:
            task_list = plans.read(tasks.load(file), file.name, settings)
            yield Check("tasks", "ok", f"{count(len(task_list.tasks), 'task')} in {file.name}")
        except RalphError as error:
            yield Check("tasks", "fail", f"{file.name} cannot be used", error.hint, error.message)
    head = standing.tip if standing else repo.head()
    tree = repo.objects.tree_of(head)
    control = Control()
    address = Address(repo, f".doctor-{os.getpid()}")  # no session can have this name
    try:
        workflow = standing.workflow if standing else loading.load(repo.root, loading.default_for("file"))
        declared = task_list.commands if task_list else ()
        context = Context(address, settings, workflow, declared, lambda event: None, control.cancel)
        gates = choose_gates(context, tree, standing.session.state.gates if standing else [])
        for gate in gates:
            source = f", from {gate.source}" if gate.source else ""
            yield Check("gate", "ok", f"a {gate.kind} gate{source}", detail=gate.command)
        if not any(gate.kind == "test" for gate in gates):
            why = "no test gate, as set" if settings.no_tests else "no tests yet; the first found is pinned"
            yield Check("gate", "note", why)
        if gates and head and run_gates:
            with control.handling_signals():
                results = _run(context, gates, head, standing)
            yield from results
        elif gates and head:
            yield Check("gates", "note", "not run; `git ralph doctor --run-gates` runs them")
    except RalphError as error:
        yield failure("gates", error)
    finally:
        if address.folder.exists():
            remove_folders(address)


def _run(context: Context, gates: list[Gate], head: str, standing: Standing | None) -> list[Check]:
    tree = context.repo.objects.tree_of(head)
    owed = standing.progress.owed if standing else []
    with context.pool.fresh() as workspace:
        report = context.checker.baseline(workspace, gates, tree, head, owed=owed)
    if report.failure:
        text = "they fail in a fresh checkout" if not report.ok else "the test gate ran no test"
        remedy = f"{FRESH_CHECKOUT_HINT} Else commit a fix, or set another `test_cmd`."
        return [Check("gates", "fail", text, remedy, tail(report.failure, 3000))]
    text = f"they pass in a fresh checkout, in {duration(sum(run.seconds for run in report.runs))}"
    if flaky := [run.name for run in report.runs if run.status == "flaky"]:
        return [
            Check(
                "gates", "warn", f"{text}, but not at the first try", "Fix the flaky test.", ", ".join(flaky)
            )
        ]
    return [Check("gates", "ok", text)]
