"""Races Pixels against OpenCV: a 1080p NV12 frame becomes a 640x640 input, on one thread.

It needs the packages ulna and opencv-python-headless.
"""

import time
from collections.abc import Callable
from typing import Literal

import cv2
import numpy as np

import ulna

WIDTH, HEIGHT, SIDE = 1920, 1080, 640
Fit = Literal["stretch", "letterbox"]
HEIGHTS: dict[Fit, int] = {"stretch": SIDE, "letterbox": SIDE * HEIGHT // WIDTH}


def best_ms(work: Callable[[], object], runs: int = 200) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def ulna_ms(frame: np.ndarray, fit: Fit) -> float:
    graph = ulna.Graph()
    graph.output(graph.input([1, SIDE, SIDE, 3]))
    graph.accept_pixels(ulna.Pixels("nv12", fit=fit, deviation=255))
    model = graph.compile(backends="cpu", threads=1)
    outputs = model.run(frame[None])
    return best_ms(lambda: model.run_into(outputs, frame[None]))


def opencv_ms(frame: np.ndarray, height: int) -> float:
    """It stops at uint8 pixels, which have yet to be padded and normalized."""
    rgb, small = np.empty((HEIGHT, WIDTH, 3), np.uint8), np.empty((height, SIDE, 3), np.uint8)
    return best_ms(
        lambda: cv2.resize(cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12, rgb), (SIDE, height), small)
    )


def main() -> None:
    cv2.setNumThreads(1)
    frame = np.random.default_rng(0).integers(0, 256, (HEIGHT * 3 // 2, WIDTH), np.uint8)
    for fit, height in HEIGHTS.items():
        print(f"{fit}: Ulna {ulna_ms(frame, fit):.2f} ms, OpenCV {opencv_ms(frame, height):.2f} ms")


if __name__ == "__main__":
    main()
