"""Putting a table that names no files on the images of its patients, exams and breasts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mammoreader.collection.account import LeftOut, Reason
from mammoreader.collection.identity import Sighting, grouped, joining_key
from mammoreader.collection.labelling import Labelled, with_rows
from mammoreader.collection.rows import GRAVE, LabelRow, Told, severity
from mammoreader.imaging.image_kinds import view_label
from mammoreader.phrases import listed
from mammoreader.tables.words import word_key


def label_patients(images: Sequence[Sighting], told: Told, contradictions: list[str]) -> Labelled:
    """A breast with no row stays in its exam, without a truth. So does an earlier exam."""
    named = _with_patients(told.rows, images, contradictions)
    rows = grouped(named, lambda row: joining_key(row.patient))
    names = {image: _her_name(image, rows) for image in images}
    hers = grouped(images, lambda image: joining_key(names[image]))
    left_out: dict[Path, LeftOut] = {}
    _label(hers.pop("", []), [], left_out)
    for key, own in hers.items():
        women = grouped(own, lambda image: word_key(names[image]))
        spelt = grouped(rows[key], lambda row: word_key(row.patient))
        known = {word_key(image.patient) for image in own} - {""}
        if len(spelt) == 1 and 1 in (len(women), len(known)):
            women, spelt = {key: own}, {key: rows[key]}
        elif women.keys() != spelt.keys():
            contradictions.append(_unclear_ids(rows[key], [names[image] for image in own]))
        for name, her_images in women.items():
            stated = spelt.get(name, [])
            _label(her_images, stated, left_out)
            _note_unmatched(her_images, stated, told, contradictions)
            _note_unseen_cancer(her_images, stated, told)
    for key, absent in rows.items():
        if key not in hers:
            _leave_out(absent if not key else absent[:1], told)
    return list(images), left_out


def _with_patients(
    rows: Sequence[LabelRow], images: Sequence[Sighting], contradictions: list[str]
) -> list[LabelRow]:
    """A row that names only an exam is hers whose exam that is."""
    if all(row.patient for row in rows):
        return list(rows)
    owners: dict[str, dict[str, str]] = {}
    for image in images:
        for exam in _exam_keys(image):
            owners.setdefault(exam, {})[word_key(image.patient)] = image.patient
    found = []
    for row in rows:
        patients = [] if row.patient else [*owners.get(joining_key(row.exam), {}).values()]
        if len(patients) > 1:
            contradictions.append(
                f"{row.where}: the patients {listed(patients)} each have an exam {row.exam}. "
                "Give the table a patient column"
            )
        found.append(replace(row, patient=patients[0]) if len(patients) == 1 else row)
    return found


def _her_name(image: Sighting, rows: dict[str, list[LabelRow]]) -> str:
    """The table may know her by her header's id, her folder or her file's name."""
    names = (image.patient, *image.place.owners, image.owner_in_name, image.source.path.stem)
    return next((name for name in names if (key := joining_key(name)) and key in rows), "")


def _unclear_ids(rows: Sequence[LabelRow], names: Sequence[str]) -> str:
    in_table = listed(sorted({row.patient for row in rows}))
    return (
        f"{rows[-1].where}: the table has {in_table} and the images have "
        f"{listed(sorted(set(names)))}, so it is not clear who is who. Spell each id in full as "
        "the images do, in a column of text, since a spreadsheet drops leading zeros"
    )


def _label(own: Sequence[Sighting], stated: list[LabelRow], left_out: dict[Path, LeftOut]) -> None:
    fitting = {image: [row for row in stated if _in_exam(row, image)] for image in own}
    last = max((image.source.date or "" for image in own if fitting[image]), default=None)
    for image in own:
        source = image.source
        if last is None or (source.date or "") > last:
            cause = f"the table does not name its {'exam' if stated else 'patient'}"
            left_out[source.path] = LeftOut(source.path, Reason.UNLABELLED, cause)
            continue
        if not source.laterality and any(row.side for row in fitting[image]):
            cause = "its side is not known, and the table labels breasts"
            left_out[source.path] = LeftOut(source.path, Reason.UNLABELLED, cause)
            continue
        same = [row for row in fitting[image] if _of_breast(row, image)]
        first = (fitting[image] or stated)[0]
        blank = LabelRow(where=first.where, split=first.split, case=first.case, prior=first.prior)
        with_rows(image, same or [blank], left_out)


def _note_unmatched(
    own: Sequence[Sighting], stated: Sequence[LabelRow], told: Told, contradictions: list[str]
) -> None:
    """A biopsy's date fits no exam, and would take the cancers out of the study."""
    unmatched = [row for row in stated if not any(_in_exam(row, image) for image in own)]
    if not unmatched or len(unmatched) < len(stated):
        _leave_out(unmatched, told)
        return
    row = unmatched[0]
    exams = {(each.source.date if row.date else each.source.accession) or "" for each in own}
    contradictions.append(
        f"{row.where}: the patient {row.patient} has no exam {row.date or row.exam}, only "
        f"{listed(sorted(exams - {''}))}. Correct the row, or rename the "
        f"{'date' if row.date else 'exam'} column if it is not of the mammogram"
    )


def _note_unseen_cancer(own: Sequence[Sighting], stated: Sequence[LabelRow], told: Told) -> None:
    """With no image to carry it, her other breast's row would make her a negative case."""
    grave = [row for row in stated if severity(row.truth) == GRAVE]
    for row in grave:
        exam = [image for image in own if image.source.laterality and _in_exam(row, image)]
        landed = (_in_exam(it, each) and _of_breast(it, each) for it in grave for each in exam)
        if exam and not any(landed):
            told.faults.setdefault(
                "side",
                f"{row.where}: the patient {row.patient} is {row.truth} in "
                f"{view_label(row.side, row.view)}, but her exam has only "
                f"{listed(sorted({image.source.view_label for image in exam}))}. Add that image, "
                "correct the row, or take her rows out.",
            )


def _leave_out(rows: Sequence[LabelRow], told: Told) -> None:
    for row in rows:
        exam = f"the exam {row.date or row.exam}" * bool(row.date or row.exam)
        patient = f"the patient {row.patient!r}" * bool(row.patient)
        whose = " of ".join(filter(None, (exam, patient)))
        cause = f"no image is of {whose}" if whose else "it names no patient"
        told.left_out.append(LeftOut(told.root, Reason.NO_IMAGES, cause, row.where))


def _exam_keys(image: Sighting) -> set[str]:
    names = (image.source.accession, image.source.study_uid, image.place.visit)
    return {joining_key(name) for name in names if name} - {""}


def _of_breast(row: LabelRow, image: Sighting) -> bool:
    return row.side in (None, image.source.laterality) and row.view in (None, image.source.view)


def _in_exam(row: LabelRow, image: Sighting) -> bool:
    source = image.source
    if row.exam and joining_key(row.exam) in _exam_keys(image):
        return True
    if row.date and source.date:
        return source.date.startswith(row.date)
    return not (row.exam and not row.date and source.accession)
