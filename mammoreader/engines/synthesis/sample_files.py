"""Samples as PNG files that say they are synthetic, and which generator drew them."""

import json
import re
import zlib
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from mammoreader import __version__
from mammoreader.engines.synthesis.model import GeneratorModel, Sample
from mammoreader.imaging.shapes import Shape
from mammoreader.outputs import new_file

_WEIGHTS = re.compile(r'\(([0-9a-f]{12})\)"')  # as a generator's identity ends


def save_sample(sample: Sample, generator: GeneratorModel, path: Path) -> None:
    details = {
        "generator": generator.identity,
        **asdict(sample.condition),
        "seed": sample.seed,
        "index": sample.index,
        "spacing_mm": sample.spacing_mm,
    }
    text = PngInfo()
    text.add_text("Description", "SYNTHETIC mammogram made by a generator. It shows no patient.")
    text.add_text("Software", f"mammoreader {__version__}")
    text.add_text("Synthetic", json.dumps(details))
    # Run-length matching alone is the quickest, and as small as any on noisy tissue and black air.
    picture = Image.fromarray(sample.image)
    with new_file(path, force=True) as scratch:
        picture.save(scratch, pnginfo=text, compress_level=1, compress_type=zlib.Z_RLE)


def save_lesion(lesion: Shape, size: int, path: Path) -> None:
    with new_file(path, force=True) as scratch:
        Image.fromarray(lesion.pixels((size, size)) * np.uint8(255)).save(scratch, compress_level=1)


def weights_that_drew(path: Path) -> str | None:
    """The start of the hash of the weights, if the file is one that `save_sample` wrote."""
    with suppress(OSError), Image.open(path, formats=["PNG"]) as picture:
        if found := _WEIGHTS.search(picture.info.get("Synthetic", "")):
            return found[1]
    return None
