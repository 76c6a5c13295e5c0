"""Pictures as inputs, and their conversion compiled into a model."""

import json
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from cli.models import SHAPES, STAR, identity, refusal, result, save, written
from support.cli import inspect_model, output_of, ulna
from tflite_format.writer import Model, Quant

PIXELS = np.random.default_rng(1).integers(0, 256, (6, 8, 3), np.uint8)
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
LAST, FIRST = [1, 6, 8, 3], [1, 3, 6, 8]


def picture(folder, name="x.png", mode="RGB", **settings):
    Image.fromarray(PIXELS).convert(mode).save(folder / name, **settings)
    return folder / name


def channels_first(array):
    return array.transpose(2, 0, 1)


CONVERSIONS = [
    (LAST, "u1", None, [], PIXELS),
    (LAST, "u1", Quant(1 / 128, 127), [], PIXELS),
    (LAST, "i1", Quant(0.0078, -1), [], PIXELS.astype(int) - 128),
    (LAST, "i1", Quant(2 / 255, -128), ["--range", "0,2"], PIXELS.astype(int) - 128),
    (LAST, "f4", None, [], PIXELS / 127.5 - 1),
    (LAST, "f4", None, ["--range", "0,255", "--bgr"], PIXELS[..., ::-1]),
    (LAST, "f4", None, ["--mean", "127", "--std", "128"], (PIXELS - 127.0) / 128),
    (LAST, "f4", None, ["--mean", ".1,.2,.3", "--std", ".5"], PIXELS / 127.5 - [0.2, 0.4, 0.6]),
    (FIRST, "f4", None, [], channels_first((PIXELS / 255 - MEAN) / DEVIATION)),
    (FIRST, "u1", None, ["--bgr"], channels_first(PIXELS[..., ::-1])),
    ([-1, -1, -1, 3], "u1", None, [], PIXELS),
    ([-1, -1, -1, -1], "u1", None, ["--layout", "NCHW"], channels_first(PIXELS)),
]


@pytest.mark.parametrize(("shape", "dtype", "quant", "flags", "expected"), CONVERSIONS)
@pytest.mark.parametrize("frames", [None, "rgb", "bgra"])
def test_a_picture_is_fitted_to_its_input(tmp_path, shape, dtype, quant, flags, expected, frames):
    compiled_in = ["--pixels", frames] if frames else []
    got = result(identity(tmp_path, shape, dtype, quant), picture(tmp_path), *flags, *compiled_in)
    assert got.dtype == dtype
    np.testing.assert_allclose(got, expected[None], atol=1e-5)


def test_a_model_with_pixels_compiled_in_takes_frames(tmp_path):
    model = identity(tmp_path, FIRST)
    (end,) = inspect_model(model, "--pixels", "bgra")["inputs"]
    assert end == {"name": "t0_0", "type": "uint8", "shape": [1, 6, 8, 4]}
    frame = written(tmp_path, "frame.raw", np.dstack([PIXELS[..., ::-1], PIXELS[..., 0]]).tobytes())
    got = result(model, frame, "--pixels", "bgra", "--range", "0,255")
    np.testing.assert_array_equal(got[0], channels_first(PIXELS))
    assert output_of("run", SHAPES, "-i", STAR, "--top", 1, "--pixels", "bgr").split()[1] == "5"


def test_pixels_that_do_not_suit(tmp_path):
    assert "'rgb', but frames have 'y'" in refusal("inspect", SHAPES, "--pixels", "y")
    assert "no input" in refusal("inspect", identity(tmp_path, [1, 10]), "--pixels", "rgb")


def test_a_guess_is_told(tmp_path):
    model, file = identity(tmp_path, LAST), picture(tmp_path)
    assert "--range -1,1" in ulna("run", model, "-i", file).stderr
    assert ulna("run", model, "-i", file, "--range", "0,1").stderr == ""


@pytest.mark.parametrize(
    ("name", "mode"),
    [("x.bmp", "RGB"), ("X.JPG", "RGB"), ("x.jpg", "L"), ("x.jpg", "CMYK")]
    + [("x.png", mode) for mode in ("RGBA", "L", "LA", "P", "1")],
)
def test_pictures_decode_as_in_pillow(tmp_path, name, mode):
    file = picture(tmp_path, name, mode, subsampling=0)
    got = result(identity(tmp_path, LAST, np.uint8), file)
    np.testing.assert_allclose(got[0], Image.open(file).convert("RGB"), atol=2)


@pytest.mark.parametrize("shape", [[1, 6, 8, 1], [1, 1, 6, 8], [6, 8]])
def test_a_grey_input(tmp_path, shape):
    got = result(identity(tmp_path, shape, np.uint8), picture(tmp_path))
    np.testing.assert_allclose(got.squeeze(), Image.fromarray(PIXELS).convert("L"), atol=2)


def test_sixteen_bits_become_eight(tmp_path):
    Image.fromarray(PIXELS[..., 0].astype(np.uint16) * 257).save(tmp_path / "x.png")
    got = result(identity(tmp_path, LAST, np.uint8), tmp_path / "x.png")
    np.testing.assert_array_equal(got[0], PIXELS[..., [0, 0, 0]])


@pytest.mark.parametrize("channels", [3, 4])
def test_alpha_is_dropped_or_passed_on(tmp_path, channels):
    rgba = np.dstack([PIXELS, PIXELS[::-1, :, 0]])
    Image.fromarray(rgba).save(tmp_path / "x.png")
    got = result(identity(tmp_path, [1, 6, 8, channels], np.uint8), tmp_path / "x.png")
    np.testing.assert_array_equal(got[0], rgba[..., :channels])


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("name", ["x.jpg", "x.png"])
def test_a_photograph_is_turned_upright(tmp_path, orientation, byte_order, name):
    exif = Image.Exif()
    exif.endian = byte_order
    exif[0x10F], exif[0x112] = "maker", orientation
    file = picture(tmp_path, name, exif=exif, subsampling=0)
    got = result(identity(tmp_path, [1, -1, -1, 3], np.uint8), file)
    np.testing.assert_allclose(got[0], ImageOps.exif_transpose(Image.open(file)), atol=2)


def test_shrinking_averages(tmp_path):
    stripes = np.zeros((60, 80), np.uint8)
    stripes[:30, ::2] = 200
    Image.fromarray(stripes).save(tmp_path / "x.png")
    got = result(identity(tmp_path, LAST, np.uint8), tmp_path / "x.png")[0]
    np.testing.assert_allclose(got[:2, 1:-1], 100, atol=3)
    np.testing.assert_allclose(got[4:], 0, atol=3)


@pytest.mark.parametrize("name", ["x.png", "x.jpg", "x.bmp"])
def test_a_truncated_picture(tmp_path, name):
    Image.open(STAR).save(tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    file = written(tmp_path, name, whole[: len(whole) * 3 // 4])
    assert "the picture ends early" in refusal("run", SHAPES, "-i", file)


def test_an_input_that_is_no_picture(tmp_path):
    assert "float32[1,10]" in refusal("run", identity(tmp_path, [1, 10]), "-i", STAR)


def test_a_conversion_is_not_passed_over_for_other_files(tmp_path):
    model, folder = identity(tmp_path, LAST), tmp_path / "inputs"
    folder.mkdir()
    np.save(folder / "b.npy", np.zeros(LAST, np.float32))
    assert "no input is one" in refusal("run", model, "-i", folder / "b.npy", "--mean", "0.5")
    picture(folder, "a.png")
    done = ulna("run", model, "-i", folder, "--bgr")
    assert done.returncode == 1
    assert "a.png" in done.stdout
    assert "no input is one" in done.stderr


@pytest.mark.parametrize(
    ("shape", "share", "expected"),
    [([1, 6, 6, 3], 1, PIXELS[:, 1:7]), ([1, 2, 4, 3], 0.5, PIXELS[2:4, 2:6])],
)
def test_cropping_keeps_the_centre(tmp_path, shape, share, expected):
    got = result(identity(tmp_path, shape, np.uint8), picture(tmp_path), "--crop", share)
    np.testing.assert_array_equal(got[0], expected)


def test_eval_crops_what_does_not_have_the_inputs_size(tmp_path):
    """Each pixel is a class, and the brightest wins."""
    model = Model()
    x = model.input(np.zeros((1, 7, 7, 1), np.uint8))
    model.output(model.op("RESHAPE", [x, model.ints([1, 49])]))
    for name, shape, spot in [("0/a.png", (7, 7), (0, 0)), ("8/b.png", (8, 21), (1, 8))]:
        pixels = np.zeros(shape, np.uint8)
        pixels[spot] = 255
        Image.fromarray(pixels).save(written(tmp_path / "data", name, b""))
    command = "eval", save(model, tmp_path), tmp_path / "data", "--json"
    assert json.loads(output_of(*command))["top1"] == 1
    assert json.loads(output_of(*command, "--stretch"))["top1"] == 0.5
    assert "--crop 0.875" in ulna(*command).stderr
    assert "at most 1" in refusal(*command, "--crop", 224, status=2)


@pytest.mark.parametrize("limit", ["memory_bytes", "tensor_bytes"])
@pytest.mark.parametrize("name", ["x.png", "x.jpg", "x.bmp"])
def test_a_picture_keeps_to_the_limits(tmp_path, limit, name):
    Image.new("L", (1000, 1000)).save(tmp_path / name)
    command = "run", identity(tmp_path, LAST, np.uint8), "-i", tmp_path / name, "--limit"
    assert f"the limit {limit}=2097152" in refusal(*command, f"{limit}=2M")
    output_of(*command, f"{limit}=32M")


def test_data_beyond_a_pictures_pixels_keeps_to_the_limits(tmp_path):
    def chunk(name, data):
        return (
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )

    packed = zlib.compress(bytes(8 << 20))
    chunks = [
        chunk(b"IHDR", struct.pack(">IIB4x", 1, 1, 8)),
        chunk(b"IDAT", packed[:100]),
        chunk(b"IDAT", packed[100:]),
        chunk(b"IEND", b""),
    ]
    file = written(tmp_path, "x.png", b"\x89PNG\r\n\x1a\n" + b"".join(chunks))
    command = "run", identity(tmp_path, LAST, np.uint8), "-i", file, "--limit"
    assert "the limit memory_bytes" in refusal(*command, "memory_bytes=4M")
    output_of(*command, "memory_bytes=32M")
