"""What a run will do, said before it spends anything."""

from collections.abc import Iterable, Iterator

from gitralph.git import short_name
from gitralph.git.checkout import Checkout
from gitralph.resources import PROJECT_FOLDER
from gitralph.runner.context import Context
from gitralph.runner.events import Opened
from gitralph.runner.loop import iteration_limit
from gitralph.session.records import Gate, State
from gitralph.tasks import TaskList
from gitralph.text import at_most, count, dollars, duration
from gitralph.workflow import loading
from gitralph.workflow.standing import Standing


def opened(context: Context, standing: Standing) -> Opened:
    progress, state = standing.progress, standing.session.state
    task_list = standing.plan.tasks if standing.plan else None
    facts = describe(context, state, state.gates, task_list, len(progress.open))
    facts += carried_fact(standing.carried())
    shown = {change.path for change in standing.overlay()}
    edits = [] if state.iterations else Checkout(context.repo.root).edits()
    if unseen := [path for path in edits if path not in shown and not path.startswith(f"{PROJECT_FOLDER}/")]:
        facts.append(("note", f"agents do not see your uncommitted changes: {', '.join(at_most(3, unseen))}"))
    return Opened(state.name, facts, len(progress.ticked), progress.total, state.spend)


def carried_fact(paths: Iterable[str]) -> list[tuple[str, str]]:
    listed = ", ".join(at_most(5, sorted(paths)))
    return [("carried", f"uncommitted, but stored with the session: {listed}")] if listed else []


def _oddities(context: Context, state: State) -> Iterator[str]:
    if state.task_file and not (context.repo.root / state.task_file).exists():
        yield f"{state.task_file} is gone, and no other file is read or ticked. If you renamed it, rename it back"
    unknown = [name for name in context.settings.steps if not context.workflow.get(name)]
    if unknown and (strays := set(unknown) - loading.step_names(context.repo.root)):
        yield f"no workflow has a step for these settings: {', '.join(f'steps.{name}' for name in sorted(strays))}"


def describe(
    context: Context, state: State, gates: list[Gate], task_list: TaskList | None, still_open: int
) -> list[tuple[str, str]]:
    settings, workflow = context.settings, context.workflow
    base = short_name(state.base or "a detached HEAD")
    facts = [("branch", f"{context.address.short_branch}, from {base}; finish: {settings.finish}")]
    if len(workflow.steps) > 1:
        first = workflow.index(state.options.first or workflow.steps[0].name)
        last = workflow.index(state.options.stop_after or workflow.steps[-1].name)
        steps = [
            step.name for step in workflow.steps[first : last + 1] if step.name not in state.options.skip
        ]
        facts.append(("workflow", f"{state.workflow}: {', '.join(steps)}"))
    facts += [(key, value) for key, value in state.options.variables.items() if 0 < len(value) < 80]
    if task_list:
        facts.append(
            ("tasks", f"{count(len(task_list.tasks), 'task')} in {task_list.name}, {still_open} open")
        )
    facts.append(("engine", context.agents.describe()))
    facts += [("gate", f"{gate.command} ({gate.source})".removesuffix(" ()")) for gate in gates]
    if not any(gate.kind == "test" for gate in gates):
        facts.append(
            (
                "gate",
                "no tests (--no-tests)" if settings.no_tests else "no tests yet; the first found is pinned",
            )
        )
    facts.append(("sandbox", context.agents.confinement()))
    limits = [
        count(iteration_limit(settings, len(task_list.tasks) if task_list else 0), "iteration"),
        f"{count(settings.max_attempts, 'attempt')} a task",
        f"{duration(settings.timeout)} a turn",
        f"{duration(settings.max_time)} in all" if settings.max_time else "",
        dollars(settings.max_cost) if settings.max_cost else "no cost cap",
        count(settings.jobs, "job") if settings.jobs > 1 else "",
    ]
    facts.append(("limits", ", ".join(filter(None, limits))))
    if warning := context.agents.billing_warning():
        facts.append(("billing", warning))
    facts += [("note", text) for text in _oddities(context, state)]
    return [(name, context.secrets.redact(value)) for name, value in facts]
