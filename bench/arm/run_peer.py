"""usage: run_peer.py PEER MODEL exact|fast [INPUT.npy]... As run_ulna.c, for a peer's wheel."""

import gc
import os
import sys
from pathlib import Path

import numpy as np

import peers


def main(name: str, model: str, precision: str, *files: str) -> None:
    peer = peers.NCNN_IN_16_BITS if (name, precision) == ("ncnn", "fast") else peers.PEERS[name]
    run, _ = peer.load(Path(model), 1, [np.load(file) for file in files])
    run()
    gc.disable()
    os.getppid()
    run()
    os.getppid()


if __name__ == "__main__":
    main(*sys.argv[1:])
