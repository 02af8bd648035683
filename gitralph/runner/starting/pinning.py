"""Writing a start into the session: its branch, settings, gates and tasks."""

from collections.abc import Mapping
from functools import partial

from gitralph.git import EMPTY_TREE, Entry, Update
from gitralph.runner import steering
from gitralph.runner.context import Context
from gitralph.runner.events import Notice
from gitralph.runner.ledger import Ledger
from gitralph.runner.recovery import recover
from gitralph.runner.starting.baseline import choose_gates
from gitralph.runner.starting.opening import Opening
from gitralph.session import lifecycle, worktree
from gitralph.session.store import Draft, Session
from gitralph.text import one_line
from gitralph.workflow import consent
from gitralph.workflow.carrying import edited_twice
from gitralph.workflow.intake import dropped, is_another_branchs, take_in
from gitralph.workflow.standing import Standing


def create(session: Session, opening: Opening) -> None:
    state = opening.state.model_copy(deep=True)
    if not state.start:  # a branch needs a commit to start from, and the user's stays unborn
        state.start = session.repo.write_commit(EMPTY_TREE, [], "chore: start from nothing\n", public=True)
    what = one_line(state.goal or state.task_file or state.workflow, 80)
    if session.address.folder.exists():  # of an earlier repository at this path
        lifecycle.remove_folders(session.address)
    consent.started_here(session.address, state)
    session.create(Draft(state, f"Open session {state.name}: {what}"))


def resume(context: Context, session: Session, opening: Opening) -> Ledger:
    """Complete what a crash left, then pin this start's settings, files and gates."""
    _place_branch(session, follow_head=not opening.is_new)
    standing = Standing(session, opening.workflow)
    ledger = Ledger(standing, context.emit)
    recover(context, ledger)
    gates = choose_gates(context, standing.tree, session.state.gates if opening.keeps_gates else [])

    def pin(draft: Draft) -> None:
        state, wanted = draft.state, opening.state
        state.settings, state.file_settings = wanted.settings, wanted.file_settings
        state.options = wanted.options
        state.gates, state.granted = gates, state.iterations
        draft.files |= {f"supplied/{step}": data for step, data in opening.supplied.items()}
        take_in(standing, draft)

    was_open = standing.progress.open
    session.write("Pin the settings, gates and tasks", pin)
    consent.note_files(session)
    ledger.refresh_views("Start the run" if opening.is_new else "Resume the run")
    if gone := dropped(standing, was_open):
        context.emit(Notice(gone))
    _merge_edits(context, ledger)
    if opening.first:
        steering.enter(ledger, opening.first)
    return ledger


def _merge_edits(context: Context, ledger: Ledger) -> None:
    """Bring to the branch what the user wrote in a document that a step has changed too."""
    standing, repo = ledger.standing, context.repo
    if is_another_branchs(repo, standing.session.state):
        return
    for name, path, theirs, merged in list(edited_twice(standing)):
        if merged != repo.read_file(standing.tree, path):
            steering.edit_artifact(ledger, name, merged)
            context.emit(Notice(f"Took in your changes to {path}."))
        taken = {f"carried/{path}": repo.store_file(path, theirs)}
        standing.session.write(f"Take in {path}", partial(_put, taken))


def _put(files: Mapping[str, Entry], draft: Draft) -> None:
    draft.files |= files


def _place_branch(session: Session, *, follow_head: bool) -> None:
    """Until its first iteration, a session has the branch made for it, at the base's latest commit."""
    address, refs, state = session.address, session.repo.refs, session.state
    if state.iterations:
        return
    tip = refs.get(address.branch)
    if tip is None:
        refs.update(Update(address.branch, tip := state.start, None))
    latest = session.base_tip() if follow_head and tip == state.start else None
    if latest and latest != tip:
        worktree.move_branch(address, tip, latest)
        session.write(
            "Start from the base's latest commit", lambda draft: setattr(draft.state, "start", latest)
        )
    if (pinned := refs.get(address.pin(0))) != session.state.start:
        refs.update(Update(address.pin(0), session.state.start, pinned))
