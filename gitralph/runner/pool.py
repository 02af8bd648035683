"""Reused workspaces."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitralph.git import Change
from gitralph.git.workspace import Workspace
from gitralph.session.address import Address
from gitralph.session.trash import throw_away


def slots_folder(address: Address) -> Path:
    return address.folder / "slots"


def claim_file(workspace: Path) -> Path:
    """While an agent works in a workspace, this names its iteration, so that a crash loses nothing."""
    return workspace.with_name(f"{workspace.name}.iteration")


class Pool:
    """Only the coordinator takes and gives back; a worker uses the one that it was handed."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._free: list[Workspace] = []
        self._made = 0

    def take(self, overlay: list[Change], prefer: Workspace | None = None) -> Workspace:
        if prefer and prefer in self._free:
            self._free.remove(workspace := prefer)
        elif self._free:
            workspace = self._free.pop()
        else:
            self._made += 1
            workspace = Workspace(self._address.repo, slots_folder(self._address) / str(self._made))
        workspace.overlay = overlay
        return workspace

    def give_back(self, workspace: Workspace) -> None:
        self._free.append(workspace)

    @contextmanager
    def borrow(self, overlay: list[Change]) -> Iterator[Workspace]:
        workspace = self.take(overlay)
        try:
            yield workspace
        finally:
            workspace.look_ahead()
            self.give_back(workspace)

    @contextmanager
    def fresh(self) -> Iterator[Workspace]:
        """A workspace in which nothing has ever run, and which shows no uncommitted file."""
        folder = self._address.folder / "final"
        throw_away(self._address, [folder])
        workspace = Workspace(self._address.repo, folder / "checkout")
        try:
            yield workspace
        finally:
            throw_away(self._address, [folder])

    def settle(self) -> None:
        for workspace in self._free:
            workspace.settle()

    def discard(self) -> None:
        self.settle()
        self._free.clear()
        throw_away(self._address, [slots_folder(self._address)])
