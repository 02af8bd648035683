"""What a write, decide or refine turn may change, and what it must deliver."""

import hashlib
import posixpath
import shlex
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from gitralph import tasks
from gitralph.runner.context import Context
from gitralph.runner.job import Job, Outcome
from gitralph.runner.result import AgentResult, Malformed, read_output
from gitralph.session.records import Record
from gitralph.session.store import artifact_path
from gitralph.text import at_most, decoded, one_line
from gitralph.workflow.definition import Step
from gitralph.workflow.position import fixable

_NO_FINDINGS = 'Your result has no `findings`. List them, or write `"findings": []` if there are none.'


def permitted(context: Context, job: Job, tree: str) -> str:
    """`tree` without the changes that the step did not declare, or that no agent may make."""
    briefing, objects = job.briefing, context.repo.objects
    outputs = {output.path for output in briefing.outputs}
    task_file = job.plan.path if job.plan else None

    def may_change(path: str, exists: bool) -> bool:
        if path == task_file and path not in outputs:
            return False
        if exists and context.workflow.freezes(path):
            return False
        if briefing.exceptions and path.startswith(briefing.exceptions.prefixes):
            return False
        return (
            bool(job.task) or path in outputs or any(fnmatchcase(path, one) for one in briefing.step.writes)
        )

    undone = [
        path for path, old, _ in objects.changes(job.start_tree, tree) if not may_change(path, bool(old))
    ]
    lost = [path for path in undone if path != task_file or not _only_ticks(job, objects.read(tree, path))]
    if lost and not job.throwaway:
        job.record.notices.append(f"Discarded, as it may not change them: {', '.join(at_most(5, lost))}")
    return objects.copy(undone, source=job.start_tree, onto=tree)


def _only_ticks(job: Job, edited: bytes | None) -> bool:
    """Agents tick their own box out of habit, which is not worth a word."""
    shown = job.plan.tasks.data if job.plan else None
    return tasks.unmarked(decoded(edited)).split() == tasks.unmarked(decoded(shown)).split()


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
