"""Dependencies point one way, in the order of the table in docs/architecture.md."""

import graphlib
import re
import subprocess

from support import BUILD, ROOT

SRC = ROOT / "src"
LAYERS = re.findall(r"^\| `src/(\w+)/`", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)

STANDARD_C = re.compile(
    r"(assert|complex|ctype|errno|fenv|float|inttypes|limits|locale|math|setjmp|signal|stdalign"
    r"|stdarg|stdatomic|stdbool|stddef|stdint|stdio|stdlib|stdnoreturn|string|time|wchar)\.h"
)
INTRINSICS_AND_OPENCL = re.compile(r"(\w*intrin|cpuid|arm_\w+|riscv_vector|wasm_simd128|CL/\w+)\.h")

# The operator set is to graph/ what a plug-in is to the runtime: graph/ declares how to look an
# operator up, and calls it only through its descriptor.
OPERATOR_LOOKUPS = {"ulna_op_lookup", "ulna_op_name"}


def sources(*folders):
    return sorted(path for folder in folders for path in (ROOT / folder).rglob("*.[ch]"))


def includes(path, opening):
    return re.findall(rf'^\s*#\s*include {opening}([^">]+)', path.read_text(), re.MULTILINE)


def local_includes(path):
    folders = [path.parent, SRC, ROOT / "integrations"]
    candidates = ([folder / name for folder in folders] for name in includes(path, '"'))
    return [found.resolve() for paths in candidates for found in paths if found.exists()]


def layer(path):
    return LAYERS.index(path.relative_to(SRC).parts[0]) if SRC in path.parents else len(LAYERS)


def test_the_table_has_every_folder():
    assert sorted(LAYERS) == sorted(path.name for path in SRC.iterdir() if path.is_dir())


def test_a_folder_includes_only_what_stands_above_it():
    assert [
        f"{path.relative_to(ROOT)} includes {header.relative_to(ROOT)}"
        for path in sources("src")
        for header in local_includes(path)
        if layer(header) > layer(path)
    ] == []


def test_public_headers_include_nothing_private():
    assert [path.name for path in sources("include") if includes(path, '"')] == []


def test_headers_form_no_cycle():
    graph = {path: local_includes(path) for path in sources("src", "integrations")}
    assert any(graph.values())
    graphlib.TopologicalSorter(graph).prepare()


def test_only_one_folder_knows_the_system():
    assert [
        f"{path.relative_to(ROOT)} includes <{name}>"
        for path in sources("src")
        if SRC / "base/os" not in path.parents
        for name in includes(path, "<")
        if not name.startswith("ulna/")
        and not STANDARD_C.fullmatch(name)
        and not INTRINSICS_AND_OPENCL.fullmatch(name)
    ] == []


def test_no_object_uses_a_symbol_of_a_later_layer():
    """The public headers declare every layer's functions, so includes do not show this."""
    objects = BUILD / "src/CMakeFiles/ulna_core.dir"
    built = {str(objects / f"{path.relative_to(SRC)}.o"): path for path in SRC.rglob("*.c")}
    names = [str(path) for path in objects.rglob("*.o") if str(path) in built]
    listing = subprocess.check_output(["nm", "-A", "-P", "-g", *names], text=True)
    symbols = [
        (built[name], symbol, kind)
        for name, symbol, kind in re.findall(r"^(.*): (\S+) (\w)", listing, re.MULTILINE)
    ]
    owners = {symbol: path for path, symbol, kind in symbols if kind != "U"}
    assert owners["ulna_runtime_create"] == SRC / "api/runtime.c"
    assert [
        f"{path.relative_to(ROOT)} uses {symbol}"
        for path, symbol, _ in symbols
        if symbol not in OPERATOR_LOOKUPS and layer(owners.get(symbol, path)) > layer(path)
    ] == []
