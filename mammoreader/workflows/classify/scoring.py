"""Scoring mammograms with a shipped or user-trained classifier."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mammoreader.collection.files import Paths
from mammoreader.collection.reading import browse_collection
from mammoreader.engines.classify.breasts import breast_of, breast_scores
from mammoreader.engines.classify.classifier import Opinion, open_classifier
from mammoreader.engines.cohort import Outcome, Record, run_cohort
from mammoreader.errors import UserError
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.shapes import Box
from mammoreader.imaging.sources import ImageSource
from mammoreader.outputs import new_file, refuse_existing
from mammoreader.progress import Progress, silent
from mammoreader.tables.writing import write_csv
from mammoreader.worklist.views import damaged_views

_COLUMNS = ("file", "score", "reason", "model", "target", "laterality", "view")
_REGION_COLUMNS = ("breast_score", "regions", "region_boxes", "region_scores")


@dataclass(frozen=True)
class ScoredRegion:
    """`box` is the left column, top row, width and height, in stored pixels."""

    box: Box
    score: float


@dataclass(frozen=True)
class Scored:
    """One image's row. `failed` means that the file could not be read."""

    file: str
    score: float | None
    reason: str | None
    laterality: str | None = None
    view: str | None = None
    failed: bool = False
    breast_score: float | None = None
    regions: tuple[ScoredRegion, ...] | None = None
    """None where there is no score, or the model outlines nothing."""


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
        found = opinion.regions
        regions = None if found is None else [(each.shape.pixel_box, each.score) for each in found]
        return {"score": opinion.score, "reason": opinion.reason, "regions": regions}

    journal = out.with_name(f".{out.name}.progress") if out else None
    outcomes = run_cohort(
        listing.sources,
        score,
        journal=journal,
        settings=f"{classifier.folder.as_written} {classifier.why_unproven} {unproven}",
        force=force,
        stage="Scoring",
        progress=progress,
    )
    rows = _with_breast_scores(outcomes, damaged_views(listing))
    rows += [Scored(str(each.path), None, each.cause, failed=True) for each in listing.unreadable]
    if out and journal:
        about = (classifier.name, classifier.target)
        with new_file(out, force) as scratch:
            write_csv(scratch, _COLUMNS + _REGION_COLUMNS, (_cells(row, about) for row in rows))
        journal.unlink()
    return rows


def _row(outcome: Outcome) -> Scored:
    source, record = outcome.source, outcome.record
    row = Scored(str(source.path), None, outcome.failure, source.laterality, source.view, True)
    if record is None:
        return row
    found = record["regions"]
    regions = found and [ScoredRegion(tuple(box), score) for box, score in found]
    return replace(
        row,
        score=record["score"],
        reason=record["reason"],
        failed=False,
        regions=None if regions is None else tuple(regions),
    )


def _with_breast_scores(outcomes: Sequence[Outcome], damaged_exams: Container[str]) -> list[Scored]:
    rows = [_row(outcome) for outcome in outcomes]
    scores = breast_scores(
        (each.source, row.score)
        for each, row in zip(outcomes, rows, strict=True)
        if each.source.exam_key not in damaged_exams
    )
    return [
        replace(row, breast_score=scores.get(breast_of(each.source)))
        for each, row in zip(outcomes, rows, strict=True)
    ]


def _cells(row: Scored, about: tuple[str, str]) -> tuple[object, ...]:
    regions = row.regions or ()
    return (
        *(row.file, row.score, row.reason, *about, row.laterality, row.view, row.breast_score),
        None if row.regions is None else len(regions),
        "; ".join(" ".join(map(str, each.box)) for each in regions),
        "; ".join(f"{each.score:.3f}" for each in regions),
    )
