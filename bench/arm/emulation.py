"""Runs an AArch64 program under qemu, and gives the blocks of instructions that it executes."""

import os
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent

# How often each block ran, by its machine code in hexadecimal.
Blocks = Counter[str]


@dataclass(frozen=True)
class Core:
    name: str  # of llvm-mca's model
    part: int  # in the MIDR register of the core that qemu plays


# qemu's Cortex-A76 has the same features as an A55, and the N1 has the A76's pipeline.
A55, N1 = Core("cortex-a55", 0xD05), Core("neoverse-n1", 0xD0B)
FEATURES = "fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm asimddp"
# No thread may spin, and no order may change from run to run.
STEADY = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "OMP_WAIT_POLICY": "passive"}
STEADY |= {"GOMP_SPINCOUNT": "0", "KMP_BLOCKTIME": "0", "OPENBLAS_NUM_THREADS": "1"}


def run(*command: object, text: str | None = None) -> subprocess.CompletedProcess[str]:
    words, environment = [str(word) for word in command], os.environ | STEADY
    done = subprocess.run(words, input=text, capture_output=True, text=True, env=environment)
    if done.returncode:
        raise SystemExit(f"{' '.join(words)} failed:\n{done.stderr[-2000:]}")
    return done


def describe_core(root: Path, core: Core) -> None:
    """Engines choose their loops by what Linux says, and qemu looks for those files in `root`."""
    fields = {"Features": FEATURES, "CPU implementer": "0x41", "CPU architecture": "8"}
    fields |= {"CPU variant": "0x2", "CPU part": f"{core.part:#x}", "CPU revision": "0"}
    files = {"proc/cpuinfo": ""}
    for index in range(os.cpu_count() or 1):
        lines = (f"{key}\t: {value}\n" for key, value in {"processor": index, **fields}.items())
        files["proc/cpuinfo"] += "".join(lines) + "\n"
        register = f"sys/devices/system/cpu/cpu{index}/regs/identification/midr_el1"
        files[register] = f"{0x412F0000 | core.part << 4:#018x}\n"
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


class Emulator:
    def __init__(self, work: Path) -> None:
        self.plugin = work / "count_blocks.so"
        run("cc", "-O2", "-shared", "-fPIC", HERE / "count_blocks.c", "-o", self.plugin)

    def trace(self, root: Path, core: Core, command: list[object]) -> tuple[list[Blocks], str]:
        """Gives the sections between the program's marks, and what it printed."""
        describe_core(root, core)
        done = run(
            "qemu-aarch64", "-cpu", "cortex-a76", "-plugin", self.plugin, "-L", root, *command
        )
        sections: list[Blocks] = [Counter()]
        for words in map(str.split, done.stderr.splitlines()):
            if words == ["mark"]:
                sections.append(Counter())
            elif words[:1] == ["block"]:
                sections[-1][words[2]] += int(words[1])
        return sections[1:-1], done.stdout
