"""Drives a Checker as the runner does, with changes given as files."""

import itertools
import os
import threading

from gitralph.config import Settings
from gitralph.gates import Checker, Submission
from gitralph.git import Repo
from gitralph.git.workspace import Workspace
from gitralph.process import Supervision
from gitralph.tasks import read
from tests.support import Project


def task(text):
    return read(f"- [ ] {text}\n".encode(), "PRD.md").tasks[0]


class Lab:
    def __init__(self, project, files, *, declared=(), sandbox=None, **settings):
        self.project = project
        self.head = project.commit(files)
        self.repo = Repo.discover(project.root)
        self.base = self.tree = self.repo.objects.tree_of(self.head)
        self.folder = project.root.parent / "session"
        self._options = {
            "checkout": project.root,
            "folder": self.folder,
            "supervision": Supervision(f"lab-{os.getpid()}", threading.Event(), sandbox),
            "declared": declared,
        }
        self._settings = Settings(**settings)
        self._numbers = itertools.count()
        self.restart()
        self.gates = self.checker.detect(self.tree)
        self.owed = []
        self.ran = []

    def restart(self):
        self.checker = Checker(self.repo, self._settings, **self._options)
        self.workspace = self.new_workspace()

    def new_workspace(self):
        return Workspace(self.repo, self.folder / f"work-{next(self._numbers)}")

    def enter(self):
        return self.checker.enter(self.workspace, self.tree, self.head)

    def baseline(self):
        return self.checker.baseline(self.workspace, self.gates, self.tree, self.head, owed=self.owed)

    def final(self):
        return self.checker.final(
            self.new_workspace(), self.gates, self.tree, self.head, owed=self.owed, base_tree=self.base
        )

    def judge(self, text, files, **more):
        """Grade these edits as the work on a task, and go on from them unless they failed."""
        self.enter()
        Project(self.workspace.path).write(files)
        submission = Submission(
            parent=self.tree,
            tree=self.workspace.snapshot(),
            head=self.head,
            base_tree=self.base,
            gates=self.gates,
            task=task(text),
            owed=self.owed,
            **more,
        )
        self.ran = []
        verdict = self.checker.judge(self.workspace, submission, on_gate=self.ran.append)
        if verdict.grade != "failed":
            self.tree, self.gates = verdict.tree, verdict.gates
            self.head = self.repo.write_commit(self.tree, [self.head], text)
            self.owed = [entry for entry in self.owed if entry not in verdict.repays] + verdict.owes
        return verdict

    def expect(self, grade, text, files, **more):
        verdict = self.judge(text, files, **more)
        assert verdict.grade == grade, (verdict.grade, verdict.feedback, verdict.flags)
        return verdict
