"""Camera frames, against NumPy's arithmetic."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ulna

BACKENDS = [name for name in ("reference", "cpu", "opencl") if name in ulna.backends()]
MEAN, DEVIATION = np.array([10, 20, 30]), np.array([2, 4, 8])


def identity(shape, pixels, backend="cpu", **details):
    graph = ulna.Graph()
    graph.output(graph.input(shape, **details))
    graph.accept_pixels(pixels)
    model = graph.compile(backends=[backend, "reference"] if backend != "reference" else backend)
    assert any("read_frame" in step.operators and step.backend == backend for step in model.steps())
    return model


def make_frames(form, width, height, columns, rows):
    """Two frames with room for so many pixels, and the Y, U and V of each pixel."""
    draw = np.random.default_rng([width, height]).integers
    y = draw(0, 256, (2, rows, columns), np.uint8)
    u, v = draw(0, 256, (2, 2, rows if form == "yuyv" else -(-rows // 2), columns // 2), np.uint8)
    if form == "yuyv":
        frames = np.stack([y, np.stack([u, v], -1).reshape(y.shape)], -1)
    else:
        chroma = np.stack([v, u] if form == "nv21" else [u, v], 1 if form == "i420" else -1)
        frames = np.concatenate([y, chroma.reshape(2, -1, columns)], 1)
        u, v = u.repeat(2, 1), v.repeat(2, 1)
    planes = [plane[:, :height, :width] for plane in (y, u.repeat(2, 2), v.repeat(2, 2))]
    return frames, np.stack(planes, -1).astype(float)


def resize(pictures, width, height):
    for axis, size in ((1, height), (2, width)):
        length = pictures.shape[axis]
        centres = (np.arange(size) + 0.5) * length / size - 0.5
        weights = np.stack([np.interp(centres, np.arange(length), unit) for unit in np.eye(length)])
        pictures = np.moveaxis(np.moveaxis(pictures, axis, -1) @ weights, -1, axis)
    return pictures


def to_rgb(yuv):
    matrix = [[1.164384] * 3, [0, -0.391762, 2.017232], [1.596027, -0.812968, 0]]
    return np.clip((yuv - [16, 128, 128]) @ matrix, 0, 255)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("form", ["nv12", "nv21", "i420", "yuyv"])
def test_frames_of_any_size_and_stride_are_stretched(backend, form):
    pixels = ulna.Pixels(form, "bgr", MEAN, DEVIATION, fit="stretch")
    model = identity([None, 12, 19, 3], pixels, backend)
    for width, height in [(64, 37), (2, 1), (10, 6), (18, 3), (250, 8)]:
        frames, yuv = make_frames(form, width, height, width, height)
        expected = (to_rgb(resize(yuv, 19, 12))[..., ::-1] - MEAN) / DEVIATION
        assert_allclose(model.run(frames)[0], expected, atol=1e-3)
    frames, yuv = make_frames(form, 19, 12, 32, 16)
    model = identity([None, 3, 12, 19], ulna.Pixels(form, size=(19, 12)), backend)
    assert_allclose(model.run(frames)[0], to_rgb(yuv).transpose(0, 3, 1, 2), atol=1e-3)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("turned", [False, True])
def test_frames_are_cropped_and_letterboxed(backend, turned):
    frames = np.random.default_rng(0).integers(0, 256, (1, 20, 40, 4), np.uint8)
    rgb = frames[..., 2::-1].astype(float)
    bars = np.pad(resize(rgb, 10, 5), [(0, 0), (2, 3), (0, 0), (0, 0)], constant_values=114)
    for fit, expected, place in [
        ("letterbox", bars, (0, 2, 10, 5)),
        ("crop", resize(rgb, 20, 10)[:, :, 5:15], (-5, 0, 20, 10)),
    ]:
        pixels = ulna.Pixels("bgra", "rgb", fit=fit, fill=114)
        assert pixels.place((40, 20), (10, 10)) == place
        (y,) = identity([1, 10, 10, 3], pixels, backend).run(frames.swapaxes(1, 1 + turned))
        assert_allclose(y.swapaxes(1, 1 + turned), expected, atol=1e-3)


@pytest.mark.parametrize("backend", BACKENDS)
def test_luma_is_quantized_for_a_grey_model(backend):
    frames, yuv = make_frames("nv12", 8, 6, 8, 6)
    pixels = ulna.Pixels("nv12", deviation=255, color_space="bt709_full")
    details = {"dtype": np.int8, "quantization": ulna.Quantization(1 / 255, -128)}
    assert_allclose(
        identity([2, 6, 8, 1], pixels, backend, **details).run(frames)[0], yuv[..., :1] - 128
    )


def test_the_colour_bars_of_bt709_are_pure():
    bars = {(63, 102, 240): [255, 0, 0], (173, 42, 26): [0, 255, 0], (32, 240, 118): [0, 0, 255]}
    model = identity([1, 1, 2, 3], ulna.Pixels("yuyv", color_space="bt709"))
    for (y, u, v), rgb in bars.items():
        assert_allclose(
            model.run(np.array([[[[y, u], [y, v]]]], np.uint8))[0][0, 0, 0], rgb, atol=1.5
        )


def test_frames_that_cannot_be_are_refused():
    model = identity([1, 4, 4, 3], ulna.Pixels("nv12", fit="crop", size=(6, 4)))
    for shape, message in [((7, 8), "luma and chroma"), ((6, 7), "even"), ((6, 4), "4 columns")]:
        with pytest.raises(ValueError, match=message):
            model.run(np.zeros((1, *shape), np.uint8))
    with pytest.raises(ValueError, match="height and width"):
        identity([1, None, None, 3], ulna.Pixels("nv12", fit="crop"))
