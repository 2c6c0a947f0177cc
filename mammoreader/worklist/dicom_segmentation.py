"""One view's outlines as a DICOM Segmentation. It joins the study, so it names the patient."""

from typing import Any

import highdicom as hd
from pydicom.dataset import Dataset
from pydicom.sr.codedict import codes

from mammoreader import __version__
from mammoreader.imaging.dicom_derived import person_name, source_header, steady_uid
from mammoreader.imaging.segmentation_files import ARTERIAL_LABEL
from mammoreader.worklist.records import ExamResult, View

EQUIPMENT: dict[str, Any] = {
    "manufacturer": "mammoreader",
    "manufacturer_model_name": "mammoreader",
    "software_versions": __version__,
    "device_serial_number": "1",
}


def segmentation(result: ExamResult, view: View) -> Dataset:
    assert view.marks
    header = source_header(view.source.path)
    confirmed = result.confirmation if result.status == "confirmed" else None
    state = "confirmed" if confirmed else "UNCONFIRMED"
    kinds = hd.seg.SegmentAlgorithmTypeValues
    description = hd.seg.SegmentDescription(
        segment_number=1,
        segment_label=f"{ARTERIAL_LABEL}, {state}",
        segmented_property_category=codes.SCT.MorphologicallyAbnormalStructure,
        segmented_property_type=codes.SCT.VascularCalcification,
        algorithm_type=kinds.SEMIAUTOMATIC if view.marks.corrected else kinds.AUTOMATIC,
        algorithm_identification=hd.AlgorithmIdentificationSequence(
            "mammoreader Dense-kUNet", codes.DCM.ArtificialIntelligence, __version__
        ),
    )
    content = header.SOPInstanceUID, result.fingerprint
    doubts = f"; doubtful segments left out: {len(view.doubts)}" if view.doubts else ""
    made = hd.seg.Segmentation(
        [header],
        view.marks.mask.pixels(view.source.shape)[None],
        hd.seg.SegmentationTypeValues.BINARY,
        [description],
        series_instance_uid=steady_uid("segmentation series", content),
        series_number=900,
        sop_instance_uid=steady_uid("segmentation", content),
        instance_number=1,
        content_label="BAC",
        content_description=f"Outlines {state}{doubts}",
        content_creator_name=person_name(confirmed.by) if confirmed else None,
        series_description=f"Arterial calcification, {state} (research use)",
        omit_empty_frames=False,
        **EQUIPMENT,
    )
    made.PatientOrientation = header.get("PatientOrientation") or ""
    return made
