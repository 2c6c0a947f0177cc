"""Listing the files that one arm of a study can be drawn from."""

from dataclasses import dataclass
from pathlib import Path

from mammoreader.collection.reading import read_collection
from mammoreader.progress import Progress, silent
from mammoreader.tables.words import class_name


@dataclass(frozen=True)
class Candidate:
    """`key` is the path within the arm's folder. `made_from` names a sample's real source."""

    path: Path
    key: str
    side: int
    patient: str | None = None
    view: str | None = None
    label: str | None = None
    made_from: str | None = None


def list_candidates(place: Path, progress: Progress = silent) -> tuple[list[Candidate], list[str]]:
    """The images of a folder or a label table, and a line for each file that cannot be used."""
    collection = read_collection(place, progress=progress).routine()
    candidates = [
        Candidate(
            image.path,
            image.key,
            max(image.source.shape),
            image.patient,
            image.source.view,
            class_name(image.truth) or None,
            image.made_from or None,
        )
        for image in collection.images
    ]
    return candidates, [str(each) for each in collection.account.left_out]
