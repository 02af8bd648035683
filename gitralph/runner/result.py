"""The result file that an agent may write."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from gitralph.process import Secrets
from gitralph.session.records import Finding
from gitralph.text import decoded, head, one_line, printable
from gitralph.workflow.briefing import RESULT_FILE

FILE_LIMIT = 2_000_000
SEVERITIES = ("CRITICAL", "HIGH", "MEDIUM", "LOW")


class Malformed(Exception):
    """The turn's output cannot be used; the text is feedback for the next attempt."""


def _without_nulls(data: Any) -> Any:
    """Agents write null or false for a key that does not apply."""
    return (
        {key: value for key, value in data.items() if value is not None and value is not False}
        if isinstance(data, dict)
        else data
    )


class AgentResult(BaseModel):
    model_config = ConfigDict(defer_build=True, str_strip_whitespace=True)

    status: Literal["done", "blocked", "manual"] = "done"
    summary: str = ""
    reason: str = ""
    question: str = ""
    learnings: list[str] = []
    verdict: str = ""
    findings: list[Finding] | None = None
    suggests: dict[str, str | None] = {}

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        data = _without_nulls(data)
        if isinstance(data, dict) and isinstance(data.get("findings"), list):
            data["findings"] = [_without_nulls(finding) for finding in data["findings"]]
        return data

    @field_validator("summary", "reason", "question")
    @classmethod
    def _bounded(cls, text: str) -> str:
        return printable(head(text, 4000))

    @field_validator("learnings")
    @classmethod
    def _short_lines(cls, learnings: list[str]) -> list[str]:
        return [line for text in learnings[:10] if (line := one_line(text, 300))]

    @field_validator("findings")
    @classmethod
    def _most_severe_first(cls, findings: list[Finding]) -> list[Finding]:
        for finding in findings:
            finding.severity = one_line(finding.severity, 20).upper()
            finding.file = one_line(finding.file, 300)
            finding.title = one_line(finding.title.strip() or finding.detail, 300) or "(untitled)"
            finding.group, finding.dismissed = one_line(finding.group, 80), one_line(finding.dismissed, 40)
            finding.detail = printable(head(finding.detail, 2000))
        rank = {severity: index for index, severity in enumerate(SEVERITIES)}
        return sorted(findings, key=lambda finding: rank.get(finding.severity, len(rank)))[:500]


def read_output(workspace: Path, path: str, secrets: Secrets) -> bytes | None:
    """A file that the agent wrote. A link could lead us to read what its sandbox hides."""
    file = workspace / path
    if not file.is_file() or not file.resolve().is_relative_to(workspace.resolve()):
        return None
    if file.stat().st_size > FILE_LIMIT:
        raise Malformed(f"{path} is larger than {FILE_LIMIT // 10**6} MB. Write it more briefly.")
    return secrets.scrub(file.read_bytes())


def read_result(workspace: Path, secrets: Secrets) -> AgentResult:
    data = read_output(workspace, RESULT_FILE, secrets)
    if data is None:
        return AgentResult()
    try:
        return AgentResult.model_validate_json(decoded(data))
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "the file"
        raise Malformed(f"{RESULT_FILE} cannot be used: {where}: {fault['msg']}. Write it again.") from None
