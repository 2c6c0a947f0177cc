"""Every feature-based measure of samples against real images, and the copy check."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from mammoreader.engines import backbone
from mammoreader.engines.fingerprints import NEAR_COPY, Image, closest, fingerprint, near_copies
from mammoreader.engines.synthesis import measures
from mammoreader.engines.synthesis.harmonised import Harmonised, stacked
from mammoreader.engines.synthesis.sheets import resized
from mammoreader.progress import Progress, silent
from mammoreader.stats.roc import rank_test

_LEAST_FEATURE_SIZE = 224


@dataclass(frozen=True)
class MeasuredImages:
    """Images of one size, with their features. A sample is a patient of its own."""

    images: Image
    features: measures.Features
    patients: list[str]

    def __len__(self) -> int:
        return len(self.images)

    def where(self, chosen: npt.NDArray[np.bool_]) -> "MeasuredImages":
        patients = [patient for patient, keep in zip(self.patients, chosen, strict=True) if keep]
        return MeasuredImages(self.images[chosen], self.features[chosen], patients)


@dataclass(frozen=True)
class CopyCheck:
    """Each sample's and each held-out image's relation to the training images."""

    most_alike: npt.NDArray[np.intp]
    likeness: npt.NDArray[np.float32]
    sample_distances: measures.Features
    held_out_distances: measures.Features
    summary: dict[str, Any]


def measure(
    images: Image, size: int, patients: Sequence[str] | None = None, progress: Progress = silent
) -> MeasuredImages:
    images = images if images.shape[-1] == size else resized(images, size)
    features = backbone.features(images, max(size, _LEAST_FEATURE_SIZE), progress)
    return MeasuredImages(images, features, list(patients or map(str, range(len(images)))))


def measured(real: Sequence[Harmonised], size: int, progress: Progress) -> MeasuredImages:
    return measure(stacked(real), size, [image.record.group for image in real], progress)


def compare(real: MeasuredImages, synthetic: MeasuredImages, seed: int = 0) -> dict[str, Any]:
    return {
        "size": real.images.shape[-1],
        "features": backbone.NAME,
        **distances(real, synthetic),
        "two_sample_test": measures.two_sample_test(
            real.features, synthetic.features, real.patients, seed
        ),
    }


def distances(real: MeasuredImages, other: MeasuredImages) -> dict[str, Any]:
    kid = measures.kernel_distance(real.features, other.features, real.patients, other.patients)
    return {
        "real_images": len(real),
        "compared_images": len(other),
        "fid": measures.frechet_distance(real.features, other.features),
        "kid": asdict(kid),
        **measures.neighbourhood_measures(real.features, other.features),
    }


def halves_floor(real: MeasuredImages, seed: int = 0) -> dict[str, Any] | None:
    """The same measures between two halves of the real patients, if there are enough."""
    first = measures.patient_halves(real.patients, np.random.default_rng(seed))
    if min(first.sum(), (~first).sum()) < measures.LEAST_IMAGES:
        return None
    return distances(real.where(first), real.where(~first))


def check_copying(
    synthetic: MeasuredImages, training: MeasuredImages, held_out: MeasuredImages
) -> CopyCheck:
    """Find near copies, and test if samples lie nearer to training than new patients do."""
    most_alike, likeness = closest(fingerprint(synthetic.images), fingerprint(training.images))
    from_samples = measures.nearest(synthetic.features, training.features)[1]
    from_held_out: measures.Features = np.empty(0)
    summary: dict[str, Any] = {
        "training_images": len(training),
        "near_copies": int((likeness >= NEAR_COPY).sum()),
        "greatest_likeness": float(likeness.max()),
        "near_copy_likeness": NEAR_COPY,
        "sample_distance": float(np.median(from_samples)),
        "held_out": None,
    }
    if len(held_out) >= measures.LEAST_IMAGES:
        from_held_out = measures.nearest(held_out.features, training.features)[1]
        independent = from_held_out[measures.one_each(held_out.patients)]
        p = rank_test(from_samples, independent).p_higher
        summary["held_out"] = {
            "images": len(held_out),
            "distance": float(np.median(from_held_out)),
            "share_samples_nearer": rank_test(from_samples, from_held_out).auc,
            "p": p,
            "samples_are_nearer": p < 0.05,
        }
    return CopyCheck(most_alike, likeness, from_samples, from_held_out, summary)


def never_trained_on(
    real: list[Harmonised], training: list[Harmonised], notes: list[str]
) -> npt.NDArray[np.bool_]:
    """Flags the real images of patients who have no image among the training images."""
    copied = near_copies(fingerprint(stacked(real)), fingerprint(stacked(training)))
    seen = {image.record.group for image in training}
    seen |= {image.record.group for image, copy in zip(real, copied, strict=True) if copy}
    held_out = np.array([image.record.group not in seen for image in real])
    if not held_out.all():
        notes.append(
            f"{(~held_out).sum()} of the {len(real)} real images are of training patients. The "
            "copy check leaves them out; in the other measures they flatter the generator."
        )
    return held_out
