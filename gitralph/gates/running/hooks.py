"""The repository's pre-commit configuration and its own hooks, as gates."""

import os
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from gitralph.gates.project.files import Files
from gitralph.gates.running.bench import Bench
from gitralph.gates.running.results import Outcome
from gitralph.git import Repo
from gitralph.git.hooks import is_pre_commits
from gitralph.session.records import Gate

CONFIG = ".pre-commit-config.yaml"
_COMMIT_MSG = "commit-msg"
_PRE_COMMIT = "pre-commit"


@dataclass(frozen=True)
class Hooks:
    """Hooks differ from clone to clone, so a pinned gate holds only the name and is looked up here."""

    repo: Repo
    checkout: Path

    @property
    def folder(self) -> Path:
        configured = self.repo.config.get("ralph.hookspath") or self.repo.config.get("core.hookspath")
        return self.checkout / Path(configured).expanduser() if configured else self.repo.common_dir / "hooks"

    def contains(self, path: str) -> bool:
        return (self.checkout / path).is_relative_to(self.folder) and self.folder != self.checkout

    def gates(self, files: Files) -> list[Gate]:
        found = [
            Gate(
                name=f"{name} hook",
                command=name,
                kind="hook",
                source=os.path.relpath(self.folder / name, self.checkout),
            )
            for name in (_PRE_COMMIT, _COMMIT_MSG)
            if self._hook_command(name, files)
        ]
        config = Gate(name=_PRE_COMMIT, command="pre-commit run", kind="pre-commit", source=CONFIG)
        return [config, *found] if CONFIG in files.root else found

    def command(self, gate: Gate, files: Files) -> str | None:
        if gate.kind == "hook":
            return self._hook_command(gate.command, files)
        # -E and -P keep the project's modules out of pre-commit's own imports.
        return (
            shlex.join([sys.executable, "-E", "-P", "-m", "pre_commit", "run"])
            if CONFIG in files.root
            else None
        )

    def _hook_command(self, name: str, files: Files) -> str | None:
        hook = self.folder / name
        if not (hook.is_file() and os.access(hook, os.X_OK)):
            return None
        if name == _PRE_COMMIT and is_pre_commits(hook):
            return None
        inside = os.path.relpath(hook, self.checkout)
        if inside == f".husky/_/{name}":  # a generated stub for each hook, which starts the tracked one
            return f"sh -e .husky/{name}" if f".husky/{name}" in files else None
        return shlex.quote(f"./{inside}" if not inside.startswith("..") and inside in files else str(hook))


def is_commit_check(gate: Gate) -> bool:
    return gate.kind in ("pre-commit", "hook") and not is_message_check(gate)


def is_message_check(gate: Gate) -> bool:
    return gate.kind == "hook" and gate.command == _COMMIT_MSG


def _staging_head(bench: Bench, parent: str) -> str:
    """A HEAD against which exactly the change from `parent` is staged."""
    repo, objects = bench.workspace.repo, bench.workspace.repo.objects
    shown = {path: new for path, old, new in bench.workspace.overlay if objects.entry(parent, path) == old}
    tree = objects.edit(parent, shown)
    return (
        bench.head if objects.tree_of(bench.head) == tree else repo.write_commit(tree, [bench.head], "parent")
    )


def check_commit(bench: Bench, hooks: Hooks, gate: Gate, parent: str, tree: str) -> tuple[Outcome, str]:
    """Run it on the staged change. Also returns the tree with whatever it fixed."""
    outcome, tree = _check_and_fix(bench, hooks, gate, parent, tree)
    if not outcome.ok:
        with bench.alone():
            outcome, tree = _check_and_fix(bench, hooks, gate, parent, tree)
        outcome.flaky = outcome.ok
    return outcome, tree


def _check_and_fix(bench: Bench, hooks: Hooks, gate: Gate, parent: str, tree: str) -> tuple[Outcome, str]:
    """A fixer fails once, so a run that changed files gets another."""
    objects = bench.workspace.repo.objects
    outcome = Outcome(ok=True, cached=True)
    for _ in range(2):
        command = hooks.command(gate, bench.files(tree))
        if not command:
            break
        if not bench.fresh and (known := bench.cache.get(tree, command, parent)):
            return known, tree
        site = bench.show(tree, _staging_head(bench, parent))
        outcome = bench.execute(gate.model_copy(update={"command": command}), site)
        changes = objects.changes(tree, bench.workspace.snapshot())
        bench.leave()
        tree = objects.edit(tree, fixes := {path: new for path, old, new in changes if old and new})
        if outcome.ok:
            bench.cache.put(outcome, tree, command, parent)
        if outcome.ok or not fixes:
            break
    return outcome, tree


def check_message(bench: Bench, hooks: Hooks, gate: Gate, tree: str, message: str) -> Outcome:
    command = hooks.command(gate, bench.files(tree))
    if not command:
        return Outcome(ok=True, cached=True)
    site = bench.show(tree)
    file = bench.sites.home(bench.workspace) / "COMMIT_EDITMSG"
    file.unlink(missing_ok=True)
    file.write_text(message.rstrip("\n") + "\n", encoding="utf-8", errors="replace")
    return bench.execute(gate.model_copy(update={"command": f"{command} {shlex.quote(str(file))}"}), site)


def without_body(message: str) -> str:
    """The subject and the trailers: the parts of a message that the agent has no say in."""
    subject, *rest = message.strip().split("\n\n")
    return "\n\n".join([subject, *(part for part in rest[-1:] if part.startswith("Ralph-"))])
