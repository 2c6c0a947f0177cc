"""What is known about labelled images before any of them is opened."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mammoreader.imaging.names import read_name

CLASSES = ("normal", "benign", "malignant")
LABEL_TABLES = ("labels.csv", "labels.xlsx", "labels.tsv")
FILE_COLUMN = {"file": ["file name", "image", "path", "image path", "file path", "image file"]}
MASK_FOLDERS = frozenset({"mask", "masks"})
SPLITS = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}

_CLASS_SPELLINGS = {
    "n": "normal",
    "norm": "normal",
    "normals": "normal",
    "b": "benign",
    "benigns": "benign",
    "benign without callback": "benign",
    "m": "malignant",
    "cancer": "malignant",
    "cancers": "malignant",
    "0.0": "0",
    "1.0": "1",
}


@dataclass(frozen=True)
class LabelledImage:
    """`label` is in lower case, and `split` is "train", "validation", "test" or None.

    `circles` are lesions as (x, y counted from the bottom edge, radius), as mini-MIAS gives them.
    """

    path: Path
    label: str
    patient: str | None = None
    view: str | None = None
    side: str | None = None
    split: str | None = None
    masks: tuple[Path, ...] = ()
    circles: tuple[tuple[float, float, float], ...] = ()
    source: str = ""

    @property
    def group(self) -> str:
        """The patient, or the image itself where no patient is known."""
        if not self.patient:
            return str(self.path)
        return "".join(filter(str.isprintable, self.patient.casefold()))


Records = tuple[list[LabelledImage], list[str]]
"""Images, and what was wrong with the rest."""


@dataclass(frozen=True)
class LabelledSet:
    images: tuple[LabelledImage, ...]
    problems: tuple[str, ...] = ()

    def summary(self) -> list[tuple[str, str, int, int]]:
        """Rows of (source, class, images, patients)."""
        counts = Counter((image.source, image.label) for image in self.images)
        patients = Counter(
            key[:2] for key in {(image.source, image.label, image.group) for image in self.images}
        )
        return [(*key, counts[key], patients[key]) for key in sorted(counts)]


def class_name(text: str) -> str:
    words = " ".join(text.casefold().replace("_", " ").split())
    return _CLASS_SPELLINGS.get(words, words)


def patient_in_name(path: Path) -> str | None:
    """The patient as public sets write it into file names, or as in `NAME_L_CC`."""
    facts = read_name(path.stem)
    return facts.patient or (facts.rest if facts.laterality and facts.view else None) or None


def merge_lesions(images: Sequence[LabelledImage]) -> Records:
    """One record an image. Rows for several lesions give it the most severe class among them."""
    rows: dict[Path, list[LabelledImage]] = defaultdict(list)
    for image in images:
        rows[image.path].append(image)
    merged, problems = [], []
    for path, same in rows.items():
        labels = {image.label for image in same}
        if len(labels) > 1 and labels != {"benign", "malignant"}:
            problems.append(f"{path}: labelled both {' and '.join(sorted(labels))}; left out")
            continue
        # Only the lesions that earn the image its class mark it.
        worst = [image for image in same if len(labels) == 1 or image.label == "malignant"]
        merged.append(
            replace(
                worst[0],
                split="test" if any(image.split == "test" for image in same) else worst[0].split,
                masks=tuple(dict.fromkeys(mask for image in worst for mask in image.masks)),
                circles=tuple(dict.fromkeys(circle for image in worst for circle in image.circles)),
            )
        )
    return merged, problems


def keep_patients_whole(images: Sequence[LabelledImage]) -> Records:
    """Hold out every image of a patient who has one held out."""
    splits: dict[str, set[str | None]] = defaultdict(set)
    for image in images:
        splits[image.group].add(image.split)
    moved = {
        group: next(split for split in ("test", "validation", "train") if split in found)
        for group, found in splits.items()
        if len(found) > 1
    }
    whole = [replace(image, split=moved.get(image.group, image.split)) for image in images]
    note = f"{len(moved)} patients appear in more than one split; each is held out whole"
    return whole, [note] if moved else []
