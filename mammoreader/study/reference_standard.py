"""The readers' verdicts as a case table, which gives a new study its images and its truth."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import imagecodecs
import numpy as np

from mammoreader.errors import UserError
from mammoreader.imaging.shapes import Shape
from mammoreader.outputs import new_file, refuse_existing, write_file
from mammoreader.phrases import counted
from mammoreader.study.linkage import Origin, linkage_path, linked_images
from mammoreader.study.pictures import case_images, case_numbered
from mammoreader.study.protocol import Protocol
from mammoreader.study.results import StudyResults
from mammoreader.study.study_file import StudyFile
from mammoreader.study.verdicts import CaseVerdict, case_verdicts
from mammoreader.tables.writing import write_csv

_IMAGES = """
SELECT number, slot, modality, prior, description FROM case_images JOIN truth USING (case_id)
ORDER BY number, slot
"""
Cells = dict[str, object]


@dataclass(frozen=True)
class TruthTable:
    path: Path
    cases: int
    unsettled: tuple[int, ...]
    """Cases still in dispute. Their truth is "pending", which no new study takes."""

    @property
    def lines(self) -> list[str]:
        written = f"Wrote {counted(self.cases, 'case')} to {self.path}. It names patients."
        pending = ", ".join(map(str, self.unsettled))
        return [written, *([f"Still in dispute, so pending: {pending}."] if pending else [])]


class _Image(NamedTuple):
    slot: int
    side: str | None
    prior: bool
    cells: Cells


def write_truth_table(
    study: StudyFile, results: StudyResults, path: Path, modality: str | None, force: bool
) -> TruthTable:
    """A row for each image, or each lesion in it. An outline or a box becomes a mask file."""
    protocol = results.protocol
    if protocol.study_design.has_arms:
        raise UserError("In this study the truth is where an image came from, not a verdict.")
    refuse_existing(path, force)
    verdicts, images = case_verdicts(results, modality), _images_by_case(study)
    covariates = {case.number: case.covariates for case in results.cases}
    # A table gives the truth either of each breast or of each patient, and cannot mix the two.
    located = all(verdict.lesions for verdict in verdicts.values() if verdict.value)
    rows: list[Cells] = []
    for number, verdict in verdicts.items():
        slots = {shape.slot for shape in verdict.lesions if located}
        diseased = {image.side for image in images[number] if image.slot in slots}
        for image in images[number]:
            truth = None if image.prior else _truth(protocol, verdict, image.side, diseased)
            lesions = [each for each in verdict.lesions if each.slot == image.slot and truth]
            places = list(_places(study, path, number, lesions, force)) or [{}]
            rows += [{**image.cells, "truth": truth, **at, **covariates[number]} for at in places]
    header = list({name: 0 for row in rows for name, cell in row.items() if cell is not None})
    with new_file(path, force) as scratch:
        write_csv(scratch, header, [list(map(row.get, header)) for row in rows])
    unsettled = tuple(number for number, verdict in verdicts.items() if verdict.value is None)
    return TruthTable(path, len(verdicts), unsettled)


def _images_by_case(study: StudyFile) -> dict[int, list[_Image]]:
    sources, images = linked_images(study.path), defaultdict(list)
    for number, slot, modality, prior, description in study.rows(_IMAGES):
        if (source := sources.get((number, slot))) is None:
            raise UserError(f"{linkage_path(study.path)} does not list all of case {number}.")
        cells = {**_known(number, source, description), "modality": modality, "prior": prior > 0}
        images[number].append(_Image(slot, json.loads(description)["laterality"], prior > 0, cells))
    return images


def _known(number: int, source: Origin, description: str) -> Cells:
    described = json.loads(description)
    is_told = described["spacing_basis"] == "the case table"
    return {
        "file": source.file,
        "case": f"case {number}",
        "patient": source.patient or None,
        "side": described["laterality"],
        "view": described["view"],
        "spacing": described["spacing_mm"][0] if is_told else None,
    }


def _truth(
    protocol: Protocol, verdict: CaseVerdict, side: str | None, diseased: set[str | None]
) -> object:
    """Of the image's breast: beside a cancer that was drawn in one breast, the other is well."""
    if verdict.value is None:
        return "pending"
    answers, breast = verdict.reads[0].answers, (side or "") * protocol.decides_breasts
    if not protocol.endpoint.decision:
        question, grade = (
            protocol.question(protocol.endpoint.rating),
            protocol.rating(answers, breast),
        )
        return next((label for label in question.labels if question.score(label) == grade), grade)
    if breast:
        return protocol.decision(answers, breast)
    return int(verdict.value) if not diseased or side in diseased else 0


def _places(
    study: StudyFile, table: Path, number: int, lesions: Sequence[Shape], force: bool
) -> Iterator[Cells]:
    for count, shape in enumerate(lesions, 1):
        frame = {"frame": shape.frame + 1} if shape.frame else {}
        if shape.kind == "circle":
            yield {"x": shape.centre[0], "y": shape.centre[1], "radius": shape.radius, **frame}
            continue
        images = case_images(study, case_numbered(study, number))
        size = next(image.mammogram.shape for image in images if image.slot == shape.slot)
        name = f"{table.stem} masks/case {number} image {shape.slot} lesion {count}.png"
        mask = imagecodecs.png_encode(shape.pixels(size) * np.uint8(255))
        write_file(table.parent / name, mask, force)
        yield {"mask": name, **frame}
