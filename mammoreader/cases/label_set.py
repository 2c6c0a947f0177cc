"""Writing the readers' labels as a folder that the three trainers read, and as COCO."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from mammoreader.cases.reader_labels import UNKNOWN, ImageLabel, Labelling
from mammoreader.errors import UserError
from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.shapes import Shape
from mammoreader.outputs import refuse_existing
from mammoreader.parallel import in_parallel
from mammoreader.phrases import counted, listed
from mammoreader.progress import Progress
from mammoreader.study.pictures import case_images, case_numbered
from mammoreader.study.results import StudyResults
from mammoreader.study.study_file import StudyFile
from mammoreader.study.verdicts import CaseVerdict
from mammoreader.tables.writing import write_csv

_TABLE, _COCO, _IMAGES, _MASKS, _OTHER = "labels.csv", "coco.json", "images", "masks", "other views"
_COLUMNS = ("file", "patient", "case", "class", "side", "view", "spacing", "mask")
_CONTRIBUTOR = "mammoreader"


@dataclass(frozen=True)
class LabelSet:
    path: Path
    classes: Mapping[str, int]
    """The number of images in each."""
    regions: int
    unsettled: tuple[int, ...]
    """The cases with no majority, which are left out."""

    @property
    def lines(self) -> list[str]:
        """What was written, and then any cautions."""
        counts = listed([f"{count:,} {word}" for word, count in sorted(self.classes.items())])
        images = counted(sum(self.classes.values()), "image")
        lines = [f"Wrote {images} ({counts or 'no routine view'}) and "]
        lines[0] += f"{counted(self.regions, 'outlined region')} to {self.path}."
        if self.unsettled:
            numbers = ", ".join(map(str, self.unsettled))
            lines.append(f"Left out, as the readers have not settled them: cases {numbers}.")
        if unknown := self.classes.get(UNKNOWN):
            lines.append(
                f"The class of {counted(unknown, 'image')} is unknown: the case was called "
                "positive, but nothing says in which breast. To give both breasts the case's "
                "class, add --both-breasts."
            )
        return lines


class _Written(NamedTuple):
    """`cells` are its row of the table, which a stack's frame or a special view does not get."""

    cells: dict[str, Any] | None
    image: dict[str, Any]
    regions: Sequence[Shape]


def write_label_set(
    study: StudyFile,
    results: StudyResults,
    verdicts: Mapping[int, CaseVerdict],
    labelling: Labelling,
    modality: str,
    folder: Path,
    force: bool,
    progress: Progress,
) -> LabelSet:
    settled = [number for number, verdict in verdicts.items() if verdict.value is not None]
    if not settled:
        raise UserError("The readers have settled no case, so there is nothing to label.")
    # The study's id keeps one set's patients apart from another's when they are trained together.
    patients = {case.number: f"{study.id[:6]}-p{case.patient}" for case in results.cases}

    def write_case(number: int) -> list[_Written]:
        verdict, images = (
            verdicts[number],
            case_images(study, case_numbered(study, number), modality),
        )
        stage = "majority" if verdict.stage == "agreement" else verdict.stage
        about = {"case": number, "patient": patients[number], "settled_by": stage}
        return [
            each
            for label in labelling.of_case(verdict, images)
            for each in _write_image(scratch, label, about, labelling.takes_areas)
        ]

    with _new_set(folder, force) as scratch:
        cases = in_parallel(write_case, settled, "Writing the labels", progress)
        written = [each for case in cases for each in case]
        rows = [each.cells for each in written if each.cells]
        header = [name for name in _COLUMNS if name == "file" or any(row[name] for row in rows)]
        write_csv(scratch / _TABLE, header, [[row[name] for name in header] for row in rows])
        (scratch / _COCO).write_text(json.dumps(_coco(written)), encoding="utf-8")
    classes = Counter(row["class"] for row in rows)
    unsettled = tuple(number for number, verdict in verdicts.items() if verdict.value is None)
    return LabelSet(folder, classes, sum(len(each.regions) for each in written), unsettled)


def _write_image(
    folder: Path, label: ImageLabel, about: dict[str, Any], with_masks: bool
) -> Iterator[_Written]:
    image, mammogram, regions = label.image, label.image.mammogram, label.regions or ()
    view = "".join(filter(str.isalnum, mammogram.view or ""))
    stem = f"case{about['case']:04}-{image.slot}"
    stem = "_".join(filter(None, (stem, mammogram.laterality, view)))
    described = {
        **about,
        **dict(zip(("height", "width"), mammogram.shape, strict=True)),
        "class": label.word,
        "slot": image.slot,
        "side": mammogram.laterality,
        "view": mammogram.view,
        "spacing_mm": mammogram.spacing_mm,
    }
    if image.stack or mammogram.kinds:
        for frame in sorted({region.frame for region in regions}):
            pixels = image.stack.frame(frame) if image.stack else mammogram.pixels
            name = f"{_OTHER}/{stem}_frame{frame + 1}.png"
            _write_png(folder / name, display_bytes(replace(mammogram, pixels=pixels)))
            kind = {"file_name": name, "frame": frame + 1, "kind": mammogram.view_label}
            yield _Written(None, described | kind, [it for it in regions if it.frame == frame])
        return
    name, mask, spacing = f"{_IMAGES}/{stem}.png", "", mammogram.spacing_mm
    _write_png(folder / name, display_bytes(mammogram))
    if with_masks and label.regions is not None:
        mask, marked = f"{_MASKS}/{stem}.png", np.zeros(mammogram.shape, np.uint8)
        for region in regions:
            marked[region.pixels(mammogram.shape)] = 255
        _write_png(folder / mask, marked)
        if spacing:
            noted = {"spacing_mm": spacing, "patient": about["patient"]}
            (folder / mask).with_suffix(".json").write_text(json.dumps(noted), encoding="utf-8")
    square = spacing[0] if spacing and spacing[0] == spacing[1] else None
    cells = described | {"file": name, "spacing": square, "mask": mask}
    outlined = {"file_name": name, "outlined": bool(mask)}
    yield _Written(cells, described | outlined, regions)


def _coco(written: Sequence[_Written]) -> dict[str, Any]:
    """COCO counts from the corner of the first pixel, where a `Shape` counts from its centre."""
    regions = [(owner, it) for owner, each in enumerate(written, 1) for it in each.regions]
    return {
        "info": {"description": "Readers' labels", "contributor": _CONTRIBUTOR},
        "licenses": [],
        "categories": [{"id": 1, "name": "finding"}],
        "images": [{"id": number, **each.image} for number, each in enumerate(written, 1)],
        "annotations": [
            {
                "id": number,
                "image_id": owner,
                "category_id": 1,
                "iscrowd": 0,
                "bbox": region.pixel_box,
                "area": int(region.crop().sum()),
                "segmentation": [(path[:-1] + 0.5).ravel().tolist() for path in region.paths()],
            }
            for number, (owner, region) in enumerate(regions, 1)
        ],
    }


@contextmanager
def _new_set(folder: Path, force: bool) -> Iterator[Path]:
    """An earlier set goes whole, as a mask left over from it would be trained on."""
    if folder.exists() and not (folder.is_dir() and (_is_set(folder) or not any(folder.iterdir()))):
        raise UserError(f"{folder} holds other things than a set of labels. Name a new folder.")
    refuse_existing(folder, force)
    folder.absolute().parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".part", ".", folder.absolute().parent) as scratch:
        yield Path(scratch)
        folder.mkdir(exist_ok=True)
        for name in (_IMAGES, _MASKS, _OTHER):
            if (folder / name).exists():
                shutil.rmtree(folder / name)
        for part in Path(scratch).iterdir():
            shutil.move(part, folder / part.name)


def _is_set(folder: Path) -> bool:
    coco = folder / _COCO
    return coco.is_file() and f'"contributor": "{_CONTRIBUTOR}"'.encode() in coco.read_bytes()


def _write_png(path: Path, pixels: NDArray[np.uint8]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(imagecodecs.png_encode(pixels, level=1))
