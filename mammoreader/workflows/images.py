"""Looking at image files without a window."""

from pathlib import Path
from typing import Any

from mammoreader.collection.files import Paths
from mammoreader.collection.patients import CollectedImage
from mammoreader.collection.reading import browse_collection
from mammoreader.errors import UserError
from mammoreader.imaging.display import Adjustment, display_bytes
from mammoreader.imaging.file_kinds import ImageError
from mammoreader.imaging.loading import load
from mammoreader.imaging.sources import ImageSource
from mammoreader.imaging.transforms import describe_transform
from mammoreader.outputs import refuse_existing, write_file
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent


def inspect_images(paths: Paths, *, progress: Progress = silent) -> list[dict[str, Any]]:
    """Describe each image under these files and folders; one that fails has `file` and `error`."""
    collection = browse_collection(paths, progress, with_masks=True)
    records = [{"file": str(each.path), "error": each.cause} for each in collection.unreadable]
    images = list({image.path: image for image in collection.images}.values())
    records += in_parallel(_record, images, "Reading images", progress)
    return sorted(records, key=lambda record: Path(record["file"]))


def render_image(
    image: str | Path,
    out: str | Path,
    *,
    transform: str | None = None,
    frame: int = 1,
    force: bool = False,
) -> Path:
    """Write an 8-bit PNG at full size in stored orientation. Frames count from 1."""
    import imagecodecs

    out = Path(out)
    if out.suffix.lower() != ".png":
        raise UserError(f"{out}: the picture is written as PNG, so end its name in .png.")
    refuse_existing(out, force)
    mammogram = load(ImageSource(Path(image), frame=frame - 1))
    names = [each.name.casefold() for each in mammogram.transforms]
    if transform is not None and transform.casefold() not in names:
        offered = ", ".join(each.name for each in mammogram.transforms)
        raise UserError(f"{image} has no transform named {transform}. It offers: {offered}.")
    adjustment = Adjustment(names.index(transform.casefold()) if transform else 0)
    write_file(out, imagecodecs.png_encode(display_bytes(mammogram, adjustment), level=1), force)
    return out


def _record(image: CollectedImage) -> dict[str, Any]:
    source = image.source
    try:
        mammogram = load(source)
    except ImageError as error:
        return {"file": str(error.path), "error": error.cause}
    transforms = [describe_transform(each) for each in mammogram.transforms]
    for described in transforms:
        if "entries" in described:
            described["entries"] = len(described["entries"])
    return {
        "file": str(source.path),
        "rows": mammogram.shape[0],
        "columns": mammogram.shape[1],
        "frames": source.frames,
        "spacing_mm": list(mammogram.spacing_mm) if mammogram.spacing_mm else None,
        "spacing_basis": mammogram.spacing_basis,
        "laterality": mammogram.laterality,
        "view": mammogram.view,
        "kinds": [kind.value for kind in source.kinds or (source.kind,)],
        "role": image.role.value,
        "left_out": image.left_out.cause if image.left_out else None,
        "inverted": mammogram.inverted,
        "lossy": mammogram.lossy,
        "synthetic": source.is_sample,
        "unsuitable": mammogram.unsuitable,
        "transforms": transforms,
    }
