"""Weights in files beside the model."""

import numpy as np
import onnx
import pytest

from onnx_format.models import agree, assert_close, floats, parse, refusal
from support.cli import run_model

X, WEIGHTS, BIAS = floats(2, 30), floats(30, 40), floats(40)


def save(folder, **options):
    folder.mkdir(exist_ok=True)
    model = parse("main (float[2,30] x) => (y) { y = Gemm(x, w, b) }", w=WEIGHTS, b=BIAS)
    path = folder / "model.onnx"
    options = {"location": "weights.bin", **options}
    onnx.save(model, path, save_as_external_data=True, size_threshold=0, **options)
    return path


def edit(path, **entries):
    """Changes where the first initializer says that its data is."""
    model = onnx.load(path, load_external_data=False)
    for entry in model.graph.initializer[0].external_data:
        entry.value = str(entries.get(entry.key, entry.value))
    path.write_bytes(model.SerializeToString())
    return path


def assert_runs(path):
    assert_close(run_model(path, [X], backends="reference"), [X @ WEIGHTS + BIAS])


@pytest.mark.parametrize("one_file", [True, False])
def test_agrees(tmp_path, one_file):
    agree(save(tmp_path, all_tensors_to_one_file=one_file), [X])


def test_data_in_a_subfolder_at_an_odd_offset(tmp_path):
    path = save(tmp_path)
    (tmp_path / "data..").mkdir()
    (tmp_path / "data.." / "w").write_bytes(b"odd" + WEIGHTS.tobytes())
    assert_runs(edit(path, location="./data../w", offset=3))


def test_a_model_named_without_its_folder(tmp_path, monkeypatch):
    path = save(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert_runs(path.relative_to(tmp_path))


def test_a_download_cache_links_each_file_to_a_folder_of_its_own(tmp_path):
    snapshot = save(tmp_path / "snapshot").parent
    for name in ["model.onnx", "weights.bin"]:
        blobs = tmp_path / "blobs" / name[:2]
        blobs.mkdir(parents=True)
        (snapshot / name).symlink_to((snapshot / name).rename(blobs / "hash"))
    assert_runs(snapshot / "model.onnx")


def test_only_the_data_is_a_link(tmp_path):
    data = save(tmp_path / "model").with_name("weights.bin")
    data.symlink_to(data.rename(tmp_path / "elsewhere"))
    assert_runs(data.with_name("model.onnx"))


@pytest.mark.parametrize("location", ["../model2/w", "a/../../model2/w", "door/w", None])
def test_a_location_outside_the_folder_is_refused(tmp_path, location):
    path, outside = save(tmp_path / "model"), tmp_path / "model2" / "w"
    outside.parent.mkdir()
    outside.write_bytes(WEIGHTS.tobytes())
    (path.parent / "door").symlink_to(outside.parent)
    assert "is outside the model's folder" in refusal(edit(path, location=location or outside))


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"location": "lost.bin"}, "cannot open its data file 'lost.bin'"),
        ({"location": ""}, "has no location"),
        ({"offset": 200}, "is truncated"),
        ({"offset": np.iinfo(np.uint64).max}, "is truncated"),
        ({"offset": -1}, "offset cannot be '-1'"),
        ({"length": 8}, "needs 4800 bytes"),
    ],
)
def test_bad_entries_are_refused(tmp_path, entries, cause):
    message = refusal(edit(save(tmp_path), **entries))
    assert "initializer 'w'" in message
    assert cause in message


def test_a_model_in_memory_has_no_folder(tmp_path):
    assert "must be opened by its path" in refusal(save(tmp_path).read_bytes())
