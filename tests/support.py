"""A repository to test in, driven through real git and the real command line."""

import json
import os
import subprocess
import time
from pathlib import Path

SPAWNED = []  # ended after each test, so that a failure leaves no runner waiting


class Project:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, *options):
        root.mkdir(parents=True)
        project = cls(root)
        project.git("init", "-q", *options)
        return project

    def git(self, *args):
        done = subprocess.run(["git", *map(str, args)], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Write each path; None deletes it, and a script becomes executable."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
                continue
            data = content if isinstance(content, bytes) else content.encode()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            if data.startswith(b"#!"):
                path.chmod(0o755)

    def read(self, name):
        return (self.root / name).read_text()

    def commit(self, files, message="change"):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")

    def spawn(self, *args, env=None, **options):
        process = subprocess.Popen(
            ["git-ralph", *map(str, args)],
            cwd=self.root,
            env={**os.environ, **(env or {})},
            **{
                "stdin": subprocess.DEVNULL,
                "stdout": subprocess.PIPE,
                "stderr": subprocess.STDOUT,
                **options,
            },
            text=True,
        )
        SPAWNED.append(process)
        return process

    def ralph(self, *args, code=0, env=None):
        """Run a command, require its exit code, and return all that it printed."""
        return ended(self.spawn(*args, env=env), code)

    def json(self, *args):
        return json.loads(self.ralph(*args, "--json"))

    def task_states(self, *args):
        return [task["state"] for task in self.json("status", *args)["tasks"]]

    def trailers(self, key, branch="ralph/prd"):
        """One trailer's value in each commit that has it, oldest first."""
        return self.git("log", "--reverse", f"--format=%(trailers:key={key},valueonly)", branch, "--").split()


def ended(process, code=0):
    """Wait for a spawned command, require its exit code, and return all that it printed."""
    try:
        output = process.communicate(timeout=300)[0]
    finally:
        process.kill()
    assert "Traceback (most recent" not in output, output
    assert process.returncode == code, f"exit {process.returncode}\n{output}"
    return output


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
