"""Small models as tf2onnx, skl2onnx and onnxmltools write them, against ONNX Runtime."""

import keras
import lightgbm
import numpy as np
import onnxmltools
import onnxruntime
import pytest
import skl2onnx
import tensorflow as tf
import tf2onnx
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn import (
    decomposition,
    ensemble,
    linear_model,
    naive_bayes,
    neighbors,
    neural_network,
    svm,
    tree,
)
from sklearn.cluster import KMeans
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import package  # noqa: F401
import ulna.onnxruntime

RANDOM = np.random.default_rng(0)
X, UNSEEN = RANDOM.standard_normal((2, 200, 5), np.float32)
NUMBERS = X @ RANDOM.standard_normal(5)


def agree(model, *inputs):
    sessions = [
        api.InferenceSession(model.SerializeToString()) for api in (ulna.onnxruntime, onnxruntime)
    ]
    for x in inputs:
        results = (session.run(None, {session.get_inputs()[0].name: x}) for session in sessions)
        for ours, theirs in zip(*results, strict=True):
            if isinstance(theirs, list):
                assert ours[0].keys() == theirs[0].keys()
                ours, theirs = ([list(row.values()) for row in rows] for rows in (ours, theirs))
            assert np.shape(ours) == np.shape(theirs)
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)


def classes(count):
    return 3 * np.digitize(NUMBERS, sorted([0, 1, -1][: count - 1]))


def name_of(estimator):
    return str(estimator).split("(")[0]


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(SimpleImputer(), StandardScaler(), linear_model.LogisticRegression()),
        make_pipeline(
            MinMaxScaler(), decomposition.PCA(3), neural_network.MLPClassifier(8, max_iter=20)
        ),
        svm.SVC(),
        svm.SVC(kernel="poly", probability=True),
        svm.LinearSVC(),
        tree.DecisionTreeClassifier(),
        ensemble.RandomForestClassifier(9),
        ensemble.GradientBoostingClassifier(n_estimators=9),
        naive_bayes.GaussianNB(),
        neighbors.KNeighborsClassifier(),
    ],
    ids=name_of,
)
def test_scikit_learn_s_classifiers(estimator, count):
    np.random.seed(0)
    agree(skl2onnx.to_onnx(estimator.fit(X, classes(count)), X[:1]), UNSEEN, UNSEEN[:1])


@pytest.mark.parametrize(
    "estimator",
    [
        linear_model.Ridge(),
        svm.SVR(),
        svm.OneClassSVM(),
        ensemble.ExtraTreesRegressor(9),
        ensemble.GradientBoostingRegressor(n_estimators=9),
        KMeans(3),
    ],
    ids=name_of,
)
def test_scikit_learn_s_other_models(estimator):
    np.random.seed(0)
    agree(skl2onnx.to_onnx(estimator.fit(X, NUMBERS), X[:1]), UNSEEN, UNSEEN[:1])


@pytest.mark.parametrize("count", [2, 4])
def test_boosted_trees(count):
    types, labels = [("x", FloatTensorType([None, 5]))], classes(count) // 3
    holes = np.where(UNSEEN > 1, np.nan, UNSEEN).astype(np.float32)
    boosted = xgboost.XGBClassifier(n_estimators=9).fit(X, labels)
    agree(onnxmltools.convert_xgboost(boosted, initial_types=types), holes)
    boosted = lightgbm.LGBMClassifier(n_estimators=9, verbose=-1).fit(X, labels)
    agree(onnxmltools.convert_lightgbm(boosted, initial_types=types), holes)


def attend(x):
    return keras.layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True)


@pytest.mark.parametrize(
    "layer",
    [
        lambda x: keras.layers.SeparableConv1D(4, 3, padding="same", activation="swish")(x),
        lambda x: keras.layers.GRU(4, return_sequences=True)(x),
        lambda x: keras.layers.Bidirectional(keras.layers.LSTM(4))(x),
        lambda x: keras.layers.LayerNormalization()(attend(x)),
    ],
    ids=["convolution", "gru", "lstm", "attention"],
)
def test_tf2onnx(layer):
    keras.utils.set_random_seed(0)
    x = keras.Input([None, 5])
    network = keras.Model(x, layer(x))
    function = tf.function(lambda x: network(x))
    model, _ = tf2onnx.convert.from_function(function, [tf.TensorSpec([None, None, 5])], opset=17)
    agree(model, UNSEEN[:12].reshape(2, 6, 5), UNSEEN[None, :3])
