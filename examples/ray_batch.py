"""Classifies a folder of pictures on a Ray cluster, and writes the results as JSON Lines.

    pip install "ray[data]" pillow
    ray start --head
    python examples/ray_batch.py examples/demo/shapes.tflite pictures/ results/

It joins the cluster that RAY_ADDRESS names, or else the one on this machine. Each machine needs
Ulna, and the two folders must be ones that all can reach, such as an object store's.
"""

import argparse
import io
from pathlib import Path
from typing import Any

import numpy as np
import ray
from PIL import Image, ImageOps

import ulna


class Classifier:
    """Each actor compiles the model once, and has one core."""

    def __init__(self, model: ray.ObjectRef, pixels: ulna.Pixels | None) -> None:
        self.model = ulna.load(ray.get(model), threads=1, pixels=pixels)

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        _, height, width, _ = self.model.inputs[0].first_shape or ()
        try:
            picture = ImageOps.exif_transpose(Image.open(io.BytesIO(row["bytes"])))
            frame = np.asarray(picture.convert("RGB").resize((width or 1, height or 1)))
        except OSError as error:
            return {"file": row["path"], "class": -1, "score": 0.0, "error": str(error)}
        scores = self.model.outputs[0].dequantize(self.model.run(frame[None])[0]).ravel()
        best = int(scores.argmax())
        return {"file": row["path"], "class": best, "score": float(scores[best]), "error": ""}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("pictures")
    parser.add_argument("results")
    parser.add_argument("--actors", type=int, help="default: one for each core of the cluster")
    parser.add_argument("--mean", type=float, nargs="+", default=127.5, help="for a float model")
    parser.add_argument("--std", type=float, nargs="+", default=127.5, help="likewise")
    arguments = parser.parse_args()

    takes_uint8 = ulna.Graph.load(arguments.model).inputs[0].dtype == np.uint8
    pixels = None if takes_uint8 else ulna.Pixels(mean=arguments.mean, deviation=arguments.std)
    ray.init("auto")
    actors = arguments.actors or int(ray.cluster_resources()["CPU"])
    ray.data.read_binary_files(arguments.pictures, include_paths=True).map(
        Classifier,
        fn_constructor_args=(ray.put(arguments.model.read_bytes()), pixels),
        compute=ray.data.ActorPoolStrategy(size=actors),
        num_cpus=0,  # actors that claimed every core would starve the tasks that read and write
    ).write_json(arguments.results)


if __name__ == "__main__":
    main()
