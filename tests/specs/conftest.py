import pytest

from tests.agent import FILES
from tests.specs.scripts import Writer


@pytest.fixture
def code(project):
    """A committed project with a passing gate and no task file."""
    project.commit(FILES, "begin")
    return project


@pytest.fixture
def writer(agent):
    return Writer(agent)
