"""Delivering a session as a pull request: tick, push, open or update, and answer the review."""

from dataclasses import replace

from gitralph.errors import ExitCode, RalphError
from gitralph.forge import markdown, pulls, reviews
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


def current(api: Api, session: Session) -> Pull | None:
    """The open pull request, whoever opened it; else the last one that we did."""
    if pull := pulls.find_open(api, session.address.short_branch):
        return pull
    known = delivery.proposal(session)
    ours = known and f"/{api.owner}/{api.name}/".lower() in known.url.lower()
    return pulls.get(api, known.number) if known and ours else None


def close_if_merged(ledger: Ledger, pull: Pull | None = None) -> Ending | None:
    """A session that went on after its pull request was merged stays open, for another."""
    standing, repo = ledger.standing, ledger.standing.repo
    if pull is None and delivery.proposal(standing.session):
        try:
            pull = current(Api.of(remote_of(standing)), standing.session)
        except NoForge:
            return None
    if not (pull and pull.merged_at):
        return None
    head = pull.head.sha
    if head not in repo.objects:  # someone added to it on the forge, and its branch may be gone
        remote_of(standing).fetch({f"refs/pull/{pull.number}/head": standing.session.address.saved(head)})
    if not repo.is_ancestor(standing.tip, head) and repo.objects.tree_of(head) != standing.tree:
        return None
    return closing.close(
        ledger, f"Merged on GitHub: {pull.html_url}.", Suggestion("git pull", "get it, with the ticks")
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
        api = Api.of(remote)
    except NoForge as why:
        return _to_paste(standing, remote, why, complete)
    pull, verb = _open_or_update(api, standing, complete)
    _answer(api, standing)
    pushing.push(session, remote)  # the state now knows the pull request and the replies
    kind = "draft pull request" if pull.draft else "pull request"
    details = [f"Flagged changes, listed first in it: {len(standing.progress.flagged)}."] * bool(
        standing.progress.flagged
    )
    following = SYNC if complete else Suggestion("git ralph start --finish pr", "go on, and update it")
    headline = f"{verb} {kind} {pull.html_url}. {closing.tally(standing)}".strip()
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
    body, file = description.body(standing, pulls.BODY_LIMIT, complete=complete), address.local_file("pr.md")
    file.write_text(body + "\n", encoding="utf-8")
    headline = f"Pushed {address.short_branch} to {remote.name}. The text for its pull request is in {file}."
    return Ending(ExitCode.FINISHED, headline, [why.message, f"\n{description.title(standing)}\n\n{body}"])


def _open_or_update(api: Api, standing: Standing, complete: bool) -> tuple[Pull, str]:
    session = standing.session
    known, title = delivery.proposal(session), description.title(standing)
    pull = pulls.find_open(api, session.address.short_branch)
    before, after = markdown.around(pull.body if pull else None)
    room = pulls.BODY_LIMIT - markdown.size(before + after)
    body = before + description.body(standing, room, complete=complete) + after
    if pull:
        retitle = known and known.number == pull.number and known.title == pull.title
        verb, pull = (
            "Updated",
            pulls.update(api, pull, title if retitle else pull.title, body, draft=not complete),
        )
    else:
        base = short_name(session.state.base or "") or pulls.default_branch(api)
        verb, pull = (
            "Opened",
            pulls.create(api, session.address.short_branch, base, title, body, draft=not complete),
        )
    requests = known.requests if known and known.number == pull.number else {}
    if (now := Proposal(number=pull.number, url=pull.html_url, title=title, requests=requests)) != known:
        session.write(f"{verb} pull request {pull.number}", lambda draft: delivery.store(draft, now))
    return pull, verb


def _answer(api: Api, standing: Standing) -> None:
    proposal = delivery.proposal(standing.session)
    assert proposal
    for request in proposal.requests.values():
        if request.kind != "check" and not request.answered and request.task in standing.progress.done:
            thread = request.about if request.kind == "thread" else None
            reviews.reply(api, proposal.number, _reply(standing, request), thread)
            request.answered = True
            standing.session.write(f"Reply for task {request.task}", lambda d: delivery.store(d, proposal))


def _reply(standing: Standing, request: Request) -> str:
    record = standing.progress.done[request.task]
    commit = standing.history.commit_of(record)
    changed = standing.repo.objects.changes_of(commit)
    lead = f"{'Addressed in' if changed else 'No change was made; see'} {commit.oid} ({record.proof or 'passed'})."
    about = f"On {request.about}: " * (request.kind == "review")
    said = markdown.inert(" ".join(filter(None, (record.summary, record.reason))), 1500)
    return about + lead + f"\n\n> {said}" * bool(said)
