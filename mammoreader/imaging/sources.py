"""Where an image is and what its header says, without its pixels."""

from dataclasses import dataclass, replace
from datetime import date as Date
from pathlib import Path

from mammoreader.imaging.file_kinds import file_kind, reading
from mammoreader.imaging.image_kinds import ImageKind, Kinds, in_order, view_label
from mammoreader.imaging.names import known_patient, read_name

_SECONDARY_CAPTURE = "1.2.840.10008.5.1.4.1.1.7"


@dataclass(frozen=True)
class ImageSource:
    """Where an image is, and whose. It may name a patient, so it never enters a study."""

    path: Path
    frame: int = 0
    frames: int = 1
    shape: tuple[int, int] = (0, 0)
    patient_key: str | None = None
    """The header's Patient ID, until `collection` settles the patient and the exam."""
    exam_key: str = ""
    laterality: str | None = None
    view: str | None = None
    date: str | None = None
    """The day of the exam, as YYYY-MM-DD, or as much of that as is known."""
    has_preview: bool = False
    """Whether `load_preview` is worth trying."""
    has_overlay: bool = False
    instance_uid: str | None = None
    """Present for DICOM only, as are the two below."""
    series_uid: str | None = None
    study_uid: str | None = None
    kinds: Kinds = ()
    unsuitable: str | None = None
    """Why it is not a routine 2D view of a whole breast."""
    lossy: bool = False
    burned_in_text: bool = False
    """Whether the header declares text in the pixels."""
    time: str = ""
    patient_name: str = ""
    id_issuer: str = ""
    """The hospital or system that gave out the Patient ID."""
    birth_date: str | None = None
    accession: str = ""
    table_spacing_mm: float | None = None
    """What a table gives in place of the file's own spacing."""
    frame_mm: float | None = None
    """From one frame of a stack to the next."""
    segments_of: tuple[str, ...] | None = None
    """For a DICOM Segmentation, the instance UIDs of the images that it was drawn on."""
    age: int | None = None
    vendor: str = ""
    has_implant: bool = False
    is_capture: bool = False
    """Whether it is a DICOM secondary capture."""
    is_sample: bool = False
    """Whether the file says that a generator drew it."""
    instance_number: int = 0
    depth_mm: float | None = None
    slices: tuple[Path, ...] = ()
    """Of a stack that is stored as a file for each frame."""

    @property
    def kind(self) -> ImageKind:
        return self.kinds[0] if self.kinds else ImageKind.ROUTINE

    @property
    def view_label(self) -> str:
        return view_label(self.laterality, self.view, self.kinds)

    @property
    def day(self) -> Date | None:
        """The first day of its month or year, where no more is known."""
        return Date.fromisoformat(f"{self.date}-01-01"[:10]) if self.date else None

    def also(self, *kinds: ImageKind, cause: str | None = None) -> "ImageSource":
        """The same image, known to be of these kinds too."""
        merged = in_order((*self.kinds, *kinds))
        if merged == self.kinds:
            return self
        kept = self.unsuitable if merged[0] is self.kind else cause or merged[0].cause
        return replace(self, kinds=merged, unsuitable=kept)


def read_source(path: str | Path) -> ImageSource:
    """The source for one file, or an `ImageError`."""
    path = Path(path)
    with reading(path):
        kind = file_kind(path)
        return _dicom_source(path) if kind == "DICOM" else _picture_source(path, kind)


def _dicom_source(path: Path) -> ImageSource:
    from mammoreader.imaging import dicom_facts as facts
    from mammoreader.imaging.dicom_display import OVERLAY_GROUPS
    from mammoreader.imaging.dicom_file import DicomFile
    from mammoreader.imaging.dicom_kinds import kinds_of

    file = DicomFile(path)
    header = file.header
    laterality, view = facts.side_and_view(header, path.stem)
    kinds, unsuitable = kinds_of(header, file.frames, view, path.stem)
    return ImageSource(
        path,
        frames=file.frames,
        shape=file.shape,
        patient_key=known_patient(facts.text(header, "PatientID")),
        exam_key=str(path),
        laterality=laterality,
        view=view,
        date=facts.day(header, "StudyDate"),
        has_preview=file.has_reduced_frames,
        has_overlay=not header.keys().isdisjoint(group << 16 | 0x3000 for group in OVERLAY_GROUPS),
        instance_uid=facts.text(header, "SOPInstanceUID") or None,
        series_uid=facts.text(header, "SeriesInstanceUID") or None,
        study_uid=facts.text(header, "StudyInstanceUID") or None,
        kinds=kinds,
        unsuitable=unsuitable,
        lossy=file.lossy,
        burned_in_text=facts.has_burned_in_text(header),
        time=facts.text(header, "StudyTime"),
        patient_name=" ".join(facts.text(header, "PatientName").replace("^", " ").split()),
        id_issuer=facts.text(header, "IssuerOfPatientID"),
        birth_date=facts.day(header, "PatientBirthDate"),
        accession=facts.text(header, "AccessionNumber"),
        frame_mm=facts.frame_spacing(header, file.frames),
        segments_of=facts.referenced_images(header) if file.is_segmentation else None,
        is_capture=facts.text(header, "SOPClassUID") == _SECONDARY_CAPTURE,
        instance_number=int(next(iter(facts.numbers(header, "InstanceNumber")), 0)),
        depth_mm=facts.depth(header),
        age=facts.age(header),
        vendor=facts.text(header, "Manufacturer"),
        has_implant=facts.text(header, "BreastImplantPresent").upper() == "YES",
    )


def _picture_source(path: Path, kind: str) -> ImageSource:
    from mammoreader.imaging.picture_files import read_picture_header

    header = read_picture_header(path, kind)
    name = read_name(path.stem)
    source = ImageSource(
        path,
        frames=header.frames,
        shape=header.shape,
        exam_key=str(path),
        laterality=name.laterality,
        view=name.view,
        lossy=header.lossy,
        is_sample=header.sample is not None,
    )
    return source.also(*name.kinds, *[ImageKind.TOMOSYNTHESIS] * (header.frames > 1))
