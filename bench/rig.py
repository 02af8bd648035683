"""A scratch repository with scripted work, and the tools that are timed on it."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

BENCH = Path(__file__).parent
PEERS = Path(os.environ.get("BENCH_PEERS", BENCH)) / "node_modules"
# Sources each test in one shell, so that it is quick and yet fails without a task's file.
GATE = 'for test in tests/*.sh; do . "./$test" || exit 1; done'
SHELL_LOOP = """
while read -r task; do
    echo "Your task: $task" | claude -p > /dev/null && sh -c "$1" && git add -A && git commit -qm "$task" || exit 1
done < "$2"
"""


@dataclass(frozen=True)
class Job:
    id: int
    seconds: float = 0
    after: tuple[int, ...] = ()

    @property
    def title(self):
        return f"Add job-{self.id}-{self.seconds:g}"


@dataclass(frozen=True)
class Call:
    id: int
    began: float
    ended: float
    prompt_size: int


class Rig:
    """Use it as a context manager. It has its own HOME, and a PATH whose only agent is the script."""

    def __init__(self, jobs, *, files=20, gate_seconds=0):
        self.jobs = jobs
        self.folder = Path(tempfile.mkdtemp(prefix="ralph-bench-"))
        self.root, tools, home = (self.folder / name for name in ("repo", "bin", "home"))
        for folder in (self.root / "src", self.root / "tests", tools, home):
            folder.mkdir(parents=True)
        shutil.copy(BENCH / "claude", tools)
        (tools / "git-ralph").symlink_to(Path(sys.executable).with_name("git-ralph"))
        (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n")
        self.env = {
            "HOME": str(home),
            "PATH": os.pathsep.join(
                [str(tools), *(str(Path(shutil.which(p)).parent) for p in ("git", "sh"))]
            ),
            "LANG": "C.UTF-8",
            "BENCH_LOG": str(self.folder / "calls"),
        }
        stories = [
            {
                "id": f"J-{j.id}",
                "title": j.title,
                "priority": 1,
                "passes": False,
                "dependsOn": [f"J-{n}" for n in j.after],
            }
            for j in jobs
        ]
        self.write(
            {
                "PRD.md": "# The benchmark\n\n" + "".join(f"- [ ] {job.title}\n" for job in jobs),
                "prd.json": json.dumps({"name": "bench", "userStories": stories}, indent=1),
                "tasks.yaml": "tasks:\n"
                + "".join(
                    f"  - title: {job.title}\n    completed: false\n    parallel_group: 1\n" for job in jobs
                ),
                "check.sh": f"sleep {gate_seconds}\n" * bool(gate_seconds) + GATE + "\n",
                "src/app.sh": "echo app\n",
                "tests/test_app.sh": "test -f src/app.sh\n",
                ".gitignore": ".ralph-tui/\n.ralphy*\n",
                **{f"lib/{n // 2500}/{n // 50 % 50}/file_{n}.txt": f"file {n}\n" * 20 for n in range(files)},
            }
        )
        self.run("sh", "-c", "git init -qb main && git add -A && git commit -qm begin && git gc -q")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        shutil.rmtree(self.folder, ignore_errors=True)  # a merge may still be deleting its folders

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def spawn(self, *argv, **env):
        with (self.folder / "output").open("w") as output:
            return subprocess.Popen(
                [str(word) for word in argv],
                cwd=self.root,
                env={**self.env, **env},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def run(self, *argv, codes=(0,), **env):
        """Wall seconds."""
        began = time.perf_counter()
        code = self.spawn(*argv, **env).wait()
        seconds = time.perf_counter() - began
        if code not in codes:
            raise SystemExit(f"{argv} gave {code}:\n{self.output[-3000:]}")
        return seconds

    @property
    def output(self):
        return (self.folder / "output").read_text()

    def git(self, *args):
        return subprocess.check_output(["git", *args], cwd=self.root, env=self.env, text=True).strip()

    def require_done(self, seconds, branch="main"):
        """A time counts only if every task's work is committed."""
        files = set(self.git("ls-tree", "-r", "--name-only", branch, "src").split())
        if missing := [job.id for job in self.jobs if f"src/job_{job.id}.sh" not in files]:
            raise SystemExit(f"Jobs {missing} were not done:\n{self.output[-3000:]}")
        return seconds

    @property
    def calls(self):
        rows = (line.split() for line in (self.folder / "calls").read_text().splitlines())
        return [Call(int(id), float(began), float(ended), int(size)) for id, began, ended, size in rows]

    def gap_ms(self, window=slice(None)):
        """The median time from one agent's end to the next one's start."""
        return 1000 * statistics.median(b.began - a.ended for a, b in pairwise(self.calls[window]))

    def ours(self, *flags, gate="sh check.sh", **env):
        return self.require_done(
            self.run("git", "ralph", "start", "--claude", "--test-cmd", gate, *flags, **env)
        )

    def shell_loop(self, gate="sh check.sh"):
        (self.folder / "list").write_text("".join(f"{job.title}\n" for job in self.jobs))
        return self.require_done(self.run("sh", "-c", SHELL_LOOP, "loop", gate, self.folder / "list"))

    def ralphy(self, workers):
        # ralphy leaves committing to the agent.
        flags = ("--yaml", "tasks.yaml", "--parallel", "--max-parallel", workers)
        return self.require_done(
            self.run(shutil.which("node"), PEERS / "ralphy-cli/bin.js", *flags, BENCH_COMMIT="1")
        )

    def ralph_tui(self, workers):
        config = 'configVersion = "2.1"\nagent = "claude"\ntracker = "json"\nautoCommit = true\n'
        self.write({".ralph-tui/config.toml": config})
        program = (PEERS / ".bin/bun", PEERS / "ralph-tui/dist/cli.js", "run", "--prd", "prd.json")
        flags = ("--headless", "--no-setup", "--iterations", 0, "--delay", 0, "--parallel", workers)
        seconds = self.run(*program, *flags)
        return self.require_done(
            seconds, self.git("branch", "--list", "ralph-session/*")
        )  # it does not merge
