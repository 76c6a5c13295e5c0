"""Prints the simulated figures of docs/arm.md. `make bench-arm` installs what it needs."""

import argparse
from pathlib import Path

import instructions
import loops


def print_table(rows: list[list[str]]) -> None:
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print("|", " | ".join(row), "|")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of an AArch64 build")
    parser.add_argument("models", type=Path, nargs="*", help="TFLite files to count")
    arguments = parser.parse_args()
    print_table(loops.table(arguments.build))
    if arguments.models:
        print_table(instructions.table(arguments.build, arguments.models))


if __name__ == "__main__":
    main()
