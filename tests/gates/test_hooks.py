import pytest

from tests.gates.cases import REASON
from tests.gates.lab import Lab

CONFIG = """repos:
- repo: local
  hooks:
  - {id: fix, name: fix, language: system, entry: sh fix.sh, files: 'txt$'}
  - {id: todo, name: no TODO, language: pygrep, entry: TODO, files: 'txt$'}
"""
FIXER = 'for file; do tr a-z A-Z < "$file" > fixed.tmp; cp fixed.tmp "$file"; done\n'
MESSAGE = "feat: add b\n\nIt was WIP.\n\nRalph-Task: 1\n"


def content(lab, path):
    return lab.repo.objects.read(lab.tree, path)


@pytest.mark.slow
def test_pre_commit_fixes_and_refuses(project):
    lab = Lab(project, {".pre-commit-config.yaml": CONFIG, "fix.sh": FIXER, "old.txt": "TODO"}, no_tests=True)
    assert lab.baseline().ok
    lab.expect("unproved", "Add b", {"b.txt": "b\n"})
    assert (content(lab, "b.txt"), content(lab, "fixed.tmp")) == (b"B\n", None)
    assert "no TODO" in lab.expect("failed", "Add c", {"c.txt": "TODO\n"}).feedback
    assert lab.expect("failed", "Add c", {"c.txt": "TODO\n", ".pre-commit-config.yaml": "repos: []"}).tampered
    assert [run.status for run in lab.final().runs] == ["passed"]


def test_the_pre_commit_hook_sees_the_staged_change(project):
    lab = Lab(project, {"a.txt": "TODO\n"}, no_tests=True)
    project.write({".git/hooks/pre-commit": "#!/bin/sh\n! git diff --cached | grep '^+.*TODO'\n"})
    lab.gates = lab.checker.detect(lab.tree)
    lab.expect("unproved", "Add b", {"b.txt": "b\n"})
    assert "+TODO" in lab.expect("failed", "Add c", {"c.txt": "TODO\n"}).feedback
    assert lab.final().ok


def test_a_tracked_hook_is_a_setting_of_the_checks(project):
    project.commit({"tools/hooks/pre-commit": "#!/bin/sh\ntest ! -e bad\n"})
    project.git("config", "core.hooksPath", "tools/hooks")
    lab = Lab(project, {"a.txt": ""}, no_tests=True)
    lab.expect("failed", "Add bad", {"bad": ""})
    lab.expect("flagged", "Add bad", {"bad": "", "tools/hooks/pre-commit": "#!/bin/sh\n"}, reason=REASON)


@pytest.mark.parametrize(
    ("test", "grade", "says"),
    [
        ("grep -q ^feat: $1", "unproved", ""),
        ("! grep WIP $1", "failed", "reword"),
        ("echo name a ticket; grep -q TICKET $1", "flagged", "name a ticket"),
    ],
)
def test_the_agent_answers_only_for_its_part_of_the_message(project, test, grade, says):
    lab = Lab(project, {"a.txt": ""}, no_tests=True)
    project.write({".git/hooks/commit-msg": f"#!/bin/sh\n{test}\n"})
    lab.gates = lab.checker.detect(lab.tree)
    verdict = lab.expect(grade, "Add b", {"b.txt": "b"}, message=MESSAGE)
    assert says in verdict.feedback + str(verdict.flags)
