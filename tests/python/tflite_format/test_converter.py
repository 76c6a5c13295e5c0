"""Models as TensorFlow's converter writes them, in each of its quantizations."""

import functools
import itertools

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from support import BACKENDS
from support.cli import inspect_model
from support.library import Session
from tflite_format.compare import OPTIMIZED, LiteRT, assert_close

INT16X8 = tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8


def segmenter(x):
    x = layers.PReLU(keras.initializers.Constant(0.2), shared_axes=[1, 2])(
        layers.Conv2D(16, 3, padding="same")(x)
    )
    y = layers.Conv2D(16, 3, strides=2, padding="same", groups=2, activation="hard_swish")(x)
    y = layers.DepthwiseConv2D(3, dilation_rate=2, padding="same")(layers.BatchNormalization()(y))
    up = layers.Conv2DTranspose(16, 3, strides=2, padding="same")(y)
    return layers.Concatenate()([x + up, layers.UpSampling2D(interpolation="bilinear")(y)])


def transformer(x):
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 8)(x, x))
    return layers.Dense(32)(layers.Dense(48, activation="gelu")(x))


def decoder(x):
    is_kept = keras.ops.transpose(x[:, :, :1] > -0.5, (0, 2, 1))
    return layers.MultiHeadAttention(2, 8)(x, x, attention_mask=is_kept, use_causal_mask=True)


def recurrent(x):
    x = layers.Bidirectional(layers.LSTM(8, return_sequences=True))(layers.Conv1D(8, 3)(x))
    return layers.GRU(8)(x)


SHAPES = {
    segmenter: (1, 8, 8, 3),
    transformer: (1, 6, 32),
    decoder: (1, 6, 32),
    recurrent: (1, 7, 4),
}


def examples(network):
    return np.random.default_rng(0).standard_normal((4, 1, *SHAPES[network])).astype(np.float32)


@functools.cache
def frozen(network):
    keras.utils.set_random_seed(0)
    x = keras.Input(batch_shape=SHAPES[network])
    function = tf.function(keras.Model(x, network(x)), autograph=False)
    traced = function.get_concrete_function(tf.TensorSpec(SHAPES[network]))
    return convert_variables_to_constants_v2(traced, lower_control_flow=False)


def convert(network, form):
    converter = tf.lite.TFLiteConverter.from_concrete_functions([frozen(network)])
    if form != "float32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if form == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if form in ("int8", "int16"):
        converter.representative_dataset = lambda: map(list, examples(network))
    if form == "int16":
        converter.target_spec.supported_ops = [INT16X8, tf.lite.OpsSet.TFLITE_BUILTINS]
    return converter.convert()


def runs(session, network):
    return np.stack([session.run(inputs)[0] for inputs in examples(network)])


@pytest.mark.parametrize("form", ["float32", "float16"])
@pytest.mark.parametrize("network", SHAPES)
def test_floats(network, form):
    model = convert(network, form)
    expected = runs(LiteRT(model, OPTIMIZED), network)
    for backend in BACKENDS:
        assert_close(runs(Session(model, backend), network), expected)


def test_the_masks_of_keras_go_into_attention():
    operators = [node["op"] for node in inspect_model(convert(decoder, "float32"))["nodes"]]
    assert "attention" in operators
    assert not {"select", "softmax"} & set(operators)


# LiteRT cannot run the transformer's layer norm in 16 bits.
@pytest.mark.filterwarnings("ignore:Statistics for quantized inputs")
@pytest.mark.parametrize(
    ("network", "form"),
    [*itertools.product([segmenter, transformer], ["dynamic", "int8"]), (segmenter, "int16")],
)
def test_quantized(network, form):
    """Rounding grows from layer to layer, so Ulna is held to LiteRT's distance from the floats."""
    model = convert(network, form)
    exact = np.stack([frozen(network)(tf.constant(x))[0] for (x,) in examples(network)])
    expected = runs(LiteRT(model, OPTIMIZED), network)
    loss = np.linalg.norm(expected - exact)
    for backend in BACKENDS:
        assert np.linalg.norm(runs(Session(model, backend), network) - expected) < loss
