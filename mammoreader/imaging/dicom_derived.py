"""What a DICOM object that is made from an image needs, in order to join that image's study."""

from pathlib import Path

from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.valuerep import DA, TM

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


def source_header(source: Path) -> Dataset:
    """The image's header, with the patient's details in a form that may be repeated."""
    header = DicomFile(source).header
    header.decode()
    for keyword in _IDENTIFIERS:
        if not header.get(keyword):
            raise UserError(f"{source} has no {keyword}, so no DICOM object can refer to it.")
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
    for keyword in ("PatientName", "ReferringPhysicianName"):
        setattr(header, keyword, str(header.get(keyword) or ""))  # Not its old encoding's bytes.
    # A projection has no position in the patient, though some headers name a frame of reference.
    header.pop("FrameOfReferenceUID", None)
    header.file_meta = FileMetaDataset()
    header.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return header


def person_name(typed: str) -> str:
    """A name that is not in parts goes whole in the first (PS3.5 6.2.1)."""
    return typed if "^" in typed else f"{typed}^"


def steady_uid(*content: object) -> str:
    """The same content gets the same UID, so that an archive keeps it once however often sent."""
    return str(uid.generate_uid(entropy_srcs=[ascii(content)]))


def save_derived(dataset: Dataset, path: Path) -> None:
    dataset.SpecificCharacterSet = "ISO_IR 192"
    with new_file(path, force=True) as scratch:
        dataset.save_as(scratch, enforce_file_format=True)
