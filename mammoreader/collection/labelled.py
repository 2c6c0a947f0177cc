"""A collection as a flat list of classed images, for training and measuring models."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mammoreader.collection.account import Account, Reason
from mammoreader.collection.assembly import HELD_OUT
from mammoreader.collection.files import Paths, as_paths
from mammoreader.collection.identity import grouped
from mammoreader.collection.patients import CollectedImage, TruthLesion
from mammoreader.collection.reading import read_collection
from mammoreader.collection.rows import GRAVE, most_held_out, severity
from mammoreader.errors import UserError
from mammoreader.phrases import counted
from mammoreader.progress import Progress, silent
from mammoreader.tables.words import class_name, is_not_known, word_key

UNKNOWN_CLASS = "unknown"
_MOST_NAMED = 20


@dataclass(frozen=True)
class LabelledImage:
    """`label` is in lower case, and `split` is "train", "validation", "test" or None."""

    path: Path
    label: str
    patient: str | None = None
    view: str | None = None
    side: str | None = None
    split: str | None = None
    lesions: tuple[TruthLesion, ...] = ()
    """Those that earn the image its class."""
    source: str = ""
    rows: int = 0

    @property
    def group(self) -> str:
        """The patient, or the image itself where no patient is known."""
        return word_key(self.patient) if self.patient else str(self.path)

    @property
    def masks(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(lesion.mask for lesion in self.lesions if lesion.mask))

    @property
    def circles(self) -> tuple[tuple[float, float, float], ...]:
        """As (x, y counted from the bottom edge, radius), as mini-MIAS gives them."""
        shapes = [each.shape for each in self.lesions if each.shape and each.shape.radius]
        return tuple((s.centre[0], self.rows - 1 - s.centre[1], s.radius) for s in shapes)


@dataclass(frozen=True)
class LabelledSet:
    images: tuple[LabelledImage, ...]
    problems: tuple[str, ...] = ()
    account: Account | None = None

    def summary(self) -> list[tuple[str, str, int, int]]:
        """Rows of (source, class, images, patients)."""
        counts = Counter((image.source, image.label) for image in self.images)
        patients = Counter(
            key[:2] for key in {(image.source, image.label, image.group) for image in self.images}
        )
        return [(*key, counts[key], patients[key]) for key in sorted(counts)]


def read_labelled(
    paths: Paths,
    *,
    classes_optional: bool = False,
    of_patients: bool = True,
    progress: Progress = silent,
) -> LabelledSet:
    """List the routine views of one or more sets, each with its class and patient.

    A path is anything that `read_collection` takes. The same patient id in two sets is one patient.
    `classes_optional` also takes images without classes, whose class is then "unknown".
    """
    given = [path.resolve() for path in as_paths(paths)]
    collection = read_collection(given, class_folders=not classes_optional, progress=progress)
    collection.require("split")
    collection = collection.routine()
    classed = {image.set_name for image in collection.images if image.truth}
    images, problems = {}, _problems(collection.account, of_patients)
    for image in collection.images:
        if image.truth and not is_not_known(image.truth):
            images[image.path] = _labelled(image, class_name(image.truth))
        elif classes_optional and (image.set_name not in classed or image.truth == UNKNOWN_CLASS):
            images[image.path] = _labelled(image, UNKNOWN_CLASS)
        else:
            cause = "no class" if collection.account.columns else "not inside a class folder"
            problems.append(f"{image.where}: {cause}; left out")
    if not images:
        places = ", ".join(map(str, given))
        if collection.images and not classed:
            raise UserError(
                f"{places} has no labels. Put the images in a subfolder for each class, or add a "
                "labels.csv with the columns file, class and patient_id."
                + "".join(f" {note}." for note in collection.account.notes)
            )
        raise UserError(f"{places} holds no usable image.{''.join(f' {p}.' for p in problems[:1])}")
    return LabelledSet(tuple(images.values()), tuple(problems), collection.account)


def keep_patients_whole(images: Sequence[LabelledImage]) -> tuple[list[LabelledImage], list[str]]:
    """For sets read one by one: hold out every image of a patient who has one held out."""
    hers = grouped(images, lambda image: image.group)
    splits = {group: {image.split for image in own} for group, own in hers.items()}
    whole = [replace(image, split=most_held_out(splits[image.group])) for image in images]
    moved = sum(len(each) > 1 for each in splits.values())
    return whole, [f"{counted(moved, 'patient')} {HELD_OUT}"] * bool(moved)


def _labelled(image: CollectedImage, label: str) -> LabelledImage:
    source = image.source
    gravest = max((severity(lesion.truth) for lesion in image.lesions), default=0)
    least = max(gravest, min(severity(image.truth), GRAVE) if gravest else 0)
    lesions = tuple(each for each in image.lesions if severity(each.truth) >= least)
    return LabelledImage(
        *(image.path, label, image.patient, source.view, source.laterality, image.split),
        *(lesions, image.set_name, source.shape[0]),
    )


def _problems(account: Account, of_patients: bool) -> list[str]:
    """Masks and files that no table names are only counted, when they are many."""
    counts = Counter(each.reason for each in account.left_out)
    many = [each for each in (Reason.MASK, Reason.UNLABELLED) if counts[each] > _MOST_NAMED]
    unused = ", ".join(account.unused_columns) if of_patients else ""
    return [
        *account.remarks(of_patients),
        *(f"{each}; left out" for each in account.left_out if each.reason not in many),
        *(f"{counted(counts[reason], 'file')} are {reason.words}; left out" for reason in many),
        *[f"Columns not used: {unused}"] * bool(unused),
    ]
