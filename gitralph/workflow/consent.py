"""What a session from elsewhere would run or loosen here, and the user's word on it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from gitralph import config, tasks
from gitralph.config import Settings, Values
from gitralph.errors import ExitCode, RalphError
from gitralph.session import memo
from gitralph.session.address import Address
from gitralph.session.memo import Files, Memo
from gitralph.session.records import State
from gitralph.session.store import Session
from gitralph.text import printable
from gitralph.workflow import plans
from gitralph.workflow.definition import FOLDER, leaves_project

# Any other setting needs consent, so that one which is added later is safe by default.
_HARMLESS = frozenset(
    "engine model effort unit jobs independent max_iterations max_attempts max_failures max_cost max_time "  # noqa: SIM905
    "timeout gate_timeout pause quick voices audit_after_complete fallback prices steps upstream".split()
)


def _line(what: str, value: object) -> str:
    """JSON shows every character, so that nothing can hide from the person who reads it."""
    text = json.dumps(value, ensure_ascii=False)
    return f"{what}: {text if text.isprintable() else json.dumps(value)}"


def _of_settings(values: Values, prefix: str = "") -> Iterator[str]:
    for key, value in values.items():
        field = None if prefix else Settings.model_fields.get(key)
        if field and (key in _HARMLESS or value == field.default or (key, value) == ("finish", "keep")):
            continue
        if isinstance(value, dict):
            yield from _of_settings(value, f"{prefix}{key}.")
        else:
            yield _line(printable(prefix + key), value)


def _of_session(session: Session, state: State) -> Iterator[str]:
    yield from _of_settings(state.settings)
    yield from (_line("gate", gate.command) for gate in state.gates)
    paths = [state.task_file, state.options.variables.get(FOLDER)]
    for path, entry in session.repo.objects.files(session.version.tree).items():
        # Every version counts: a revert can bring an old one back.
        if path.startswith("plans/") and path.endswith("/plan.json"):
            if plan := plans.load(session, int(path.split("/")[1])):
                paths.append(plan.path)
                yield from commands_of(plan.tasks)
        elif path.startswith("supplied/"):
            with suppress(RalphError):
                yield from commands_of(tasks.read(session.repo.objects.blob(entry.oid), "tasks.md"))
    for place in filter(leaves_project, filter(None, paths)):
        yield _line("file outside the project", str(PurePosixPath(place)))


def commands_of(task_list: tasks.TaskList) -> list[str]:
    verify = [_line("verify", task.verify) for task in task_list.tasks if task.verify]
    return [*(_line("gate", command) for command in task_list.commands), *verify]


def commands(session: Session, state: State | None = None) -> list[str]:
    return list(dict.fromkeys(_of_session(session, state or session.state)))


def memo_of(session: Session) -> Memo:
    """A session that came by some other way than `git ralph fetch` has no consent at all."""
    known = memo.read(session.address, session.state)
    return known or Memo(created=session.state.created, unconsented=commands(session))


def pending(session: Session, state: State | None = None) -> list[str]:
    """`state` is the session's as a start would pin it: what a flag replaces needs no consent."""
    unconsented = set(memo_of(session).unconsented)
    if not unconsented:
        return []
    unconsented -= set(_of_settings(config.file_values(session.repo.root)))
    return [line for line in commands(session, state) if line in unconsented]


def listing(name: str, lines: list[str]) -> str:
    return "\n  ".join([f"Session {name} was fetched, and would run or allow these here:", *lines])


def require(session: Session, state: State | None = None) -> None:
    if lines := pending(session, state):
        verb = "start" if session.state.status == "open" else "fetch"
        hint = f"If you trust them, run `git ralph {verb} --name {session.name} --trust`."
        raise RalphError(listing(session.name, lines), hint, ExitCode.NEEDS_PERSON)


def grant(session: Session, lines: list[str]) -> None:
    with memo.locked(session.address):
        known = memo_of(session)
        known.unconsented = sorted(set(known.unconsented) - set(lines))
        memo.write(session.address, known)


def grant_flags(session: Session, flags: Values) -> None:
    """What the user has just typed needs no second word."""
    typed = {*_of_settings(flags), _line("gate", flags.get("test_cmd"))}
    if lines := [line for line in memo_of(session).unconsented if line in typed]:
        grant(session, lines)


def started_here(address: Address, state: State) -> None:
    memo.write(address, Memo(created=state.created))


def own_files(session: Session) -> Files:
    repo, name = session.repo, session.state.task_file
    file = repo.root / name if name else None
    data = session.secrets.scrub(tasks.load(file)) if file and file.is_file() else None
    return Files(settings=config.file_values(repo.root), tasks=data)


def note_files(session: Session) -> None:
    """After a start has taken in this clone's files."""
    with memo.locked(session.address):
        if (known := memo.read(session.address, session.state)) and known.files:
            known.files = own_files(session)
            memo.write(session.address, known)
