"""Runs AOSP's NNAPI operation specifications, with all their variations and AOSP's tolerances.

usage: nnapi_specs.py CHECKOUT [DEVICE [GLOB]]

CHECKOUT is AOSP's packages/modules/NeuralNetworks, whose own generator expands the specifications.
"""

import collections
import ctypes as c
import io
import sys
from pathlib import Path

import numpy as np

from integrations import nnapi

MISSING = set(
    "AXIS_ALIGNED_BBOX_TRANSFORM BIDIRECTIONAL_SEQUENCE_LSTM BOX_WITH_NMS_LIMIT "  # noqa: SIM905
    "DETECTION_POSTPROCESSING GENERATE_PROPOSALS HEATMAP_MAX_KEYPOINT IF LSH_PROJECTION "
    "RANDOM_MULTINOMIAL ROI_ALIGN ROI_POOLING WHILE".split()
)
HALF_ULPS = 5 * 2.0**-10


def value_of(operand):
    if not operand.value:
        return None
    return np.array(operand.value).astype(nnapi.dtype_of(operand.type.type))


def build(spec):
    model = nnapi.Model()
    for operand in spec.operands:
        kind = operand.type
        value = value_of(operand) if operand.lifetime.startswith("CONSTANT") else None
        index = model.operand(kind.type, kind.dimensions, kind.scale, kind.zeroPoint, value=value)
        if kind.extraParams and not kind.extraParams.hide:
            model.quantize_channels(index, kind.extraParams.channelDim, kind.extraParams.scales)
        if operand.lifetime == "NO_VALUE":
            nnapi.call("Model_setOperandValue", model.handle, index, None, 0)
    for operation in spec.operations:
        ends = [[end.model_index for end in ends] for ends in (operation.ins, operation.outs)]
        model.operation(operation.optype, *ends)
    nnapi.call("Model_relaxComputationFloat32toFloat16", model.handle, c.c_bool(spec.isRelaxed))
    model.finish(
        *[[end.model_index for end in ends] for ends in (spec.GetInputs(), spec.GetOutputs())]
    )
    return model


def compare(spec, name, got, expected):
    if got.dtype.kind != "f":
        allowed = 0 if got.dtype.kind == "b" else 3 if "mobilenet" in name else 1
    elif spec.isRelaxed or any(operand.type.type == "TENSOR_FLOAT16" for operand in spec.operands):
        allowed = HALF_ULPS + HALF_ULPS * np.abs(expected.astype(float))
    else:
        allowed = 1e-5 + 5 * 2.0**-23 * np.abs(expected.astype(float))
    gap = np.where(got == expected, 0, np.abs(got.astype(float) - expected.astype(float)))
    assert (gap <= allowed).all(), f"off by {gap.max():.3g}"


def run(example, device):
    spec = example.model
    model = build(spec)
    compilation = model.compile(device)
    inputs = [value_of(operand) for operand in spec.GetInputs()]
    wanted = [value_of(operand) for operand in spec.GetOutputs()]
    outputs = [np.zeros(0) if value is None else np.full_like(value, 77) for value in wanted]
    execution = nnapi.execution_of(compilation, inputs, outputs)
    nnapi.call("Execution_compute", execution)
    for index, operand in enumerate(spec.GetOutputs()):
        shape = nnapi.output_shape(execution, index)
        assert shape == tuple(operand.type.dimensions), f"output {index} has the shape {shape}"
        if type(operand).__name__ != "IgnoredOutput" and wanted[index] is not None:
            compare(spec, str(example.testName), outputs[index], wanted[index])
    nnapi.call("Execution_free", execution)
    nnapi.call("Compilation_free", compilation)
    nnapi.call("Model_free", model.handle)


def judge(example, device):
    if any(operation.optype in MISSING for operation in example.model.operations):
        return "need a missing operation"
    try:
        run(example, device)
        problem = "did not fail" if example.expectFailure else None
    except nnapi.NnapiError as error:
        problem = None if example.expectFailure else error
    except AssertionError as error:
        problem = error
    if problem:
        print(f"{example.testName}: {problem}", file=sys.stderr)
    return "failed" if problem else "passed"


def main(checkout, device="ulna-cpu", pattern="*"):
    sys.path.insert(0, f"{checkout}/tools/test_generator")
    import test_generator as generator

    counts = collections.Counter()
    for path in sorted(Path(checkout, "runtime/test/specs").glob(f"V1_*/{pattern}.mod.py")):
        generator.FileNames.fileIndex = 0
        generator.FileNames.InitializeFileLists(str(path), None)
        generator.FileNames.NextFile()
        exec(path.read_text(), generator.GetExecScope())
        generator.Example.DumpAllExamples(
            DumpExample=lambda example, _: counts.update([judge(example, device)]),
            example_fd=io.StringIO(),
        )
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
