"""The prototypes that wait for a review. `status` asks, so this imports nothing that runs one."""

from pathlib import Path, PurePosixPath

from gitralph.runner.events import Suggestion
from gitralph.session.address import Address
from gitralph.session.records import Record
from gitralph.workflow.standing import Standing

STEP = "prototype"  # also the name of its aide, and of the workflow that has only this step
RECORD = "prototype.md"
LOOK = Suggestion("git ralph prototype", "read its record, and see its code")
KEEP = Suggestion("git ralph prototype --keep PATH", "put that part of its code on the branch")
DISCARD = Suggestion("git ralph prototype --discard", "keep only the record")


def code_folder(address: Address, record_path: str) -> Path:
    return address.folder / "prototypes" / PurePosixPath(record_path).stem / "code"


def for_review(standing: Standing) -> dict[str, Record]:
    """By their ids, oldest first."""
    waiting: dict[str, Record] = {}
    for record in standing.history.live:
        if record.step != STEP:
            continue
        path = record.artifacts.get(RECORD, "")
        if record.result == "passed" and path and code_folder(standing.session.address, path).is_dir():
            waiting[PurePosixPath(path).stem] = record
        elif record.result == "approved" and path:
            waiting.pop(PurePosixPath(path).stem, None)
        elif record.result == "approved":  # a plain `approve` names no record, and keeps no code of any
            waiting.clear()
    return waiting
