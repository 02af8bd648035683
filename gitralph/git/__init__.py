"""The only code that starts git or imports pygit2.

pygit2 reads and builds objects. The git program does whatever pygit2 silently gets wrong: the index,
worktrees, refs, merges, filters, signing, configuration and the network.
"""

from gitralph.git.command import Git, GitError, merge_text, toplevel
from gitralph.git.refs import RefMoved, Update
from gitralph.git.repository import Repo
from gitralph.git.types import EMPTY_TREE, Change, Commit, Entry, short_name

__all__ = [
    "EMPTY_TREE",
    "Change",
    "Commit",
    "Entry",
    "Git",
    "GitError",
    "RefMoved",
    "Repo",
    "Update",
    "merge_text",
    "short_name",
    "toplevel",
]
