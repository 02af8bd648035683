"""Which task waits for which, and what can be taken now."""

import heapq
import math
import re
from collections.abc import Iterator, Set
from fnmatch import fnmatchcase
from itertools import groupby

from gitralph.errors import RalphError
from gitralph.tasks.fields import RANGE
from gitralph.tasks.model import Document, Draft, Task, TaskList
from gitralph.text import one_line

# Two larger batches in a row are joined through one task, not by an edge for each pair.
_WIDE = 16


def _spelling(name: str) -> str:
    """`T004`, `t4` and `T-4` are the same id."""
    return re.sub(r"(?<![\d.])0+(?=\d)|[-\s]", "", name.casefold())


def named_dependencies(document: Document, name: str) -> list[list[int]]:
    """For each task, the positions of the tasks that it names."""
    drafts = document.drafts
    if not any(draft.needs for draft in drafts):
        return [[] for _ in drafts]
    places: dict[str, range] = {}
    owners = [(draft.own_id, range(n, n + 1)) for n, draft in enumerate(drafts)]
    owners += [(label.own_id, label.members) for label in document.labels]
    owners += [(draft.summary, range(n, n + 1)) for n, draft in enumerate(drafts)]
    owners += [(str(n + 1), range(n, n + 1)) for n, draft in enumerate(drafts) if not draft.own_id]
    for spell in (str, _spelling):
        for key, members in owners:
            if key:
                places.setdefault(spell(key), members)
    shapes = {re.sub(r"[\d.]+[a-z]?", "", _spelling(draft.own_id or "")) for draft in drafts}

    def find(draft: Draft, need: str) -> range:
        if members := places.get(need) or places.get(_spelling(need)):
            return members
        first, is_range, last = need.partition(RANGE)
        if is_range and (start := find(draft, first)) and (end := find(draft, last)):
            return range(start.start, end.stop)
        # Prose also depends on things that are not tasks, such as FR-003 or OAuth2.
        if document.template is None and re.sub(r"[\d.]+[a-z]?", "", _spelling(first)) not in shapes:
            draft.needs_only = False
            return range(0)
        raise RalphError(
            f"{name}, line {draft.line}: the task depends on `{one_line(need, 60)}`, which is no task here.",
            "Correct the id, or remove the dependency.",
        )

    named = []
    for position, draft in enumerate(drafts):
        found = [find(draft, need) for need in draft.needs]
        named.append([n for members in found for n in members if n != position or len(members) == 1])
    return named


def require_named(drafts: list[Draft], named: list[list[int]]) -> None:
    """Require the optional tasks that required ones name, which could otherwise never start."""
    pending = [position for position, draft in enumerate(drafts) if not draft.optional]
    while pending:
        for position in named[pending.pop()]:
            if drafts[position].optional:
                drafts[position].optional = False
                pending.append(position)


def ranking(drafts: list[Draft]) -> list[int]:
    """Positions in the order to take them: by parallel group, then priority, then place in the file."""
    keys, group = [], -math.inf
    by_group = any(draft.group is not None for draft in drafts)
    for draft in drafts:
        group = group if draft.group is None else draft.group
        priority = math.inf if draft.priority is None else draft.priority
        keys.append((group, by_group and draft.group is None, priority))
    return sorted(range(len(drafts)), key=keys.__getitem__)


def dependencies_first(
    drafts: list[Draft], ranked: list[int], named: list[list[int]], name: str
) -> list[int]:
    """`ranked`, with each task put off until after those that it names."""
    rank = {position: index for index, position in enumerate(ranked)}
    waiting = [len(needs) for needs in named]
    followers: list[list[int]] = [[] for _ in drafts]
    for position, needs in enumerate(named):
        for need in needs:
            followers[need].append(position)
    free = [index for index, position in enumerate(ranked) if not waiting[position]]
    sequence = []
    while free:
        sequence.append(position := ranked[heapq.heappop(free)])
        for follower in followers[position]:
            waiting[follower] -= 1
            if not waiting[follower]:
                heapq.heappush(free, rank[follower])
    if len(sequence) == len(drafts):
        return sequence
    trail: dict[int, int] = {}
    position = next(position for position in ranked if waiting[position])
    while position not in trail:
        trail[position] = len(trail)
        position = next(need for need in named[position] if waiting[need])
    cycle = " -> ".join(drafts[n].own_id or str(n + 1) for n in [*list(trail)[trail[position] :], position])
    raise RalphError(
        f"{name}, line {drafts[position].line}: tasks depend on each other in a cycle: {one_line(cycle)}.",
        "Remove one of these dependencies.",
    )


def all_dependencies(
    drafts: list[Draft], sequence: list[int], named: list[list[int]], independent: bool
) -> list[list[int]]:
    """What each task names, and what its place in `sequence` implies."""

    def batch_of(position: int) -> object:
        draft = drafts[position]
        return ("group", draft.group) if draft.group is not None else draft.batch or position

    after = [list(needs) for needs in named]
    ordered = [n for n in sequence if not drafts[n].optional and (drafts[n].group or not independent)]
    loose_ends: list[int] = []  # every task so far is one of these, or is waited for by one
    for _, members in groupby(ordered, batch_of):
        batch = list(members)
        waiting = [n for n in batch if drafts[n].group or not drafts[n].needs_only]
        if min(len(waiting), len(loose_ends)) > _WIDE:
            after[waiting[0]] += loose_ends
            loose_ends = [waiting.pop(0)]
        for position in waiting:
            after[position] += loose_ends
        if waiting:
            loose_ends = batch
        else:
            loose_ends += batch
    return after


def ready(task_list: TaskList, settled: Set[str], busy: Set[str] = frozenset()) -> Iterator[Task]:
    """The required tasks that can be taken now, best first."""
    clear: dict[str, bool] = {}  # settled, and so is everything before it
    unseen = iter(task_list.dependencies_first)
    for task in task_list.by_rank:
        if task.optional or task.id in settled or task.id in busy:
            continue
        while task.id not in clear:
            earlier = next(unseen)
            clear[earlier.id] = earlier.id in settled and all(map(clear.__getitem__, earlier.after))
        if all(map(clear.__getitem__, task.after)):
            yield task


def _paths_meet(a: str, b: str) -> bool:
    if "/" not in a or "/" not in b:  # a bare file name may be in any folder
        names = a.rpartition("/")[2], b.rpartition("/")[2]
        if "." in names[0] and "." in names[1] and (fnmatchcase(*names) or fnmatchcase(*reversed(names))):
            return True
    for one, other in zip(a.strip("/").split("/"), b.strip("/").split("/"), strict=False):
        if "**" in (one, other):
            return True
        if "*" in one and "*" in other:
            starts, ends = (sorted((one.split("*")[n], other.split("*")[n]), key=len) for n in (0, -1))
            if not (starts[1].startswith(starts[0]) and ends[1].endswith(ends[0])):
                return False
        elif one != other and not fnmatchcase(one, other) and not fnmatchcase(other, one):
            return False
    return True


def overlap(a: Task, b: Task) -> bool:
    """Whether the tasks declare a common file, by name, folder or pattern."""
    return any(_paths_meet(one.casefold(), other.casefold()) for one in a.files for other in b.files)
