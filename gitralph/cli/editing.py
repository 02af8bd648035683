"""Handing the task list or an artifact to the user's editor."""

import shutil
import subprocess
import tempfile
from pathlib import Path, PurePosixPath

from gitralph import tasks
from gitralph.errors import RalphError
from gitralph.runner import steering
from gitralph.runner.ledger import Ledger
from gitralph.workflow import artifacts


def edit_document(ledger: Ledger, name: str | None, source: Path | None = None) -> bool:
    """Edit an artifact, or the task list for None; `source` stands in for the editor. False if nothing changed."""
    standing = ledger.standing
    plan, ticked = standing.plan, standing.progress.ticked
    if name is None or artifacts.is_task_list(standing, name):
        name, shown = None, standing.ticked_list()
    else:
        shown = artifacts.require(standing, name)
    folder = Path(tempfile.mkdtemp(prefix="git-ralph-"))
    file = folder / PurePosixPath(name or standing.require_plan().tasks.name).name
    file.write_bytes(tasks.load(source) if source else shown)
    try:
        # Git's own rule: the editor is a shell command, and the file its argument.
        if not source and subprocess.call(
            ["sh", "-c", f'{standing.repo.git("var", "GIT_EDITOR")} "$1"', "sh", file]
        ):
            raise RalphError("The editor failed, so nothing was changed.", "Set GIT_EDITOR or core.editor.")
        edited = file.read_bytes()
        if edited != shown and name:
            steering.edit_artifact(ledger, name, edited)
        elif edited != shown and plan:
            steering.edit_tasks(ledger, plan, ticked, edited)
    except RalphError as error:
        raise RalphError(
            error.message, f"{error.hint}\nYour text is in {file}; `git ralph edit --file` takes it."
        ) from None
    shutil.rmtree(folder)
    return edited != shown
