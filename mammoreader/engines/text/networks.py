"""The two shipped networks. Both take grey pictures with values from -1 to 1."""

from functools import cache
from queue import Empty, SimpleQueue
from typing import Any

import cv2
import numpy as np

from mammoreader.engines.model_folder import ModelCard, open_folder
from mammoreader.engines.runtime import import_openvino
from mammoreader.imaging.breast import Picture
from mammoreader.locations import shipped_model

READING_HEIGHT = 48
_SIDE_STEP = 64  # Each new size of input costs as much as a run, so sizes are kept few.
_idle: dict[str, SimpleQueue[Any]] = {"detector": SimpleQueue(), "recogniser": SimpleQueue()}


class TextCard(ModelCard, frozen=True, tag="text"):
    """The card of the detector and the recogniser."""


def text_map(picture: Picture) -> Picture:
    """For each pixel, the chance that it lies along the middle of a line of text."""
    rows, columns = picture.shape
    padded = np.pad(picture, ((0, -rows % _SIDE_STEP + _SIDE_STEP), (0, -columns % _SIDE_STEP)))
    # The detector expects text. Given none that is plain, it takes the breast for one great letter.
    decoy = np.zeros(padded[-_SIDE_STEP:].shape, np.uint8)
    cv2.putText(decoy, "Sample 2048 text", (8, 40), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 128)
    padded[-_SIDE_STEP:] = decoy / 255
    return np.asarray(_run("detector", padded)[0, :rows, :columns])


def letter_chances(line: Picture) -> Picture:
    """How sure the recogniser is of each different letter or digit in one level line.

    Repeats and punctuation do not count: a row of calcifications reads as "ooo" or "...".
    """
    chances = _run("recogniser", np.pad(line, ((0, 0), (0, -line.shape[1] % _SIDE_STEP))))
    read = np.unique(chances.argmax(axis=1))  # It answers for every eighth column.
    return np.asarray(chances[:, read[_stored("recogniser")["letters"][read]]].max(axis=0))


def _run(name: str, picture: Picture) -> Picture:
    """Images are screened side by side, so each thread borrows a copy that uses one core."""
    try:
        request = _idle[name].get_nowait()
    except Empty:
        request = _compiled(name).create_infer_request()
    colour = np.repeat(picture.astype(np.float32)[None, None], 3, axis=1)
    answer = request.infer([colour], share_inputs=True)[0][0]
    _idle[name].put(request)
    return np.asarray(answer)


@cache
def _stored(name: str) -> dict[str, Picture]:
    return open_folder(shipped_model("text"), TextCard).arrays(name)


def _compiled(name: str) -> Any:
    stored, core = _stored(name), import_openvino().Core()
    graph = core.read_model(stored["graph"].tobytes(), stored["weights"].tobytes())
    settings = {
        # With several streams, OpenVINO 2026.5 gives wrong answers for these 8-bit weights.
        "NUM_STREAMS": 1,
        "INFERENCE_NUM_THREADS": 1,
        "ENABLE_CPU_PINNING": False,
        # One seed should give one study, whatever the processor.
        "INFERENCE_PRECISION_HINT": "f32",
    }
    return core.compile_model(graph, "CPU", settings)
