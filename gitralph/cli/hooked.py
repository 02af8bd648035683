"""What the git hooks do, once their scripts have found that there may be something to do."""

import os
import re
import shlex
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from gitralph import process, tasks
from gitralph.cli.shared import here, project, standing_of
from gitralph.config import load as load_settings
from gitralph.errors import ExitCode, RalphError
from gitralph.git.remote import Remote
from gitralph.session import pushing
from gitralph.session.address import BRANCH_PREFIX, Address, session_names
from gitralph.session.lock import runner_lock, runner_pid
from gitralph.session.messages import claims
from gitralph.session.mirror import Diverged
from gitralph.session.store import Session
from gitralph.text import one_line, printable
from gitralph.workflow.standing import Standing

# `git commit` sets these for its hooks; a run that kept them would put that commit's name and date on its own.
_OF_THE_COMMIT = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE", "GIT_EDITOR", "PRE_COMMIT")


def _tell(text: str) -> None:
    click.echo(f"git ralph: {printable(text)}", err=True)


def _session_of(ref: str | None) -> Session | None:
    address = Address(project(), (ref or "").removeprefix(BRANCH_PREFIX))
    return Session(address) if ref == address.branch and address.exists() else None


def _open_here() -> Session | None:
    session = _session_of(here().current_branch())
    return session if session and session.state.status == "open" else None


def offer_trailer(file: str, source: str = "") -> None:
    """Offered, never imposed: a commit that claimed a task unasked could tick a box for unrelated work."""
    session = _open_here()
    if not session or source in ("merge", "squash"):
        return
    standing, text = Standing(session), Path(file).read_text(encoding="utf-8", errors="surrogateescape")
    if not standing.plan or claims(text, session.name):
        return
    claimed = {claim.task for claim in standing.unchecked}
    running = session.state.running.values() if runner_pid(session.address) is not None else ()
    taken = {job.task for job in running if job.task}
    task = next(iter(tasks.ready(standing.plan.tasks, standing.progress.settled | claimed, taken)), None)
    if not task:
        return
    trailer = f"Ralph-Task: {task.id}"
    about = f"If this commit does task {task.id} ({one_line(task.title, 50)})"
    config = here().config
    mark = config.get("core.commentstring") or config.get("core.commentchar", "#")
    strips_comments = config.get("commit.cleanup", "default") in ("default", "strip") and mark != "auto"
    if os.environ.get("GIT_EDITOR") == ":" or not strips_comments:  # git's sign that no editor will open
        if not (
            standing.settings.drive or load_settings(session.repo.root).drive
        ):  # else an agent is quicker
            _tell(f"{about}, say so:\n  git commit --amend --no-edit --trailer {shlex.quote(trailer)}")
        return
    first_comment = re.search(f"(?m)^{re.escape(mark)}", text)
    end = first_comment.start() if first_comment else len(text)
    message, comments = text[:end], text[end:]
    offer = f"{mark} {about}, uncomment the next line:\n{mark}{trailer}\n{mark}\n"
    Path(file).write_text(
        f"{message.rstrip()}\n\n{offer}{comments}", encoding="utf-8", errors="surrogateescape"
    )


def wake() -> None:
    from gitralph.runner.starting.choosing import StartRequest
    from gitralph.runner.starting.opening import prepare
    from gitralph.workflow import consent

    if not (session := _open_here()):
        return
    opening = prepare(session.repo, StartRequest(name=session.name))
    if not opening.settings.drive:
        if Standing(session).unchecked and runner_pid(session.address) is None:
            _tell("`git ralph start` checks this commit, and goes on.")
        return
    consent.require(session, opening.state)
    environment = {name: value for name, value in process.child_env().items() if name not in _OF_THE_COMMIT}
    os.environ.clear()
    os.environ.update(environment)
    argv = [sys.executable, "-P", "-m", "gitralph", "hooks", "run", "drive", session.name]
    process.detach(argv, cwd=session.repo.root, log=session.address.local_file("log"))
    _tell("the runner takes it from here. Follow it with `git ralph watch`.")


def drive(name: str) -> int:
    """A runner that is there sees the commit itself, unless it is about to end; so wait and see."""
    from gitralph.cli.run_options import Mode
    from gitralph.cli.running import run
    from gitralph.runner.starting.choosing import StartRequest

    standing = standing_of(name)
    session = standing.session
    while runner_pid(session.address) is not None:
        time.sleep(0.5)
        standing.refresh()
        if not standing.unchecked:
            return 0
    if session.refresh().state.status != "open":
        return 0
    return run(StartRequest(name=name, stop_after=session.state.options.stop_after), Mode())


def after_rewrite(kind: str = "") -> None:
    from gitralph.runner.ledger import Ledger

    if session := _open_here():
        Ledger(Standing(session)).restore_notes()
        if kind == "rebase":  # an amend has woken it already, as a commit
            wake()


def close_merged() -> None:
    from gitralph.runner.finishing import closing
    from gitralph.runner.ledger import Ledger

    repo = project()
    for address in (Address(repo, name) for name in session_names(repo)):
        if not address.local_file("signs").exists() or runner_pid(address) is not None:
            continue
        try:
            with runner_lock(address):
                if (session := Session(address)).state.status != "open":
                    pushing.watch_for_squash(session)
                elif ending := closing.close_if_pulled(Ledger(Standing(session))):
                    _tell(" ".join([f"closed session {address.name}.", ending.headline, *ending.details]))
        except RalphError as error:
            _tell(f"{address.name}: {error.message}")


def push_state(remote: str, revision: str, ref: str) -> int:
    session = _session_of(ref)
    tip = here().refs.get(revision) if revision.strip("0") else None  # zeros delete the branch
    if not session or not tip or _is_dry_run():
        return 0
    # pre-commit runs its checks after us, so they must have their say on what we send, too.
    verify = bool(os.environ.pop("PRE_COMMIT_RUNNING_LEGACY", None) or os.environ.get("PRE_COMMIT"))
    try:
        pushing.push_along(session, Remote(session.repo, remote), tip, verify=verify)
    except RalphError as error:
        _tell(f"the state of session {session.name} was not pushed. {error.message}\n{error.hint}")
        return ExitCode.NEEDS_PERSON if isinstance(error, Diverged) else 0
    return 0


def _is_dry_run() -> bool:
    """Git runs the hook for `git push --dry-run` too, and does not tell it."""
    import psutil

    for parent in psutil.Process().parents():
        with suppress(psutil.Error):
            if parent.name().startswith("git") and "push" in (words := parent.cmdline()):
                return any(re.fullmatch(r"--dr[-a-z]*|-[fquvd46]*n[a-z46]*", word) for word in words)
    return False


HANDLERS: dict[str, Callable[..., int | None]] = {
    "prepare-commit-msg": offer_trailer,
    "post-commit": wake,
    "post-rewrite": after_rewrite,
    "post-merge": close_merged,
    "pre-push": push_state,
    "drive": drive,
}
