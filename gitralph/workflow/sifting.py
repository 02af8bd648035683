"""What the runner makes of a turn's findings: which stand, and which were or become exceptions."""

from dataclasses import dataclass, field
from itertools import pairwise

from gitralph.session.records import Finding, Record
from gitralph.text import decoded
from gitralph.workflow import artifacts
from gitralph.workflow.definition import Step
from gitralph.workflow.exceptions import Register
from gitralph.workflow.findings import is_foreign, read_report, reads_alike
from gitralph.workflow.standing import Standing


@dataclass
class Sifted:
    findings: list[Finding] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)  # exception files, by their paths in the project


def _register(standing: Standing) -> Register | None:
    rules = standing.workflow.exceptions
    return Register(standing, rules) if rules else None


def _key(finding: Finding) -> tuple[str, str]:
    return finding.file, finding.title.casefold()


def report_of(standing: Standing, step: Step) -> str:
    """The report that `step` writes or narrows, as it is now."""
    name = standing.workflow.report_of(step)
    return decoded(artifacts.read(standing, name) if name else None)


def without_exceptions(standing: Standing, findings: list[Finding]) -> Sifted:
    register, sifted = _register(standing), Sifted()
    ruled_out = {_key(finding) for finding in _removed_unrecorded(standing)}
    for finding in findings:
        if entry := register and register.covering(finding):
            sifted.notices.append(f"Dropped, as recorded in {entry.path}: {finding}")
        elif _key(finding) in ruled_out:
            sifted.notices.append(f"Dropped, as it was removed before: {finding}")
        else:
            sifted.findings.append(finding.model_copy(update={"dismissed": ""}))
    return sifted


def _removed_unrecorded(standing: Standing) -> list[Finding]:
    """What narrowing steps removed in this session with no exception, so that no later round argues it again."""
    narrows = {
        step.name: standing.workflow.step(step.narrows).name
        for step in standing.workflow.steps
        if step.narrows
    }
    turns = (record for record in standing.history.live if record.result == "passed")
    removed = []
    for before, after in pairwise(turns):
        if narrows.get(after.step) == before.step:
            kept = {_key(finding) for finding in after.findings or []}
            removed += [finding for finding in before.findings or [] if _key(finding) not in kept]
    register = _register(standing)
    recorded = {entry.description for entry in register.new()} if register and removed else set()
    return [finding for finding in removed if finding.title not in recorded]


def narrow(standing: Standing, step: Step, record: Record) -> Sifted:
    """The report's findings that the turn lets stand. It can add none."""
    report, register = report_of(standing, step), _register(standing)
    answers = list(record.findings or [])
    if is_foreign(report):
        candidates = [one for one in answers if one.title in report or (one.file and one.file in report)]
    else:
        candidates = read_report(report)
    paired: dict[int, Finding] = {}
    for matches in (_is_identical, _has_its_title, _is_at_its_place, _reads_like_it):
        for index, candidate in enumerate(candidates):
            if index not in paired and (answer := next((a for a in answers if matches(a, candidate)), None)):
                paired[index] = answer
                answers.remove(answer)
    sifted = Sifted(notices=[f"Ignored, as it is not in the report: {extra}" for extra in answers])
    for index, candidate in enumerate(candidates):
        answer = candidate if record.findings is None else paired.get(index)
        if answer and not _dismisses(standing, answer):
            sifted.findings.append(candidate.model_copy(update={"group": answer.group or candidate.group}))
            continue
        dismissed = candidate.model_copy(update={"dismissed": answer.dismissed if answer else ""})
        recorded = (
            answer and answer.detail and register and register.record(dismissed, answer.detail, sifted.files)
        )
        sifted.notices.append(f"Removed{f' ({dismissed.dismissed})' if recorded else ''}: {candidate}")
    standing_ones = without_exceptions(standing, sifted.findings)  # the report may be older than an exception
    return Sifted(standing_ones.findings, [*sifted.notices, *standing_ones.notices], sifted.files)


def _dismisses(standing: Standing, answer: Finding) -> bool:
    """A kind of exception that only people record removes nothing."""
    rules = standing.workflow.exceptions
    return answer.dismissed in rules.dismissals if rules else bool(answer.dismissed)


def _is_identical(one: Finding, other: Finding) -> bool:
    return _key(one) == _key(other) and one.line == other.line


def _has_its_title(one: Finding, other: Finding) -> bool:
    return one.title.casefold() == other.title.casefold() and one.file in ("", other.file)


def _is_at_its_place(one: Finding, other: Finding) -> bool:
    return bool(one.file and one.line) and (one.file, one.line) == (other.file, other.line)


def _reads_like_it(one: Finding, other: Finding) -> bool:
    return one.file == other.file and reads_alike(one.title, other.title)


def remarks(standing: Standing) -> list[str]:
    """All that this session has ruled out, for a person to look over."""
    register = _register(standing)
    lines = []
    if new := register.new() if register else []:
        lines.append("New exceptions; delete any that you disagree with:")
        lines += [f"- {entry.path}: {entry.description}. {entry.reason}".strip() for entry in new]
    if others := _removed_unrecorded(standing):
        lines.append("Removed with no exception recorded, so the next session may find them again:")
        lines += [f"- {finding}" for finding in others]
    return lines
