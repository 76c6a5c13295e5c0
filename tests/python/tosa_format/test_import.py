"""A small draw from the reference model's generator for each operator, and damaged files."""

import flatbuffers
import numpy as np
import pytest

from support import BACKENDS, ROOT, UlnaError
from support.library import Session
from support.saving import saved
from tosa_format.generated import CONFIG, TOOLS, cases_in, generate, groups_of

OPERATORS = [name for name in CONFIG if groups_of(name)]
EXAMPLES = TOOLS / "assets/reference_model/examples"


@pytest.mark.parametrize("operator", OPERATORS)
def test_generated_cases(operator, tmp_path):
    selection = ("--test-selection-criteria", "default", "--maximum-tests", 1)
    if "fft" in operator:  # the generator drops sums of floats with under 1000 results
        selection += ("--target-shape", "2,32,32")
    generate(operator, tmp_path, *selection, "--tensor-dim-range", "2,9", "--no-special-tests")
    cases = list(cases_in(tmp_path))
    assert cases
    for case in cases[:: -(-len(cases) // 8)]:
        for backend in BACKENDS:
            assert case.fault(backend) is None, f"{case.folder.name} on {backend}"


def test_a_convolution_from_arms_converter_matches_tflite():
    folder = EXAMPLES / "test_conv2d_1x1_1x32x32x8_qi8_st11_padSAME_dilat11"
    x, expected = np.load(folder / "placeholder_0.npy"), np.load(folder / "tflite_result.npy")
    for backend in BACKENDS:
        result = Session(next(folder.rglob("*.tosa")), backend).run([x])[0]
        np.testing.assert_array_equal(result, expected)


def test_damaged_files_are_refused_or_run():
    data = saved(
        (ROOT / "tests/cases/int8_per_channel_conv_depthwise.tflite").read_bytes(), to="tosa"
    )
    for size in range(8, len(data) - 8, 61):
        with pytest.raises(UlnaError, match="truncated"):
            Session(data[:size], "reference")
    random, refusals = np.random.default_rng(0), 0
    for _ in range(500):
        damaged = bytearray(data)
        damaged[random.integers(8, len(data))] ^= 1 << random.integers(8)
        try:
            Session(damaged, BACKENDS[-1])
        except UlnaError:
            refusals += 1
    assert 0 < refusals < 500


def test_a_file_that_shares_one_table_many_times_is_refused():
    builder = flatbuffers.Builder()

    def table(*links):
        builder.StartObject(len(links))
        for slot, link in enumerate(links):
            builder.PrependUOffsetTRelativeSlot(slot, link, 0)
        return builder.EndObject()

    def vector(links):
        builder.StartVector(4, len(links), 4)
        for link in links:
            builder.PrependUOffsetTRelative(link)
        return builder.EndVector()

    builder.StartObject(3)
    for slot, number in enumerate([1, 0, 0]):
        builder.PrependInt32Slot(slot, number, -1)
    version = builder.EndObject()
    block = table(builder.CreateString("x" * 100_000))
    region = table(builder.CreateString("main"), vector([block] * 10_000))
    builder.Finish(table(version, vector([region])), b"TOSA")
    with pytest.raises(UlnaError, match="out of all proportion"):
        Session(bytes(builder.Output()), "reference")
