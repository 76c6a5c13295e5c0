"""What blocks of instructions cost, by llvm-mca's model of a core. The model knows no caches and no
mispredictions: a block costs what it would in an endless loop of its own."""

import json
import re
import textwrap
from pathlib import Path

from emulation import Blocks, Core, run

LLVM = "22"
ROUNDS = 50
HOT_SHARE = 0.998  # of the instructions are simulated, and the rest are taken to cost the same
DIGITS = 8  # of one instruction


def instructions(blocks: Blocks) -> int:
    return sum(runs * len(code) // DIGITS for code, runs in blocks.items())


def disassemble(codes: list[str]) -> list[list[str]]:
    """A call becomes a branch, since the model charges for a guess at the function's body."""
    text = " ".join(f"0x{byte}" for code in codes for byte in textwrap.wrap(code, 2))
    listing = run(f"llvm-mc-{LLVM}", "-triple=aarch64", "-mattr=+all", "--disassemble", text=text)
    plain = re.sub(r"\tbl(r?)\t", r"\tb\1\t", listing.stdout)
    lines = iter(line for line in plain.splitlines() if line.startswith("\t") and line[1] != ".")
    return [[next(lines) for _ in range(len(code) // DIGITS)] for code in codes]


def simulate(listings: list[list[str]], core: str) -> list[float]:
    """The cycles that one run of each takes."""
    regions = ("\n".join(["# LLVM-MCA-BEGIN", *lines, "# LLVM-MCA-END\n"]) for lines in listings)
    command = [f"llvm-mca-{LLVM}", "-mtriple=aarch64", f"-mcpu={core}", f"-iterations={ROUNDS}"]
    command += ["-skip-unsupported-instructions=any", "-all-views=0", "-summary-view"]
    report = run(*command, text="".join(regions)).stdout
    return [int(total) / ROUNDS for total in re.findall(r"Total Cycles: +(\d+)", report)]


def hot_blocks(blocks: Blocks) -> Blocks:
    hot, wanted = Blocks(), HOT_SHARE * instructions(blocks)
    for code in sorted(blocks, key=lambda code: -blocks[code] * len(code)):
        if wanted > 0:
            hot[code] = blocks[code]
            wanted -= blocks[code] * len(code) / DIGITS
    return hot


class CostModel:
    """It keeps the costs that it has found in a file."""

    def __init__(self, core: Core, work: Path) -> None:
        self.core, self.file = core, work / f"{core.name}.json"
        self.costs: dict[str, float] = {}
        if self.file.exists():
            self.costs = json.loads(self.file.read_text())

    def learn(self, codes: list[str]) -> None:
        if new := [code for code in dict.fromkeys(codes) if code not in self.costs]:
            self.costs |= zip(new, simulate(disassemble(new), self.core.name), strict=True)
            self.file.write_text(json.dumps(self.costs))

    def cycles(self, blocks: Blocks) -> float:
        hot = hot_blocks(blocks)
        self.learn(list(hot))
        total = sum(runs * self.costs[code] for code, runs in hot.items())
        return total * instructions(blocks) / max(instructions(hot), 1)
