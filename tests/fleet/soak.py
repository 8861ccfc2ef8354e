"""Churns sessions, recordings and retention on one daemon, and judges whether it levels off.

    PYTHONPATH=client/python/src python tests/fleet/soak.py [--minutes 20]

Linux only, since it reads /proc. Exits 1 when memory, file handles, threads or disk still grow,
and 3 when the machine could not keep the pace, since a falling load would hide growth.
"""

import argparse
import os
import random
import signal
import statistics
import sys
import tempfile
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from processes import BINARIES, ROM, Server, eventually, free_address

import framestep

MIB = 1 << 20
SECONDS_PER_SAMPLE = 5
JOBS_AT_ONCE = 8
# How far the last quarter's median may stand above the third quarter's.
TOLERANCE = 0.05
# Lifetimes are cut so that a run sees everything made and deleted many times over.
CONFIG = """
[retention]
max_age = "60s"
unused_files = "20s"
sweep_every = "5s"
"""


class Sample(NamedTuple):
    memory_mib: float
    file_handles: float
    threads: float
    disk_mib: float
    stored_mib: float
    sessions: float


# File handles follow the jobs under way, so they are judged at rest instead.
JUDGED = ("memory_mib", "threads", "disk_mib", "stored_mib")


def job(address: str, number: int) -> None:
    """One CI job: its own connection, owner and build of the game. Every fourth one crashes."""
    dice = random.Random(number)
    build = ROM.read_bytes()[:-4] + number.to_bytes(4)
    with framestep.Client(framestep.Config(address, keep_alive=False)) as client:
        game = client.run(build, record=True, ttl=20)
        game.step("start:2 none:10")
        for _ in range(6):
            game.step(f"{dice.choice(['left', 'right', 'right+a'])}:{dice.randint(4, 20)}")
        game.step("right:4", image="png")
        checkpoint = game.save_checkpoint()
        for fork in client.fork(checkpoint, 2, ttl=20):
            fork.step("left:8")
        game.restore(checkpoint)
        if number % 4:
            client.close_all()


def sample(pid: int, operator: framestep.Client) -> Sample:
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    [(_, usage)] = operator.usage()
    return Sample(
        memory_mib=int(status["VmRSS"].split()[0]) / 1024,
        file_handles=len(list(Path(f"/proc/{pid}/fd").iterdir())),
        threads=int(status["Threads"]),
        disk_mib=usage.disk_bytes / MIB,
        stored_mib=sum(used.stored_bytes for used in usage.principals) / MIB,
        sessions=sum(used.sessions for used in usage.principals),
    )


def cpu_seconds(pid: int) -> float:
    """Of the daemon and this driver together."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK") + time.process_time()


def quarters(values: list[float]) -> list[float]:
    size = len(values) // 4
    return [statistics.median(values[part * size : (part + 1) * size]) for part in range(4)]


def levels_off(values: list[float]) -> bool:
    """Steady growth from nothing would put the last quarter 40% above the third."""
    *_, third, last = quarters(values)
    return last <= third * (1 + TOLERANCE) + 1


def churn(
    address: str, pid: int, seconds: float, jobs_per_second: float
) -> tuple[list[Sample], list[int]]:
    """The samples, and how many jobs began in each quarter of the run."""
    samples: list[Sample] = []
    begun = [0] * 4
    under_way: deque[Future[None]] = deque()
    jobs, started = 0, time.monotonic()
    with (
        framestep.Client(framestep.Config(address)) as operator,
        ThreadPoolExecutor(JOBS_AT_ONCE) as threads,
    ):
        while (elapsed := time.monotonic() - started) < seconds:
            if elapsed >= len(samples) * SECONDS_PER_SAMPLE:
                samples.append(sample(pid, operator))
                print(f"{elapsed:.0f}", *(f"{value:.1f}" for value in samples[-1]), file=sys.stderr)
            if len(under_way) == JOBS_AT_ONCE:
                under_way.popleft().result()
            under_way.append(threads.submit(job, address, jobs))
            jobs += 1
            begun[int(4 * elapsed / seconds)] += 1
            time.sleep(max(0, started + jobs / jobs_per_second - time.monotonic()))
        for last in under_way:
            last.result()
        print(f"{jobs} jobs in {elapsed:.0f} s, on {cpu_seconds(pid) / elapsed:.2f} of a core")

        def is_empty() -> bool:
            left = sample(pid, operator)
            return left.sessions == left.stored_mib == 0

        eventually("leases and retention have removed everything", is_empty)
        before, after = samples[0].file_handles, sample(pid, operator).file_handles
        print(f"File handles at rest: {before:.0f} before, {after:.0f} after")
        assert after <= before, "file handles leak"
    return samples, begun


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--jobs-per-second", type=float, default=1)
    arguments = parser.parse_args()
    if arguments.minutes < 1 or arguments.jobs_per_second <= 0:
        parser.error("run for at least a minute, at a positive rate")
    with tempfile.TemporaryDirectory() as name:
        folder, address = Path(name), free_address()
        (folder / "config.toml").write_text(CONFIG)
        flags = ["--listen", address, "--config", "config.toml", "--data-dir", "data"]
        with Server([BINARIES / "framestepd", *flags], folder / "log") as daemon:
            daemon.wait_to_say("listening on")
            seconds = 60 * arguments.minutes
            samples, begun = churn(address, daemon.process.pid, seconds, arguments.jobs_per_second)
            assert daemon.end(signal.SIGTERM) == 0, daemon.output()[-4000:]

    series = {name: [getattr(each, name) for each in samples] for name in Sample._fields}
    growing = [name for name in JUDGED if not levels_off(series[name])]
    print("The median of each quarter of the run, and the peak:")
    for name, values in series.items():
        print(f"{name:14}", *(f"{value:8.1f}" for value in [*quarters(values), max(values)]))
    print("Jobs in each quarter:", *begun)
    if min(begun) < 0.9 * arguments.jobs_per_second * seconds / 4:
        print("Undecided: the machine fell behind. Lower --jobs-per-second.")
        return 3
    print(f"Still growing: {', '.join(growing)}" if growing else "Everything levelled off.")
    return 1 if growing else 0


if __name__ == "__main__":
    sys.exit(main())
