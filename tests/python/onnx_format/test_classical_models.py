"""The operators of ai.onnx.ml. tests/exporters has whole models from scikit-learn and others."""

import numpy as np
import pytest
from onnx import helper, numpy_helper

from onnx_format.models import agree, as_source, floats, ints, one_node, refusal
from support import UlnaError
from support.library import Session

X = floats(150, 3)
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"]


def model_of(operator, *operands, version=3, **attributes):
    model = one_node(f"ai.onnx.ml:{operator}", operands, is_open=True, **attributes)
    model.opset_import.append(helper.make_opsetid("ai.onnx.ml", version))
    return model


def agrees(operator, x=X, *constants, **attributes):
    agree(model_of(operator, x, *constants, **attributes), [x], [x[:1]])


def numbers(count, seed=0):
    return floats(count, seed=seed).tolist()


def trees(prefix, targets, positive=False):
    """Three full trees of depth 3, with every kind of branch."""
    kinds = ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ", "LEQ"]
    leaves = [
        (tree, node, target) for tree in range(3) for node in range(7, 15) for target in targets
    ]
    weights = floats(len(leaves))
    return {
        "nodes_treeids": [tree for tree in range(3) for _ in range(15)],
        "nodes_nodeids": [*range(15)] * 3,
        "nodes_featureids": [0, 1, 2, 2, 1] * 9,
        "nodes_values": np.round(floats(45) / 2).tolist(),
        "nodes_modes": ([f"BRANCH_{kind}" for kind in kinds] + ["LEAF"] * 8) * 3,
        "nodes_truenodeids": ([*range(1, 15, 2)] + [0] * 8) * 3,
        "nodes_falsenodeids": ([*range(2, 15, 2)] + [0] * 8) * 3,
        "nodes_missing_value_tracks_true": [0, 1] * 22 + [0],
        f"{prefix}_treeids": [leaf[0] for leaf in leaves],
        f"{prefix}_nodeids": [leaf[1] for leaf in leaves],
        f"{prefix}_ids": [leaf[2] for leaf in leaves],
        f"{prefix}_weights": (np.abs(weights) / 4 if positive else weights).tolist(),
    }


TIES = np.where(floats(150, 3, seed=1) > 1, np.nan, np.round(X)).astype(np.float32)


@pytest.mark.parametrize("aggregate", ["SUM", "AVERAGE", "MIN", "MAX"])
def test_trees_predict_numbers(aggregate):
    options = {"n_targets": 2, "aggregate_function": aggregate, "base_values": [1.0, -2.0]}
    agrees("TreeEnsembleRegressor", TIES, **options, **trees("target", [1, 0]))


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_trees_predict_classes(transform):
    options = {"classlabels_int64s": [7, 3, 5], "post_transform": transform, "outputs": 2}
    agrees("TreeEnsembleClassifier", TIES, **options, **trees("class", [0, 1, 2]))


@pytest.mark.parametrize(("positive", "transform"), [(True, "NONE"), (False, "LOGISTIC")])
def test_trees_score_one_of_two_classes(positive, transform):
    options = {"classlabels_int64s": [4, 9], "post_transform": transform, "outputs": 2}
    agrees("TreeEnsembleClassifier", TIES, **options, **trees("class", [0], positive))


def test_a_tree_with_a_cycle_or_a_stray_feature_fails_the_run():
    for damage in [{"nodes_truenodeids": [0] * 45}, {"nodes_featureids": [3] * 45}]:
        model = model_of("TreeEnsembleRegressor", X, n_targets=1, **trees("target", [0]) | damage)
        for backend in ("cpu", "reference"):
            with pytest.raises(UlnaError, match="a tree has a cycle"):
                Session(as_source(model), backend).run([X])


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_linear_models(transform):
    options = {"coefficients": numbers(9), "intercepts": numbers(3), "post_transform": transform}
    agrees("LinearClassifier", classlabels_ints=[7, 3, 5], outputs=2, **options)
    agrees("LinearRegressor", targets=3, **options)


def test_a_probit():
    options = {"coefficients": [0.05, 0.02, 0.01], "intercepts": [0.8], "post_transform": "PROBIT"}
    agrees("LinearRegressor", **options)


@pytest.mark.parametrize("kernel", ["LINEAR", "POLY", "RBF", "SIGMOID"])
@pytest.mark.parametrize("counts", [[2, 3], [2, 1, 3, 2]])
def test_support_vector_machines(kernel, counts):
    total, duels = sum(counts), len(counts) * (len(counts) - 1) // 2
    machine = {
        "kernel_type": kernel,
        "kernel_params": [0.3, 0.5, 2.0],
        "support_vectors": numbers(3 * total),
    }
    agrees("SVMRegressor", n_supports=total, coefficients=numbers(total), rho=[0.2], **machine)
    machine |= {"vectors_per_class": counts, "classlabels_ints": [*range(5, 5 + len(counts))]}
    machine |= {
        "coefficients": numbers(total * (len(counts) - 1)),
        "rho": numbers(duels),
        "outputs": 2,
    }
    agrees("SVMClassifier", **machine)
    agrees("SVMClassifier", prob_a=[-0.5] * duels, prob_b=numbers(duels, 1), **machine)


def test_features_are_prepared():
    agrees("Scaler", offset=numbers(3), scale=numbers(3))
    for norm in ("MAX", "L1", "L2"):
        agrees("Normalizer", np.round(X), norm=norm)
    agrees("Binarizer", threshold=0.25)
    agrees("Imputer", TIES, imputed_value_floats=numbers(3), replaced_value_float=np.nan)
    agrees("ArrayFeatureExtractor", X, ints(2, 0))
    agrees("FeatureVectorizer", inputdimensions=[5])
    whole = np.round(X).astype(np.int64)
    agrees("OneHotEncoder", whole, cats_int64s=[1, -1, 0])
    agrees("LabelEncoder", whole, keys_int64s=[1, 0], values_floats=[0.5, 3.0], default_float=9.0)
    keys = numpy_helper.from_array(np.array([np.nan, 1], np.float32))
    agrees("LabelEncoder", TIES, version=4, keys_tensor=keys, values_int64s=[4, 5])


def test_labels_that_are_strings_are_refused():
    options = {
        "coefficients": numbers(6),
        "intercepts": numbers(2),
        "classlabels_strings": ["a", "b"],
    }
    assert "LabelEncoder" in refusal(model_of("LinearClassifier", X, outputs=2, **options))
