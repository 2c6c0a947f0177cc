"""Writing a calcification mask as a DICOM Segmentation of its mammogram."""

import warnings
from pathlib import Path

import highdicom as hd
import numpy as np
from numpy.typing import NDArray
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.sr.codedict import codes
from pydicom.valuerep import DA, TM

from mammoreader import __version__
from mammoreader.errors import UserError
from mammoreader.imaging.dicom_file import DicomFile
from mammoreader.outputs import new_file

_IDENTIFIERS = ("SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID")
# These must be present but may be empty (type 2), and anonymisers often drop them.
_MAY_BE_EMPTY = (
    "PatientID",
    "PatientName",
    "PatientBirthDate",
    "PatientSex",
    "AccessionNumber",
    "StudyID",
    "StudyDate",
    "StudyTime",
    "ReferringPhysicianName",
)


def write_segmentation(path: Path, source: Path, mask: NDArray[np.bool_]) -> None:
    """The file joins the source's study, so it carries the same patient details."""
    algorithm = hd.AlgorithmIdentificationSequence(
        "mammoreader Dense-kUNet", codes.DCM.ArtificialIntelligence, __version__
    )
    description = hd.seg.SegmentDescription(
        segment_number=1,
        segment_label="Breast arterial calcification",
        segmented_property_category=codes.SCT.MorphologicallyAbnormalStructure,
        segmented_property_type=codes.SCT.VascularCalcification,
        algorithm_type=hd.seg.SegmentAlgorithmTypeValues.AUTOMATIC,
        algorithm_identification=algorithm,
    )
    header = _header(source)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # highdicom quotes patient names that it finds odd.
        segmentation = hd.seg.Segmentation(
            [header],
            mask[None],
            hd.seg.SegmentationTypeValues.BINARY,
            [description],
            series_instance_uid=hd.UID(),
            series_number=900,
            sop_instance_uid=hd.UID(),
            instance_number=1,
            manufacturer="mammoreader",
            manufacturer_model_name="mammoreader",
            software_versions=__version__,
            device_serial_number="1",
            content_label="BAC",
            series_description="Arterial calcification (research use)",
            omit_empty_frames=False,
        )
    segmentation.PatientOrientation = header.get("PatientOrientation") or ""
    with new_file(path, force=True) as scratch:
        segmentation.save_as(scratch)


def _header(source: Path) -> Dataset:
    header = DicomFile(source).header
    for keyword in _IDENTIFIERS:
        if not header.get(keyword):
            raise UserError(f"{source}: a segmentation cannot refer to it, as it has no {keyword}.")
    for keyword in _MAY_BE_EMPTY:
        header.setdefault(keyword, "")
    # They also write "U", "ANON" or "00000000", which a conformant file may not repeat.
    sex = str(header.PatientSex).upper()
    header.PatientSex = sex if sex in ("F", "M", "O") else ""
    for keyword, parse in (("PatientBirthDate", DA), ("StudyDate", DA), ("StudyTime", TM)):
        value = str(header.get(keyword) or "").replace("." if parse is DA else ":", "")
        try:
            parse(value)
        except ValueError:
            value = ""
        setattr(header, keyword, value)
    # A projection has no position in the patient, though some headers name a frame of reference.
    header.pop("FrameOfReferenceUID", None)
    header.file_meta = FileMetaDataset()
    header.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return header
