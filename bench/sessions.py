"""Measures how sessions share two cores, what idle ones cost, and what a call from Python adds.

PYTHONPATH=build/python python bench/sessions.py MODEL
"""

import argparse
import json
import multiprocessing
import os
import statistics
import subprocess
import time
import timeit
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

import ulna

SETTLING_SECONDS = 0.05  # far longer than workers spin before they sleep


@cache
def model_at(path: Path) -> ulna.Model:
    return ulna.load(path)


def inputs_for(model: ulna.Model) -> list[np.ndarray]:
    return [np.ones([size or 0 for size in p.first_shape or ()], p.dtype) for p in model.inputs]


def warm_run(path: Path, threads: int) -> Callable[[], object]:
    session = model_at(path).session(threads=threads)
    inputs = inputs_for(model_at(path))
    session.run(*inputs)
    return lambda: session.run(*inputs)


def runs_per_second(path: Path, threads: int, start: float, seconds: float) -> float:
    run = warm_run(path, threads)
    time.sleep(max(0, start - time.monotonic()))
    count, began = 0, time.monotonic()
    while (now := time.monotonic()) < start + seconds:
        run()
        count += 1
    return count / (now - began)


def throughput(pool: Executor, sessions: int, path: Path, threads: int, seconds: float) -> float:
    start = time.monotonic() + 2 * SETTLING_SECONDS
    jobs = [pool.submit(runs_per_second, path, threads, start, seconds) for _ in range(sessions)]
    return sum(job.result() for job in jobs)


def compare_sharing(path: Path, rounds: int, seconds: float) -> None:
    model_at(path)
    context = multiprocessing.get_context("spawn")
    with (
        ThreadPoolExecutor(4) as threads,
        ProcessPoolExecutor(2, context, model_at, (path,)) as processes,
    ):
        list(processes.map(time.sleep, [0.5, 0.5]))
        setups = {
            "2 processes of 1 thread": (processes, 2, 1),
            "2 sessions of 1 thread": (threads, 2, 1),
            "1 session of 2 threads": (threads, 1, 2),
            "2 sessions of 2 threads": (threads, 2, 2),
            "4 sessions of 2 threads": (threads, 4, 2),
        }
        table = [
            [throughput(pool, count, path, each, seconds) for pool, count, each in setups.values()]
            for _ in range(rounds)
        ]
    for column, name in enumerate(setups):
        rate = statistics.median(row[column] for row in table)
        share = statistics.median(row[column] / row[0] for row in table)
        print(f"{name:24}{rate:10.1f} runs/s {share:6.1%}")


def measure_idling(path: Path) -> None:
    run = warm_run(path, 2)
    run()
    time.sleep(SETTLING_SECONDS)
    before = time.process_time() - time.thread_time()
    time.sleep(0.5)
    used = time.process_time() - time.thread_time() - before
    print(f"idle threads used {max(used, 0) * 1e3:.2f} ms of CPU in 500 ms")


def measure_call(path: Path, program: Path) -> None:
    command = [str(program), "bench", str(path), "--json", "--threads", "1", "--seconds", "0.3"]
    from_c = json.loads(subprocess.check_output(command))["median_ms"] * 1e3
    model = ulna.load(path, threads=1)
    inputs = inputs_for(model_at(path))
    times = timeit.repeat(lambda: model.run(*inputs), number=100, repeat=500)
    print(f"a run takes {from_c:.2f} us from C, {statistics.median(times) * 1e4:.2f} from Python")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.3, help="for each setup in each round")
    parser.add_argument("--call", action="store_true", help="only time a call; for tiny models")
    parser.add_argument("--ulna", type=Path, default=Path("build/ulna"))
    arguments = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    if arguments.call:
        measure_call(arguments.model, arguments.ulna)
    else:
        compare_sharing(arguments.model, arguments.rounds, arguments.seconds)
        measure_idling(arguments.model)


if __name__ == "__main__":
    main()
