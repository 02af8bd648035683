"""Delivering a session as a pull request: tick, push, open or update, and answer the review."""

from dataclasses import replace

from gitralph.errors import ExitCode, RalphError
from gitralph.forge import forks, markdown, pulls, reviews
from gitralph.forge.gh import Api, NoForge
from gitralph.forge.pulls import Pull
from gitralph.git import short_name
from gitralph.git.remote import Remote
from gitralph.runner.endings import SYNC
from gitralph.runner.events import Ending, Suggestion
from gitralph.runner.finishing import closing, description, squash
from gitralph.runner.ledger import Ledger
from gitralph.session import delivery, pushing
from gitralph.session.delivery import Proposal, Request
from gitralph.session.store import Session
from gitralph.workflow.position import Finish
from gitralph.workflow.standing import Standing


def remote_of(standing: Standing) -> Remote:
    return Remote.named(standing.repo, standing.settings.remote)


def is_complete(standing: Standing) -> bool:
    return isinstance(standing.action, Finish) and not standing.progress.open


def api_of(standing: Standing) -> Api:
    """The repository that has the session's pull request, whichever this clone would choose for a new one."""
    remote = remote_of(standing)
    if known := delivery.proposal(standing.session):
        own = Api.of(remote)
        if own.holds(known.url):
            return own
        if (parent := forks.parent_of(own)) and parent.holds(known.url):
            return parent
    return forks.chosen(remote)


def current(api: Api, session: Session) -> Pull | None:
    """The open pull request, whoever opened it; else the last one that we did."""
    if pull := pulls.find_open(api, session.address.short_branch):
        return pull
    known = delivery.proposal(session)
    return pulls.get(api, known.number) if known and api.holds(known.url) else None


def close_if_merged(ledger: Ledger) -> Ending | None:
    """A session that went on after its pull request was merged stays open, for another."""
    standing, repo = ledger.standing, ledger.standing.repo
    if not delivery.proposal(standing.session):
        return None
    try:
        api = api_of(standing)
    except NoForge:
        return None
    pull = current(api, standing.session)
    if not (pull and pull.merged_at):
        return None
    head = pull.head.sha
    if head not in repo.objects:  # someone added to it on the forge, and its branch may be gone
        saved = standing.session.address.saved(head)
        forks.as_remote(api, remote_of(standing)).fetch({f"refs/pull/{pull.number}/head": saved})
    if not repo.is_ancestor(standing.tip, head) and repo.objects.tree_of(head) != standing.tree:
        return None
    update = f"gh repo sync --source {api.full_name}" if api.fork else "git pull"
    return closing.close(
        ledger, f"Merged on GitHub: {pull.html_url}.", Suggestion(update, "get it, with the ticks")
    )


def publish(ledger: Ledger, *, complete: bool) -> Ending:
    """`complete` says that no work remains and the final gates have passed."""
    standing, session = ledger.standing, ledger.standing.session
    remote = remote_of(standing)
    if not (fork := _fork_with_changes(standing)):
        code = ExitCode.FINISHED if complete else ExitCode.WORK_REMAINS
        return Ending(code, "Nothing to propose: the session has changed no file.")
    _commit_ticks(ledger, fork)
    pushing.push(session, remote)
    try:
        api, existing = _destination(standing)
    except NoForge as why:
        return _to_paste(standing, remote, why, complete)
    pull = _open_or_update(api, standing, existing, complete)
    _answer(api, standing)
    pushing.push(session, remote)  # the state now knows the pull request and the replies
    kind = "draft pull request" if pull.draft else "pull request"
    details = []
    if flagged := standing.progress.flagged:
        details.append(f"Flagged changes, listed first in it: {len(flagged)}.")
    following = SYNC if complete else Suggestion("git ralph start --finish pr", "go on, and update it")
    headline = (
        f"{'Updated' if existing else 'Opened'} {kind} {pull.html_url}. {closing.tally(standing)}".strip()
    )
    return Ending(ExitCode.FINISHED, headline, details, [following])


def with_draft(ledger: Ledger, ending: Ending) -> Ending:
    """A run with `--finish pr` that ends with work left shows what it has as a draft."""
    standing = ledger.standing
    unfinished = ending.code in (ExitCode.WORK_REMAINS, ExitCode.NEEDS_PERSON)
    if standing.settings.finish != "pr" or not unfinished or not _fork_with_changes(standing):
        return ending
    try:
        said = publish(ledger, complete=False).headline
    except RalphError as error:  # why the run ended matters more
        said = f"No draft was published: {error.message}"
    return replace(ending, details=[*ending.details, said])


def _fork_with_changes(standing: Standing) -> str | None:
    fork = standing.fork_point(standing.session.base_tip())
    changed = standing.progress.done or standing.tree != standing.repo.objects.tree_of(fork)
    return fork if changed or delivery.proposal(standing.session) else None


def _commit_ticks(ledger: Ledger, fork: str) -> None:
    standing = ledger.standing
    tree = squash.build(standing, fork, commit_untracked=True).tree
    if tree != standing.tree:
        message = delivery.message(standing.session.name)
        ledger.advance(standing.tip, standing.repo.write_commit(tree, [standing.tip], message, public=True))
        standing.refresh()


def _to_paste(standing: Standing, remote: Remote, why: NoForge, complete: bool) -> Ending:
    address = standing.session.address
    body = description.body(standing, pulls.BODY_LIMIT, complete=complete)
    file = address.local_file("pr.md")
    file.write_text(body + "\n", encoding="utf-8")
    headline = f"Pushed {address.short_branch} to {remote.name}. The text for its pull request is in {file}."
    return Ending(ExitCode.FINISHED, headline, [why.message, f"\n{description.title(standing)}\n\n{body}"])


def _destination(standing: Standing) -> tuple[Api, Pull | None]:
    """An open pull request stays where it is. A new one goes where this clone's user has chosen."""
    api, branch = api_of(standing), standing.session.address.short_branch
    if pull := pulls.find_open(api, branch):
        return api, pull
    if not delivery.proposal(standing.session):
        return api, None
    api = forks.chosen(remote_of(standing))
    return api, pulls.find_open(api, branch)


def _open_or_update(api: Api, standing: Standing, existing: Pull | None, complete: bool) -> Pull:
    session = standing.session
    known, title = delivery.proposal(session), description.title(standing)
    before, after = markdown.around(existing.body if existing else None)
    room = pulls.BODY_LIMIT - markdown.size(before + after)
    body = before + description.body(standing, room, complete=complete, fork=api.fork) + after
    if existing:
        retitle = known and known.number == existing.number and known.title == existing.title
        pull = pulls.update(api, existing, title if retitle else existing.title, body, draft=not complete)
    else:
        base = short_name(session.state.base or "") or pulls.default_branch(api)
        pull = pulls.create(api, session.address.short_branch, base, title, body, draft=not complete)
    requests = known.requests if existing and known and known.number == pull.number else {}
    if (now := Proposal(number=pull.number, url=pull.html_url, title=title, requests=requests)) != known:
        verb = "Updated" if existing else "Opened"
        session.write(f"{verb} pull request {pull.number}", lambda draft: delivery.store(draft, now))
    return pull


def _answer(api: Api, standing: Standing) -> None:
    proposal = delivery.proposal(standing.session)
    assert proposal
    for request in proposal.to_answer(standing.progress.done):
        thread = request.about if request.kind == "thread" else None
        reviews.reply(api, proposal.number, _reply(standing, request), thread)
        request.answered = True
        standing.session.write(
            f"Reply for task {request.task}", lambda draft: delivery.store(draft, proposal)
        )


def _reply(standing: Standing, request: Request) -> str:
    record = standing.progress.done[request.task]
    commit = standing.history.commit_of(record)
    changed = standing.repo.objects.changes_of(commit)
    lead = "Addressed in" if changed else "No change was made; see"
    text = f"{lead} {commit.oid} ({record.proof or 'passed'})."
    if request.kind == "review":
        text = f"On {request.about}: {text}"
    if said := markdown.inert(" ".join(filter(None, (record.summary, record.reason))), 1500):
        text += f"\n\n> {said}"
    return text
