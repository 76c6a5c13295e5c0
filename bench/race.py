"""Times Ulna beside each installed peer that reads the same file, and writes a report.

The engines take turns, each in a process of its own, and each figure is the best of the rounds.
A model that Ulna answers wrongly is not timed, and makes the exit status 1. Each folder is a suite,
with means of its own. A model's inputs are input_0, input_1... in MODEL.npz, or else seeded.
"""

import argparse
import functools
import importlib.metadata
import importlib.util
import json
import mmap
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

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
                seen[engine].append(json.JSONDecoder().raw_decode(text, text.index("{"))[0])
            except subprocess.CalledProcessError as failure:
                if engine == "ulna":
                    raise
                print(f"{engine} cannot run it: {failure.stderr.strip()[-200:]}", file=sys.stderr)
                del seen[engine]
    return {
        engine: {key: min(figures[key] for figures in runs) for key in FIGURES}
        for engine, runs in seen.items()
    }


@functools.cache
def idle_bytes(ulna: Path) -> int:
    """The program's peak memory with a model of one number. That corresponds to a peer's import."""
    text = '<ir_version: 8, opset_import: ["" : 17]> g (float[1] x) => (float[1] y) {y = Neg(x)}'
    with tempfile.NamedTemporaryFile() as file:
        onnx.save(onnx.parser.parse_model(text), file.name)
        command = [ulna, "bench", file.name, "--threads", 1, "--seconds", 0.01, "--json"]
        return json.loads(output_of(*command))["peak_rss_bytes"]


class Race:
    """One model, with its inputs and its converted files in `folder`."""

    def __init__(self, model: Path, args: argparse.Namespace, folder: Path) -> None:
        self.model, self.args, self.folder = model, args, folder
        self.ports = json.loads(output_of(args.ulna, "inspect", model, "--json"))
        self.inputs = answers.inputs_for(model, self.ports["inputs"])
        self.input_files = [folder / f"input_{index}.npy" for index in range(len(self.inputs))]
        for file, value in zip(self.input_files, self.inputs, strict=True):
            np.save(file, value)
        self.peer_files = answers.files_for_peers(model, self.inputs, args.against, folder)

    def run(self, threads: int) -> tuple[dict[str, Figures], str | None]:
        """Gives each engine's figures, or else what is wrong with Ulna's answer."""
        args, folder = self.args, self.folder
        flags = [self.model, "--backends", "cpu", "--threads", threads]
        flags += [f"--input={file}" for file in self.input_files]
        output_of(args.ulna, "run", *flags, "-o", folder)
        outputs = [np.load(folder / f"output_{i}.npy") for i in range(len(self.ports["outputs"]))]
        if problem := answers.fault(self.model, self.inputs, outputs):
            return {}, problem

        commands = {"ulna": [args.ulna, "bench", *flags, "--seconds", args.seconds, "--json"]}
        for name, file in self.peer_files.items():
            peer = [sys.executable, peers.__file__, name, file, threads, args.seconds]
            commands[name] = [*peer, folder / f"{name}.npz", *self.input_files]
        engines = best_figures(commands, args.rounds)
        gained = engines["ulna"]["peak_rss_bytes"] - idle_bytes(args.ulna)
        engines["ulna"]["peak_rss_bytes"] = max(gained, mmap.PAGESIZE)
        for name in [name for name in engines if name in PEERS and PEERS[name].convert]:
            if not answers.holds_all(list(np.load(folder / f"{name}.npz").values()), outputs):
                print(f"{name} answers it wrongly", file=sys.stderr)
                del engines[name]
        return engines, None


def results_for(model: Path, args: argparse.Namespace) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        race = None
        for threads in args.threads:
            try:
                race = race or Race(model, args, Path(folder))
                engines, problem = race.run(threads)
            except subprocess.CalledProcessError as failure:
                engines, problem = {}, failure.stderr.strip()
            yield Result(model.absolute().parent.name, model.name, threads, engines, problem)


def describe_setting(args: argparse.Namespace) -> str:
    # Arm's cores have no names in /proc/cpuinfo, and one chip may have several kinds.
    cores = re.findall(r"^\s*Model name:\s*(.*)", output_of("env", "LC_ALL=C", "lscpu"), re.M)
    backends = json.loads(output_of(args.ulna, "backends", "--json"))["backends"]
    kernels = next(backend["description"] for backend in backends if backend["name"] == "cpu")
    versions = [
        f"{PEERS[name].title} {importlib.metadata.version(PEERS[name].package)}"
        for name in args.against
    ]
    return (
        f"{' and '.join(cores)}, on {platform.platform()}. "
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
        for result in results_for(model, args):
            results.append(result)
            print(result, flush=True)
    report.write(args.report, describe_setting(args), results)
    for suite, own in report.by_suite(results).items():
        print(f"{suite}: {report.summary(own, 'median_ms')}")
    print(f"See {args.report / 'results.md'}. To share all of it, send results.json beside it.")
    return int(any(result.problem for result in results))


if __name__ == "__main__":
    sys.exit(main())
