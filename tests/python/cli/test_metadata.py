"""The mean and deviation in a TFLite file's metadata."""

import io
import zipfile

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from cli.models import result, written
from cli.test_pictures import PIXELS, picture
from support.cli import output_of, ulna
from tflite_format.writer import Model, Quant

MEAN, DEVIATION = [10, 20, 30], [50]
NORMALIZED = (PIXELS - np.float32(MEAN)) / 50


def metadata(mean, deviation):
    """For two inputs, of which the first has no process unit."""
    builder = flatbuffers.Builder()

    def table(**children):
        builder.StartObject(5)
        for slot, child in children.items():
            builder.PrependUOffsetTRelativeSlot(int(slot[1]), child, 0)
        return builder.EndObject()

    def vector(*tables):
        builder.StartVector(4, len(tables), 4)
        for item in reversed(tables):
            builder.PrependUOffsetTRelative(item)
        return builder.EndVector()

    def unit(kind, options):
        builder.StartObject(2)
        builder.PrependUint8Slot(0, kind, 0)
        builder.PrependUOffsetTRelativeSlot(1, options, 0)
        return builder.EndObject()

    means, deviations = (builder.CreateNumpyVector(np.float32(x)) for x in (mean, deviation))
    units = vector(unit(3, table()), unit(1, table(s0=means, s1=deviations)))
    graph = table(s2=vector(table(), table(s4=units)))
    builder.Finish(table(s3=vector(graph)), b"M001")
    return bytes(builder.Output())


def described(folder, data, dtype=np.float32, quant=None, appendix=b""):
    """Its output is its second input, and the flags feed the first."""
    model = Model()
    model.input(np.zeros(1, np.float32))
    model.output(model.input(np.zeros((1, *PIXELS.shape), dtype), quant))
    entry, buffer = schema.MetadataT(), schema.BufferT()
    entry.name, entry.buffer = "TFLITE_METADATA", len(model.table.buffers)
    buffer.data = np.frombuffer(data, np.uint8)
    model.table.buffers.append(buffer)
    model.table.metadata = [entry]
    path = written(folder, "model.tflite", model.to_bytes() + appendix)
    return path, "-i", f"t0_0={written(folder, 'one.txt', '1')}"


@pytest.mark.parametrize(
    ("dtype", "quant", "flags", "expected"),
    [
        ("f4", None, [], NORMALIZED),
        ("f4", None, ["--pixels", "bgr"], NORMALIZED),
        ("f4", None, ["--range", "0,255"], PIXELS),
        ("i1", Quant(0.06, -20), [], np.round(NORMALIZED / 0.06) - 20),
        ("u1", None, [], PIXELS),
    ],
)
def test_they_are_the_default(tmp_path, dtype, quant, flags, expected):
    path, *first = described(tmp_path, metadata(MEAN, DEVIATION), dtype, quant)
    got = result(path, picture(tmp_path), *first, *flags)
    np.testing.assert_allclose(got[0], expected, atol=1e-5)
    assert ulna("run", path, "-i", picture(tmp_path), *first, *flags).stderr == ""


def test_a_quantization_that_undoes_them_gets_the_pixels(tmp_path):
    path, *first = described(tmp_path, metadata([127.5], [127.5]), "u1", Quant(1 / 128, 128))
    np.testing.assert_array_equal(result(path, picture(tmp_path), *first)[0], PIXELS)


@pytest.mark.parametrize("has_labels", [False, True])
@pytest.mark.parametrize("flags", [[], ["--pixels", "rgb"]])
def test_convert_keeps_them(tmp_path, has_labels, flags):
    labels = io.BytesIO()
    with zipfile.ZipFile(labels, "w") as archive:
        archive.writestr("labels.txt", "cat")
    appendix = labels.getvalue() if has_labels else b""
    path, *first = described(tmp_path, metadata(MEAN, DEVIATION), appendix=appendix)
    output_of("convert", path, tmp_path / "once.ulna", *flags)
    output_of("convert", tmp_path / "once.ulna", tmp_path / "twice.ulna")
    got = result(tmp_path / "twice.ulna", picture(tmp_path), *first)
    np.testing.assert_allclose(got[0], NORMALIZED, atol=1e-5)
    assert zipfile.is_zipfile(tmp_path / "twice.ulna") == has_labels


@pytest.mark.parametrize(("mean", "deviation"), [([0], [0]), ([1, 2], [1]), ([np.nan], [1])])
def test_unsound_ones_are_not_used(tmp_path, mean, deviation):
    path, *first = described(tmp_path, metadata(mean, deviation))
    notes = ulna("run", path, "-i", picture(tmp_path), *first).stderr
    assert "do not suit" in notes
    assert "assuming" in notes


def test_damaged_metadata_does_no_harm(tmp_path):
    sound = metadata(MEAN, DEVIATION)
    for place in range(0, len(sound), 4):
        path, *first = described(tmp_path, sound[:place] + b"\xf0\xff\xff\xff" + sound[place + 4 :])
        output_of("run", path, "-i", picture(tmp_path), *first)
