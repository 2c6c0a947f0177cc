"""`synth assess`: any generator's folder against a folder of real images."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mammoreader.collection.labelled import LabelledImage
from mammoreader.engines.fingerprints import NEAR_COPY, Image
from mammoreader.engines.synthesis.harmonised import Harmonised, harmonise_all, list_images
from mammoreader.engines.synthesis.measures import LEAST_IMAGES
from mammoreader.engines.synthesis.settings import require_seed
from mammoreader.engines.synthesis.validity import REFERENCES, ClassValidity, assess_classes
from mammoreader.errors import UserError
from mammoreader.imaging.harmonise import Harmonising
from mammoreader.outputs import new_file, refuse_existing
from mammoreader.progress import Progress, silent
from mammoreader.report import synthesis_figures as figures
from mammoreader.report.style import save_figure
from mammoreader.tables.writing import write_csv

if TYPE_CHECKING:
    from mammoreader.engines.synthesis.comparison import CopyCheck, MeasuredImages

NOT_CHECKED = "Copying was not checked: name the generator's training images with --training."
_USUAL_SIZE = 256


def assess_generator(
    real: str | Path,
    synthetic: str | Path,
    *,
    training: str | Path | None = None,
    out: str | Path | None = None,
    size: int | None = None,
    reference: str = "class-mean",
    patches: bool = False,
    seed: int = 0,
    force: bool = False,
    progress: Progress = silent,
) -> dict[str, Any]:
    """All measures as plain values. With `out`, also figures and tables in that folder.

    All images are harmonised and compared at `size`: by default 256, or the smaller set's own.
    """
    if reference not in REFERENCES:
        raise UserError(f"The reference must be {' or '.join(REFERENCES)}, not {reference}.")
    if size is not None and not 32 <= size <= 1024:
        raise UserError(f"The size must be from 32 to 1024 pixels, not {size}.")
    require_seed(seed)
    if out is not None:
        refuse_existing(Path(out), force)
    notes: list[str] = []
    listings = [
        (real, list_images(real, notes)),
        (synthetic, list_images(synthetic, notes, of_patients=False)),
    ]
    if training is not None:
        listings.append((training, _trained_on(list_images(training, notes))))
    working_size = max(size or 0, _USUAL_SIZE)
    sets = [_read(*listing, working_size, patches, notes, progress) for listing in listings]
    own_sizes = [int(np.median([image.native_size for image in images])) for images in sets[:2]]
    size = size or max(32, min(_USUAL_SIZE, *own_sizes))

    from mammoreader.engines.synthesis import comparison

    measured = [comparison.measured(images, size, progress) for images in sets]
    classes = assess_classes(
        measured[0].images, _labels(sets[0]), measured[1].images, _labels(sets[1]), reference
    )
    copying = None
    if training is None:
        notes.append(NOT_CHECKED)
    else:
        held_out = comparison.never_trained_on(sets[0], sets[2], notes)
        copying = comparison.check_copying(measured[1], measured[2], measured[0].where(held_out))
    result = {
        **comparison.compare(measured[0], measured[1], seed),
        "own_sizes": {"real": own_sizes[0], "synthetic": own_sizes[1]},
        "floor": comparison.halves_floor(measured[0], seed),
        "similarity_reference": reference,
        "classes": [validity.summary() for validity in classes],
        "copying": copying and {**copying.summary, "pairs": _copied(copying, sets[1], sets[2])},
        "notes": list(dict.fromkeys(notes)),
    }
    if out is not None:
        _write_tables(Path(out), result, classes, sets[1], copying)
        _write_figures(Path(out), classes, measured, copying)
    return result


def _trained_on(records: list[LabelledImage]) -> list[LabelledImage]:
    return [record for record in records if record.split not in ("test", "validation")]


def _read(
    path: str | Path,
    records: list[LabelledImage],
    size: int,
    patches: bool,
    notes: list[str],
    progress: Progress,
) -> list[Harmonised]:
    images = harmonise_all(records, size, Harmonising(patches=patches), notes, progress)
    if len(images) < LEAST_IMAGES:
        cause = f" {notes[-1]}." if len(images) < len(records) else ""
        raise UserError(
            f"{path} has {len(images)} usable images, and the measures need {LEAST_IMAGES}.{cause}"
        )
    return images


def _labels(images: Sequence[Harmonised]) -> list[str]:
    return [image.record.label for image in images]


def _copied(
    copying: "CopyCheck", synthetic: list[Harmonised], training: list[Harmonised]
) -> list[dict[str, object]]:
    return [
        {
            "sample": str(synthetic[index].record.path),
            "training_image": str(training[copying.most_alike[index]].record.path),
            "likeness": float(copying.likeness[index]),
        }
        for index in np.flatnonzero(copying.likeness >= NEAR_COPY)
    ]


def _write_tables(
    out: Path,
    result: dict[str, Any],
    classes: list[ClassValidity],
    synthetic: list[Harmonised],
    copying: "CopyCheck | None",
) -> None:
    with new_file(out / "assessment.json", force=True) as scratch:
        scratch.write_text(json.dumps(result, indent=2), encoding="utf-8")
    rows = [
        (
            str(synthetic[index].record.path),
            validity.label,
            float(validity.similarities[place]),
            float(validity.distances[place]),
            bool(validity.kept[place]),
            float(copying.likeness[index]) if copying else None,
        )
        for validity in classes
        for index, place in zip(validity.members, np.flatnonzero(validity.synthetic), strict=True)
    ]
    header = ("file", "class", "similarity", "distance", "kept", "likeness_to_training")
    with new_file(out / "samples.csv", force=True) as scratch:
        write_csv(scratch, header, sorted(rows, key=lambda row: row[0]))


def _write_figures(
    out: Path,
    classes: list[ClassValidity],
    measured: "list[MeasuredImages]",
    copying: "CopyCheck | None",
) -> None:
    real, synthetic = measured[:2]
    drawn = {
        "similarity": figures.similarity_plots(classes),
        "clusters": figures.cluster_plots(classes),
        "features": figures.feature_plot(real.features, synthetic.features),
        "examples": figures.side_by_side(_spread(real.images), _spread(synthetic.images)),
    }
    (out / "copying.png").unlink(missing_ok=True)
    if copying:
        drawn["copying"] = figures.copy_plots(copying, synthetic.images, measured[2].images)
    for name, figure in drawn.items():
        save_figure(figure, out / f"{name}.png", force=True)


def _spread(images: Image, count: int = 16) -> Image:
    return images[:: max(1, len(images) // count)][:count]
