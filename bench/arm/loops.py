"""What llvm-mca says of the inner loops of the AArch64 build's GEMM kernels."""

import re
from collections.abc import Iterator
from pathlib import Path

from cycles import simulate
from emulation import run

# Each kernel's multiplying instruction, and the model of a core that would choose it.
KERNELS = {
    "gemm_f32_4x16_neon": ("fmla", "neoverse-n1"),
    "gemm_f16_4x32_neonfp16": ("fmla", "neoverse-n1"),
    "gemm_int8_4x16_neondot": ("sdot", "neoverse-n1"),
    "gemm_int16_6x16_neon": ("smlal", "neoverse-n1"),
    "gemm_f32_6x16_inorder": ("fmla", "cortex-a55"),
    "gemm_f16_6x32_inorder": ("fmla", "cortex-a55"),
    "gemm_int8_6x16_inorder": ("sdot", "cortex-a55"),
    "gemm_int8_4x24_neoni8mm": ("smmla", "neoverse-n2"),
    "gemm_bf16_4x24_neonbf16": ("bfmmla", "neoverse-n2"),
}

Loop = list[str]


def inner_loops(code: Path) -> Iterator[Loop]:
    """Those that are one straight run of instructions, ending in a branch to its start."""
    listing = run("aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", code).stdout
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


def multiplications(loop: Loop, instruction: str) -> Loop:
    return [line for line in loop if line.startswith(instruction)]


def uses_stack(loop: Loop) -> bool:
    return any("[sp" in line for line in loop)


def is_peak_probe(loop: Loop, instruction: str) -> bool:
    """run_at_peak() squares a volatile variable, which it reads from the stack on purpose."""
    _, left, right = re.findall(r"v\d+", multiplications(loop, instruction)[0])
    return bool(left == right)


def row(build: Path, kernel: str) -> list[str]:
    """The peak is the model's own: the loop's multiplications with nothing between them."""
    instruction, core = KERNELS[kernel]
    (code,) = build.glob(f"src/CMakeFiles/ulna_{kernel}.dir/**/gemm.c.o")
    loops = [loop for loop in inner_loops(code) if multiplications(loop, instruction)]
    loops = [loop for loop in loops if not is_peak_probe(loop, instruction)]
    largest = max(loops, key=lambda loop: len(multiplications(loop, instruction)))
    alone = multiplications(largest, instruction)
    at_peak, whole = simulate([alone, largest], core)
    size = f"{len(alone)} `{instruction}` of {len(largest)}"
    return [
        f"`{kernel}`",
        size,
        str(sum(map(uses_stack, loops))),
        f"{at_peak / whole:.0%} on {core}",
    ]


def table(build: Path) -> list[list[str]]:
    heading = [
        "Kernel",
        "Instructions in the largest loop",
        "Loops that spill",
        "Share of the peak",
    ]
    return [heading, *(row(build, kernel) for kernel in KERNELS)]
