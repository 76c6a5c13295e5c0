"""Writes the speed suite: well-known architectures with seeded weights, at batch 1.

Files that are already there stay. The suite takes 300 MB.
"""

import argparse
from pathlib import Path

import onnx_networks

FLOAT_NETWORKS = ["MobileNet", "MobileNetV2", "MobileNetV3Large", "EfficientNetB0", "ResNet50"]
INT8_NETWORKS = ["MobileNet", "MobileNetV2", "ResNet50"]


def write_tflite(path: Path, network: str, is_int8: bool, batch: int) -> None:
    import keras_networks  # TensorFlow is slow to import, and a finished suite does not need it

    path.write_bytes(keras_networks.convert(network, is_int8, batch))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--match", default="*", help="only files whose name fits, such as '*.onnx'")
    parser.add_argument("--keras", nargs="+", help="these of keras.applications instead")
    parser.add_argument("--batch", type=int, default=1, help="of the Keras networks")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)

    def is_wanted(path: Path) -> bool:
        return path.match(args.match) and not path.exists()

    for kind, networks in (("fp32", FLOAT_NETWORKS), ("int8", INT8_NETWORKS)):
        for network in args.keras or networks:
            if is_wanted(path := args.folder / f"{network.lower()}_{kind}.tflite"):
                write_tflite(path, network, kind == "int8", args.batch)
    for name, build in onnx_networks.NETWORKS.items():
        if is_wanted(path := args.folder / f"{name}_fp32.onnx") and not args.keras:
            path.write_bytes(build().SerializeToString())


if __name__ == "__main__":
    main()
