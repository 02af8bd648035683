"""Every command's wall time, on a small and a large session: `python bench/commands.py`."""

import statistics

from rig import Job, Rig

SIZES = {"small": (10, 20), "large": (1000, 50_000)}  # iterations, files
LOOKING = (
    "-h",
    "status",
    "list",
    "tasks",
    "log",
    "show 5",
    "report",
    "watch",
    "path",
    "switch prd",
    "config",
    "hooks status",
    "doctor",
    "index --dry-run",
    "start --dry-run",
    "completion bash",
    "stop",
)
CHANGING = (
    "say hello",
    "status",  # its kept answer is now out of date
    "add Something",
    "skip Something",
    "edit",
    "reopen 2",
    "skip 2",
    "revert 5",
    "revert {last}",
    "push",
    "fetch",
    "init",
    "merge",
    "clean",
)


def measure(iterations, files):
    with Rig([Job(n) for n in range(1, iterations + 1)], files=files) as rig:
        rig.git("init", "-q", "--bare", "../remote")
        rig.git("remote", "add", "origin", "../remote")
        rig.git("push", "-q", "origin", "main")
        start = ("git", "ralph", "start", "--claude", "--test-cmd", "true", "--finish", "keep")
        times = {"start, to the end": rig.run(*start, BENCH_NAME="all")}

        def run(command):
            words = command.format(last=iterations).split()
            return rig.run(
                "git", "ralph", *words, codes=(0, 1) if command == "doctor" else (0,), GIT_EDITOR="true"
            )

        times |= {command: statistics.median(run(command) for _ in range(3)) for command in LOOKING}
        return times | {f"{command} (one run)": run(command) for command in CHANGING}


if __name__ == "__main__":
    results = [measure(*size) for size in SIZES.values()]
    print(f"{'seconds':32}" + "".join(f"{name:>8}" for name in SIZES))
    for command in results[0]:
        print(f"{command:32}" + "".join(f"{result[command]:8.2f}" for result in results))
