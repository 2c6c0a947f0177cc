"""Every feature-based measure of samples against real images, and the copy check."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from mammoreader.engines import backbone
from mammoreader.engines.fingerprints import NEAR_COPY, Image, closest, fingerprint, near_copies
from mammoreader.engines.part_prints import FRAME, PART_COPY, PartIndex, part_prints
from mammoreader.engines.synthesis import detail, measures
from mammoreader.engines.synthesis.detail import Detail
from mammoreader.engines.synthesis.harmonised import Harmonised
from mammoreader.engines.synthesis.sheets import resized
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent, tracked
from mammoreader.stats.roc import rank_test

USUAL_SIZE = 256
_LEAST_FEATURE_SIZE = 224


@dataclass(frozen=True)
class MeasuredImages:
    """Images with their features at one `size`. A sample is a patient of its own.

    No image is kept at over `USUAL_SIZE`. `frames` are the same as framed at their largest size.
    """

    size: int
    images: Image
    frames: Image
    features: measures.Features
    patients: list[str]

    def __len__(self) -> int:
        return len(self.images)

    def where(self, chosen: npt.NDArray[np.bool_]) -> "MeasuredImages":
        patients = [patient for patient, keep in zip(self.patients, chosen, strict=True) if keep]
        rows = self.images[chosen], self.frames[chosen], self.features[chosen]
        return MeasuredImages(self.size, *rows, patients)

    @classmethod
    def joined(cls, parts: Sequence["MeasuredImages"]) -> "MeasuredImages":
        return cls(
            parts[0].size,
            np.concatenate([part.images for part in parts]),
            np.concatenate([part.frames for part in parts]),
            np.concatenate([part.features for part in parts]),
            [patient for part in parts for patient in part.patients],
        )


@dataclass(frozen=True)
class CopyCheck:
    """Each sample's and each held-out image's relation to the training images."""

    most_alike: npt.NDArray[np.intp]
    """The image that it copies, whole or in part; otherwise the most alike as a whole."""
    likeness: npt.NDArray[np.float32]
    part_likeness: npt.NDArray[np.float32]
    sample_distances: measures.Features
    held_out_distances: measures.Features
    summary: dict[str, Any]

    @property
    def nearness(self) -> npt.NDArray[np.float32]:
        """From 1 up, a sample counts as a copy."""
        return np.asarray(np.maximum(self.likeness / NEAR_COPY, self.part_likeness / PART_COPY))


def measure(
    images: Sequence[Image] | Image,
    size: int,
    patients: Sequence[str] | None = None,
    progress: Progress = silent,
) -> MeasuredImages:
    kept = resized(images, min(size, USUAL_SIZE))
    features = backbone.features(
        images if size > USUAL_SIZE else kept, max(size, _LEAST_FEATURE_SIZE), progress
    )
    frames = kept if size >= USUAL_SIZE else resized(images, min(len(images[0]), USUAL_SIZE))
    names = list(patients or map(str, range(len(images))))
    return MeasuredImages(size, kept, frames, features, names)


def measured(real: Sequence[Harmonised], size: int, progress: Progress) -> MeasuredImages:
    patients = [image.record.group for image in real]
    return measure([each.image for each in real], size, patients, progress)


def compare(real: MeasuredImages, synthetic: MeasuredImages, seed: int = 0) -> dict[str, Any]:
    return {
        "size": real.size,
        "features": backbone.NAME,
        **distances(real, synthetic),
        "two_sample_test": measures.two_sample_test(
            real.features, synthetic.features, real.patients, seed
        ),
    }


def compare_in_detail(
    real: Sequence[Detail], synthetic: Sequence[Detail], size: int, seed: int = 0
) -> dict[str, Any]:
    """As `compare` with its floor, at full resolution, and a classifier on patches of tissue."""
    (ours, patients), (theirs, samples) = detail.patches_of(real), detail.patches_of(synthetic)
    test = measures.two_sample_test(ours, theirs, patients, seed, samples)
    result = {"size": size, "patch_size": detail.PATCH, "patch_test": test}

    def whole(details: Sequence[Detail]) -> MeasuredImages:
        nothing = np.empty((len(details), 0, 0), np.uint8)
        features = np.array([each.whole for each in details])
        return MeasuredImages(size, nothing, nothing, features, [each.patient for each in details])

    floor = halves_floor(whole(real), seed)
    return {**compare(whole(real), whole(synthetic), seed), "floor": floor, **result}


def evaluate_samples(
    samples: Iterable[Image],
    held_out: Sequence[Harmonised],
    training: Sequence[Harmonised] = (),
    *,
    sizes: Sequence[int] = (USUAL_SIZE,),
    progress: Progress = silent,
) -> dict[str, dict[str, Any]]:
    """Harmonised samples against held-out patients' images of the same size, by "256x256" or such.

    They are compared at each of `sizes`, and at their own if that is large. With `training` the
    floor is what as many training images score, and copying is checked. The samples are taken one
    by one, and none is kept at full size.
    """
    own_size = len(held_out[0].image)
    is_large = own_size >= detail.LEAST_SIZE
    small: list[Image] = []
    details: list[Detail] = []
    for number, sample in enumerate(samples):
        small.append(resized([sample], min(own_size, USUAL_SIZE))[0])
        if is_large and number < detail.MOST_IMAGES:
            details.append(detail.detail_of(sample, str(number)))

    results = {}
    for size in sorted({min(size, own_size, USUAL_SIZE) for size in sizes}):
        unseen, synthetic = measured(held_out, size, progress), measure(small, size, None, progress)
        result = {**compare(unseen, synthetic), "floor": halves_floor(unseen), "copying": None}
        if training:
            seen = measured(training, size, progress)
            as_many = np.random.default_rng(0).permutation(len(seen)) < len(small)
            result["floor"] = distances(unseen, seen.where(as_many))
            result["copying"] = check_copying(synthetic, seen, unseen).summary
        results[f"{size}x{size}"] = result
    if is_large:
        chosen = [held_out[index] for index in sorted(detail.spread_over(len(held_out)))]
        real = [
            detail.detail_of(each.image, each.record.group)
            for each in tracked(chosen, "Measuring at full size", progress)
        ]
        results[f"{own_size}x{own_size}"] = compare_in_detail(real, details, own_size)
    return results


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
    most_alike, likeness = closest(fingerprint(synthetic.frames), fingerprint(training.frames))
    sources, part_likeness = _closest_parts(synthetic.frames, training.frames)
    part_copies = (part_likeness >= PART_COPY) & (likeness < NEAR_COPY)
    most_alike = np.where(part_copies, sources, most_alike)
    from_samples = measures.nearest(synthetic.features, training.features)[1]
    from_held_out: measures.Features = np.empty(0)
    summary: dict[str, Any] = {
        "training_images": len(training),
        "near_copies": int((likeness >= NEAR_COPY).sum()),
        "greatest_likeness": float(likeness.max()),
        "near_copy_likeness": NEAR_COPY,
        "part_copies": int(part_copies.sum()),
        "greatest_part_likeness": float(part_likeness.max()),
        "part_copy_likeness": PART_COPY,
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
    return CopyCheck(most_alike, likeness, part_likeness, from_samples, from_held_out, summary)


def _closest_parts(
    samples: Image, training: Image
) -> tuple[npt.NDArray[np.intp], npt.NDArray[np.float32]]:
    if samples.shape[-1] < FRAME // 2:  # Too small to have parts that could be told apart.
        return np.zeros(len(samples), np.intp), np.zeros(len(samples), np.float32)
    sources, likeness = zip(
        *in_parallel(PartIndex(part_prints(training)).closest, list(samples)), strict=True
    )
    return np.array(sources, np.intp), np.array(likeness, np.float32)


def never_trained_on(
    real: MeasuredImages, prints: npt.NDArray[Any], patients: Sequence[str], notes: list[str]
) -> npt.NDArray[np.bool_]:
    """Flags the real images of patients who are known neither by name nor by a fingerprint."""
    copied = near_copies(fingerprint(real.frames), prints)
    seen = {*patients, *np.array(real.patients)[copied].tolist()}
    held_out = np.array([patient not in seen for patient in real.patients])
    if not held_out.all():
        notes.append(
            f"{(~held_out).sum()} of the {len(real)} real images are of training patients. They "
            "flatter the generator in every measure but the copy check, which leaves them out."
        )
    return held_out
