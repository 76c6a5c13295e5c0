"""The conversion from camera frames that can be compiled into a model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ulna._tensors import Layout, Shape, is_channels_first

MOST_CHANNELS = 4
CHANNEL_COUNTS = (1, 3, MOST_CHANNELS)


@dataclass(frozen=True)
class Pixels:
    """From a camera's uint8 frames to a model's numbers: (pixel - mean) / deviation.

    `frame` and `model` name the channels in order, such as "bgra" and "rgb". `mean` and `deviation`
    are on the scale of 0 to 255, for all of the model's channels or for each.
    """

    frame: str | None = None
    model: str | None = None
    mean: float | Sequence[float] = 0
    deviation: float | Sequence[float] = 1
    layout: Layout | None = None
    """The model's. By default its channels are first if only that fits its input's shape."""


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
    return pixels.frame, pixels.model, is_first, *numbers
