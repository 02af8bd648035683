"""Turning a pull request's review comments and failed checks into tasks, once each."""

import re

from gitralph.forge import reviews
from gitralph.forge.gh import Api
from gitralph.forge.pulls import Pull
from gitralph.forge.reviews import Item
from gitralph.runner.ledger import Ledger
from gitralph.session import delivery
from gitralph.session.delivery import Proposal, Request
from gitralph.session.store import Draft
from gitralph.text import count, one_line
from gitralph.workflow import plans
from gitralph.workflow.standing import Standing

_TITLES = {
    "thread": "Address the review comment on {}",
    "review": "Address the review by {}",
    "check": "Repair the failed check {}",
}


def new_items(standing: Standing, items: list[Item]) -> list[Item]:
    known = delivery.proposal(standing.session)
    requests = known.requests if known else {}
    still_open = {task.id for task in standing.progress.open}
    in_hand = {r.about for r in requests.values() if r.kind == "check" and r.task in still_open}
    return [i for i in items if i.key not in requests and not (i.kind == "check" and i.about in in_hand)]


def as_task(item: Item, text: str) -> tuple[str, str]:
    # Nothing that reads as a tag or a dependency.
    place = one_line(re.sub(r"[^\w./:-]+", " ", item.place), 120)
    # A body that holds a heading is added as a block of code, so no line of it is a field such as Verify.
    return _TITLES[item.kind].format(place), f"# From the pull request\n{text}"


def add(api: Api, ledger: Ledger, pull: Pull, items: list[Item]) -> None:
    """One write holds the tasks and the record of where they came from, so a crash cannot add them twice."""
    standing, session = ledger.standing, ledger.standing.session
    texts = {item.key: as_task(item, reviews.full_text(api, item)) for item in items}

    def change(draft: Draft) -> None:
        standing.refresh()
        plan, known = standing.require_plan(), delivery.proposal(session)
        if not known or known.number != pull.number:
            known = Proposal(number=pull.number, url=pull.html_url, title="")
        task_list = plan.tasks
        for item in new_items(standing, items):
            task_list, added = plans.with_task(session, task_list, *texts[item.key])
            known.requests[item.key] = Request(kind=item.kind, about=item.about, task=added.id)
        draft.files |= plan.revised(task_list).files()
        delivery.store(draft, known)

    session.write(f"Add {count(len(items), 'task')} from pull request {pull.number}", change)
    ledger.refresh_views("Update the views")
