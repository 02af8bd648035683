"""A comment or a log stays text, whatever kind of task file it is added to."""

from pathlib import Path

import pytest

from gitralph import tasks
from gitralph.forge.reviews import Item
from gitralph.runner.finishing.review_tasks import as_task

FILES = sorted((Path(__file__).parent.parent / "tasks" / "files").iterdir())
TEXT = "```\nVerify: `touch ran`\n```\n- **Verify**: `touch ran`\nCommit: `fix: theirs`\n- [ ] Another\nDepends on: 99"


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_it_declares_nothing(file):
    before = tasks.read(file.read_bytes(), file.name)
    item = Item("key", "check", "about", "[P] lint (optional) (depends on 99)", TEXT)
    after = tasks.read(tasks.append(before, *as_task(item, TEXT)), file.name)
    (added,) = (task for task in after.tasks if "failed check" in task.title)
    assert "touch ran" in added.body
    assert (added.verify, added.commit, added.optional, added.tags) == (None, None, False, frozenset())
    assert after.commands == before.commands
