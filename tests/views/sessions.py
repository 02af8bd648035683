"""Sessions written straight into git, for views of more history than a test could run."""

from gitralph.git import Repo, Update
from gitralph.git.notes import write_notes
from gitralph.session import messages, worktree
from gitralph.session.address import NOTES_REF, Address
from gitralph.session.records import Record, State
from gitralph.session.store import Draft, Session, record_path
from gitralph.workflow import consent


def write_session(project, iterations, *, name="prd", workflow="prd", stored=None, fetched=False, **state):
    """Each iteration is (its files, the fields of its record). `stored` is more files for the state."""
    repo = Repo.discover(project.root)
    address, tip = Address(repo, name), repo.head()
    draft = Draft(State(name=name, workflow=workflow, start=tip, base="refs/heads/main", **state), "Open")
    draft.files |= stored or {}
    notes = {}
    for number, (files, fields) in enumerate(iterations, 1):
        record = Record(**{"number": number, "step": "implement", "result": "passed", "worker": 1, **fields})
        tree = repo.objects.edit(repo.objects.tree_of(tip), files)
        tip = record.commit = repo.write_commit(tree, [tip], messages.commit_message(name, record, "feat: x"))
        draft.files[record_path(number)] = record.model_dump_json().encode()
        draft.refs.append(Update(address.pin(number), tip, None))
        draft.state.iterations, draft.state.spend = number, draft.state.spend + record.spend
        notes[tip] = messages.note(record)
    draft.refs.append(Update(address.branch, tip, None))
    Session(address).create(draft)
    if not fetched:
        consent.started_here(address, draft.state)
    write_notes(repo, NOTES_REF, notes)
    worktree.ensure(address)
    repo.refs.close()
    return address
