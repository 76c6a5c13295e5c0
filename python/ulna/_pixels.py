"""The conversion from camera frames that can be compiled into a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ulna import _core
from ulna._tensors import Layout, Shape, is_channels_first

MOST_CHANNELS = 4
CHANNEL_COUNTS = (1, 3, MOST_CHANNELS)
# In the order of their enums in C.
FORMATS = ("packed", "nv12", "nv21", "i420", "yuyv")
COLOR_SPACES = ("bt601", "bt709", "bt601_full", "bt709_full")
FITS = (None, "stretch", "crop", "letterbox")


def _code(choice: str | None, choices: tuple[str | None, ...], what: str) -> int:
    if choice not in choices:
        raise ValueError(f"{what} is one of {choices}, not {choice!r}")
    return choices.index(choice)


@dataclass(frozen=True)
class Pixels:
    """From a camera's uint8 frames to a model's numbers: (pixel - mean) / deviation.

    `frame` and `model` name the channels in order, such as "bgra" and "rgb". A frame may also be
    "nv12", "nv21", "i420" or "yuyv", shaped as in OpenCV. `mean` and `deviation` are on the scale
    of 0 to 255, for all of the model's channels or for each.
    """

    frame: str | None = None
    model: str | None = None
    mean: float | Sequence[float] = 0
    deviation: float | Sequence[float] = 1
    layout: Layout | None = None
    """The model's. By default its channels are first if only that fits its input's shape."""
    fit: Literal["stretch", "crop", "letterbox"] | None = None
    """With one, frames may have any size."""
    fill: float = 0
    """Of a letterbox's bars, from 0 to 255."""
    color_space: Literal["bt601", "bt709", "bt601_full", "bt709_full"] = "bt601"
    size: tuple[int, int] | None = None
    """The picture's width and height, if frames have padding to its right or below it."""

    def place(self, picture: tuple[int, int], input: tuple[int, int]) -> tuple[int, int, int, int]:
        """A picture's left, top, width and height in the input, from each one's (width, height)."""
        return _core.fit_picture(_code(self.fit, FITS, "fit"), picture, input)


def _per_channel(values: float | Sequence[float], count: int | None) -> tuple[float, ...]:
    numbers = np.ravel(values).tolist()
    if len(numbers) == 1:
        return tuple(numbers * MOST_CHANNELS)
    if len(numbers) > MOST_CHANNELS or count not in (None, len(numbers)):
        raise ValueError(f"{values} has neither one number nor one for each of {count} channels")
    return (*numbers, *[0] * (MOST_CHANNELS - len(numbers)))


def conversion_for(pixels: Pixels, shape: Shape) -> tuple[object, ...]:
    """The extension's arguments for an input of this shape."""
    if not shape or len(shape) != 4:
        raise ValueError(f"a picture has four axes, but the input has the shape {shape}")
    is_first = shape[1] in CHANNEL_COUNTS and shape[3] not in CHANNEL_COUNTS
    is_first = is_channels_first(pixels.layout) if pixels.layout else is_first
    count = shape[1 if is_first else 3]
    numbers = _per_channel(pixels.mean, count), _per_channel(pixels.deviation, count)
    kind = (pixels.frame or "").lower()
    frame, form = (None, FORMATS.index(kind)) if kind in FORMATS else (pixels.frame, 0)
    codes = _code(pixels.color_space, COLOR_SPACES, "color_space"), _code(pixels.fit, FITS, "fit")
    return frame, pixels.model, is_first, *numbers, form, *codes, pixels.fill, pixels.size or (0, 0)
