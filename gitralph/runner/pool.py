"""Reused workspaces, and the rule that lets a failed gate run again alone."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitralph.git import Change
from gitralph.git.scratch import remove
from gitralph.git.workspace import Workspace
from gitralph.session.address import Address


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
        remove(folder)
        workspace = Workspace(self._address.repo, folder / "checkout")
        try:
            yield workspace
        finally:
            remove(folder)

    def settle(self) -> None:
        for workspace in self._free:
            workspace.settle()

    def discard(self) -> None:
        self.settle()
        self._free.clear()
        remove(slots_folder(self._address))


class Turnstile:
    """Gates may share ports or databases: many run together, and a rerun waits until it is alone."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._together = self._waiting = 0
        self._solo = False

    @contextmanager
    def together(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._waiting and not self._solo)
            self._together += 1
        try:
            yield
        finally:
            with self._changed:
                self._together -= 1
                self._changed.notify_all()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """For use inside `together`."""
        with self._changed:
            self._together -= 1
            self._waiting += 1
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._together and not self._solo)
            self._waiting -= 1
            self._solo = True
        try:
            yield
        finally:
            with self._changed:
                self._solo = False
                self._together += 1
                self._changed.notify_all()
