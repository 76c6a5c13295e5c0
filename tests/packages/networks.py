"""Writes models with seeded weights, for the packages that ship none.

usage: networks.py FOLDER onnx|litert
"""

import sys
from pathlib import Path

import torch
from ultralytics import ASSETS, YOLO
from ultralytics.data.augment import LetterBox
from ultralytics.utils.patches import imread


def detector(folder):
    """Its normalizations are fitted to a picture, since a fresh network's outputs are constant."""
    torch.manual_seed(0)
    yolo = YOLO("yolo11n.yaml")
    network = yolo.model.train()
    picture = LetterBox(256)(image=imread(str(ASSETS / "bus.jpg")))[..., ::-1].copy()
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
            layer.weight.data.fill_(0.3)
    with torch.no_grad():
        network(torch.from_numpy(picture).permute(2, 0, 1)[None] / 255)
        for branch in network.model[-1].cv3:
            branch[-1].weight *= 10
            branch[-1].bias.fill_(-4)
    network.names = {i: f"thing {i}" for i in range(80)}
    torch.save({"model": network.eval(), "train_args": {}}, folder / "yolo.pt")
    return YOLO(folder / "yolo.pt")


def write_onnx(folder):
    for name, options in [("dynamic", {"dynamic": True}), ("static", {"imgsz": 256})]:
        Path(detector(folder).export(format="onnx", **options)).rename(folder / f"{name}.onnx")
    layers = (
        torch.nn.Conv2d(3, 8, 8, 8),
        torch.nn.PReLU(8),
        torch.nn.Flatten(),
        torch.nn.Linear(1568, 16),
    )
    torch.onnx.export(
        torch.nn.Sequential(*layers).eval(),
        (torch.zeros(1, 3, 112, 112),),
        folder / "face.onnx",
        input_names=["x"],
        dynamic_axes={"x": {0: "batch"}},
        dynamo=False,
    )


def write_litert(folder):
    Path(detector(folder).export(format="litert", imgsz=256)).rename(folder / "static.tflite")


if __name__ == "__main__":
    {"onnx": write_onnx, "litert": write_litert}[sys.argv[2]](Path(sys.argv[1]))
