"""The bytes of a .ulna file, and what a damaged or newer one is told.

The operator tests of TFLite and ONNX also run their models from saved copies.
"""

import contextlib
import struct
import zlib

import numpy as np
import pytest

from onnx_format.models import as_source, floats, one_node, refusal
from support import ROOT, UlnaError
from support.custom import runtime_with_operator
from support.library import Session
from support.saving import saved

GOLDEN = (ROOT / "tests/cases/version_1.ulna").read_bytes()
HEADER = struct.Struct("<8sIIQQ")


def sections(file):
    *_, description_size, weights_size = HEADER.unpack_from(file)
    return file[HEADER.size :][:description_size], file[len(file) - weights_size :]


def assemble(description, weights=b"", version=1):
    """A file as docs/saved-models.md defines it."""
    sizes = len(description), len(weights)
    checksum = zlib.crc32(struct.pack("<QQ", *sizes) + description)
    start = HEADER.pack(b"\x89ULNA\r\n\x1a", version, checksum, *sizes) + description
    return start + bytes(-len(start) % 64) + weights


def edited(old, new):
    description, weights = sections(GOLDEN)
    assert old in description
    return assemble(description.replace(old, new), weights)


def test_a_file_written_from_the_docs():
    weights = np.arange(16, dtype="<f4").tobytes()
    checksum = zlib.crc32(weights)
    number = bytes(checksum >> shift & 0x7F | 0x80 * (shift < 28) for shift in range(0, 35, 7))
    float32, plain, vector_of_16, no_hint = b"\1", b"\0", b"\2\x20", b"\1"
    description = [
        b"\1binary\0",  # operators
        b"\0",  # variables
        b"\1\0",  # one graph, which is number 0
        b"\1x\0" + float32 + plain + vector_of_16 + no_hint + b"x\0",
        b"\1w\0" + float32 + plain + vector_of_16 + b"\0" + number,
        b"\1\0times\0kind\0\1" + struct.pack("<i", 2) + b"\0\2\1\2\1y\0" + float32 + plain,
        b"\1\3y\0",  # outputs
        b"\0",  # signatures
    ]
    file = assemble(b"".join(description), weights)
    assert Session(file).run([np.full(16, 3, np.float32)])[0].tolist() == list(range(0, 48, 3))
    assert saved(file) == file


def test_the_names_that_version_1_stores_are_all_still_known():
    page = (ROOT / "docs/operators.md").read_text().partition("## Ulna's own")[2]
    rows = {row.split("`")[1]: row for row in page.splitlines() if row.startswith("| `")}
    for line in (ROOT / "tests/cases/version_1_names.txt").read_text().splitlines():
        operator, *attributes = line.split()
        assert all(f"`{name}`" in rows[operator] for name in [operator, *attributes]), line


def test_a_custom_operator_keeps_its_name_and_options():
    model, x = as_source(one_node("my:Append", [floats(2)], colour="red")), [floats(2)]
    with runtime_with_operator("my:Append") as runtime:
        file = saved(model, runtime)
        before, after = (Session(source, runtime=runtime).run(x) for source in (model, file))
    np.testing.assert_array_equal(before, after)
    assert "my:Append (custom, and not registered)" in refusal(file)


def test_a_newer_version_is_refused_by_name():
    message = refusal(assemble(b"anything at all", version=2))
    assert "version 2 of the .ulna format" in message
    assert "reads version 1" in message


def test_newer_operators_and_attributes_are_refused_by_name():
    description, weights = sections(edited(b"matmul\0", b"warp\0"))
    message = refusal(assemble(description.replace(b"while\0", b"weft\0"), weights))
    assert "warp (of a newer release), weft (of a newer release)" in message
    message = refusal(edited(b"transpose_b\0", b"twist\0"))
    assert "node 'product' (matmul): the attribute 'twist' needs a newer release" in message


def test_a_file_cut_short_anywhere_is_called_truncated():
    for size in range(1, len(GOLDEN)):
        assert "truncated" in refusal(GOLDEN[:size]), size


def test_a_file_copied_as_text_is_called_that():
    assert "line ends" in refusal(GOLDEN.replace(b"\r\n", b"\n"))
    assert "line ends" in refusal(GOLDEN.replace(b"\n", b"\r\n"))


def flipped(data, position, bits=1):
    return data[:position] + bytes([data[position] ^ bits]) + data[position + 1 :]


def test_any_change_to_the_graphs_is_noticed():
    for position in range(12, HEADER.size + len(sections(GOLDEN)[0])):
        assert "damaged" in refusal(flipped(GOLDEN, position)), position


def test_damaged_weights_are_refused_by_name():
    assert "the weights 'größe' fail their checksum" in refusal(flipped(GOLDEN, len(GOLDEN) - 1))


@pytest.mark.parametrize("bits", [1, 2, 0x40, 0x80])
def test_nonsense_under_a_right_checksum_loads_or_is_refused(bits):
    description, weights = sections(GOLDEN)
    loaded = 0
    for position in range(len(description)):
        with contextlib.suppress(UlnaError):
            Session(assemble(flipped(description, position, bits), weights))
            loaded += 1
    assert 0 < loaded < len(description)
