"""Programs that use real packages as their users do, and know nothing of Ulna.

usage: programs.py NAME FOLDER [MODEL]    prints the result as the last line, in JSON
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np


def download(repository, name):
    from huggingface_hub import hf_hub_download

    return hf_hub_download(repository, name)


def speak():
    from piper import PiperVoice, SynthesisConfig

    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    paths = [download("rhasspy/piper-voices", voice + suffix) for suffix in ("", ".json")]
    settings = SynthesisConfig(noise_scale=0, noise_w_scale=0)
    chunks = PiperVoice.load(*paths).synthesize("Alexa, what time is it?", settings)
    return np.concatenate([chunk.audio_float_array for chunk in chunks])


def speech_at_16k(folder):
    from scipy.signal import resample_poly

    path = folder / "speech.npy"
    if not path.exists():
        np.save(path, np.pad(resample_poly(speak(), 320, 441), 16000).astype(np.float32))
    return np.load(path)


def piper(folder):
    return speak()[::50].tolist()


def silero(folder):
    import torch
    from silero_vad import get_speech_timestamps, load_silero_vad

    return get_speech_timestamps(
        torch.from_numpy(speech_at_16k(folder)), load_silero_vad(onnx=True)
    )


def openwakeword(folder):
    from openwakeword.model import Model

    np.random.seed(0)
    model, sound = Model(vad_threshold=0.5), (speech_at_16k(folder) * 32000).astype(np.int16)
    scores = [
        model.predict(sound[i : i + 1280])["alexa"] for i in range(0, len(sound) - 1280, 1280)
    ]
    assert max(scores) > 0.5
    return [float(score) for score in scores]


def rapidocr(folder):
    from PIL import Image, ImageDraw
    from rapidocr import RapidOCR

    picture = Image.new("RGB", (480, 160), "white")
    ImageDraw.Draw(picture).multiline_text(
        (20, 20), "Hello from Ulna\n1234 boxes", "black", font_size=44
    )
    result = RapidOCR()(np.asarray(picture))
    assert result.txts[0] == "Hello from Ulna"
    return [result.txts, result.boxes.tolist(), result.scores]


def magika(folder):
    from magika import Magika

    results = Magika().identify_paths([Path(__file__), Path(__file__).parents[2] / "README.md"])
    return [[result.output.label, result.score] for result in results]


def insightface(folder, model):
    from insightface.model_zoo import get_model

    recognizer = get_model(model, providers=["CPUExecutionProvider"])
    recognizer.prepare(ctx_id=-1)
    recognizer.session = pickle.loads(pickle.dumps(recognizer.session))
    face = np.random.default_rng(0).integers(0, 256, (112, 112, 3), np.uint8)
    return [type(recognizer).__name__, recognizer.get_feat([face, face[::-1]]).tolist()]


def optimum(folder):
    from optimum.onnxruntime import ORTModelForFeatureExtraction
    from transformers import AutoTokenizer

    names = ["config.json", "tokenizer.json", "tokenizer_config.json", "onnx/model.onnx"]
    paths = [download("Xenova/all-MiniLM-L6-v2", name) for name in names]
    home = Path(paths[0]).parent
    tokens = AutoTokenizer.from_pretrained(home)(
        ["A cat sat.", "Hi"], padding=True, return_tensors="pt"
    )
    models = (
        ORTModelForFeatureExtraction.from_pretrained(
            home, subfolder="onnx", file_name="model.onnx", use_io_binding=binds
        )
        for binds in (False, True)
    )
    return [model(**tokens).last_hidden_state[:, :, :16].tolist() for model in models]


def ultralytics(folder, model):
    from ultralytics import ASSETS, YOLO

    (result,) = YOLO(model, task="detect").predict(
        ASSETS / "bus.jpg", imgsz=256, conf=0.3, max_det=5
    )
    assert len(result.boxes) > 0
    return [result.names[1], result.boxes.data.tolist()]


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])))
