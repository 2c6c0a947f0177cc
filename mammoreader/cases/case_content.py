"""Loading one diagnostic case: its images at their own depth, its lesions and its aids."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from mammoreader.cases.case_rows import CaseRow
from mammoreader.cases.model_aids import AidMaker, read_mask
from mammoreader.cases.text_screening import screen_text
from mammoreader.collection.screening import WRITING, is_writing
from mammoreader.errors import UserError
from mammoreader.imaging.display import display_values
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import OTHER_BODY_PART, OTHER_MODALITY, Pixels
from mammoreader.study.audit_record import ImageFacts
from mammoreader.study.drafts import Aid, CaseContent, DraftImage, Lesion
from mammoreader.study.pictures import PRIOR
from mammoreader.study.protocol import Protocol

_LEAST_LESION_SHARE = 0.02  # smaller specks of a mask are not lesions of their own


def case_content(
    rows: Sequence[CaseRow], truth: int | None, protocol: Protocol, makers: Mapping[str, AidMaker]
) -> CaseContent:
    # A fixed order, since a table often lists the diseased breast first.
    ordered = sorted(rows, key=lambda row: (row.prior, row.view or "", row.side != "R", row.key))
    slots: dict[tuple[Path, str | None], int] = {}
    images: list[DraftImage] = []
    for row in ordered:
        if slots.setdefault((row.source.path, row.modality), len(images)) == len(images):
            images.append(_prepared(row, protocol))
    placed = [(slots[row.source.path, row.modality], row) for row in ordered]
    aids: list[Aid] = []
    scores, seen = {}, False
    for modality, make in makers.items():
        shown = [
            (slot, row, images[slot].mammogram)
            for slot, row in placed
            if row.modality in (None, modality) and not row.prior
        ]
        made = make(shown)
        aids += made.aids
        seen |= made.seen_in_training
        if made.score is not None:
            scores[modality] = made.score
    lesions = list(_lesions(placed, images)) if truth else []
    return CaseContent(images, lesions, aids, scores, seen)


def _prepared(row: CaseRow, protocol: Protocol) -> DraftImage:
    if row.source.frames > 1:
        raise UserError(f"{row.where}: a study takes 2D images, and this has several frames.")
    mammogram = replace(load(row.source), laterality=row.side, view=row.view)
    if row.spacing_mm:
        spacing = (row.spacing_mm, row.spacing_mm)
        mammogram = replace(mammogram, spacing_mm=spacing, spacing_basis="the case table")
    facts = None
    if protocol.cases.remove_text:
        display = display_values(mammogram)
        foreign = mammogram.unsuitable in (OTHER_MODALITY, OTHER_BODY_PART)
        if foreign or is_writing(display):
            cause = mammogram.unsuitable if foreign else WRITING
            raise UserError(f"{row.where}: {cause}, and it may name the patient. Take it out.")
        screened = screen_text(mammogram)
        mammogram = screened.mammogram
        facts = ImageFacts(blacked_out=screened.blacked_out, text_queries=screened.queries)
    caption, origin = PRIOR if row.prior else "", str(row.source.path.absolute())
    return DraftImage(mammogram, caption, row.modality, "", origin, facts)


def _lesions(
    placed: Sequence[tuple[int, CaseRow]], images: Sequence[DraftImage]
) -> Iterator[Lesion]:
    """Without a lesion column, the largest in each view of a breast is one lesion, and so on."""
    numbers: dict[object, int] = {}
    by_slot: dict[int, list[tuple[float, CaseRow, Lesion]]] = {}
    for slot, row in placed:
        if row.truth == 0 or row.prior:
            continue
        found = by_slot.setdefault(slot, [])
        rows, columns = images[slot].mammogram.shape
        if row.circle:
            x, y, radius = row.circle
            if not (0 <= x < columns and 0 <= y < rows):
                raise UserError(f"{row.where}: the circle's centre is outside the image.")
            found.append((np.pi * radius**2, row, Lesion(0, slot, x, y, radius)))
        elif row.mask:
            mask = read_mask(row.mask, images[slot].mammogram, row.where)
            found += [(area, row, lesion) for area, lesion in _pieces(mask, slot)]
    for found in by_slot.values():
        for rank, (_, row, lesion) in enumerate(sorted(found, key=lambda entry: -entry[0])):
            number = numbers.setdefault(row.lesion or (row.side, rank), len(numbers) + 1)
            yield replace(lesion, number=number)


def _pieces(mask: Pixels, slot: int) -> Iterator[tuple[float, Lesion]]:
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    for label in range(1, count):
        left, top, width, height, area = boxes[label].tolist()
        if area >= _LEAST_LESION_SHARE * boxes[1:, cv2.CC_STAT_AREA].max():
            piece = labels[top : top + height, left : left + width] == label
            yield area, Lesion(0, slot, left, top, mask=piece)
