"""`start --issue N`: an issue's checklist is the task list; without one, its text is the goal."""

from dataclasses import replace

from gitralph import config, tasks
from gitralph.errors import ExitCode, RalphError
from gitralph.files import write_file
from gitralph.forge import forks, pulls
from gitralph.forge.gh import Api, ForgeError
from gitralph.git import Repo
from gitralph.git.remote import Remote
from gitralph.runner.finishing import description
from gitralph.runner.starting.choosing import StartRequest
from gitralph.session.address import Address, check_name
from gitralph.session.store import stored_state
from gitralph.tasks.reader import read_any
from gitralph.text import head, one_line, printable, without_comments
from gitralph.workflow import consent


def resolve(repo: Repo, request: StartRequest, number: int, *, trust: bool) -> StartRequest:
    """The issue is read once, when the session opens: later edits, which nobody here saw, change nothing."""
    address = Address(repo, check_name(repo, request.name or f"issue-{number}"))
    if (state := stored_state(repo, address.name)) and description.issue_number(state.goal) == number:
        if state.status == "open":
            return replace(request, name=address.name)
        if state.status != "cancelled":
            hint = f"Its session {address.name} is closed. Give another --name to do it again."
            raise RalphError(f"Issue {number} was already {state.status}.", hint)
    api = forks.chosen(Remote.named(repo, config.load(repo.root).remote))
    issue = _read(api, number)
    origin = description.issue_line(api, number)
    # What the page does not show, the user has not read.
    title, body = one_line(issue.title), printable(without_comments(issue.body or "")).strip()
    file = address.folder.with_name(f"{address.name}.issue") / f"issue-{number}.md"
    data = f"# {title}\n\n{body}\n".encode()
    if all(box.done for box in read_any(data, file.name, "box").tasks):
        goal = "\n\n".join(filter(None, (title, head(body, 20_000), origin)))
        return replace(request, name=address.name, goal=goal)
    commands = consent.commands_of(tasks.read(data, file.name, unit=request.flags.get("unit")))
    if commands and not trust and not pulls.can_write(api, issue.user):
        lead = f"Issue {number} is by someone not known to have write access, and would run these here:"
        raise RalphError(
            "\n  ".join([lead, *commands]), "If you trust them, add --trust.", ExitCode.NEEDS_PERSON
        )
    write_file(file, data)
    return replace(request, name=address.name, goal=f"{title}\n\n{origin}", prd=file)


def _read(api: Api, number: int) -> pulls.Issue:
    try:
        issue = pulls.issue(api, number)
    except ForgeError as error:
        if error.status not in (404, 410):
            raise
        raise RalphError(f"{api.full_name} has no issue {number}.", "See `gh issue list`.") from None
    if issue.pull_request:
        raise RalphError(f"{number} is a pull request, not an issue.", "See `gh issue list`.")
    return issue
