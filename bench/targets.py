"""The speed targets, measured side by side with similar tools: `python bench/targets.py [NAME...]`."""

import heapq
import random
import statistics
import subprocess
import sys
import time

import psutil
from rig import Job, Rig

UNCONFINED = "--no-sandbox"  # as the other tools run; the sandbox's cost is given beside each figure


def report(what, value, target, met):
    print(f"  {what}: {value}; target {target}: {'met' if met else 'MISSED'}", flush=True)


def timed(jobs, tool, repeats=1, **options):
    times = []
    for _ in range(repeats):
        with Rig(jobs, **options) as rig:
            times.append(tool(rig))
    return statistics.median(times)


def uneven():
    """12 independent tasks, 4 jobs, 2 s each; tasks 1, 5 and 9 take 8 s (median of 3)"""
    jobs = [Job(n, 8 if n in (1, 5, 9) else 2) for n in range(1, 13)]
    flags = ("--jobs", 4, "--independent")
    ours = timed(jobs, lambda rig: rig.ours(*flags, UNCONFINED), 3)
    peers = {
        "ralphy": timed(jobs, lambda rig: rig.ralphy(4), 3),
        "ralph-tui": timed(jobs, lambda rig: rig.ralph_tui(4), 3),
    }
    others = {**peers, "shell loop (one run)": timed(jobs, Rig.shell_loop)}
    others["ours, sandboxed (one run)"] = timed(jobs, lambda rig: rig.ours(*flags))
    print(f"  ours {ours:.2f} s, " + ", ".join(f"{name} {seconds:.2f} s" for name, seconds in others.items()))
    best = min(peers.values())
    report("against the best peer", f"{best / ours:.2f}x", "2x", best / ours >= 2)
    report("over the ideal 12 s", f"{ours / 12 - 1:.1%}", "12%", ours <= 12 * 1.12)


def list_schedule(jobs, workers):
    """The time that a scheduler with no overhead takes, always starting the first task that is ready."""
    waiting, running, done, now = list(jobs), [], set(), 0.0
    while waiting or running:
        for job in [job for job in waiting if done.issuperset(job.after)][: workers - len(running)]:
            waiting.remove(job)
            heapq.heappush(running, (now + job.seconds, job.id))
        now, id = heapq.heappop(running)
        done.add(id)
    return now


def graphs():
    """40 tasks of 1 to 6 s in random dependency graphs, 8 jobs"""
    for seed in (1, 2, 3):
        chance = random.Random(seed)
        jobs = [
            Job(
                n,
                round(chance.uniform(1, 6), 1),
                tuple(chance.sample(range(1, n), min(n - 1, chance.randrange(3)))),
            )
            for n in range(1, 41)
        ]
        ideal = list_schedule(jobs, 8)
        ours = timed(jobs, lambda rig: rig.ours("--prd", "prd.json", "--jobs", 8, UNCONFINED))
        report(
            f"seed {seed}",
            f"{ours:.1f} s against {ideal:.1f} s, {ours / ideal - 1:+.1%}",
            "10%",
            ours <= ideal * 1.1,
        )


def ordered():
    """30 ordered tasks, 2 s agent, 2 s gate, 2 jobs"""
    jobs = [Job(n, 2) for n in range(1, 31)]
    ours = timed(jobs, lambda rig: rig.ours("--jobs", 2, UNCONFINED), gate_seconds=2)
    loop = timed(jobs, Rig.shell_loop, gate_seconds=2)
    report(f"ours {ours:.1f} s, shell loop {loop:.1f} s", f"{loop / ours:.2f}x", "1.7x", loop / ours >= 1.7)


def _gaps(tasks, files, allowed):
    def gap(tool):
        with Rig([Job(n) for n in range(1, tasks + 1)], files=files) as rig:
            tool(rig)
            return rig.gap_ms()

    for gate, label in (("true", "gate `true`"), ("sh check.sh", "a real gate, each task proved")):
        loop = gap(lambda rig, gate=gate: rig.shell_loop(gate))
        ours = gap(lambda rig, gate=gate: rig.ours(UNCONFINED, gate=gate))
        boxed = gap(lambda rig, gate=gate: rig.ours(gate=gate))
        figures = f"{label}: ours {ours:.0f} ms (sandboxed {boxed:.0f}), shell loop {loop:.0f} ms"
        report(figures, f"{ours / loop:.2f}x", f"{allowed}x", ours <= allowed * loop)


def small():
    """Time between agent calls, 25 files (median of 59)"""
    _gaps(60, 20, 3)


def large():
    """Time between agent calls, 50,000 files (median of 19)"""
    _gaps(20, 50_000, 2)


def median_ms(rig, *argv, runs=21):
    return 1000 * statistics.median(rig.run(*argv) for _ in range(runs))


def _stored(rig, first, last):
    """Bytes for each iteration between two (its commit, state commits and note): as written, and as gc packs them."""
    branch, state = (
        rig.git("rev-list", "--reverse", ref).split() for ref in ("ralph/prd", "ralph/prd/state")
    )
    spans = {
        (branch[first], branch[last]): last - first,
        (state[3 * first], state[3 * last]): last - first,
        ("refs/notes/ralph~10", "refs/notes/ralph"): 10,
    }
    loose = packed = 0
    for (old, new), iterations in spans.items():
        loose += int(rig.git("rev-list", "--objects", "--disk-usage", f"{old}..{new}")) / iterations
        pack = ["git", "pack-objects", "-q", "--revs", "--thin", "--stdout"]
        packed += (
            len(subprocess.check_output(pack, cwd=rig.root, input=f"{new}\n^{old}\n".encode())) / iterations
        )
    return loose, packed


def long():
    """Iteration 2,000 against iteration 20 (medians over 20 iterations), and start-up times"""
    # The measured iterations last long enough for each to write its own note, as with a real agent.
    with Rig([Job(n, 0.1 if n <= 30 or n > 1990 else 0) for n in range(1, 2011)]) as rig:
        start = ("git", "ralph", "start", "--claude", "--test-cmd", "true", UNCONFINED, "--finish", "keep")
        rig.run(*start, "--max-iterations", 30, codes=[1], BENCH_NAME="all")
        stored_early = _stored(rig, 10, 30)
        rig.run(*start, "--max-iterations", 1980, BENCH_NAME="all")
        stored_late = _stored(rig, 1990, 2010)
        early, late = slice(10, 30), slice(1990, 2010)
        sizes = [
            statistics.median(call.prompt_size for call in rig.calls[window]) for window in (early, late)
        ]
        for what, (before, after) in {
            "time, ms": (rig.gap_ms(early), rig.gap_ms(late)),
            "prompt, characters": sizes,
            "bytes written": (stored_early[0], stored_late[0]),
            "bytes once packed": (stored_early[1], stored_late[1]),
        }.items():
            report(
                f"{what}: {before:.0f}, then {after:.0f}",
                f"{after / before:.2f}x",
                "1.5x",
                after <= 1.5 * before,
            )
        long_status = median_ms(rig, "git", "ralph", "status")
        rig.run("git", "ralph", "say", "so that the kept answer is out of date")
        stale = median_ms(rig, "git", "ralph", "status", runs=1)
        print(f"  status at 2,010 iterations, first call after a ref moved: {stale:.0f} ms")
    with Rig([Job(n) for n in range(1, 21)]) as rig:
        rig.ours(UNCONFINED, gate="true")
        floor = median_ms(rig, sys.executable, "-c", "import click")
        print(f"  import click: {floor:.0f} ms")
        for what, ms, allowed in (
            ("-h", median_ms(rig, "git", "ralph", "-h"), 1.5),
            ("status", median_ms(rig, "git", "ralph", "status"), 4),
            ("status at 2,010 iterations", long_status, 8),
        ):
            report(f"{what}: {ms:.0f} ms", f"{ms / floor:.2f}x", f"{allowed}x", ms <= allowed * floor)


def memory():
    """The runner's peak resident memory"""
    for what, noise in (("a quiet agent", ""), ("an agent that prints 1 GB", str(10**9))):
        with Rig([Job(1)]) as rig:
            began = time.perf_counter()
            runner = rig.spawn(
                "git-ralph", "start", "--claude", "--test-cmd", "sh check.sh", BENCH_NOISE=noise
            )
            peak, process = 0, psutil.Process(runner.pid)
            while True:
                peak = max(peak, process.memory_info().rss)
                try:
                    runner.wait(0.005)
                    break
                except subprocess.TimeoutExpired:
                    continue
            seconds = rig.require_done(time.perf_counter() - began)
            report(f"{what} ({seconds:.1f} s)", f"{peak / 1e6:.0f} MB", "70 MB", peak < 70e6)


MEASURES = {measure.__name__: measure for measure in (uneven, graphs, ordered, small, large, long, memory)}

if __name__ == "__main__":
    for name in sys.argv[1:] or MEASURES:
        print(f"{name}: {MEASURES[name].__doc__}", flush=True)
        MEASURES[name]()
