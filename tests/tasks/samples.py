from pathlib import Path

import pytest

from gitralph.tasks import read, ready

FILES = Path(__file__).parent / "files"
every_dialect = pytest.mark.parametrize("name", sorted(path.name for path in FILES.iterdir()))


def sample(name, **options):
    return read((FILES / name).read_bytes(), name, **options)


def parse(text, name="PRD.md", **options):
    return read(text.encode(), name, **options)


def checklist(*titles):
    return parse("".join(f"- [ ] {title}\n" for title in titles))


def done(task_list):
    return {task.id for task in task_list.tasks if task.done}


def summaries(task_list):
    return [task.summary for task in task_list.tasks]


def ready_ids(task_list, settled=None, busy=frozenset()):
    return [task.id for task in ready(task_list, done(task_list) if settled is None else settled, busy)]
