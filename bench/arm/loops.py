"""The cycles that llvm-mca gives the inner loops of the AArch64 build's GEMM kernels."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

CORES = ["cortex-a55", "neoverse-n1", "neoverse-n2", "neoverse-v1"]
# Each kernel's multiplying instruction, and the cores that have it.
KERNELS = {
    "gemm_f32_6x16_neon": ("fmla", CORES),
    "gemm_int16_6x16_neon": ("smlal", CORES),
    "gemm_f16_8x16_neonfp16": ("fmla", CORES),
    "gemm_int8_6x16_neondot": ("sdot", CORES),
    "gemm_int8_4x24_neoni8mm": ("smmla", CORES[2:]),
    "gemm_bf16_4x24_neonbf16": ("bfmmla", CORES[2:]),
}
ROUNDS = 200


def inner_loops(code: Path) -> Iterator[list[str]]:
    """Those that are one straight run of instructions, ending in a branch to its start."""
    command = ["aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", str(code)]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    straight: dict[str, str] = {}
    for address, name, operands in re.findall(r"^ +(\w+):\t(\S+)\t?([^/<\n]*)", listing, re.M):
        if not re.fullmatch(r"b|b\.\w+|bl|br|[ct]bn?z|ret", name):
            straight[address] = f"{name} {operands}"
            continue
        *tested, target = operands.split() or [""]
        if target in straight:
            body = list(straight.values())[list(straight).index(target) :]
            yield [*body, " ".join([name, *tested, "."])]
        straight = {}


def cycles(loop: list[str], core: str) -> float:
    command = ["llvm-mca-19", "-mtriple=aarch64", f"-mcpu={core}", f"-iterations={ROUNDS}"]
    text = "\n".join(loop)
    report = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0]) / ROUNDS


def multiplications(loop: list[str], instruction: str) -> list[str]:
    return [line for line in loop if line.startswith(instruction)]


def uses_stack(loop: list[str]) -> bool:
    return any("[sp" in line for line in loop)


def is_peak_probe(loop: list[str], instruction: str) -> bool:
    """run_at_peak() squares a volatile variable, which it reads from the stack on purpose."""
    _, left, right = re.findall(r"v\d+", multiplications(loop, instruction)[0])
    return bool(left == right)


def row(build: Path, kernel: str) -> list[str]:
    """The peak is the model's own: the loop's multiplications with nothing between them."""
    instruction, cores = KERNELS[kernel]
    (code,) = build.glob(f"src/CMakeFiles/ulna_{kernel}.dir/**/gemm.c.o")
    loops = [loop for loop in inner_loops(code) if multiplications(loop, instruction)]
    spills = sum(uses_stack(loop) for loop in loops if not is_peak_probe(loop, instruction))
    loop = max(loops, key=lambda loop: len(multiplications(loop, instruction)))
    alone = multiplications(loop, instruction)
    shares = [
        f"{cycles(alone, core) / cycles(loop, core):.0%}" if core in cores else "" for core in CORES
    ]
    return [f"`{kernel}`", f"{len(alone)} `{instruction}` of {len(loop)}", str(spills), *shares]


def table(build: Path) -> list[list[str]]:
    heading = ["Kernel", "Instructions in the loop", "Loops that spill", *CORES]
    return [heading, *(row(build, kernel) for kernel in KERNELS)]
