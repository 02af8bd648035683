"""Choosing the gates, and running them before any agent is paid."""

import re

from gitralph.errors import RalphError
from gitralph.runner.context import Context
from gitralph.runner.events import Activity, Notice
from gitralph.session.records import Gate
from gitralph.text import tail
from gitralph.workflow.standing import Standing

_ABSENT = re.compile(
    r"no such file|not found|could not find|ENOENT|No rule to make|No module named", re.IGNORECASE
)
FRESH_CHECKOUT_HINT = (
    "They ran in a fresh checkout of the last commit. If they need a file that git ignores, "
    "name it in .worktreeinclude or make it with --setup-cmd."
)
_NO_TESTS_HINT = "Give the command with --test-cmd, or run without tests with --no-tests."


def choose_gates(context: Context, tree: str, pinned: list[Gate]) -> list[Gate]:
    checker = context.checker
    if any(gate.kind == "test" for gate in pinned) and not checker.is_new_project(tree):
        return pinned
    gates = checker.detect(tree)
    if not any(gate.kind == "test" for gate in gates) and _needs_tests(context, tree):
        raise RalphError(
            "No test command was found, so nothing could show that a task is done.", _NO_TESTS_HINT
        )
    return gates


def _needs_tests(context: Context, tree: str) -> bool:
    changes_code = any(step.kind == "tasks" or step.writes for step in context.workflow.steps)
    return changes_code and not context.settings.no_tests and not context.checker.is_new_project(tree)


def run_baseline(context: Context, standing: Standing) -> str:
    """Run the gates before any agent is paid. Returns their failure, where the run may go on despite it."""
    state, tree = standing.session.state, standing.tree
    if not state.gates:
        return ""
    context.emit(
        Activity(0, "gate", "gates on the branch" if state.iterations else "gates, before the first task")
    )
    with context.pool.borrow(standing.overlay()) as workspace:
        report = context.checker.baseline(
            workspace, state.gates, tree, standing.tip, owed=standing.progress.owed
        )
    untouched = tree == standing.base_tree()
    if report.empty and report.failure and untouched and _needs_tests(context, tree):
        raise RalphError(tail(report.failure, 3000), _NO_TESTS_HINT)
    not_written_yet = _ABSENT.search(report.failure) and context.checker.is_new_project(tree)
    if report.ok or report.empty or not_written_yet:
        return ""
    only_repair = context.workflow.needs_tasks and not standing.progress.open
    if untouched and not context.settings.allow_red and not only_repair:
        hint = (
            f"{FRESH_CHECKOUT_HINT}\nElse commit a fix, give another --test-cmd, or start with --allow-red."
        )
        raise RalphError(f"The gates fail before any task has run:\n\n{tail(report.failure, 3000)}\n", hint)
    context.emit(Notice("The gates fail on the branch as it is; the agent is told."))
    return report.failure
