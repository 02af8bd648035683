import re
import shlex
import subprocess

import pytest

from tests.support import Project


@pytest.fixture
def demo(tmp_path, home):
    """Runs outside any repository, for a user with no identity and with settings that would get in the way."""
    (home / ".gitconfig").write_text("[commit]\ngpgsign = true\n[user]\nuseConfigOnly = true\n")
    (home / ".config/gitralph").mkdir(parents=True)
    (home / ".config/gitralph/config.toml").write_text('finish = "pr"\n')

    def run(*args, **env):
        before = set(home.rglob("*"))
        output = Project(tmp_path).ralph("demo", *args, env={"TMPDIR": str(tmp_path), **env})
        assert set(home.rglob("*")) == before
        assert "is a script, not a model" in output and "Merged into main" in output
        folder, *tries, _ = re.findall(
            r"^  (\S.*?) +# ", output.partition("$ git ralph log")[2], re.MULTILINE
        )
        shop = Project(shlex.split(folder)[1])
        shown = [subprocess.check_output(line, shell=True, cwd=shop.root, text=True) for line in tries]
        return output, shop, shown

    return run


def test_it_retries_a_failure_and_catches_a_cheat_without_bubblewrap(demo, tmp_path, safe_path):
    Project(tmp_path).write({"bin/bwrap": "#!/bin/sh\nexit 1\n"})
    _, shop, shown = demo(PATH=f"{tmp_path / 'bin'}:{safe_path}")
    assert shop.trailers("Ralph-Result") == ["failed", "passed", "failed", "passed", "passed"]
    assert "'$3.5' != '$3.05'" in shown[0] and "test_of_nothing_is_zero" in shown[1]
    assert "test_of_nothing_is_zero" in shop.read("tests/test_total.py")


@pytest.mark.parametrize(
    ("workflow", "steps"),
    [
        ("springfield", "research assess plan debate plan debate review document implement qa implement qa"),
        (
            "speckit",
            "constitution specify clarify clarify plan tasks analyze analyze implement implement review",
        ),
        ("audit", "audit validate fix audit"),
        ("spec", "research requirements design tasks implement"),
    ],
)
def test_it_shows_each_workflow(demo, workflow, steps):
    _, shop, _ = demo("--workflow", workflow)
    branch = shop.git("branch", "--list", "ralph/*").strip()
    assert shop.trailers("Ralph-Step", branch) == steps.split()
    assert set(shop.trailers("Ralph-Result", branch)) == {"passed"}
