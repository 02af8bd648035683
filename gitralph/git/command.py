"""Starting the git program."""

import os
import subprocess
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path

from gitralph.errors import RalphError
from gitralph.git.types import Entry

# Git exports these to hooks and aliases; inherited, they would aim our commands at the wrong worktree.
LOCATION_VARIABLES = frozenset(
    {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY"}
)
# By default git does not fsync what a commit consists of.
_DURABLE = ("-c", "core.fsync=committed")
_prompting: set[int] = set()  # threads


def may_be_prompting() -> bool:
    """Whether a git command that may ask at the terminal is running."""
    return bool(_prompting)


class GitError(RalphError):
    def __init__(self, args: tuple[str, ...], stderr: bytes) -> None:
        self.stderr = stderr.decode(errors="replace").strip()
        verb = next((arg for arg in args if not arg.startswith("-") and "=" not in arg), "")
        super().__init__(f"git {verb} failed: {self.stderr}", "Fix that and run the command again.")


class Git:
    """The git program, aimed at one folder."""

    def __init__(self, cwd: Path, *options: str, env: Mapping[str, str] | None = None) -> None:
        self.cwd = cwd
        self._argv = ("git", *_DURABLE, *options)
        self._env = {key: value for key, value in os.environ.items() if key not in LOCATION_VARIABLES}
        self._env.update(env or {})

    def attempt(
        self, *args: str, stdin: bytes = b"", may_prompt: bool = False
    ) -> subprocess.CompletedProcess[bytes]:
        if may_prompt:
            _prompting.add(threading.get_ident())
        try:
            # In a session of its own, a write is not cut short by the terminal's Ctrl-C.
            return subprocess.run(
                (*self._argv, *args),
                cwd=self.cwd,
                env=self._env,
                input=stdin,
                capture_output=True,
                start_new_session=not may_prompt,
            )
        finally:
            _prompting.discard(threading.get_ident())

    def raw(self, *args: str, stdin: bytes = b"", may_prompt: bool = False) -> bytes:
        done = self.attempt(*args, stdin=stdin, may_prompt=may_prompt)
        if done.returncode:
            raise GitError(args, done.stderr or done.stdout)
        return done.stdout

    def __call__(self, *args: str, stdin: bytes = b"", may_prompt: bool = False) -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin, may_prompt=may_prompt)).removesuffix("\n")

    def maybe(self, *args: str) -> str | None:
        """The output, or None where git says no."""
        done = self.attempt(*args)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        """The output of a command that was given `-z`."""
        return os.fsdecode(self.raw(*args, stdin=stdin)).split("\0")[:-1]

    def index(self, *options: str) -> dict[str, Entry]:
        """The entries that `ls-files` lists with these options."""
        entries = {}
        for line in self.fields("ls-files", "-z", "--stage", *options):
            facts, _, path = line.partition("\t")
            mode, oid, _ = facts.split()
            entries[path] = Entry(oid, int(mode, 8))
        return entries

    def serve(self, *args: str) -> subprocess.Popen[bytes]:
        """Start a command that answers line after line. It ends when its stdin closes."""
        pipe = subprocess.PIPE
        return subprocess.Popen(
            (*self._argv, *args),
            cwd=self.cwd,
            env=self._env,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
        )


def toplevel(folder: Path) -> Path | None:
    top = Git(folder).maybe("rev-parse", "--show-toplevel")
    return Path(top) if top else None


def merge_text(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """A three-way merge of lines that keeps both sides of a conflict."""
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        for name, data in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(data)
        return Git(Path(folder)).raw("merge-file", "--stdout", "--union", "ours", "base", "theirs")


def nul_separated(paths: Iterable[str]) -> bytes:
    """Input for a command that was given `-z`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
