"""What a write, decide or refine turn may change, and what it must deliver."""

import hashlib
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from gitralph import tasks
from gitralph.errors import RalphError
from gitralph.git import Repo
from gitralph.runner.context import Context
from gitralph.runner.job import Job, Outcome
from gitralph.runner.result import AgentResult, Malformed, read_output
from gitralph.session.records import Finding
from gitralph.session.store import artifact_path
from gitralph.workflow import plans
from gitralph.workflow.definition import Step
from gitralph.workflow.plans import Plan
from gitralph.workflow.position import fixable, is_exhausted
from gitralph.workflow.standing import Standing


def permitted(repo: Repo, job: Job, tree: str) -> str:
    """`tree` without the changes that the step did not declare."""
    if job.task:
        return tree
    patterns, outputs = job.briefing.step.writes, {output.path for output in job.briefing.outputs}
    others = {
        path: old
        for path, old, _ in repo.objects.changes(job.start_tree, tree)
        if path not in outputs and not any(fnmatchcase(path, pattern) for pattern in patterns)
    }
    return repo.objects.edit(tree, others)


def collect(context: Context, job: Job, folder: Path, result: AgentResult, outcome: Outcome) -> None:
    """Take the turn's verdict, findings and artifacts into the outcome. Silence never approves."""
    step, record, objects = job.briefing.step, outcome.record, context.repo.objects
    record.findings = result.findings
    if step.verdicts:
        record.verdict = _verdict(step, result)
    if step.kind == "refine" and result.findings is None:
        raise Malformed(
            'Your result has no `findings`. List them, or write `"findings": []` if there are none.'
        )
    # A turn that finds nothing has nothing to fix, and no later turn would look at its edits.
    idle = step.kind == "refine" and not fixable(result.findings)
    if idle:
        outcome.tree = job.start_tree
    written = dict(job.briefing.files)
    for output in () if idle else job.briefing.outputs:
        data = read_output(folder, output.path, context.secrets)
        if not data or not data.strip():
            raise Malformed(f"{output.path} is missing or empty. This step must write it.")
        in_project = bool(step.outputs[output.name])
        if not in_project:
            written[output.path] = data
        elif not objects.entry(outcome.tree, output.path) and step.kind != "refine":  # the project ignores it
            outcome.tree = objects.edit(outcome.tree, {output.path: data})
        record.artifacts[output.name] = output.path if in_project else ""
        outcome.files[artifact_path(record.number, output.name)] = data
    record.before = _fingerprint(job.start_tree, job.briefing.files)
    record.after = _fingerprint(outcome.tree, written)
    if step.kind == "refine":
        record.title = fixable(result.findings)[0].title if not idle else "nothing left to fix"
    else:
        record.title = record.verdict or f"write {', '.join(record.artifacts)}"


def _verdict(step: Step, result: AgentResult) -> str:
    verdict = next((name for name in step.verdicts if name.upper() == result.verdict.upper()), None)
    if verdict is None:
        given = f"the verdict {result.verdict[:40]!r}" if result.verdict else "no verdict"
        raise Malformed(f"Your result has {given}. Give exactly one of: {', '.join(step.verdicts)}.")
    return verdict


def _fingerprint(tree: str, files: Mapping[str, bytes]) -> str:
    return hashlib.sha256(repr((tree, sorted(files.items()))).encode()).hexdigest()[:16]


def revise_plan(standing: Standing, step: Step, outcome: Outcome) -> None:
    """Give the outcome the new version of the task list that it makes, if any. Runs in the coordinator."""
    record, old = outcome.record, standing.plan
    written = outcome.files.get(artifact_path(record.number, step.plan or ""))
    route = step.verdicts.get(record.verdict)
    try:
        if step.plan and isinstance(written, bytes):
            path = record.artifacts[step.plan] or None
            new = plans.successor(standing.session, old.tasks if old else None, written, path or step.plan)
            # Nothing that an agent ticks is done.
            plan = Plan(
                record.number, path, plans.with_ticks(standing.session, new, old.ticked if old else ())
            )
            record.reopens = tasks.changed(old.tasks, plan.tasks) if old else []
        elif route and route.tasks and not is_exhausted(step, record.verdict, standing.history.live):
            plan = _with_findings(standing, outcome)
        else:
            return
    except RalphError as error:
        outcome.refuse(f"{error.message} {error.hint}")
        return
    record.plan = True
    outcome.files |= plan.files()


def _with_findings(standing: Standing, outcome: Outcome) -> Plan:
    record, old = outcome.record, standing.plan
    if not record.findings:
        raise RalphError(f"The verdict {record.verdict} needs `findings`: each becomes a task.", "List them.")
    items = [_as_task(finding) for finding in record.findings]
    if old is None:
        data = tasks.from_items("Findings", items)
        return Plan(record.number, None, plans.successor(standing.session, None, data, "tasks.md"))
    task_list = old.tasks
    for title, body in items:
        task_list = plans.successor(
            standing.session, task_list, tasks.append(task_list, title, body), task_list.name
        )
    return Plan(record.number, old.path, task_list)


def _as_task(finding: Finding) -> tuple[str, str]:
    place = finding.file + (f":{finding.line}" if finding.file and finding.line else "")
    return f"Fix: {finding.title}", "\n".join(filter(None, (place and f"Where: {place}", finding.detail)))
