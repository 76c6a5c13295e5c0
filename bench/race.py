"""Times Ulna beside each installed peer that reads the same file, and writes a report.

The engines take turns, each in a process of its own, and each figure is the best of the rounds.
A model that Ulna answers wrongly is not timed, and makes the exit status 1.
"""

import argparse
import importlib.metadata
import importlib.util
import json
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import answers
import peers
import report
from peers import PEERS
from report import FIGURES, Figures, Result


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def best_figures(commands: dict[str, list], rounds: int) -> dict[str, Figures]:
    """A peer that cannot run the model drops out."""
    seen: dict[str, list[Figures]] = {engine: [] for engine in commands}
    for _ in range(rounds):
        for engine in list(seen):
            try:
                text = output_of(*commands[engine])
                seen[engine].append(json.loads(text[text.index("{") :]))
            except subprocess.CalledProcessError as failure:
                if engine == "ulna":
                    raise
                print(f"{engine} cannot run it: {failure.stderr.strip()[-200:]}", file=sys.stderr)
                del seen[engine]
    return {
        engine: {key: min(figures[key] for figures in runs) for key in FIGURES}
        for engine, runs in seen.items()
    }


def race(model: Path, threads: int, args: argparse.Namespace, folder: Path) -> Result:
    ports = json.loads(output_of(args.ulna, "inspect", model, "--json"))
    inputs = answers.seeded_inputs(ports["inputs"])
    files = [folder / f"input_{index}.npy" for index in range(len(inputs))]
    flags = [model, "--backends", "cpu", "--threads", threads]
    for file, value in zip(files, inputs, strict=True):
        np.save(file, value)
        flags += ["-i", file]

    output_of(args.ulna, "run", *flags, "-o", folder)
    outputs = [np.load(folder / f"output_{index}.npy") for index in range(len(ports["outputs"]))]
    if problem := answers.fault(model, inputs, outputs):
        return Result(model.name, threads, {}, problem)

    commands = {"ulna": [args.ulna, "bench", *flags, "--seconds", args.seconds, "--json"]}
    for name in args.against:
        if model.suffix in PEERS[name].suffixes:
            peer = [sys.executable, peers.__file__, name]
            commands[name] = [*peer, model, threads, args.seconds, *files]
    return Result(model.name, threads, best_figures(commands, args.rounds))


def describe_setting(args: argparse.Namespace) -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    backends = json.loads(output_of(args.ulna, "backends", "--json"))["backends"]
    kernels = next(backend["description"] for backend in backends if backend["name"] == "cpu")
    versions = [
        f"{PEERS[name].title} {importlib.metadata.version(PEERS[name].package)}"
        for name in args.against
    ]
    return (
        f"{names[0] if names else platform.machine()}. "
        f"{output_of(args.ulna, '--version').strip().capitalize()} ({kernels}), "
        f"{', '.join(versions)}. The best of {args.rounds} rounds of {args.seconds} s."
    )


def parse_arguments() -> argparse.Namespace:
    installed = [
        name for name, peer in PEERS.items() if importlib.util.find_spec(peer.module.split(".")[0])
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="models, or folders of them")
    parser.add_argument("--match", default="*", help="only files whose name fits, such as '*int8*'")
    parser.add_argument("--ulna", default="build/ulna", type=Path)
    parser.add_argument("--against", nargs="+", choices=installed, default=installed)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.7, help="of each round")
    parser.add_argument("--report", type=Path, default="build/bench", help="the folder to write")
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    files = [
        f for path in args.paths for f in (sorted(path.iterdir()) if path.is_dir() else [path])
    ]
    suffixes = {suffix for name in args.against for suffix in PEERS[name].suffixes}
    models = [file for file in files if file.suffix in suffixes and file.match(args.match)]
    if not models:
        sys.exit("there is no model that the peers read")
    results = []
    for model in models:
        for threads in args.threads:
            with tempfile.TemporaryDirectory() as folder:
                try:
                    results.append(race(model, threads, args, Path(folder)))
                except subprocess.CalledProcessError as failure:
                    results.append(Result(model.name, threads, {}, failure.stderr.strip()))
            print(results[-1], flush=True)
    report.write(args.report, describe_setting(args), results)
    print(f"{report.summary(results, 'median_ms')}\nSee {args.report / 'results.md'}")
    return int(any(result.problem for result in results))


if __name__ == "__main__":
    sys.exit(main())
