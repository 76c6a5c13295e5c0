"""Inputs as .npy files, text and raw bytes, and how they bind."""

import io
import json

import numpy as np
import pytest

from cli.models import identity, refusal, result, written
from support.cli import output_of
from tflite_format.writer import Quant

TABLE = np.array([[1.5, -2, 3], [4, 5e-3, 6000]], np.float32)
SCALE_OF_A_HALF = Quant(0.5, 3)
UNUSUAL, NAMES = np.array([np.nan, np.inf, -np.inf, 1]), ["NaN", "Infinity", "-Infinity", 1]


def npy_bytes(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


@pytest.mark.parametrize(
    "dtype",
    ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "bool", "complex64"],
)
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3, 4)])
def test_an_array_comes_back_as_it_was(tmp_path, dtype, shape):
    array = (np.arange(np.prod(shape)) % 7).reshape(shape).astype(dtype)
    got = result(identity(tmp_path, [-1] * len(shape), dtype), written(tmp_path, "x.npy", array))
    np.testing.assert_array_equal(got, array, strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">f8"])
@pytest.mark.parametrize("order", "CF")
def test_every_form_of_npy(tmp_path, version, dtype, order):
    file = written(tmp_path, "x.npy", npy_bytes(TABLE.astype(dtype, order), version))
    np.testing.assert_array_equal(result(identity(tmp_path, [2, 3]), file), TABLE, strict=True)


TEXTS = {
    "spaces": "1.5 -2 3\n4 0.005 6000\n",
    "a column": "1.5\n-2\n3\n4\n5e-3\n6E3",
    "windows": "\ufeff1.5,-2,3\r\n4,0.005,6000\r\n,,\r\n\r\n",
    "old mac": "1.5\t-2\t3\r4\t0.005\t6000\r",
    "semicolons": '"1.5"; -2; +3;\n4; .005; 6000.;\n',
    "json": json.dumps([[1.5, -2, 3], [4, 0.005, 6000]], indent=1),
    "printed": str(TABLE),
    "comments": "# a, b; c\n1.5 -2 3 # first\n4 0.005 6000\n",
}


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_text_as_people_save_it(tmp_path, text):
    got = result(identity(tmp_path, [2, 3]), written(tmp_path, "X.CSV", text))
    np.testing.assert_array_equal(got, TABLE, strict=True)


@pytest.mark.parametrize(
    ("declared", "text", "shape"),
    [
        ([-1, 3], "1 2 3 4 5 6", (2, 3)),
        ([1, -1, 2], "1 2 3 4 5 6", (1, 3, 2)),
        ([1, -1], "1 2\n3 4\n5 6", (1, 6)),
        ([-1, -1], "1 2 3\n4 5 6", (2, 3)),
        ([-1, -1], "[[1, 2], [3,\n 4], [5, 6]]", (3, 2)),
        ([-1, -1], "1\n2\n3\n4\n5\n6", (1, 6)),
    ],
)
def test_text_settles_dynamic_dimensions(tmp_path, declared, text, shape):
    got = result(identity(tmp_path, declared, np.int64), written(tmp_path, "x.txt", text))
    np.testing.assert_array_equal(got, np.arange(1, 7).reshape(shape), strict=True)


def test_a_column_of_indices_does_not_become_a_larger_batch(tmp_path):
    file = written(tmp_path, "x.csv", "0,.1,.2\n1,.3,.4")
    assert "with rows of 2" in refusal("run", identity(tmp_path, [-1, 2]), "-i", file)


def test_empty_cells_do_not_become_a_smaller_batch(tmp_path):
    file = written(tmp_path, "x.csv", "1,\n3,4\n5,")
    assert "rows of different lengths" in refusal("run", identity(tmp_path, [-1, 2]), "-i", file)


def test_tabs_separate_cells_or_only_align(tmp_path):
    for name, text in [("x.tsv", "1 \t2\t\n\t\n3\t 4\n"), ("x.txt", "\t1\t\t2\n\t3\t4\n")]:
        got = result(identity(tmp_path, [-1, 2]), written(tmp_path, name, text))
        assert got.tolist() == [[1, 2], [3, 4]]


def test_floats_may_be_infinite_or_vanish(tmp_path):
    got = result(identity(tmp_path, [4], np.float16), written(tmp_path, "x.txt", "-inf nan 1e-9 1"))
    np.testing.assert_array_equal(got, [-np.inf, np.nan, 0, 1])


def test_ragged_rows_do_not_settle_a_batch(tmp_path):
    file = written(tmp_path, "x.csv", "1,2,3,4\n5,6,,")
    assert "--shape" in refusal("run", identity(tmp_path, [-1, -1]), "-i", file)


@pytest.mark.parametrize("declared", [[2, 3], [-1, 3]])
def test_raw_bytes_are_not_mistaken_for_a_picture(tmp_path, declared):
    file = written(tmp_path, "x.bin", b"BM3456")
    assert result(identity(tmp_path, declared, np.uint8), file).tobytes() == b"BM3456"


BAD_INPUTS = [
    ("x.npy", b"", "is empty"),
    ("x.npy", "version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ("x.npy", npy_bytes(TABLE)[:-1], "truncated"),
    ("x.npy", npy_bytes(TABLE)[:30], "truncated"),
    ("x.npy", npy_bytes(TABLE)[:7], "truncated"),
    ("x.npy", npy_bytes(TABLE).replace(b"\x01\x00", b"\x09\x00", 1), "version 9"),
    ("x.npy", npy_bytes(TABLE).replace(b"(2, 3)", b"(2,-3)"), "malformed"),
    ("x.npy", npy_bytes(TABLE).replace(b"descr", b"xxxxx"), "malformed"),
    ("x.npy", TABLE.T, "shape [3,2], but the input 't0_0' takes [2,3]"),
    ("x.npy", TABLE[None], "shape [1,2,3]"),
    ("x.npy", TABLE.astype(np.int32), "type int32, but the input 't0_0' takes float32"),
    ("x.npy", np.array(["text"]), "'<U4'"),
    ("x.npy", np.zeros(2, "f4,f4"), "records"),
    ("x.npz", b"PK\3\4", "archive"),
    ("x.doc", "1 2 3 4 5 6", "nor is it named as text"),
    ("x.txt", "1 2 3 4 5", "5 numbers"),
    ("x.txt", "1 4\n2 5\n3 6", "rows of 2 numbers, but the input 't0_0' takes [2,3]"),
    ("x.txt", "1 2 3\n4 5 1e39", "holds 1e+39"),
    ("x.npy", np.full((2, 3), -1e300), "holds -1e+300"),
    ("x.txt", "\n\n", "no numbers"),
    ("x.csv", "a,b,c\n1,2,3\n4,5,6", "line 1: 'a' is not a number"),
    ("x.csv", "1,2,3\n4,,6,7", "line 2: a number is missing"),
    ("x.csv", "1,2,3\n,4,5,6", "line 2: a number is missing"),
    ("x.tsv", "1\t2\t3\n4\t\t5\t6", "line 2: a number is missing"),
    ("x.csv", "1,2,3\n4,5,6,#N/A", "'#N/A' is not a number"),
    ("x.csv", "1,5;2,5;3,5", "write decimals with a point"),
    ("x.tsv", "1,5\t2,5\t3,5", "write decimals with a point"),
    ("x.txt", "1 2 3 4 5 6".encode("utf-16"), "UTF-16"),
    ("x.raw", bytes(23), "23 bytes"),
]


@pytest.mark.parametrize(("name", "contents", "cause"), BAD_INPUTS, ids=[b[2] for b in BAD_INPUTS])
def test_a_bad_input_is_named_with_its_cause(tmp_path, name, contents, cause):
    file = written(tmp_path, name, contents)
    message = refusal("run", identity(tmp_path, [2, 3]), "-i", file)
    assert str(file) in message
    assert cause in message.replace(str(file), "")


@pytest.mark.parametrize(
    ("dtype", "number"), [("i1", "128"), ("u1", "-1"), ("i4", "1.5"), ("i8", str(2**53 + 1))]
)
def test_integers_are_never_changed(tmp_path, dtype, number):
    file = written(tmp_path, "x.txt", number)
    assert "cannot take" in refusal("run", identity(tmp_path, [1], dtype), "-i", file)


def test_quantizing_and_dequantizing(tmp_path):
    model = identity(tmp_path, [3], np.int8, SCALE_OF_A_HALF)
    text = written(tmp_path, "x.txt", "1 -2 100")
    floats = written(tmp_path, "x.npy", np.array([1, -2, 100], np.float32))
    assert result(model, text).tolist() == [1, -2, 100]
    assert "--quantize" in refusal("run", model, "-i", floats)
    for file in (text, floats):
        assert result(model, file, "--quantize").tolist() == [5, -1, 127]
    missing = written(tmp_path, "nan.txt", "1 nan 3")
    assert "holds nan" in refusal("run", model, "-i", missing, "--quantize")
    real = np.array([-1, -2.5, 48.5], np.float32)
    np.testing.assert_array_equal(result(model, text, "--dequantize"), real, strict=True)
    assert "int8[3], scale 0.5, zero point 3\n  1 -2 100\n" in output_of("run", model, "-i", text)
    assert "float32[3]\n  -1 -2.5 48.5\n" in output_of("run", model, "-i", text, "--dequantize")


def test_json_keeps_large_integers_and_tells_nan_from_infinities(tmp_path):
    for array, values in [
        (np.array([2**62 + 1]), [2**62 + 1]),
        *((UNUSUAL.astype(t), NAMES) for t in "efd"),
    ]:
        model, file = (
            identity(tmp_path, array.shape, array.dtype),
            written(tmp_path, "x.npy", array),
        )
        (output,) = json.loads(output_of("run", model, "-i", file, "--json"))["outputs"]
        assert output["values"] == values


def test_inputs_bind_by_name_and_then_in_order(tmp_path):
    model = identity(tmp_path, [1], inputs=3)
    one, two, three = (written(tmp_path, f"n={n}.txt", str(n)) for n in (1, 2, 3))
    line = output_of("run", model, "-i", one, "-i", f"t0_0={two}", "-i", three, "--json")
    assert [output["values"] for output in json.loads(line)["outputs"]] == [[2], [1], [3]]

    assert "'t0_1' (float32[1]), 't0_2'" in refusal("run", model, "-i", one)
    assert "3 inputs, but -i gives 4" in refusal("run", model, *["-i", one] * 4)
    assert "given twice" in refusal("run", model, *["-i", f"t0_0={one}"] * 2)
    assert "ghost" in refusal("run", model, "-i", f"ghost={one}")
    assert "No such file" in refusal("run", model, *["-i", tmp_path / "absent.npy"] * 3)


def test_a_long_list_of_missing_inputs_is_cut_short(tmp_path):
    message = refusal("run", identity(tmp_path, [1], inputs=500))
    assert message.endswith("(float32[1])...; add -i [NAME=]FILE")
    assert len(message) < 1200


def test_outputs_on_a_full_disk(tmp_path):
    (tmp_path / "output_0.npy").symlink_to("/dev/full")
    file = written(tmp_path, "x.txt", "1")
    assert "No space left" in refusal("run", identity(tmp_path, [1]), "-i", file, "-o", tmp_path)


def test_an_output_folder_that_is_a_file(tmp_path):
    file = written(tmp_path, "x.txt", "1")
    assert "cannot create" in refusal("run", identity(tmp_path, [1]), "-i", file, "-o", file)
    assert file.read_text() == "1"


@pytest.mark.parametrize("given", "efd")
@pytest.mark.parametrize("taken", "efd")
def test_floats_of_any_width_serve_a_float_input(tmp_path, given, taken):
    file = written(tmp_path, "x.npy", UNUSUAL.astype(given))
    got = result(identity(tmp_path, [4], taken), file)
    assert got.dtype == taken
    np.testing.assert_array_equal(got, UNUSUAL)


@pytest.mark.parametrize(
    ("shape", "text", "expected"),
    [
        ([-1, 3], "0,1,2\n4.0,5.5,6e-05\n", [[4, 5.5, 6e-5]]),
        ([2, 3], "0,1,2\r\n4,5,6\r\n7,8,9\r\n", [[4, 5, 6], [7, 8, 9]]),
        ([2], "0\n4\n5\n", [4, 5]),
        ([2, 3], "0,1,2\n3,4,5\n", [[0, 1, 2], [3, 4, 5]]),
        ([-1, 3], "0.0,1,2\n3,4,5\n", [[0, 1, 2], [3, 4, 5]]),
        ([-1, 3], "0,1,2\n", [[0, 1, 2]]),
        ([-1], "0\n4\n5\n", [0, 4, 5]),
    ],
)
def test_the_header_of_pandas_is_told_from_data(tmp_path, shape, text, expected):
    got = result(identity(tmp_path, shape), written(tmp_path, "x.csv", text))
    np.testing.assert_array_equal(got, np.float32(expected), strict=True)


@pytest.mark.parametrize(
    ("shape", "text", "words"),
    [
        ([-1, 3], "0,1,2\n4,5,6\n", "as pandas' header does"),
        ([-1], "0\n0.5\n", "as pandas' header does"),
        ([-1, 3], ",0,1\n0,4.0,5.0\n", "without a header or a column of indices"),
    ],
)
def test_a_doubtful_header_is_refused(tmp_path, shape, text, words):
    assert words in refusal(
        "run", identity(tmp_path, shape), "-i", written(tmp_path, "x.csv", text)
    )
