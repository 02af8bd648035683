"""What a write, decide or refine turn may change, and what it must deliver."""

import hashlib
import posixpath
import shlex
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from gitralph import tasks
from gitralph.errors import RalphError
from gitralph.git import Repo
from gitralph.runner.context import Context
from gitralph.runner.job import Job, Outcome
from gitralph.runner.result import AgentResult, Malformed, read_output
from gitralph.session.records import Finding, Record
from gitralph.session.store import artifact_path
from gitralph.text import one_line
from gitralph.workflow import findings, plans, sifting, tracing
from gitralph.workflow.definition import Route, Step
from gitralph.workflow.plans import Plan
from gitralph.workflow.position import fixable, is_exhausted
from gitralph.workflow.standing import Standing

_NO_FINDINGS = 'Your result has no `findings`. List them, or write `"findings": []` if there are none.'


def permitted(repo: Repo, job: Job, tree: str) -> str:
    """`tree` without the changes that the step did not declare, or that no agent may make."""
    briefing, undone = job.briefing, {}
    outputs, patterns = {output.path for output in briefing.outputs}, briefing.step.writes
    for path, old, _ in repo.objects.changes(job.start_tree, tree):
        if briefing.exceptions and path.startswith(briefing.exceptions.prefixes):
            job.record.notices = [*job.record.notices, f"Discarded its edit to the exceptions in {path}."]
            undone[path] = old
        elif not (job.task or path in outputs or any(fnmatchcase(path, pattern) for pattern in patterns)):
            undone[path] = old
    return repo.objects.edit(tree, undone)


def collect(context: Context, job: Job, folder: Path, result: AgentResult, outcome: Outcome) -> None:
    """Take the turn's verdict, findings and artifacts into the outcome. Silence never approves."""
    step, record, objects = job.briefing.step, outcome.record, context.repo.objects
    record.findings = result.findings
    for finding in result.findings or []:
        finding.file = finding.file and posixpath.normpath(finding.file).removeprefix(f"{folder}/")
    if job.supplied is not None:
        record.heard = 0  # no agent has read the user's messages
    if step.verdicts:
        _take_verdict(step, result, record)
    if step.kind == "refine" and result.findings is None:
        raise Malformed(_NO_FINDINGS)
    # A turn that finds nothing has nothing to fix, and no later turn would look at its edits.
    idle = step.kind == "refine" and not fixable(result.findings)
    if idle and outcome.tree != job.start_tree:
        outcome.tree = job.start_tree
        record.notices.append("Discarded its edits, as it listed nothing to fix.")
    written = dict(job.briefing.files)
    for output in () if idle else job.briefing.outputs:
        data = read_output(folder, output.path, context.secrets) or b""
        if not data.strip() and output.name != step.report:  # the runner can write a report by itself
            raise Malformed(f"{output.path} is missing or empty. This step must write it.")
        in_project = bool(step.outputs[output.name])
        if not in_project:
            written[output.path] = data
        elif not objects.entry(outcome.tree, output.path) and step.kind != "refine":  # the project ignores it
            outcome.tree = objects.edit(outcome.tree, {output.path: data})
        record.artifacts[output.name] = output.path if in_project else ""
        outcome.files[artifact_path(record.number, output.name)] = data
    for command in step.suggests:
        if argument := one_line(result.suggests.get(command) or "", 150):
            record.suggests[command] = argument
            record.notices.append(f"Suggested: git ralph {command} {shlex.quote(argument)}")
    record.before = _fingerprint(job.start_tree, job.briefing.files)
    record.after = _fingerprint(outcome.tree, written)
    if step.kind == "refine":
        record.title = fixable(result.findings)[0].title if not idle else "nothing left to fix"
    else:
        record.title = record.verdict or f"write {', '.join(record.artifacts)}"


def _take_verdict(step: Step, result: AgentResult, record: Record) -> None:
    if step.goes_by_findings and result.findings is not None:
        record.verdict = step.verdict_for(result.findings)
        return
    verdict = next((name for name in step.verdicts if name.upper() == result.verdict.upper()), None)
    if step.goes_by_findings and verdict == step.verdict_for([]):
        record.findings = []
    elif step.goes_by_findings and not (verdict and step.narrows):
        raise Malformed(_NO_FINDINGS)
    if verdict is None:
        given = f"the verdict {result.verdict[:40]!r}" if result.verdict else "no verdict"
        raise Malformed(f"Your result has {given}. Give exactly one of: {', '.join(step.verdicts)}.")
    record.verdict = verdict


def _fingerprint(tree: str, files: Mapping[str, bytes]) -> str:
    return hashlib.sha256(repr((tree, sorted(files.items()))).encode()).hexdigest()[:16]


def conclude(standing: Standing, step: Step, outcome: Outcome) -> None:
    """Add to an accepted turn what follows from the session's history. Runs in the coordinator."""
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
        notes = written.decode("utf-8-sig", errors="replace") if isinstance(written, bytes) else ""
        notes = findings.preface(notes if notes.strip() and notes != earlier else record.summary)
    record.findings, record.notices = sifted.findings, [*record.notices, *sifted.notices]
    if step.goes_by_findings:
        record.verdict = record.title = step.verdict_for(sifted.findings)
    outcome.files[stored] = report = findings.write_report(notes, sifted.findings).encode()
    record.artifacts[name] = path = standing.artifact_location(name)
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
                new = plans.successor(
                    standing.session, new, tasks.append(new, task.summary, task.body), new.name
                )
        record.reopens = tasks.changed(old.tasks, new) if old else []
        ticked = old.ticked - set(record.reopens) if old else ()  # nothing that an agent ticks is done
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
        task_list = plans.successor(session, task_list, tasks.append(task_list, title, body), task_list.name)
    return Plan(record.number, old.path, task_list)
