"""Putting a table's rows on the images, and finding where it contradicts their files."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

from mammoreader.collection.account import LeftOut, Reason
from mammoreader.collection.identity import Sighting, grouped
from mammoreader.collection.rows import LabelRow, Told, contradiction, merged
from mammoreader.imaging.image_kinds import view_label
from mammoreader.tables.words import CLASSES, class_name, word_key

Labelled = tuple[list[Sighting], dict[Path, LeftOut]]
"""An image for each use that the table makes of a file, and the files that it cannot label."""

_KNOWN_VIEWS = frozenset({"CC", "MLO", "ML", "LM", "LMO", "XCCL", "XCCM"})
_FOUR_VIEWS = 4


def label_files(images: Sequence[Sighting], told: Told) -> Labelled:
    rows = grouped(told.rows, lambda row: row.path)
    labelled, left_out = [], {}
    for image in images:
        path = image.source.path
        if path not in rows:
            left_out[path] = LeftOut(path, Reason.UNLABELLED, "the table does not name it")
            labelled.append(image)
            continue
        uses = grouped(rows[path], lambda row: (row.case, row.modality, word_key(row.patient)))
        labelled += [with_rows(copy(image), same, left_out) for same in uses.values()]
    return labelled, left_out


def with_rows(image: Sighting, rows: list[LabelRow], left_out: dict[Path, LeftOut]) -> Sighting:
    image.row = merged(rows)
    if len(rows) > 1 and (cause := contradiction(rows)):
        path = image.source.path
        left_out[path] = LeftOut(path, Reason.CONTRADICTED, cause, rows[-1].where)
    return image


def apply_rows(images: Sequence[Sighting]) -> list[str]:
    """Fill in what the files lack from their rows. Returns what contradicts the files."""
    contradictions = _one_sided(images)
    for image in images:
        row, source = image.row, image.source
        if row is None:
            continue
        views = {row.view, source.view}
        if (row.side and source.laterality not in (None, row.side)) or (
            len(views) == 2 and views <= _KNOWN_VIEWS
        ):
            contradictions.append(
                f"{row.where}: the table says {view_label(row.side, row.view)}, but "
                f"{source.path.name} says {view_label(source.laterality, source.view)}. The side "
                "and view columns describe the image, not the lesion: correct or rename them"
            )
        classes = {class_name(row.truth), class_name(image.place.truth)}
        if len(classes) == 2 and classes <= set(CLASSES):
            contradictions.append(
                f"{row.where}: the table says {row.truth}, but {source.path.name} lies in the "
                f"folder {image.place.truth}"
            )
        if row.path:
            image.source = replace(
                source.also(*row.kinds),
                laterality=source.laterality or row.side,
                view=source.view or row.view,
                date=source.date or row.date,
            )
    return contradictions


def _one_sided(images: Sequence[Sighting]) -> list[str]:
    """Pictures have no header to contradict, but four views all of one side give it away."""
    rows = [each.row for each in images if each.row and not each.source.laterality]
    exams = grouped(
        (row for row in rows if row.patient and row.side and row.path),
        lambda row: (word_key(row.patient), row.exam, row.prior, row.case, row.modality),
    )
    full = [own for own in exams.values() if len(own) >= _FOUR_VIEWS]
    for own in full:
        views = Counter(row.view for row in own)
        if len({row.side for row in own}) > 1 or min(views.values()) == 1:
            return []
    return [
        f"{own[0].where}: all {len(own)} images of the patient {own[0].patient} have the side "
        f"{own[0].side}. The side column describes the image, not the lesion: correct it, or tell "
        "her exams apart with a date column"
        for own in full
    ]


def unexplained_repeat(images: Sequence[Sighting], told: Told) -> str | None:
    """One view twice, with nothing to part them but a column that we do not know."""
    seen = set()
    for image in images if told.unused_columns else ():
        row, source = image.row, image.source
        if not row or not image.patient or not image.view or image.public:
            continue
        if (
            row.prior is not None
            or row.exam
            or source.study_uid
            or source.date
            or image.place.visit
        ):
            continue
        key = word_key(image.patient), image.view, row.case, row.modality
        if key in seen:
            return (
                f"{row.where}: the patient {image.patient} has {source.view_label} twice. If one "
                f"of the columns not used ({', '.join(told.unused_columns)}) marks earlier exams, "
                "name it prior or date. Otherwise add an empty column named prior."
            )
        seen.add(key)
    return None
