"""Random shapes, types and tensors. A test under `@cases` gets a Draw `d` with an empty model."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tflite_format.compare import check, expect
from tflite_format.writer import Model, Quant, Spec

# A kind is a type's name, after a "q" if it is quantized.
BYTES = ["qint8", "quint8"]
QUANTIZED = [*BYTES, "qint16"]
REAL = ["float32", *QUANTIZED]
MOVABLE = ["float32", "int32", "int64", *BYTES]
INDICES = ["int32", "int64"]
ACTIVATIONS = range(4)  # none, ReLU, ReLU from -1 to 1, ReLU6


def dtype(kind):
    return np.dtype(kind.removeprefix("q"))


class Draw:
    def __init__(self, data):
        self._draw = data.draw
        self.random = np.random.default_rng(self.int(0, 2**32))
        self.model = Model()

    def int(self, low, high):
        return self._draw(st.integers(low, high))

    def ints(self, count, low, high):
        return [self.int(low, high) for _ in range(count)]

    def flag(self):
        return self._draw(st.booleans())

    def choice(self, choices):
        return self._draw(st.sampled_from(choices))

    def shape(self, low=1, high=4, side=4):
        return self.ints(self.int(low, high), 1, side)

    def axis(self, rank):
        return self.int(-rank, rank - 1)

    def order(self, rank):
        return self._draw(st.permutations(range(rank)))

    def subset(self, rank, low=0):
        return self.order(rank)[: self.int(low, rank)]

    def broadcastable(self, shape):
        """The end of `shape`, with some dimensions turned to 1."""
        return [self.choice([size, 1]) for size in shape[self.int(0, len(shape)) :]]

    def quant(self, kind, reach=4.0):
        """Covers about [-reach, reach]. None for a kind that is not quantized."""
        if not kind.startswith("q"):
            return None
        limits = np.iinfo(dtype(kind))
        scale = reach * self.random.uniform(1.5, 2.5) / (int(limits.max) - int(limits.min))
        middle = 128 if kind == "quint8" else 0
        return Quant(scale, 0 if kind == "qint16" else middle + int(self.random.integers(-30, 30)))

    def spec(self, kind, reach=4.0):
        return Spec(dtype(kind), self.quant(kind, reach))

    def array(self, kind, shape, low=None, high=None):
        """`low` and `high` bound the stored numbers."""
        if kind == "bool":
            return np.asarray(self.random.random(shape) < 0.5)
        if dtype(kind).kind == "f":
            bounds = (-4 if low is None else low, 4 if high is None else high)
            return np.asarray(self.random.uniform(*bounds, shape), kind)
        limits = np.iinfo(dtype(kind))
        least, most = (limits.min, limits.max) if kind[0] == "q" else (max(limits.min, -50), 50)
        bounds = (least if low is None else low, most if high is None else high)
        return np.asarray(self.random.integers(*bounds, shape, endpoint=True), dtype(kind))

    def feed(self, array, quant=None, static=()):
        """An input. Half of them make all their dimensions dynamic but those in `static`."""
        array = np.asarray(array)
        axes = set(range(array.ndim)) - {axis % array.ndim for axis in static}
        return self.model.input(array, quant, axes if self.flag() else ())

    def input(self, kind, shape, quant=None, static=(), **bounds):
        return self.feed(self.array(kind, shape, **bounds), quant or self.quant(kind), static)

    def operand(self, values, kind="int32", quant=None):
        """A constant, or else an input of static shape."""
        make = self.model.input if self.flag() else self.model.constant
        return make(np.asarray(values, dtype(kind)), quant)

    def finish(self, name, inputs, outputs=None, options=None):
        results = self.model.op(name, inputs, outputs, options)
        self.model.output(*(results if isinstance(results, list) else [results]))

    def check(self, name, inputs, outputs=None, options=None, **limits):
        """Ends the model with this operator, and compares it with LiteRT."""
        self.finish(name, inputs, outputs, options)
        check(self.model, **limits)

    def expect(self, expected, name, inputs, outputs=None, options=None, **limits):
        """The same where LiteRT has no kernel, with the one output that is right."""
        self.finish(name, inputs, outputs, options)
        expect(self.model, [[expected]], **limits)


@st.composite
def _draws(draw):
    return Draw(draw(st.data()))


cases = given(d=_draws())
