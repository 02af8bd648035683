"""What follows from an accepted write, decide or refine turn, given the session's history. Runs in the coordinator."""

from gitralph import tasks
from gitralph.errors import RalphError
from gitralph.runner.job import Outcome
from gitralph.session.records import Finding, Record
from gitralph.session.store import artifact_path
from gitralph.text import decoded, one_line
from gitralph.workflow import artifacts, findings, plans, sifting, tracing
from gitralph.workflow.definition import Route, Step
from gitralph.workflow.plans import Plan
from gitralph.workflow.position import is_exhausted
from gitralph.workflow.standing import Standing


def conclude(standing: Standing, step: Step, outcome: Outcome) -> None:
    try:
        if step.report or step.narrows:
            _complete_report(standing, step, outcome)
        if step.kind == "refine":
            _keep_those_for_a_person(standing, outcome.record)
        _revise_plan(standing, step, outcome)
    except RalphError as error:
        outcome.refuse(f"{error.message} {error.hint}")


def remarks(standing: Standing) -> list[str]:
    """What the runner itself has to tell a person at the end of a run."""
    return [*tracing.remarks(standing), *sifting.remarks(standing)]


def _complete_report(standing: Standing, step: Step, outcome: Outcome) -> None:
    record, name = outcome.record, str(standing.workflow.report_of(step))
    earlier, stored = sifting.report_of(standing, step), artifact_path(record.number, name)
    if step.narrows:
        sifted, notes = sifting.narrow(standing, step, record), findings.preface(earlier)
    else:
        sifted = sifting.without_exceptions(standing, record.findings or [])
        written = outcome.files[stored]
        notes = decoded(written) if isinstance(written, bytes) else ""
        notes = findings.preface(notes if notes.strip() and notes != earlier else record.summary)
    record.findings, record.notices = sifted.findings, [*record.notices, *sifted.notices]
    if step.goes_by_findings:
        record.verdict = record.title = step.verdict_for(sifted.findings)
    outcome.files[stored] = report = findings.write_report(notes, sifted.findings).encode()
    record.artifacts[name] = path = artifacts.location(standing, name)
    files = sifted.files | ({path: report} if path else {})
    outcome.tree = standing.repo.objects.edit(outcome.tree, files)


def _keep_those_for_a_person(standing: Standing, record: Record) -> None:
    """Only the last turn's findings are shown at the end, and a fresh turn need not repeat them."""
    before = next((r for r in reversed(standing.history.live) if r.result == "passed"), None)
    if before and before.step == record.step and record.findings is not None:
        titles = {finding.title for finding in record.findings}
        record.findings += [
            one for one in before.findings or [] if one.needs_person and one.title not in titles
        ]


def _revise_plan(standing: Standing, step: Step, outcome: Outcome) -> None:
    """Give the outcome the new version of the task list that it makes, if any."""
    record, old = outcome.record, standing.plan
    written = outcome.files.get(artifact_path(record.number, step.plan or ""))
    if step.plan and isinstance(written, bytes):
        path = record.artifacts[step.plan] or None
        new = plans.successor(standing.session, old.tasks if old else None, written, path or step.plan)
        for task in standing.progress.open:
            if task.summary in standing.session.state.added and task.id not in new.by_id:
                new = plans.with_task(standing.session, new, task.summary, task.body)[0]
        record.reopens = tasks.changed(old.tasks, new) if old else []
        ticked = old.tasks.ticked - set(record.reopens) if old else ()  # nothing that an agent ticks is done
        plan = Plan(record.number, path, plans.with_ticks(standing.session, new, ticked))
    elif route := _route_to_tasks(standing, step, record):
        summary = Finding(
            title=one_line(record.summary, 100) or f"what {step.name} found", detail=record.summary
        )
        plan = _with_tasks(
            standing, record, findings.as_tasks(record.findings or [summary], grouped=route.grouped)
        )
    else:
        return
    record.plan = True
    outcome.files |= plan.files()


def _route_to_tasks(standing: Standing, step: Step, record: Record) -> Route | None:
    workflow, route = standing.workflow, step.verdicts.get(record.verdict)
    if not route or is_exhausted(step, record.verdict, standing.history.live):
        return None
    target = workflow.get(workflow.resolve(step, route.to))
    if target and target.narrows and target.name in standing.session.state.options.skip:
        route = target.verdicts[target.verdict_for(record.findings or [])]  # all of them stand
    return route if route.tasks else None


def _with_tasks(standing: Standing, record: Record, items: list[tuple[str, str]]) -> Plan:
    session, old = standing.session, standing.plan
    if old is None:
        return Plan(
            record.number,
            None,
            plans.successor(session, None, tasks.from_items("Findings", items), "tasks.md"),
        )
    task_list = old.tasks
    for title, body in items:
        task_list = plans.with_task(session, task_list, title, body)[0]
    return Plan(record.number, old.path, task_list)
