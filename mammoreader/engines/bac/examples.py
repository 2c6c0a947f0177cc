"""Reading what `bac train` learns from: images with masks, or screened backgrounds."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mammoreader.collection.files import names_a_mask
from mammoreader.collection.labelled import read_labelled
from mammoreader.collection.masks import read_mask
from mammoreader.collection.reading import browse_collection
from mammoreader.collection.terms import terms_of
from mammoreader.engines.bac.finding import Declined, usable_spacing
from mammoreader.engines.bac.patches import Tissue, tissue_of
from mammoreader.engines.bac.simulator import CALCIFIED, UNSURE, Labels
from mammoreader.errors import UserError
from mammoreader.imaging.display import display_values
from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.imaging.loading import load
from mammoreader.imaging.sources import ImageSource
from mammoreader.progress import Progress, tracked

_MASK_ENDINGS = ("_mask", "-mask", ".mask", " mask")


@dataclass(frozen=True)
class TrainingTissues:
    tissues: list[Tissue]
    sets: list[dict[str, Any]]
    """What the model's card says of the data."""
    skipped: list[str]


def masked_examples(
    data: Path, masks: Path | None, spacing_mm: float | None, progress: Progress
) -> TrainingTissues:
    """Images paired with masks by name. An image without a mask is skipped, not taken as clear."""
    for folder in filter(None, (data, masks)):
        if not folder.is_dir():
            raise UserError(f"{folder} is not a folder.")
    data, masks = data.resolve(), masks.resolve() if masks else None
    listing = browse_collection([data, masks] if masks else data, progress, with_masks=True)
    images: list[tuple[str, ImageSource]] = []
    drawn: dict[str, list[Path]] = {}
    for source in listing.sources:
        in_masks = masks is not None and source.path.is_relative_to(masks)
        name = _pairing_name(source.path, masks if masks and in_masks else data)
        if in_masks or source.kind is ImageKind.MASK:
            drawn.setdefault(name, []).append(source.path)
        else:
            images.append((name, source))
    skipped = [str(each) for each in listing.unreadable if not each.path.name.endswith(".seg.dcm")]
    tissues, names = [], Counter(name for name, _ in images)
    for name, source in tracked(images, "Reading images", progress):
        if name not in drawn:
            skipped.append(f"{source.path}: it has no mask")
        elif source.kinds and source.kind.is_for_reading:
            skipped.append(f"{source.path}: {source.unsuitable}")
        elif len(drawn[name]) > 1 or names[name] > 1:
            raise UserError(f"{drawn[name][0]}: more than one image or mask goes by this name.")
        else:
            tissues.append(_masked_tissue(source, drawn[name][0], spacing_mm))
    if not tissues:
        raise UserError(
            f"{data} holds no image with a mask. Put them in images/ and masks/ under the same "
            "names, name each mask NAME_mask.png, or give the masks' folder with --masks."
        )
    return TrainingTissues(tissues, [_described(tissues, name=data.name)], skipped)


def screened_examples(data: Path, screening: Path, progress: Progress) -> TrainingTissues:
    """The training patients of the sets that a screening file names, with its marks as labels."""
    try:
        notes = json.loads(screening.read_text(encoding="utf-8-sig"))
        sets, marks, left_out = notes["sets"], notes["images"], notes["left out"]
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{screening} is not a screening file ({error}).") from error
    examples = TrainingTissues([], [], [])
    for entry in sets:
        labelled = read_labelled(data / entry["name"]).images
        kept = [
            each for each in labelled if each.split != "test" and each.path.stem not in left_out
        ]
        tissues = []
        for image in tracked(kept, f"Reading {entry['name']}", progress):
            display = display_values(load(image.path))
            labels = _marked(display.shape, marks.get(image.path.stem, {}))
            spacing = (entry["spacing_mm"], entry["spacing_mm"])
            tissue = tissue_of(display, spacing, labels, image.patient or image.path.stem)
            if places := marks.get(image.path.stem, {}).get("clusters"):
                scale = entry["spacing_mm"] / tissue.spacing_mm
                tissue.clusters = (np.array(places)[:, ::-1] * scale).astype(np.intp)
            tissues.append(tissue)
        examples.tissues.extend(tissues)
        examples.sets.append(_described(tissues, **entry))
    return examples


def _pairing_name(path: Path, root: Path) -> str:
    """The name that an image shares with its mask."""
    *folders, stem = path.relative_to(root).with_suffix("").as_posix().casefold().split("/")
    stem = stem[: -len("_mask")] if stem.endswith(_MASK_ENDINGS) else stem
    kept = [
        each for each in folders if each not in ("image", "images") and not names_a_mask([each])
    ]
    return "/".join([*kept, stem])


def _masked_tissue(source: ImageSource, mask_path: Path, spacing_mm: float | None) -> Tissue:
    mammogram = load(source)
    labels = read_mask(mask_path, mammogram.shape).astype(np.uint8) * np.uint8(CALCIFIED)
    if labels.mean() > 0.2:
        raise UserError(f"{mask_path} is over a fifth white. Only calcification should be white.")
    patient = source.patient_key or source.exam_key
    sidecar = mask_path.with_suffix(".json")
    try:
        if sidecar.exists():
            noted = json.loads(sidecar.read_text(encoding="utf-8-sig"))
            row_mm, column_mm = map(float, noted["spacing_mm"])
            mammogram = replace(mammogram, spacing_mm=(row_mm, column_mm))
            patient = str(noted.get("patient") or patient)
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f'{sidecar} must hold "spacing_mm": [rows, columns].') from error
    try:
        spacing = usable_spacing(mammogram, spacing_mm)
    except Declined as declined:
        raise UserError(f"{source.path} cannot be trained on: {declined.reason}.") from None
    display = display_values(mammogram)
    labels[display == 0] = 0  # Where text was blacked out over an artery, nothing is left to see.
    return tissue_of(display, spacing, labels, patient)


def _marked(shape: tuple[int, ...], marks: dict[str, Any]) -> Labels:
    """Where some calcification is certain there is often fainter, so the rest is left unsure."""
    labels = np.full(shape, UNSURE if "calcified" in marks else 0, np.uint8)
    for left, top, right, bottom in marks.get("unsure", []):
        labels[top:bottom, left:right] = UNSURE
    for outline in marks.get("calcified", []):
        cv2.fillPoly(labels, [np.reshape(outline, (-1, 2)).astype(np.int32)], (CALCIFIED,))
    return labels


def _described(tissues: list[Tissue], **facts: Any) -> dict[str, Any]:
    digest = hashlib.sha256()
    for tissue in tissues:
        digest.update(tissue.display[::8].tobytes() + tissue.labels.tobytes())
    return {
        **facts,
        "terms": terms_of(facts["name"]),
        "images": len(tissues),
        "with calcification": sum(len(tissue.calcified) > 0 for tissue in tissues),
        "sha256": digest.hexdigest(),
    }
