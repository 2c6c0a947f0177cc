"""Makes `models/text` from the two PP-OCRv6 networks in the `rapidocr` wheel.

    pip download --no-deps rapidocr==3.10.0
    python packaging/text_model.py rapidocr-3.10.0-py3-none-any.whl

Large weight matrices are stored in 8 bits with a scale for each output, which makes the folder a
third of the size. They are expanded when loaded, so the arithmetic is still in floating point.
"""

import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from mammoreader.engines.model_folder import write_model
from mammoreader.engines.runtime import import_openvino
from mammoreader.engines.text.networks import TextCard
from mammoreader.locations import shipped_model

NETWORKS = {"detector": "PP-OCRv6_det_small.onnx", "recogniser": "PP-OCRv6_rec_small.onnx"}
LEAST_WEIGHTS = 16_000  # Smaller matrices save little, and the first layers suffer most.
CARD = TextCard(
    command="python packaging/text_model.py rapidocr-3.10.0-py3-none-any.whl",
    seed=None,
    limits=[
        "Not trained on mammograms. docs/burned-in-text.md says what it misses.",
        "Only how sure the recogniser is gets used. What the text says is never worked out.",
    ],
)
NOTES = {
    "name": "PP-OCRv6 small",
    "description": "A text detector and recogniser, for finding burned-in text in mammograms.",
    "input": {
        "size": "detector: any multiple of 32; recogniser: 48 rows",
        "range": [-1, 1],
        "channels": "one grey channel, repeated three times",
    },
    "training_data": [
        {
            "name": "PaddleOCR's own pictures of text",
            "terms": "Not published with the weights",
            "credit": "The PaddleOCR authors",
        }
    ],
    "results": "See 'How well it works' in docs/burned-in-text.md.",
    "weights": {
        "origin": "PP-OCRv6_small_det and PP-OCRv6_small_rec, as ONNX files in RapidOCR 3.10.0",
        "terms": "Apache-2.0, whose text is in LICENSE",
        "credit": "Copyright Baidu and the PaddleOCR rights holders; converted by RapidOCR",
        "changes": (
            "Converted to OpenVINO's format, with the large weight matrices rounded to 8 bits. Of "
            "the recogniser's characters, it is kept only which are letters or digits."
        ),
    },
}

openvino = import_openvino()


def in_eight_bits(graph):
    operations = openvino.opset13
    for node in graph.get_ops():
        if node.get_type_name() not in ("Convolution", "MatMul"):
            continue
        source = node.input_value(1).get_node()
        while source.get_type_name() == "Identity":
            source = source.input_value(0).get_node()
        if source.get_type_name() != "Constant" or source.data.size < LEAST_WEIGHTS:
            continue
        inputs = (1, 2, 3) if source.data.ndim == 4 else 0
        scale = np.maximum(np.abs(source.data).max(axis=inputs, keepdims=True), 1e-12) / 127
        rounded = operations.constant(np.rint(source.data / scale).astype(np.int8))
        expanded = operations.multiply(operations.convert(rounded, "f32"), scale)
        node.input(1).replace_source_output(expanded.output(0))
    return openvino.Model(graph.get_results(), graph.get_parameters())


def as_arrays(graph):
    with tempfile.TemporaryDirectory() as scratch:
        openvino.save_model(graph, Path(scratch, "graph.xml"), compress_to_fp16=False)
        parts = {"graph": "graph.xml", "weights": "graph.bin"}
        return {part: np.fromfile(Path(scratch, file), np.uint8) for part, file in parts.items()}


def letters_and_digits(recogniser):
    """Its first answer stands for no character, and its last for a space."""
    characters = recogniser.get_rt_info(["framework", "character"]).astype(str).split("\n")
    return np.array([False, *(each.isalnum() for each in characters), False])


def main(wheel):
    folder, files = shipped_model("text"), {}
    with zipfile.ZipFile(wheel) as archive:
        for name, file in NETWORKS.items():
            onnx = archive.read(f"rapidocr/models/{file}")
            graph = openvino.Core().read_model(onnx)
            letters = {"letters": letters_and_digits(graph)} if name == "recogniser" else {}
            files[name] = as_arrays(in_eight_bits(graph)) | letters
        write_model(folder, CARD, files).amended(**NOTES)
        licence = next(name for name in archive.namelist() if name.endswith("licenses/LICENSE"))
        (folder / "LICENSE").write_bytes(archive.read(licence))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
