"""What kind of image a DICOM header describes (PS3.3 C.8.11.7 and C.8.21.6)."""

import re

from pydicom import uid
from pydicom.dataset import Dataset

from mammoreader.imaging import dicom_facts as facts
from mammoreader.imaging.image_kinds import ImageKind, Kinds, in_order
from mammoreader.imaging.names import read_name

# PS3.16 CID 4015, in SNOMED CT and in the older SNOMED RT codes. Its other two modifiers, nipple in
# profile and anterior compression, are further views of the front of the breast alone.
_MODIFIER_CODES = {
    ImageKind.SPOT: ("399055006", "R-102D7"),
    ImageKind.MAGNIFIED: ("399163009", "R-102D6"),
    ImageKind.IMPLANT_DISPLACED: ("399209000", "R-102D5"),
    ImageKind.CLEAVAGE: ("399161006", "R-102D2"),
    ImageKind.TANGENTIAL: ("399110001", "R-102C2"),
    ImageKind.AXILLARY: ("399011000", "R-102D1", "442580003", "R-40AB2"),
    ImageKind.PARTIAL: ("441752004", "P2-00161", "442593008", "R-40ABE", "442581004", "R-40AB3"),
    ImageKind.ROLLED: (
        *("399197002", "R-102D3", "399226006", "R-102D4"),
        *("414493004", "R-102CA", "415670009", "R-102C9"),
    ),
}
_BY_MODIFIER = {code: kind for kind, codes in _MODIFIER_CODES.items() for code in codes}
_IMAGE_TYPES = {
    ImageKind.BIOPSY: "(STEREO|PREFIRE|POSTFIRE|POSTBIOPSY|POSTMARKER|TOMO_SCOUT).*",
    ImageKind.PROJECTION: "TOMO_PROJ",
    ImageKind.GENERATED_2D: "GENERATED_2D",
    ImageKind.CONTRAST: "POST_CONTRAST|RECOMBINED|SUBTRACTION|ADDITION|HIGH_ENERGY",
}
_BY_VIEW = {"SPECIMEN": ImageKind.SPECIMEN, "FLATFIELD": ImageKind.QUALITY_CONTROL}
_BY_CLASS = {
    uid.BreastProjectionXRayImageStorageForPresentation: ImageKind.PROJECTION,
    uid.BreastProjectionXRayImageStorageForProcessing: ImageKind.PROJECTION,
    **dict.fromkeys(facts.SEGMENTATION_CLASSES, ImageKind.MASK),
}
_CBIS_SERIES = {"roi mask images": ImageKind.MASK, "cropped images": ImageKind.CROP}
_MAGNIFIED_ABOVE = 1.3  # A contact view is 1.0 to 1.15, and a magnification stand 1.5 to 2.


def kinds_of(header: Dataset, frames: int, view: str | None, stem: str) -> tuple[Kinds, str | None]:
    """The kinds, and why the image is not a routine view."""
    found = {*_by_attributes(header, frames), _BY_VIEW.get(view or "")}
    names = [facts.text(header, key) for key in ("ViewPosition", "SeriesDescription")]
    found.add(_CBIS_SERIES.get(names[1].casefold()))
    found.update(read_name(names[0]).kinds, read_name(stem).kinds)
    found.update(read_name(names[1], describes_view=True).kinds)
    foreign = facts.why_no_mammogram(header, view)
    if foreign and ImageKind.MASK not in found:
        return (ImageKind.OTHER,), foreign
    kinds = in_order(filter(None, found))
    return kinds, kinds[0].cause if kinds else None


def _by_attributes(header: Dataset, frames: int) -> set[ImageKind | None]:
    image_type = [str(each).strip().upper() for each in facts.several(header, "ImageType")]
    sop_class = uid.UID(facts.text(header, "SOPClassUID"))
    found = {_BY_CLASS.get(sop_class)}
    for kind, pattern in _IMAGE_TYPES.items():
        found.update(kind for value in image_type[2:] if re.fullmatch(pattern, value))
    for view in header.get("ViewCodeSequence") or []:
        # Older editions coded a cleavage or axillary tail view as a view of its own.
        for item in (view, *(view.get("ViewModifierCodeSequence") or [])):
            found.add(_BY_MODIFIER.get(facts.text(item, "CodeValue")))
    volume = sop_class == uid.BreastTomosynthesisImageStorage or "TOMOSYNTHESIS" in image_type
    single = ImageKind.GENERATED_2D in found and frames == 1
    flags = {
        ImageKind.RAW: facts.is_for_processing(header),
        ImageKind.PARTIAL: facts.text(header, "PartialView").upper() == "YES",
        ImageKind.QUALITY_CONTROL: facts.text(header, "QualityControlImage").upper() == "YES",
        ImageKind.MAGNIFIED: facts.magnification(header, 0) > _MAGNIFIED_ABOVE,
        ImageKind.TOMOSYNTHESIS: (volume or frames > 1)
        and not (single or ImageKind.PROJECTION in found),
    }
    return found | {kind for kind, holds in flags.items() if holds}
