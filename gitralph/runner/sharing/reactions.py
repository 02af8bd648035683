"""What follows a run's events: the user's commands, and pushes. Neither can hold up or harm the session."""

import json
import threading
from queue import SimpleQueue

from gitralph import process
from gitralph.errors import ExitCode, RalphError
from gitralph.git import Repo
from gitralph.git.remote import Remote
from gitralph.runner.events import Emit, Ending, Event, Landed, Notice, Opened
from gitralph.session import pushing
from gitralph.session.address import Address
from gitralph.session.store import Session
from gitralph.text import one_line
from gitralph.workflow import consent

_COMMAND_SECONDS = 30


class Reactions:
    """Works off events in order, on a thread of its own. `close` waits for the last."""

    def __init__(self, address: Address, emit: Emit) -> None:
        self._address, self._emit = address, emit
        self._queue: SimpleQueue[Landed | Ending | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()
        self._has_run = False

    def __call__(self, event: Event) -> None:
        self._has_run |= isinstance(event, Opened)
        refused = isinstance(event, Ending) and event.code == ExitCode.CANNOT_RUN and not self._has_run
        if isinstance(event, Landed | Ending) and not refused:
            self._queue.put(event)

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join()

    def _work(self) -> None:
        shared = self._address.repo
        repo = Repo(shared.root, shared.git_dir, shared.common_dir)  # pygit2's objects are for one thread
        session = Session(Address(repo, self._address.name))
        while event := self._queue.get():
            try:
                if session.address.exists():
                    self._react(session, event)
            except (RalphError, OSError) as error:
                self._emit(Notice(f"Could not act on an event: {one_line(str(error))}"))
        repo.refs.close()

    def _react(self, session: Session, event: Landed | Ending) -> None:
        session.refresh()
        settings, name = session.settings, _name(event)
        command = getattr(settings.on, name)
        if not (command or settings.push_after_commit) or consent.pending(session):
            return
        if settings.push_after_commit:
            try:
                pushing.push(session, Remote.named(session.repo, settings.remote, attended=False))
            except RalphError as error:
                self._emit(Notice(f"Not pushed: {one_line(error.message, 400)}"))
        if command:
            done = process.run(
                process.shell(command),
                cwd=session.repo.root,
                env=process.child_env(),
                supervision=process.Supervision(f"{session.repo.common_dir}:on", threading.Event()),
                timeout=_COMMAND_SECONDS,
                stdin=session.secrets.scrub(_payload(session, event)),
            )
            if not done.ok:
                how = "timed out" if done.timed_out else f"exited {done.code}"
                self._emit(Notice(f"The command on.{name} {how}. {one_line(done.tail[-300:])}".strip()))


def _name(event: Landed | Ending) -> str:
    if isinstance(event, Landed):
        return "iteration"
    return "needs_person" if event.code == ExitCode.NEEDS_PERSON else "finished"


def _payload(session: Session, event: Landed | Ending) -> bytes:
    facts: dict[str, object] = {
        "event": _name(event),
        "session": session.name,
        "branch": session.address.short_branch,
        "cost_usd": session.state.spend.cost_usd,
    }
    if isinstance(event, Landed):
        record = event.record
        facts |= record.model_dump(include={"step", "task", "title", "result", "proof", "commit", "summary"})
        facts |= {"iteration": record.number, "done": event.done, "total": event.total}
        facts["message"] = one_line(f"Iteration {record.number} {record.result}. {record.title}")
    else:
        facts |= {"exit_code": event.code, "message": event.headline, "details": event.details}
        facts["next"] = [suggestion.command for suggestion in event.suggestions]
    return json.dumps(facts).encode() + b"\n"
