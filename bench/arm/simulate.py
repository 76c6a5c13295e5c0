"""Races Ulna against its peers on emulated Arm cores, and prints the figures of docs/arm.md.

Each engine runs twice: as a Cortex-A76, and as a Cortex-A55, for which it may choose other loops.
`make bench-arm` installs what this needs.
"""

import argparse
import json
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import answers
import loops
import peers
from cycles import CostModel, instructions
from emulation import A55, N1, Blocks, Emulator, run
from engines import WHEELS, Engines, Program

CORES = [N1, A55]
MEASURES = ["Instructions", "Cycles, N1", "Cycles, A55", "Cycles, A55 with the A76's loops"]
PROMPT_LENGTH = 4  # emulation is slow, and the weights are nearly all of a token's work

Figures = list[float]  # one for each measure


def print_table(rows: list[list[str]]) -> None:
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print("|", " | ".join(row), "|")
    print(flush=True)


@dataclass(frozen=True)
class Result:
    title: str
    ulna: Figures
    peers: dict[str, Figures]

    def best_peer(self, measure: int) -> tuple[float, str]:
        return min((figures[measure], name) for name, figures in self.peers.items())

    def lead(self, measure: int) -> float:
        return self.best_peer(measure)[0] / self.ulna[measure]

    def cells(self) -> Iterator[str]:
        yield self.title
        for measure, own in enumerate(self.ulna):
            theirs, name = self.best_peer(measure)
            yield f"{own / 1e6:.1f}, {name} {theirs / 1e6:.1f}: **{self.lead(measure):.2f}**"


class Race:
    def __init__(self, build: Path, program: Path) -> None:
        self.program, self.work = program, build.resolve() / "simulation"
        self.work.mkdir(exist_ok=True)
        self.emulator, self.engines = Emulator(self.work), Engines(build, self.work)
        self.models = [CostModel(core, self.work) for core in CORES]

    def figures(self, blocks_by_core: list[Blocks]) -> Figures:
        (big, little), (as_big, as_little) = self.models, blocks_by_core
        cycles = [big.cycles(as_big), little.cycles(as_little), little.cycles(as_big)]
        return [instructions(as_big), *cycles]

    def run_ulna(self, arguments: list[object], profiles: bool) -> Figures:
        ulna = self.engines.ulna
        traces = [self.emulator.trace(ulna.root, core, ulna.command + arguments) for core in CORES]
        steps = [sections[::2] for sections, _ in traces]
        if profiles:
            rows = [["Kernel", "Output", "Multiply-adds", *MEASURES]]
            for line, *blocks in zip(traces[0][1].splitlines(), *steps, strict=False):
                rows.append([*line.split("\t"), *(f"{x:.0f}" for x in self.figures(blocks))])
            print_table(rows)
        return self.figures([sum(sections, Blocks()) for sections in steps])

    def run_peer(self, peer: Program, arguments: list[object]) -> Figures:
        traces = [self.emulator.trace(peer.root, core, peer.command + arguments) for core in CORES]
        return self.figures([sections[-1] for sections, _ in traces])

    def decode(self, model: Path, profiles: bool) -> Iterator[Result]:
        flash, plain = (
            self.run_peer(self.engines.llama_cpp, [model, attention, PROMPT_LENGTH])
            for attention in ("flash", "plain")
        )
        theirs = list(map(min, flash, plain))
        own = self.run_ulna([model, "exact", PROMPT_LENGTH], profiles)
        yield Result(f"`{model.name}`, a token", own, {"llama.cpp": theirs})

    def save_inputs(self, model: Path) -> list[Path]:
        """Each is beside a file of its raw elements."""
        ports = json.loads(run(self.program, "inspect", model, "--json").stdout)["inputs"]
        files = [self.work / f"{model.name}.{index}.npy" for index in range(len(ports))]
        for file, value in zip(files, answers.inputs_for(model, ports), strict=True):
            np.save(file, value)
            value.tofile(file.with_suffix(".raw"))
        return files

    def infer(self, model: Path, profiles: bool) -> Iterator[Result]:
        inputs = self.save_inputs(model)
        files = answers.files_for_peers(model, list(map(np.load, inputs)), WHEELS, self.work)
        # Of the peers, only ncnn computes a float32 model in float16.
        for precision in ["exact", "fast"] if "ncnn" in files else ["exact"]:
            theirs = {
                peers.PEERS[name].title: self.run_peer(
                    self.engines.wheels, [name, file, precision, *inputs]
                )
                for name, file in files.items()
                if precision == "exact" or name == "ncnn"
            }
            raw = [file.with_suffix(".raw") for file in inputs]
            own = self.run_ulna([model, precision, *raw], profiles)
            yield Result(f"`{model.name}`" + ", float16" * (precision == "fast"), own, theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of an AArch64 build")
    parser.add_argument("models", type=Path, nargs="*", help="TFLite, ONNX or GGUF files")
    parser.add_argument("--ulna", type=Path, required=True, help="the program, for this machine")
    parser.add_argument("--profile", action="store_true", help="also list Ulna's steps")
    args = parser.parse_args()
    print_table(loops.table(args.build))
    race = Race(args.build, args.ulna)
    results = [
        result
        for model in args.models
        for result in (race.decode if model.suffix == ".gguf" else race.infer)(model, args.profile)
    ]
    if results:
        leads = ([result.lead(measure) for result in results] for measure in range(len(MEASURES)))
        means = [f"**{statistics.geometric_mean(column):.2f}**" for column in leads]
        rows = [list(result.cells()) for result in results]
        print_table([["Model", *MEASURES], *rows, ["Geometric mean", *means]])


if __name__ == "__main__":
    main()
