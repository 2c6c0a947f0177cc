"""An exam's result as a DICOM structured report (PS3.16 TID 1500, Measurement Report)."""

from collections.abc import Mapping, Sequence
from typing import Any

import highdicom as hd
from pydicom.dataset import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from mammoreader.imaging.dicom_derived import person_name, source_header, steady_uid
from mammoreader.imaging.sources import ImageSource
from mammoreader.worklist.dicom_segmentation import EQUIPMENT
from mammoreader.worklist.figures import Figures
from mammoreader.worklist.records import Confirmation, ExamResult, View
from mammoreader.worklist.sentences import status_line, summary

_SCHEME = "99MAMMOREADER"
_VESSELS = Code("VESSELS", _SCHEME, "Number of calcified arteries")
_EXAM_GRADE = Code("EXAM_GRADE", _SCHEME, "Breast arterial calcification grade of the exam")
_MAMMOGRAPHY = Code("71651007", "SCT", "Mammography")
_SIDES = {"R": codes.SCT.Right, "L": codes.SCT.Left}
_UNITS = {"mm2": "square millimeter", "mm": "millimeter", "1": "no units"}


def structured_report(
    result: ExamResult, views: Sequence[View], segmentations: Mapping[ImageSource, Dataset]
) -> Dataset:
    """A group for each of these views; if they are all, for each breast too; then the exam's."""
    headers = {view.source: source_header(view.source.path) for view in views}
    first = headers[views[0].source]
    confirmed = result.confirmation if result.status == "confirmed" else None
    groups = [
        _view_group(view, result.figures[view.source], headers[view.source], segmentations)
        for view in views
    ]
    is_all = len(views) == len(result.marks)
    if is_all and len(views) > 1:
        for side, name in (("R", "right breast"), ("L", "left breast")):
            if side in result.breasts:
                groups.append(_group(first, name, side, result.breasts[side]))
    groups.append(_exam_group(result, first, with_figures=is_all and len(views) > 1))
    report = hd.sr.MeasurementReport(
        observation_context=_observer(confirmed),
        procedure_reported=_MAMMOGRAPHY,
        imaging_measurements=groups,
    )
    drawn = [segmentations[view.source] for view in views if view.source in segmentations]
    evidence = [*headers.values(), *drawn]
    content = [each.SOPInstanceUID for each in evidence], result.fingerprint
    state = "confirmed" if confirmed else "UNCONFIRMED"
    made = hd.sr.ComprehensiveSR(
        evidence=evidence,
        content=report,
        series_instance_uid=steady_uid("report series", content),
        series_number=901,
        sop_instance_uid=steady_uid("report", content),
        instance_number=1,
        is_complete=result.whole,
        is_final=bool(confirmed),
        is_verified=bool(confirmed),
        verifying_observer_name=person_name(confirmed.by) if confirmed else None,
        verifying_organization=str(first.get("InstitutionName") or "Not stated"),
        series_description=f"Arterial calcification, {state} (research use)",
        **EQUIPMENT,
    )
    if confirmed and confirmed.time:
        made.VerifyingObserverSequence[0].VerificationDateTime = f"{confirmed.time:%Y%m%d%H%M%S%z}"
    made.CodingSchemeIdentificationSequence = [
        hd.coding_schemes.CodingSchemeIdentificationItem(_SCHEME, name="mammoreader")
    ]
    return made


def _view_group(
    view: View, figures: Figures, header: Dataset, segmentations: Mapping[ImageSource, Dataset]
) -> Any:
    assert view.marks
    image = header.SOPClassUID, header.SOPInstanceUID
    # A file's name may hold anything, so it is no label.
    facts = _facts(header, view.source.view_label or "view", view.marks.laterality, figures)
    drawn = segmentations.get(view.source)
    if drawn is None or not figures.present:
        sources = [hd.sr.SourceImageForMeasurementGroup(*image)]
        return hd.sr.MeasurementsAndQualitativeEvaluations(source_images=sources, **facts)
    segment = hd.sr.ReferencedSegmentationFrame(
        drawn.SOPClassUID, drawn.SOPInstanceUID, 1, 1, hd.sr.SourceImageForSegmentation(*image)
    )
    # It has one frame, so the segment's number says all (PS3.3 table 10-3).
    del segment[0].ReferencedSOPSequence[0].ReferencedFrameNumber
    return hd.sr.PlanarROIMeasurementsAndQualitativeEvaluations(referenced_segment=segment, **facts)


def _exam_group(result: ExamResult, header: Dataset, with_figures: bool) -> Any:
    total = result.total if with_figures else None
    facts = _facts(header, "exam", None, total or Figures(grade=result.grade))
    facts["measurements"] = facts["measurements"] if total else None
    facts["qualitative_evaluations"] = _graded(_EXAM_GRADE, result.grade)
    group = hd.sr.MeasurementsAndQualitativeEvaluations(**facts)
    words = (codes.DCM.Summary, summary(result)), (codes.DCM.Comment, f"{status_line(result)}.")
    group[0].ContentSequence.extend(
        [hd.sr.TextContentItem(name, text, "CONTAINS") for name, text in words]
    )
    return group


def _group(header: Dataset, name: str, side: str, figures: Figures) -> Any:
    return hd.sr.MeasurementsAndQualitativeEvaluations(**_facts(header, name, side, figures))


def _facts(header: Dataset, name: str, side: str | None, figures: Figures) -> dict[str, Any]:
    amounts = (
        (codes.SCT.Area, round(figures.area_mm2, 2), "mm2"),
        (codes.SCT.Length, round(figures.length_mm, 1), "mm"),
        (_VESSELS, figures.vessels, "1"),
    )
    measurements = [
        hd.sr.Measurement(concept, amount, Code(unit, "UCUM", _UNITS[unit]))
        for concept, amount, unit in amounts
    ]
    is_found = figures.present or bool(figures.grade)
    tracking = steady_uid("tracking", header.SOPInstanceUID, name)
    return {
        "tracking_identifier": hd.sr.TrackingIdentifier(
            tracking, f"Breast arterial calcification, {name}"
        ),
        # To a program that reads codes, a finding is there, however small its area.
        "finding_type": codes.SCT.VascularCalcification if is_found else None,
        "finding_sites": [hd.sr.FindingSite(codes.SCT.Breast, _SIDES.get(side or ""))],
        "measurements": measurements if figures.is_outlined else None,
        "qualitative_evaluations": _graded(codes.DCM.SeverityOfCalcification, figures.grade),
    }


def _graded(concept: Code, grade: int | None) -> list[hd.sr.QualitativeEvaluation] | None:
    if grade is None:
        return None
    return [hd.sr.QualitativeEvaluation(concept, Code(f"BAC{grade}", _SCHEME, f"Grade {grade}"))]


def _observer(confirmed: Confirmation | None) -> hd.sr.ObservationContext:
    if confirmed:
        person = hd.sr.PersonObserverIdentifyingAttributes(person_name(confirmed.by))
        return hd.sr.ObservationContext(hd.sr.ObserverContext(codes.DCM.Person, person))
    device = hd.sr.DeviceObserverIdentifyingAttributes(steady_uid("device"), name="mammoreader")
    observer = hd.sr.ObserverContext(codes.DCM.Device, device)
    return hd.sr.ObservationContext(observer_device_context=observer)
