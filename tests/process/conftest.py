import threading

import pytest

from gitralph.process import Sandbox, Supervision, bubblewrap_works, child_env, run, shell


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


@pytest.fixture
def sandbox(workspace):
    if not bubblewrap_works():
        pytest.skip("needs bubblewrap")
    return Sandbox(writable=(workspace,))


@pytest.fixture
def sh(workspace):
    def sh(command, *, sandbox=None, cancel=None, timeout=60, **options):
        supervision = Supervision(str(workspace), cancel or threading.Event(), sandbox)
        return run(
            shell(command),
            cwd=workspace,
            env=child_env(),
            supervision=supervision,
            timeout=timeout,
            **options,
        )

    return sh
