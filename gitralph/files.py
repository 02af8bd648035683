"""Removing, replacing and locking files."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def remove(path: Path) -> None:
    """Delete a file or folder if it is there, following no link."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:  # Go, for one, leaves read-only folders
        path.chmod(0o700)
        for child in path.iterdir():
            remove(child)
        path.rmdir()


def replace_file(path: Path, data: bytes) -> None:
    """Neither a crash nor a full disk leaves half of it. A file that is there keeps its mode."""
    draft = path.with_name(f".{path.name}.ralph")
    draft.unlink(missing_ok=True)  # in a workspace, an agent could have left a link there
    write_file(draft, data)
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path)


def write_file(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def write_script(path: Path, text: str) -> None:
    write_file(path, os.fsencode(text))
    path.chmod(0o755)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for the lock. The kernel holds it, so a killed process leaves none behind."""
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def stamp(file: Path) -> int | None:
    """Changes whenever the file does, and no program can set it back."""
    return file.lstat().st_ctime_ns if os.path.lexists(file) else None


@contextmanager
def preserving(files: Iterable[Path]) -> Iterator[None]:
    """Put back those of the files that are deleted meanwhile."""
    with tempfile.TemporaryDirectory() as folder:
        present = enumerate(filter(os.path.lexists, files))
        copies = {file: shutil.copy2(file, f"{folder}/{n}", follow_symlinks=False) for n, file in present}
        yield
        for file, copy in copies.items():
            if not os.path.lexists(file):
                file.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(copy, file)
