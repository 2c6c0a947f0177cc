"""Scoring mammograms with a shipped or user-trained classifier."""

from dataclasses import dataclass
from pathlib import Path

from mammoreader.collection.files import Paths
from mammoreader.collection.reading import browse_collection
from mammoreader.engines.classify.classifier import Opinion, open_classifier
from mammoreader.engines.cohort import Record, run_cohort
from mammoreader.errors import UserError
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.sources import ImageSource
from mammoreader.outputs import new_file, refuse_existing
from mammoreader.progress import Progress, silent
from mammoreader.tables.writing import write_csv

_COLUMNS = ("file", "score", "reason", "model", "target", "laterality", "view")


@dataclass(frozen=True)
class Scored:
    """One image's row. `failed` means that the file could not be read."""

    file: str
    score: float | None
    reason: str | None
    laterality: str | None = None
    view: str | None = None
    failed: bool = False


def classify_image(
    image: Mammogram | str | Path, model: str | Path | None = None, *, unproven: bool = False
) -> Opinion:
    """The score and the steps behind it, or the reason that there is no score."""
    mammogram = image if isinstance(image, Mammogram) else load(image)
    return open_classifier(model).examine(mammogram, unproven)


def classify_images(
    paths: Paths,
    out: str | Path | None = None,
    *,
    model: str | Path | None = None,
    unproven: bool = False,
    force: bool = False,
    progress: Progress = silent,
) -> list[Scored]:
    """Score every image under `paths`, and write the table `out` if it is named.

    A file that cannot be read gets a row with the cause. An interrupted run goes on where it was.
    """
    classifier = open_classifier(model, threads=1)
    out = Path(out) if out else None
    if out:
        if out.is_dir() or out.suffix.lower() != ".csv":
            raise UserError(f"{out}: the output must be a .csv file.")
        refuse_existing(out, force)
    listing = browse_collection(paths, progress)
    if not listing.sources:
        causes = [f" {each}" for each in listing.unreadable[:1]]
        raise UserError(f"No images were found.{''.join(causes)}")

    def score(source: ImageSource) -> Record:
        opinion = classifier.examine(load(source), unproven, explain=False)
        return {"score": opinion.score, "reason": opinion.reason}

    journal = out.with_name(f".{out.name}.progress") if out else None
    outcomes = run_cohort(
        listing.sources,
        score,
        journal=journal,
        settings=f"{classifier.folder.card.files} {classifier.why_unproven} {unproven}",
        force=force,
        stage="Scoring",
        progress=progress,
    )
    rows = [
        Scored(
            str(outcome.source.path),
            **(outcome.record or {"score": None, "reason": outcome.failure, "failed": True}),
            laterality=outcome.source.laterality,
            view=outcome.source.view,
        )
        for outcome in outcomes
    ]
    rows += [Scored(str(each.path), None, each.cause, failed=True) for each in listing.unreadable]
    if out and journal:
        about = (classifier.name, classifier.target)
        with new_file(out, force) as scratch:
            cells = ((r.file, r.score, r.reason, *about, r.laterality, r.view) for r in rows)
            write_csv(scratch, _COLUMNS, cells)
        journal.unlink()
    return rows
