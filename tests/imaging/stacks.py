"""Tomosynthesis stacks with lesions at known depths, laid out as a Hologic unit writes them.

The structure is that of a Breast Tomosynthesis Image (PS3.3 A.55): side, spacing and window in the
shared functional groups, and a position for each frame. The pixels are made.
"""

import cv2
import numpy as np
from pydicom import uid

from tests.imaging.dicom_samples import breast, item, write_dicom

_VIEW_CODES = {"CC": ("399162004", "cranio-caudal"), "MLO": ("399368009", "medio-lateral oblique")}
_ORIENTATIONS = {"LCC": "A\\R", "RCC": "P\\L", "LMLO": "A\\FR", "RMLO": "P\\FL"}


def stack_pixels(frames=12, lesions=(), side="L", tissue=None, seed=0):
    """10-bit frames. A lesion is (x, y, frame): sharp there, and blurred on those nearby."""
    if tissue is None:
        tissue = np.minimum(breast(200, 150, "left" if side == "L" else "right", 450), 450)
    noise = np.random.default_rng(seed).integers(0, 24, np.add(tissue.shape, frames), np.uint16)
    rows, columns = tissue.shape
    stack = np.empty((frames, rows, columns), np.uint16)
    radius = max(rows // 60, 3)
    for frame in range(frames):
        stack[frame] = tissue + noise[frame : frame + rows, frame : frame + columns] * (tissue > 4)
        for x, y, depth in lesions:
            if (away := abs(frame - depth)) < 4:
                spot = cv2.circle(np.zeros(tissue.shape, np.float32), (x, y), radius, 1, -1)
                spot = cv2.GaussianBlur(spot, (0, 0), 0.5 + away * radius / 3)
                stack[frame] += (spot * 300 / (1 + away)).astype(np.uint16)
    return np.minimum(stack, 1023, out=stack)


def write_stack(
    path, pixels, side="L", view="CC", syntax=uid.JPEGLosslessSV1, frame_mm=1.0, **attributes
):
    image_type = ["DERIVED", "PRIMARY", "TOMOSYNTHESIS", "NONE"]
    code, meaning = _VIEW_CODES[view]
    region = item(CodeValue="76752008", CodingSchemeDesignator="SCT", CodeMeaning="Breast")
    shared = item(
        FrameAnatomySequence=[item(AnatomicRegionSequence=[region], FrameLaterality=side)],
        PixelMeasuresSequence=[item(SliceThickness=frame_mm, PixelSpacing=[0.1, 0.1])],
        FrameVOILUTSequence=[item(WindowCenter=512, WindowWidth=1024)],
        PixelValueTransformationSequence=[
            item(RescaleIntercept=0, RescaleSlope=1, RescaleType="US")
        ],
    )
    cosines = [0, -1, 0, -1, 0, 0] if side == "L" else [0, 1, 0, 1, 0, 0]
    shared.PlaneOrientationSequence = [item(ImageOrientationPatient=cosines)]
    per_frame = [
        item(
            XRay3DFrameTypeSequence=[item(FrameType=image_type, VolumetricProperties="VOLUME")],
            FrameContentSequence=[item(FrameAcquisitionNumber=1)],
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, round(frame * frame_mm, 4)])],
        )
        for frame in range(len(pixels))
    ]
    header = {
        "SOPClassUID": uid.BreastTomosynthesisImageStorage,
        "ImageType": image_type,
        "PatientID": "P1",
        "StudyInstanceUID": "1.2.826.0.1.3680043.8.498.1",
        "SeriesInstanceUID": uid.generate_uid(),
        "FrameOfReferenceUID": uid.generate_uid(),
        "BodyPartExamined": "BREAST",
        "ViewPosition": view,
        "ViewCodeSequence": [
            item(CodeValue=code, CodingSchemeDesignator="SCT", CodeMeaning=meaning)
        ],
        "PatientOrientation": _ORIENTATIONS[side + view],
        "BurnedInAnnotation": "NO",
        "LossyImageCompression": "00",
        "PresentationLUTShape": "IDENTITY",
        "SharedFunctionalGroupsSequence": [shared],
        "PerFrameFunctionalGroupsSequence": per_frame,
    }
    return write_dicom(path, pixels, syntax, bits=10, **header | attributes)
