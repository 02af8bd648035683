"""Commit messages and notes: writing them so that they read well, and reading back what they claim."""

import re
import textwrap
from typing import NamedTuple

from gitralph.session.records import Finding, GateRun, Record
from gitralph.text import dollars, duration, head, one_line, printable

_CONVENTIONAL = re.compile(r"[a-z]+(\([^()]*\))?!?: \S")
_TRAILER = re.compile(r"^Ralph-(Session|Iteration|Task): *(\S+) *$", re.MULTILINE | re.IGNORECASE)
_REVERT = re.compile(r"^This reverts commit ([0-9a-f]{7,40})\b", re.MULTILINE)
_CLOSING = re.compile(
    r"\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(:?\s+)(?=\S*#\d|https?://|gh-\d)", re.IGNORECASE
)
_MENTION = re.compile(r"(?<!\w)@(?=\w)")
_SKIP_CI = re.compile(r"\[((?:skip|no)[ -](?:ci|actions)|(?:ci|actions) skip)\]", re.IGNORECASE)
_TYPE_BY_VERB = {
    "fix": ("fix", "repair", "correct"),
    "docs": ("document", "describe", "explain"),
    "refactor": ("refactor", "rename", "extract", "simplify", "move"),
    "test": ("test", "verify"),
    "chore": ("bump", "upgrade"),
}


class Claim(NamedTuple):
    """What a commit's trailers say that it is."""

    number: int | None
    task: str | None


def claims(message: str, session: str) -> list[Claim]:
    """One claim for each block of trailers, since a squash strings several together."""
    found = []
    for paragraph in message.split("\n\n")[1:]:
        trailers = [(key.lower(), value) for key, value in _TRAILER.findall(paragraph)]
        values = dict(trailers)
        if values.get("session", session) != session:
            continue
        text = values.get("iteration", "")
        number = int(text) if text.isdecimal() and len(text) < 10 else None
        tasks = [value for key, value in trailers if key == "task"]
        found += [Claim(number, task) for task in tasks]
        if not tasks and number is not None:
            found.append(Claim(number, None))
    return found


def reverted(message: str) -> list[str]:
    return _REVERT.findall(message)


def defuse(text: str) -> str:
    """Agent text that cannot make a forge mention someone, close an issue or skip its checks."""
    text = _MENTION.sub("@\u200b", text)
    return _SKIP_CI.sub(r"(\1)", _CLOSING.sub(r"\1\2issue ", text))


def quote(text: str, limit: int = 2000) -> str:
    """No quoted line can pose as a trailer or a revert line."""
    lines = defuse(printable(head(text.strip(), limit))).split("\n")
    return "\n".join(f"> {line}".rstrip() for line in lines)


def wrap(text: str, indent: str = "") -> str:
    """Within the width that git's readers, and commit linters, expect."""
    wrapper = textwrap.TextWrapper(
        72, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(wrapper.fill(line) for line in text.split("\n"))


def conventional(title: str, kind: str = "") -> str:
    """A subject line. It always starts with a type, so it cannot pose as a trailer either."""
    title = one_line(title, 200)
    if not _CONVENTIONAL.match(title):
        verb = title.partition(" ")[0]
        kind = kind or next((k for k, verbs in _TYPE_BY_VERB.items() if verb.lower() in verbs), "feat")
        title = f"{kind}: {title[:1].lower() + title[1:] if verb.istitle() else title}".removesuffix(".")
    return one_line(title, 100)


def label(record: Record) -> str:
    return f"task {record.task}" if record.task else record.step


def commit_message(session: str, record: Record, subject: str) -> str:
    if not record.accepted:
        subject = conventional(f"{label(record)} {record.result}: {record.title}".removesuffix(": "), "chore")
    told = (("", record.summary), ("Reason:\n", record.reason), ("Question:\n", record.question))
    paragraphs = [defuse(subject), *(lead + quote(wrap(text)) for lead, text in told if text)]
    if record.feedback:
        paragraphs.append(quote(record.feedback, 600))
    if record.flags:
        paragraphs.append("Flagged:\n" + quote("\n".join(map(str, record.flags))))
    trailers = {
        "Session": session,
        "Iteration": record.number,
        "Step": record.step,
        "Task": record.task,
        "Result": record.result,
        "Proof": record.proof,
        "Verdict": record.verdict if record.accepted else "",
    }
    paragraphs.append("\n".join(f"Ralph-{key}: {value}" for key, value in trailers.items() if value))
    return "\n\n".join(paragraphs) + "\n"


def outcome(record: Record) -> str:
    return ", ".join(word for word in (record.result, record.proof, record.verdict) if word)


def headline(record: Record) -> str:
    return one_line(f"Iteration {record.number}, {label(record)}: {outcome(record)}. {record.title}", 120)


def finding_line(finding: Finding) -> str:
    return f"- {finding.severity} {finding}" if finding.severity else f"- {finding}"


def gate_line(run: GateRun) -> str:
    facts = [f"{run.tests} tests"] if run.tests is not None else []
    facts.append("seen before" if run.cached else duration(run.seconds))
    return f"{one_line(run.name, 80)}: {run.status} ({', '.join(facts)})"


def note(record: Record) -> str:
    spend = record.spend
    lines = [headline(record), *(f"Gate {gate_line(run)}" for run in record.gates)]
    lines += [one_line(notice) for notice in record.notices]
    if spend.turns:
        tokens = "unknown"
        if spend.input_tokens is not None:
            tokens = (
                f"{spend.input_tokens} in, {spend.cached_tokens or 0} cached, {spend.output_tokens or 0} out"
            )
        lines.append(
            f"Agent: {one_line(record.engine, 80)}, attempt {record.attempt}, {duration(spend.seconds)}"
        )
        lines.append(f"Tokens: {tokens}. Cost: {dollars(spend.cost_usd)}")
    lines.append(f"Time: {duration(record.seconds)}")
    return "\n".join(lines) + "\n"
