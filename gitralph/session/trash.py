"""Deleting a session's folders. In a large project that takes many seconds, and nothing need wait for it."""

import os
import subprocess
import threading
from collections.abc import Iterable
from pathlib import Path

from gitralph.session.address import Address

_PREFIX = ".trash-"  # no session can have such a name
# It also takes what an earlier one left. Go, for one, makes read-only folders.
_EMPTY = f'cd "$1" && {{ rm -rf ./{_PREFIX}* || {{ chmod -R u+rwx ./{_PREFIX}*; rm -rf ./{_PREFIX}*; }}; }}'
_PATIENCE_SECONDS = 0.1


def throw_away(address: Address, paths: Iterable[Path]) -> None:
    """They are gone from their places at once, and from the disk soon after."""
    home, present = address.folder.parent, list(filter(os.path.lexists, paths))
    for path in present:
        path.rename(home / f"{_PREFIX}{os.urandom(8).hex()}")
    if present:
        quiet = subprocess.DEVNULL
        argv = ["/bin/sh", "-c", _EMPTY, "sh", str(home)]
        remover = subprocess.Popen(argv, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        waiter = threading.Thread(target=remover.wait, daemon=True)
        waiter.start()
        waiter.join(_PATIENCE_SECONDS)
