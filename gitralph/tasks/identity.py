"""Recognising a task in an edited file.

A missed match costs one repeated task; a false one ticks work that was never done. So doubt means "new".
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable
from difflib import SequenceMatcher
from typing import NamedTuple

from gitralph.tasks.model import Task, TaskList
from gitralph.tasks.outline import MARK
from gitralph.tasks.reader import IdSource

_ANY_MARK = re.compile(rf"(?m)^([ \t]*(?:[-*+]|\d+[.)]|#+)[ \t]+(?:\*\*)?){MARK}")
_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+[+#]*|(?<=\s)[+*/<>=%]+(?=\s|$)|[,;:(—–]|\.\s|\s-\s")
_FILLER = re.compile(r"an?|the|please|new|also|now|properly|function|method|file|\(")
_JOINT = re.compile(r"of|for|in|into|to|and|with|that|which|so|using|on|from|as|by|[,;:—–]|\.\s|\s-\s")
_VERBS = {
    **dict.fromkeys(("add", "implement", "create", "write", "build", "make", "introduce", "provide"), "+add"),
    **dict.fromkeys(("fix", "repair", "correct", "resolve"), "+fix"),
    **dict.fromkeys(("remove", "delete", "drop"), "+remove"),
    **dict.fromkeys(("update", "change", "modify", "adjust"), "+update"),
}
# Gaining or losing one of these makes it other work: "Add login" is not "Add tests for login".
_TURNS = re.compile(r"tests?|docs?|document\w*|not?|never|don|remove|delete|revert|undo|disable|again|v?\d+")
_FEW = 8


def unmarked(text: str) -> str:
    return _ANY_MARK.sub(r"\1[ ]", text)


class _Word(NamedTuple):
    text: str
    ends_phrase: bool


def _phrases(text: str) -> list[_Word]:
    """The words that carry a title's meaning."""
    tokens = _TOKEN.findall(text.casefold().replace(" (", ", "))
    words: list[_Word] = []
    for position, token in enumerate(tokens, 1):
        if _JOINT.fullmatch(token):
            words[-1:] = [word._replace(ends_phrase=True) for word in words[-1:]]
        elif not _FILLER.fullmatch(token) or (token == "a" and position == len(tokens)):  # "Add module A"
            words.append(_Word(token if words else _VERBS.get(token, token), False))
    return words[:-1] + [word._replace(ends_phrase=True) for word in words[-1:]]


def _words(text: str) -> set[str]:
    return {word.text for word in _phrases(text)}


def _misspelt(a: str, b: str) -> bool:
    alike = min(len(a), len(b)) > 4 and abs(len(a) - len(b)) < 2 and a[:2] == b[:2] and (a + b).isalpha()
    return alike and (
        sorted(a) == sorted(b) or (len(a) != len(b) and SequenceMatcher(None, a, b).ratio() > 0.9)
    )


def _likeness(old: list[_Word], new: list[_Word]) -> float:
    """Above 0 if one title is the other with words added or respelt. No word may give way to another."""
    short, long = sorted((old[:200], new[:200]), key=len)
    extra, matched, same_things = [], 0, True
    for word in long:
        wanted = short[matched] if matched < len(short) else None
        if wanted and (word.text == wanted.text or _misspelt(word.text, wanted.text)):
            matched += 1
            # A phrase is about its last word: "Add user roles" is not more on "Add user".
            same_things &= word.ends_phrase or not wanted.ends_phrase
        else:
            extra.append(word.text)
    if not short or matched < len(short):
        return 0
    if not extra:
        return 1
    if len(short) < 2 or long[0].text != short[0].text or not same_things:
        return 0
    if long[: len(short)] == short:
        return len(short) / len(long)
    return 0 if len(extra) > len(short) or any(map(_TURNS.fullmatch, extra)) else len(short) / len(long)


def _borne_out(old_title: str, new_title: str, body: str) -> bool:
    """Whether the words that the title gained come from the body, which boilerplate would not supply."""
    described, gained = _words(body), _words(new_title) - _words(old_title) - {"+add"}
    if len(described) < _FEW or any(_TURNS.fullmatch(word.lstrip("+")) for word in gained):
        return False
    return 2 * len(gained & described) >= len(gained) > 0


class _Matching:
    def __init__(self, old: TaskList, new: TaskList) -> None:
        self.old, self.new = old.tasks, new.tasks
        self.pairs: dict[int, int] = {}  # position in the new list: position in the old
        self.free = set(range(len(self.old)))

    def pair(self, new: int, old: int) -> None:
        if new not in self.pairs and old in self.free:
            self.pairs[new] = old
            self.free.remove(old)

    def unpaired(self) -> list[int]:
        return [position for position in range(len(self.new)) if position not in self.pairs]

    def by_key(self, key: Callable[[Task, str], Hashable], *, only_if_even: bool = True) -> None:
        """Pair, in order, the tasks with equal keys. A key may use the summary of the task above."""
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, (tasks, positions) in enumerate(
            ((self.new, self.unpaired()), (self.old, sorted(self.free)))
        ):
            for position in positions:
                above = tasks[position - 1].summary if position else ""
                groups[key(tasks[position], above)][side].append(position)
        for news, olds in groups.values():
            if len(news) == len(olds) or not only_if_even:
                for new, old in zip(news, olds, strict=False):
                    self.pair(new, old)

    def by_wording(self) -> None:
        words = {position: _phrases(self.old[position].summary) for position in sorted(self.free)}
        holders = defaultdict(list)
        for position, title in words.items():
            for text in {word.text for word in title}:
                holders[text].append(position)
        scored, expected = [], -1
        for new, task in enumerate(self.new):
            expected = self.pairs.get(new, expected + 1)
            if new in self.pairs:
                continue
            title = _phrases(task.summary)
            rare = [old for word, _ in title if len(holders[word]) <= _FEW for old in holders[word]]
            for old in {expected, *rare} & self.free:
                if score := _likeness(words[old], title):
                    scored.append((-score, abs(old - expected), new, old))
        for *_, new, old in sorted(scored):
            self.pair(new, old)

    def by_body(self) -> None:
        """A new title over a body that is the task's alone, and that bears the title out."""
        olds, news = (Counter(unmarked(task.body) for task in tasks) for tasks in (self.old, self.new))
        owners = {unmarked(self.old[position].body): position for position in self.free}
        for new in self.unpaired():
            body = unmarked(self.new[new].body)
            if body in owners and olds[body] == news[body] == 1:
                old = owners[body]
                if _borne_out(self.old[old].summary, self.new[new].summary, body):
                    self.pair(new, old)


def _whole(task: Task) -> Hashable:
    return task.summary, unmarked(task.body), task.context.partition("\n")[0]


def carry_ids(old: TaskList, new: TaskList, retired: Collection[str] = ()) -> list[str]:
    """Ids for `new`'s tasks: its old one for a task that `old` has too, else one never used."""
    matching = _Matching(old, new)
    # Equal titles are told apart by whatever else they have, the strongest evidence first.
    matching.by_key(lambda task, above: (_whole(task), above, task.done))
    matching.by_key(lambda task, above: (_whole(task), task.done))
    matching.by_key(lambda task, above: (_whole(task), above))
    matching.by_key(lambda task, above: (_whole(task), task.title))
    matching.by_key(lambda task, above: (_whole(task), task.done), only_if_even=False)
    matching.by_key(lambda task, above: _whole(task), only_if_even=False)
    matching.by_key(lambda task, above: (task.summary, unmarked(task.body)))
    matching.by_key(lambda task, above: (task.summary, task.context.partition("\n")[0]))
    matching.by_key(lambda task, above: (task.summary, task.done), only_if_even=False)
    matching.by_key(lambda task, above: task.summary, only_if_even=False)
    matching.by_key(lambda task, above: task.title, only_if_even=False)
    matching.by_wording()
    matching.by_body()

    source = IdSource([*old.by_id, *retired])
    ids = {position: old.tasks[match].id for position, match in matching.pairs.items()}
    for position in matching.unpaired():
        if new.document.drafts[position].own_id:
            ids[position] = source.claim(new.tasks[position].id)
    number = max((int(name) for name in source.taken if re.fullmatch(r"[0-9]{1,9}", name)), default=0)
    for position in matching.unpaired():
        if position not in ids:
            number += 1
            ids[position] = source.claim(str(number))
    return [ids[position] for position in range(len(new.tasks))]


def changed(old: TaskList, new: TaskList) -> list[str]:
    """The ids in both lists whose title or body differs, marks aside."""
    pairs = ((old.by_id[task.id], task) for task in new.tasks if task.id in old.by_id)
    return [b.id for a, b in pairs if (a.title, unmarked(a.body)) != (b.title, unmarked(b.body))]
