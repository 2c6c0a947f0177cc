"""Settling the cases on which readers disagree, and making truth and labels of the outcome."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mammoreader.cases.label_set import LabelSet, write_label_set
from mammoreader.cases.reader_labels import Labelling
from mammoreader.errors import UserError
from mammoreader.progress import Progress, silent
from mammoreader.study import reference_standard, rounds
from mammoreader.study.acts import Purpose, RoundAdded
from mammoreader.study.blinding import require_unblinded
from mammoreader.study.recording import open_restored
from mammoreader.study.reference_standard import TruthTable
from mammoreader.study.scoring import collect_results
from mammoreader.study.study_file import StudyFile
from mammoreader.study.thresholds import decided_at
from mammoreader.study.verdicts import case_verdicts, modality_named


def disputed_cases(path: str | Path, modality: str | None = None) -> list[int]:
    """The cases that neither the readers nor a round has settled. All must have finished."""
    return rounds.disputed_cases(collect_results(_finished(path, "Finding disputes")), modality)


def add_round(
    path: str | Path,
    readers: str | Sequence[str],
    purpose: Purpose | None = None,
    *,
    cases: Sequence[int] | None = None,
    modality: str | None = None,
) -> RoundAdded:
    """Give the disputed cases, or these, to an arbiter or a consensus, with the earlier answers.

    The purpose is by default the protocol's `disputes`, or else arbitration.
    """
    study = _finished(path, "A round")
    results = collect_results(study)
    planned = results.protocol.disputes
    purpose = purpose or ("arbitration" if planned == "stand" else planned)
    names = readers.split(",") if isinstance(readers, str) else readers
    return rounds.add_round(study, results, purpose, names, cases, modality)


def write_truth_table(
    path: str | Path,
    out: str | Path,
    *,
    modality: str | None = None,
    unblind: bool = False,
    force: bool = False,
) -> TruthTable:
    """Write the readers' verdicts as the case table of a new study. It names patients and files."""
    study = _finished(path, "A reference standard")
    require_unblinded(study, "readers' verdicts", unblind)
    results = collect_results(study)
    return reference_standard.write_truth_table(study, results, Path(out), modality, force)


def write_labels(
    path: str | Path,
    out: str | Path,
    *,
    by: str | None = None,
    modality: str | None = None,
    classes: str | Sequence[str] | None = None,
    both_breasts: bool = False,
    threshold: float | None = None,
    unblind: bool = False,
    force: bool = False,
    progress: Progress = silent,
) -> LabelSet:
    """Write the readers' verdicts as a training set. It names neither patients nor readers.

    By default a round decides the cases that it read, and the majority the others. `by` "majority"
    ignores the rounds, and "arbiter" takes nothing but agreement where no round decided. With
    a `threshold`, a read is positive if its rating reaches it.
    """
    if by not in (None, "majority", "arbiter"):
        raise UserError(f"Labels are by majority or arbiter, not {by!r}.")
    study = _finished(path, "A set of labels")
    names = classes.split(",") if isinstance(classes, str) else classes or ()
    results = decided_at(collect_results(study), threshold)
    labelling = Labelling(results.protocol, names, both_breasts)
    modality = modality_named(labelling.protocol, modality)
    require_unblinded(study, "readers' labels", unblind)
    if by == "arbiter" and not results.rounds:
        raise UserError("This study has had no arbiter. Start a round, or label by majority.")
    counted = replace(results, rounds=()) if by == "majority" else results
    verdicts = case_verdicts(counted, modality, majority=by != "arbiter")
    return write_label_set(
        study, results, verdicts, labelling, modality, Path(out), force, progress
    )


def _finished(path: str | Path, step: str) -> StudyFile:
    study = open_restored(path, "study")
    rounds.require_finished(study, step)
    return study
