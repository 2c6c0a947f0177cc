"""Settling the cases on which readers disagree, and making a truth of the outcome."""

from collections.abc import Sequence
from pathlib import Path

from mammoreader.study import reference_standard, rounds
from mammoreader.study.acts import Purpose, RoundAdded
from mammoreader.study.blinding import require_unblinded
from mammoreader.study.recording import open_restored
from mammoreader.study.reference_standard import TruthTable
from mammoreader.study.scoring import collect_results
from mammoreader.study.study_file import StudyFile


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


def _finished(path: str | Path, step: str) -> StudyFile:
    study = open_restored(path, "study")
    rounds.require_finished(study, step)
    return study
