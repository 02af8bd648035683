"""Reading and building objects in process, with pygit2."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import pygit2
from pygit2.enums import ObjectType, Option

from gitralph.git.types import EMPTY_TREE, TREE_MODE, Change, Commit, Entry

Edits = Mapping[str, Entry | bytes | None]
Person = tuple[str, str]


class Objects:
    def __init__(self, folder: Path) -> None:
        pygit2.option(Option.ENABLE_FSYNC_GITDIR, True)
        pygit2.option(Option.SET_CACHE_MAX_SIZE, 2 << 20)
        # A partial clone lacks blobs that its trees name.
        pygit2.option(Option.ENABLE_STRICT_OBJECT_CREATION, False)
        # Only the object store is opened: libgit2 cannot open a reftable repository or a partial clone.
        self._odb = pygit2.Odb(str(folder))
        self._repo = pygit2.Repository()
        self._repo.set_odb(self._odb)

    def __contains__(self, oid: str) -> bool:
        return oid in self._odb

    def commit(self, oid: str) -> Commit:
        found = self._repo[oid].peel(pygit2.Commit)
        parents = tuple(str(parent) for parent in found.parent_ids)
        message = found.raw_message.decode(errors="replace")
        return Commit(str(found.id), str(found.tree_id), parents, message, found.commit_time)

    def tree_of(self, commit: str | None) -> str:
        """No commit, as on an unborn branch, has the empty tree."""
        return self.commit(commit).tree if commit else EMPTY_TREE

    def changes_of(self, commit: Commit) -> list[Change]:
        return self.changes(self.tree_of(commit.parent), commit.tree)

    def blob(self, oid: str) -> bytes:
        return self._repo[oid].read_raw()

    def entry(self, tree: str, path: str) -> Entry | None:
        try:
            found = self._tree(tree)[path]
        except KeyError:
            return None
        return Entry(str(found.id), found.filemode)

    def read(self, tree: str, path: str) -> bytes | None:
        """A regular file's content, or None."""
        entry = self.entry(tree, path)
        return self.blob(entry.oid) if entry and entry.is_file and entry.oid in self else None

    def children(self, tree: str) -> dict[str, Entry]:
        return {str(item.name): Entry(str(item.id), item.filemode) for item in self._tree(tree)}

    def files(self, tree: str, folder: str = "") -> dict[str, Entry]:
        """Everything under `folder`, by its path from the root."""
        top = self.entry(tree, folder) if folder else Entry(tree, TREE_MODE)
        if not top or top.mode != TREE_MODE:
            return {}
        found = self._changes(EMPTY_TREE, top.oid, f"{folder}/" if folder else "")
        return {path: new for path, _, new in found if new}

    def changes(self, old: str, new: str) -> list[Change]:
        # libgit2's own diff visits every file; skipping equal subtrees costs only what changed.
        return sorted(self._changes(old, new, ""), key=lambda change: change.path)

    def _changes(self, old: str, new: str, prefix: str) -> Iterator[Change]:
        if old == new:
            return
        before, after = self.children(old), self.children(new)
        for name in {name for name, _ in before.items() ^ after.items()}:
            sides = before.get(name), after.get(name)
            trees = [side.oid if side and side.mode == TREE_MODE else EMPTY_TREE for side in sides]
            leaves = [side if side and side.mode != TREE_MODE else None for side in sides]
            if any(leaves):
                yield Change(prefix + name, leaves[0], leaves[1])
            yield from self._changes(trees[0], trees[1], f"{prefix}{name}/")

    def write_blob(self, data: bytes) -> Entry:
        return Entry(str(self._odb.write(ObjectType.BLOB, data)))

    def edit(self, tree: str, edits: Edits) -> str:
        """`tree` with these paths written, or removed for None."""
        if not edits:
            return tree
        builder = self._repo.TreeBuilder(self._tree(tree))
        deeper: dict[str, dict[str, Entry | bytes | None]] = {}

        def put(name: str, entry: Entry | None) -> None:
            if entry:
                builder.insert(name, entry.oid, entry.mode)
            elif builder.get(name) is not None:
                builder.remove(name)

        for path, value in edits.items():
            name, _, rest = path.partition("/")
            if rest:
                deeper.setdefault(name, {})[rest] = value
            else:
                put(name, self.write_blob(value) if isinstance(value, bytes) else value)
        for name, inner in deeper.items():
            present = builder.get(name)
            below = str(present.id) if present is not None and present.filemode == TREE_MODE else EMPTY_TREE
            edited = self.edit(below, inner)
            if edited != below:
                put(name, None if edited == EMPTY_TREE else Entry(edited, TREE_MODE))
        return str(builder.write())

    def copy(self, paths: Iterable[str], *, source: str, onto: str) -> str:
        """The tree `onto`, with these paths as the tree `source` has them or lacks them."""
        return self.edit(onto, {path: self.entry(source, path) for path in paths})

    def write_commit(
        self, tree: str, parents: list[str], message: str, author: Person, committer: Person
    ) -> str:
        people = pygit2.Signature(*author), pygit2.Signature(*committer)
        ids = [pygit2.Oid(hex=parent) for parent in parents]
        return str(self._repo.create_commit(None, *people, message, pygit2.Oid(hex=tree), ids))

    def _tree(self, oid: str) -> pygit2.Tree:
        return self._repo[oid].peel(pygit2.Tree)
