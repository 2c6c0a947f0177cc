"""The paper's validity assessment: Algorithm 1 and the distance rule of section 4.3."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from mammoreader.engines.fingerprints import Image
from mammoreader.engines.synthesis.conditions import UNKNOWN
from mammoreader.engines.synthesis.sheets import resized

Vectors = npt.NDArray[np.float32]
Flags = npt.NDArray[np.bool_]

SIZE = 64
SIGMAS = 3
REFERENCES = ("class-mean", "running-mean")


@dataclass(frozen=True)
class ClassValidity:
    """One class's real images, then its synthetic ones. A similarity is NaN where undefined.

    `members` are the places of the class's samples among all samples.
    """

    label: str
    members: npt.NDArray[np.intp]
    vectors: Vectors
    synthetic: Flags
    similarities: Vectors
    similarity_limits: tuple[float, float]
    distances: Vectors
    distance_limit: float

    @property
    def dissimilar(self) -> Flags:
        low, high = self.similarity_limits
        return (self.similarities < low) | (self.similarities > high)

    @property
    def distant(self) -> Flags:
        return self.distances > self.distance_limit

    @property
    def kept(self) -> Flags:
        return ~(self.dissimilar | self.distant)

    def summary(self) -> dict[str, object]:
        return {
            "class": self.label,
            "real": int((~self.synthetic).sum()),
            "synthetic": int(self.synthetic.sum()),
            "mean_similarity": float(np.nanmean(self.similarities[self.synthetic])),
            "similarity_limits": list(self.similarity_limits),
            "similarity_outliers": int(self.dissimilar[self.synthetic].sum()),
            "distance_limit": self.distance_limit,
            "distance_outliers": int(self.distant[self.synthetic].sum()),
            "kept": int(self.kept[self.synthetic].sum()),
        }


def as_vectors(images: Sequence[Image] | Image) -> Vectors:
    return np.asarray(resized(images, SIZE).reshape(-1, SIZE * SIZE) / np.float32(255), np.float32)


def cosine(vectors: Vectors, references: Vectors) -> Vectors:
    """Row by row, or each row against one reference. A black image is like nothing."""
    lengths = np.linalg.norm(vectors, axis=-1) * np.linalg.norm(references, axis=-1)
    return np.asarray((vectors * references).sum(-1) / np.maximum(lengths, 1e-12), np.float32)


def assess_classes(
    real: Image,
    real_labels: Sequence[str],
    synthetic: Image,
    synthetic_labels: Sequence[str],
    reference: str = "class-mean",
) -> list[ClassValidity]:
    """Class by class if the real images have every class of the samples; otherwise all as one.

    `running-mean` is Algorithm 1 to the letter, and `class-mean` section 4.2's order-free form.
    """
    labels = sorted(set(synthetic_labels))
    if labels == [UNKNOWN] or not set(labels) <= set(real_labels):
        labels = ["all"]
        real_labels, synthetic_labels = labels * len(real), labels * len(synthetic)
    real_vectors, synthetic_vectors = as_vectors(real), as_vectors(synthetic)
    classes = []
    for label in labels:
        members = np.flatnonzero(np.array(synthetic_labels) == label)
        own_real = real_vectors[np.array(real_labels) == label]
        classes.append(_assess(label, members, own_real, synthetic_vectors[members], reference))
    return classes


def _assess(
    label: str, members: npt.NDArray[np.intp], real: Vectors, synthetic: Vectors, reference: str
) -> ClassValidity:
    vectors = np.concatenate([real, synthetic])
    centre = vectors.mean(0)
    if reference == "running-mean":
        # The sum of the earlier vectors points the same way as their mean.
        later = cosine(vectors[1:], np.cumsum(vectors[:-1], axis=0))
        similarities = np.concatenate([np.full(1, np.nan, np.float32), later])
    else:
        similarities = cosine(vectors, centre)
    mean, spread = float(np.nanmean(similarities)), float(np.nanstd(similarities))
    distances = np.linalg.norm(vectors - centre, axis=1)
    return ClassValidity(
        label,
        members,
        vectors,
        np.arange(len(vectors)) >= len(real),
        similarities,
        (mean - SIGMAS * spread, mean + SIGMAS * spread),
        distances,
        float(distances.mean() + SIGMAS * distances.std()),
    )
