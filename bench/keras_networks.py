"""Networks of keras.applications with seeded weights, as TensorFlow's converter writes them."""

import keras
import numpy as np
import tensorflow as tf

PICTURES = np.random.RandomState(1).uniform(-1, 1, (4, 224, 224, 3)).astype(np.float32)


def build(name: str, batch: int) -> keras.Model:
    """Batch norms are fitted to the pictures, so that no layer's output fades to zero."""
    keras.utils.set_random_seed(1)
    network = getattr(keras.applications, name)(
        weights=None, input_shape=PICTURES.shape[1:], classifier_activation=None
    )
    for layer in network.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    network(PICTURES, training=True)
    pictures = keras.Input(batch_shape=(batch, *PICTURES.shape[1:]))
    return keras.Model(pictures, network(pictures, training=False))


def convert(name: str, is_int8: bool, batch: int) -> bytes:
    converter = tf.lite.TFLiteConverter.from_keras_model(build(name, batch))
    if is_int8:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: (
            [picture[None].repeat(batch, 0)] for picture in PICTURES
        )
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = converter.inference_output_type = tf.int8
    return converter.convert()
