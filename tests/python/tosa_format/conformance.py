"""Runs TOSA's whole conformance suite, and prints the counts.

python -m tosa_format.conformance FOLDER [OPERATOR]...

The tests and the reference model's answers are kept in FOLDER for the next run.
"""

import sys
from collections import Counter
from pathlib import Path

from support import BACKENDS
from tosa_format.generated import CONFIG, Case, cases_in, generate_group, groups_of


def parts_of(case: Case) -> list[str]:
    """A test of both profiles counts for each."""
    if case.desc["expected_failure"]:
        return ["invalid models"]
    needs = case.desc["test_requirements"]
    return ["extensions"] if needs.get("extensions_required") else needs["profiles_supported"]


def main(root: Path, operators: list[str]) -> int:
    tried, passed = Counter(), Counter()
    for operator in operators:
        for name, group in groups_of(operator).items():
            folder = root / operator / name
            if not (folder / "done").exists():
                folder.mkdir(parents=True, exist_ok=True)
                generate_group(operator, group, folder)
                (folder / "done").touch()
            for case in cases_in(folder):
                for backend in BACKENDS:
                    keys = [(part, backend) for part in [*parts_of(case), "total"]]
                    tried.update(keys)
                    if fault := case.fault(backend):
                        print(f"{case.folder.name} on {backend}: {fault}", flush=True)
                    else:
                        passed.update(keys)
    for part, backend in sorted(tried):
        print(f"{part:15} {backend:10} {passed[part, backend]:5} of {tried[part, backend]}")
    return int(passed != tried)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:] or list(CONFIG)))
