"""Traces functions into GraphDefs, and compares Ulna's results with TensorFlow's."""

import os

import numpy as np

from support import BACKENDS
from support.library import Session

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import tensorflow as tf

ops = tf.raw_ops
v1 = tf.compat.v1


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(np.float32)


def as_list(results):
    return list(results) if isinstance(results, list | tuple) else [results]


def trace(function, *examples, shapes=None):
    """The graph of `function`, with inputs x0, x1... and outputs y0, y1..."""
    with tf.Graph().as_default() as graph:
        shapes = shapes or [example.shape for example in examples]
        inputs = [
            v1.placeholder(example.dtype, shape, f"x{index}")
            for index, (example, shape) in enumerate(zip(examples, shapes, strict=True))
        ]
        for index, result in enumerate(as_list(function(*inputs))):
            tf.identity(result, f"y{index}")
    return graph.as_graph_def()


def evaluate(function, *examples):
    return [np.asarray(result) for result in as_list(function(*map(tf.constant, examples)))]


def assert_same(actual, expected, tolerance=1e-5):
    """Floats may differ by `tolerance` of the largest, or of 1."""
    for got, wanted in zip(actual, expected, strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if wanted.dtype.kind == "f":
            largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=1)
            np.testing.assert_allclose(got, wanted, 0, tolerance * largest)
        else:
            np.testing.assert_array_equal(got, wanted)


def expect(graph, examples, expected, tolerance=1e-5):
    for backend in BACKENDS:
        actual = Session(graph.SerializeToString(), backend).run(examples)
        assert_same(actual, expected, tolerance)


def check(function, *examples, tolerance=1e-5):
    """Ulna must agree with TensorFlow, also when attributes that have their defaults are left out
    and the inputs' shapes are dynamic."""
    examples = [np.asarray(example) for example in examples]
    expected = evaluate(function, *examples)
    expect(trace(function, *examples), examples, expected, tolerance)
    shapes = [[None] * example.ndim if example.ndim > 1 else example.shape for example in examples]
    expect(
        without_defaults(trace(function, *examples, shapes=shapes)), examples, expected, tolerance
    )


def without_defaults(graph):
    registry = tf.Graph()
    for node in graph.node:
        for attribute in registry.op_def_for_type(node.op).attr:
            if node.attr.get(attribute.name) == attribute.default_value:
                del node.attr[attribute.name]
    return graph
