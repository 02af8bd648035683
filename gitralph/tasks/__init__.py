"""Reading, ticking and merging task files: pure functions on bytes that know nothing of sessions."""

from gitralph.tasks.adding import append, from_items
from gitralph.tasks.finding import find_candidates, find_default, load, locate
from gitralph.tasks.identity import carry_ids, changed, unmarked
from gitralph.tasks.merging import merge
from gitralph.tasks.model import LeftOut, Task, TaskList
from gitralph.tasks.order import overlap, ready
from gitralph.tasks.reader import read, tick

__all__ = [
    "LeftOut",
    "Task",
    "TaskList",
    "append",
    "carry_ids",
    "changed",
    "find_candidates",
    "find_default",
    "from_items",
    "load",
    "locate",
    "merge",
    "overlap",
    "read",
    "ready",
    "tick",
    "unmarked",
]
