"""Non-maximum suppression, and the post-processing of an SSD."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.library import Session, UlnaError
from tflite_format.compare import LiteRT, check, expect
from tflite_format.writer import Model, Quant, Spec

generators = st.integers(0, 2**31).map(np.random.default_rng)
overlaps = st.sampled_from([0.1, 0.25, 0.5, 1.0])


def suppression(boxes, scores, most, thresholds, is_most_constant=True):
    """Three thresholds make it soft."""
    model = Model()
    operands = [model.input(boxes), model.input(scores)]
    operands.append((model.constant if is_most_constant else model.input)(np.int32(most)))
    operands += [model.constant(np.float32(threshold)) for threshold in thresholds]
    if len(thresholds) == 2:
        outputs = model.op("NON_MAX_SUPPRESSION_V4", operands, [Spec(np.int32)] * 2)
    else:
        specs = [Spec(np.int32), Spec(np.float32), Spec(np.int32)]
        outputs = model.op("NON_MAX_SUPPRESSION_V5", operands, specs)
    model.output(*outputs)
    return model


@given(
    generators,
    st.integers(1, 60),
    st.integers(0, 70),
    overlaps,
    st.sampled_from([-1, 0.0, 0.4, 2]),
    st.sampled_from([(), (0.0,), (0.3,)]),
    st.booleans(),
)
def test_suppression(rng, count, most, overlap, least_score, sigma, is_most_constant):
    # Corners on a coarse grid give overlaps right at the threshold. Some boxes are flipped.
    corners = rng.integers(0, 4, (count, 2))
    boxes = np.hstack([corners, corners + rng.choice([-2, 1, 2, 4], (count, 2))]).astype(np.float32)
    scores = rng.uniform(0, 1, count).astype(np.float32)
    check(suppression(boxes, scores, most, (overlap, least_score, *sigma), is_most_constant))


def test_suppression_lists_an_empty_box_once():
    """As TensorFlow does. LiteRT repeats it until the list is full."""
    boxes, scores = np.float32([[0, 0, 1, 1], [1, 1, 1, 3]]), np.float32([0.5, 0.9])
    expect(suppression(boxes, scores, 3, (0.5, 0)), [[np.int32([1, 0, 0]), np.int32(2)]])


def test_suppression_of_no_boxes_gives_zeros():
    model = suppression(np.zeros((0, 4), np.float32), np.zeros(0, np.float32), 3, (0.5, 0))
    expect(model, [[np.zeros(3, np.int32), np.int32(0)]])


OPTIONS = {
    "num_classes": 3,
    "max_detections": 5,
    "max_classes_per_detection": 1,
    "nms_score_threshold": 0.3,
    "nms_iou_threshold": 0.5,
    "y_scale": 10.0,
    "x_scale": 9.0,
    "h_scale": 5.0,
    "w_scale": 4.0,
}


def post_process(rng, anchors, options, has_background=True, is_quantized=False):
    model = Model()

    def operand(make, array, scale, zero_point):
        if is_quantized:
            stored = np.clip(np.round(array / scale) + zero_point, 0, 255).astype(np.uint8)
            return make(stored, Quant(scale, zero_point))
        return make(array.astype(np.float32))

    # Quantized scores are all different, as LiteRT leaves the order of equal ones unspecified.
    columns = options["num_classes"] + has_background
    scores = rng.permutation(max(anchors * columns, 256))[: anchors * columns] / 256
    operands = [
        operand(model.input, rng.normal(size=(1, anchors, 4)), 0.03, 120),
        operand(model.input, scores.reshape(1, anchors, columns), 1 / 256, 0),
        operand(model.constant, rng.uniform(0.2, 0.8, (anchors, 4)), 0.004, 3),
    ]
    outputs = model.op("TFLite_Detection_PostProcess", operands, [Spec(np.float32)] * 4, options)
    model.output(*outputs)
    return model


def expect_detections(model, rows_each=1):
    """LiteRT leaves the rows past the last detection as it found them. Ulna zeroes them."""
    *lists, count = LiteRT(model.to_bytes()).run(model.examples)
    for array in lists:
        array[:, int(count[0]) * rows_each :] = 0
    expect(model, [[*lists, count]])


@given(generators, st.integers(1, 20), st.data(), overlaps, st.booleans(), st.booleans())
def test_post_process_by_best_class(rng, classes, data, overlap, has_background, is_quantized):
    listed = data.draw(st.integers(1, min(classes, 3)))
    options = {
        **OPTIONS,
        "num_classes": classes,
        "max_detections": data.draw(st.integers(1, 12)),
        "max_classes_per_detection": listed,
        "nms_iou_threshold": overlap,
        "nms_score_threshold": data.draw(st.sampled_from([1e-8, 0.5, 0.9])),
    }
    anchors = 256 // (classes + 1)
    expect_detections(post_process(rng, anchors, options, has_background, is_quantized), listed)


@given(
    generators, st.integers(1, 6), st.integers(1, 12), st.integers(1, 8), overlaps, st.booleans()
)
def test_post_process_per_class(rng, classes, most, most_per_class, overlap, is_quantized):
    options = {
        **OPTIONS,
        "use_regular_nms": True,
        "num_classes": classes,
        "max_detections": most,
        "detections_per_class": most_per_class,
        "nms_iou_threshold": overlap,
    }
    expect_detections(post_process(rng, 256 // (classes + 1), options, True, is_quantized))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y_scale": None}, "the option 'y_scale' is missing"),
        ({"nms_iou_threshold": 1.5}, r"threshold 1.5 is outside \(0, 1\]"),
        ({"max_detections": -1}, "cannot list -1 detections"),
        ({"use_regular_nms": {"on": True}}, "'use_regular_nms' is damaged, or is not numbers"),
    ],
)
def test_post_process_refuses_bad_options(change, message):
    options = {name: value for name, value in (OPTIONS | change).items() if value is not None}
    with pytest.raises(UlnaError, match=message):
        Session(post_process(np.random.default_rng(0), 8, options).to_bytes(), "reference")
