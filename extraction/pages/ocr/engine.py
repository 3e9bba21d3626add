"""The two models that ship with RapidOCR: one finds lines of text, the other reads a line."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
import rapidocr
from numpy.typing import NDArray
from PIL import Image

from extraction.errors import ReaderError

Floats = NDArray[np.float32]
Pixels = NDArray[np.uint8]

STRIP_HEIGHT = 48  # What the recognition model was trained on.
_DETECTION_STRIDE = 32
_OUT_OF_MEMORY = ("bad_alloc", "Failed to allocate", "Insufficient memory")


def versions() -> dict[str, str]:
    return {"rapidocr": version("rapidocr"), "ocr_model": _model("rec").stem}


def find_lines(picture: Image.Image, scale: float) -> list[Floats]:
    """The four corners of each line in `picture`, which is searched at `scale` times its size."""
    size = [max(1, round(side * scale / _DETECTION_STRIDE)) * _DETECTION_STRIDE for side in picture.size]
    reduced = picture.resize((size[0], size[1]), Image.Resampling.BICUBIC).convert("RGB")
    with _memory_errors():
        boxes = getattr(_detector()(reduced), "boxes", None)
    stretch = np.array(picture.size, np.float32) / np.array(size, np.float32)
    return [] if boxes is None else [box.astype(np.float32) * stretch for box in boxes]


def recognise(strip: Pixels) -> Floats:
    """For each step along a grey strip, the probability of each entry of `alphabet()`.

    RapidOCR's own decoding keeps only the likeliest entry, and a faint space is seldom that.
    """
    levels = strip.astype(np.float32) / 127.5 - 1
    batch = np.repeat(levels[np.newaxis, np.newaxis], 3, axis=1)
    with _memory_errors():
        session = _recogniser()
        probabilities: Floats = session.run(None, {session.get_inputs()[0].name: batch})[0][0]
    return probabilities


@cache
def alphabet() -> tuple[str, ...]:
    """The first entry means "nothing new here"; the last is the space."""
    with _memory_errors():
        return ("", *_recogniser().get_modelmeta().custom_metadata_map["character"].splitlines(), " ")


@cache
def _detector() -> rapidocr.RapidOCR:
    return rapidocr.RapidOCR(
        params={
            "Global.use_cls": False,
            "Global.use_rec": False,
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Global.log_level": "critical",
            "Det.model_path": str(_model("det")),  # Given a path, it never downloads.
            "Det.limit_side_len": _DETECTION_STRIDE,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        }
    )


@cache
def _recogniser() -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # More workers use the cores better than more threads do.
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(str(_model("rec")), options, providers=["CPUExecutionProvider"])


def _model(task: str) -> Path:
    found = sorted((Path(rapidocr.__file__).parent / "models").glob(f"PP-OCR*_{task}_*.onnx"))
    if not found:
        raise ReaderError("The OCR models are missing. Reinstall the rapidocr package.")
    return found[-1]


@contextmanager
def _memory_errors() -> Iterator[None]:
    """onnxruntime and OpenCV report a failed allocation only in the text of an exception of their own."""
    try:
        yield
    except Exception as error:
        if any(sign in str(error) for sign in _OUT_OF_MEMORY):
            raise MemoryError from error
        raise
