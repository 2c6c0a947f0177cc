"""Small DICOM files, written as a test needs them."""

import imagecodecs
import numpy as np
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.encaps import encapsulate

ENCODERS = {
    uid.JPEGBaseline8Bit: lambda frame, bits: imagecodecs.jpeg8_encode(frame, level=100),
    uid.JPEGExtended12Bit: lambda frame, bits: imagecodecs.jpeg8_encode(
        frame, level=100, bitspersample=12
    ),
    uid.JPEGLosslessSV1: lambda frame, bits: imagecodecs.jpeg8_encode(
        frame, lossless=True, predictor=1, bitspersample=bits
    ),
    uid.JPEGLSLossless: lambda frame, bits: imagecodecs.jpegls_encode(frame),
    uid.JPEG2000Lossless: lambda frame, bits: imagecodecs.jpeg2k_encode(
        frame, codecformat="j2k", reversible=True, bitspersample=bits, resolutions=6
    ),
    uid.HTJ2KLossless: lambda frame, bits: imagecodecs.htj2k_encode(frame, reversible=True),
}


def item(**attributes):
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def table_item(entries, first=0, bits=12, name="", packed=False):
    table = item(LUTExplanation=name)
    table.add_new("LUTDescriptor", "US", [len(entries) % 65536, first, bits])
    table.add_new("LUTData", "OW", np.asarray(entries, "u1" if packed else "<u2").tobytes())
    return table


def texture(rows=48, columns=40, bits=12, seed=0):
    """A noisy, asymmetric ramp."""
    y, x = np.mgrid[:rows, :columns]
    noise = np.random.default_rng(seed).random((rows, columns))
    values = (0.6 * x / columns + 0.3 * y / rows + 0.1 * noise) * (2**bits - 1)
    return values.astype(np.uint8 if bits <= 8 else np.uint16)


def dicom(pixels, syntax=uid.ExplicitVRLittleEndian, bits=None, **attributes):
    """A mammogram's data set. Three dimensions are frames."""
    pixels = np.asarray(pixels)
    pixels = pixels if pixels.itemsize <= 2 else pixels.astype(np.uint16)
    frames = pixels.reshape(-1, *pixels.shape[-2:])
    bits = bits or min(12, 8 * pixels.itemsize)
    dataset = item(
        SOPClassUID=uid.DigitalMammographyXRayImageStorageForPresentation,
        SOPInstanceUID=uid.generate_uid(),
        Modality="MG",
        Rows=frames.shape[1],
        Columns=frames.shape[2],
        NumberOfFrames=len(frames),
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        BitsAllocated=8 * pixels.itemsize,
        BitsStored=bits,
        HighBit=bits - 1,
        PixelRepresentation=int(pixels.dtype.kind == "i"),
    )
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    if syntax in ENCODERS:
        dataset.PixelData = encapsulate([bytes(ENCODERS[syntax](each, bits)) for each in frames])
    elif syntax == uid.RLELossless:
        dataset.compress(syntax, pixels)
    else:
        order = ">" if syntax == uid.ExplicitVRBigEndian else "<"
        dataset.PixelData = pixels.astype(pixels.dtype.newbyteorder(order)).tobytes()
    dataset["PixelData"].VR = "OB" if pixels.itemsize == 1 or syntax.is_compressed else "OW"
    dataset.update(item(**attributes))
    return dataset


def save(path, dataset):
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def write_dicom(path, pixels, syntax=uid.ExplicitVRLittleEndian, bits=None, **attributes):
    return save(path, dicom(pixels, syntax, bits, **attributes))


def breast(rows=400, columns=300, wall="left", level=2000):
    """A half ellipse against one edge, with a bright spot in its upper half."""
    y, x = np.mgrid[:rows, :columns]
    inside = (x / (0.6 * columns)) ** 2 + ((y - rows / 2) / (0.45 * rows)) ** 2 < 1
    pixels = (inside * level).astype(np.uint16)
    pixels[rows // 4 : rows // 4 + 12, 20:32] = 4095
    return pixels if wall == "left" else pixels[:, ::-1].copy()


def write_exam(folder, patient="P1", **attributes):
    """Four standard views, named so that sorting does not give the hanging order."""
    study = uid.generate_uid()
    views = [("L", "MLO", "A\\FR"), ("R", "CC", "P\\L"), ("L", "CC", "A\\R"), ("R", "MLO", "P\\FL")]
    header = {"WindowCenter": 2048, "WindowWidth": 4096, "ImagerPixelSpacing": [0.1, 0.1]}
    return [
        write_dicom(
            folder / f"{number}.dcm",
            breast(wall="left" if side == "L" else "right"),
            PatientID=patient,
            StudyInstanceUID=study,
            ImageLaterality=side,
            ViewPosition=view,
            PatientOrientation=orientation,
            **header | attributes,
        )
        for number, (side, view, orientation) in enumerate(views)
    ]
