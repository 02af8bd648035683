import pytest

from tests.agent import FILES
from tests.workflows.flow import Flow


@pytest.fixture
def flow(project, agent):
    project.commit(FILES, "begin")
    return Flow(project, agent)
