"""Kill the runner at random moments, and require the same result: `python bench/kills.py [KILLS] [SEED]`."""

import random
import sys
import time

from rig import Job, Rig

JOBS = [Job(n, 0.03) for n in range(1, 13)]
START = ("git-ralph", "start", "--claude", "--test-cmd", "sh check.sh")


def run_with_kills(chance, flags):
    """Returns the number of kills that hit a live runner, and the final tree."""
    kills = 0
    with Rig(JOBS) as rig:
        lock = rig.root / ".git/ralph/prd.pid"
        while True:
            runner = rig.spawn(*START, *flags)
            # Until it holds the session's lock it is only loading Python, where a kill shows nothing.
            while runner.poll() is None and not (lock.exists() and lock.read_text() == str(runner.pid)):
                time.sleep(0.002)
            time.sleep(chance.expovariate(1 / 0.3))
            runner.kill()
            if runner.wait() == 0:
                break
            assert runner.returncode < 0, rig.output
            kills += 1
        done = rig.git(
            "log", "--format=%(trailers:key=Ralph-Task,valueonly)", "--grep=Result: passed", "ralph/prd"
        )
        assert sorted(map(int, done.split())) == [job.id for job in JOBS], done
        assert rig.git("rev-list", "--count", "main") == "2"
        assert rig.git("status", "--porcelain") == rig.git("fsck", "--strict", "--no-dangling") == ""
        return kills, rig.git("rev-parse", "main^{tree}")


def main(wanted=500, seed=1):
    chance = random.Random(seed)
    with Rig(JOBS) as rig:
        rig.ours()
        expected = rig.git("rev-parse", "main^{tree}")
    kills = sessions = 0
    while kills < wanted:
        flags = ["--jobs", chance.choice([1, 1, 3]), *chance.choice([[], ["--no-sandbox"]])]
        count, tree = run_with_kills(chance, flags)
        assert tree == expected
        kills, sessions = kills + count, sessions + 1
    print(f"{kills} kills in {sessions} sessions: every task landed once, the same final tree, a clean fsck.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
