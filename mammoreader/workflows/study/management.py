"""Following a built study: progress, packets, merging, amendments and verification."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mammoreader.cases.audit.again import audit_again
from mammoreader.collection.files import Paths, as_paths
from mammoreader.databases import is_study_file
from mammoreader.errors import UserError
from mammoreader.imaging.shapes import Box, Shape
from mammoreader.outputs import is_scratch
from mammoreader.progress import Progress, silent
from mammoreader.study import amendments, packets, recording, second_copy, text_queue, truth
from mammoreader.study.acts import LogEntry, coordinator_log
from mammoreader.study.audit_gate import open_cues
from mammoreader.study.blinding import still_blind
from mammoreader.study.drafts import Lesion
from mammoreader.study.events import count_answers
from mammoreader.study.merge import MergedFile, merge
from mammoreader.study.pictures import CaseImage, case_images, case_numbered
from mammoreader.study.recording import open_restored
from mammoreader.study.results import ReaderStatus
from mammoreader.study.sitting import Sitting
from mammoreader.study.status import case_counts, has_opened, kept_case_numbers, reader_statuses
from mammoreader.study.study_file import StudyFile, open_study_file
from mammoreader.study.verification import Verification, verify


@dataclass(frozen=True)
class StudyStatus:
    """Everything here may be shown while the study is blinded."""

    title: str
    kind: str
    practice: bool
    created_at: str
    cases: int
    withdrawn_cases: int
    opened: bool
    blocked_by: tuple[str, ...]
    readers: tuple[ReaderStatus, ...]
    log: tuple[LogEntry, ...]
    still_blind: tuple[str, ...] = ()
    """Those for whom the results are kept shut."""
    gives_verdicts: bool = False
    """Whether the readers' answers can become a truth, as they cannot of real or synthetic."""
    planned_round: str = ""
    """The protocol's "arbitration" or "consensus", if it has one."""
    text_queue: int = 0
    """How many items wait there. Any keeps the study shut."""
    unwritten: int = 0
    """Events that are counted here, but that only the file's second copy holds as yet."""
    offers: tuple[second_copy.Offer, ...] = ()
    """What this computer recorded in other copies of the file. None of it is counted here."""

    @property
    def all_finished(self) -> bool:
        return all(reader.finished or reader.withdrawn for reader in self.readers)

    @property
    def awaits_round(self) -> bool:
        return self.all_finished and bool(self.still_blind)

    @property
    def is_shut(self) -> bool:
        return bool(self.blocked_by or self.text_queue)


def study_status(path: str | Path) -> StudyStatus:
    study = open_restored(path, "study", "packet", "backup")
    cases, waiting = case_counts(study), tuple(still_blind(study))
    protocol = study.protocol() if study.has_secrets else None
    return StudyStatus(
        title=study.script.title,
        kind=study.kind,
        practice=study.script.practice,
        created_at=study.created_at,
        cases=cases.built,
        withdrawn_cases=cases.withdrawn,
        opened=has_opened(study),
        blocked_by=tuple(open_cues(study).values()),
        readers=tuple(reader_statuses(study)),
        log=tuple(coordinator_log(study, blinded=bool(waiting))),
        still_blind=waiting,
        gives_verdicts=bool(protocol and not protocol.study_design.has_arms),
        planned_round=protocol.disputes if protocol and protocol.disputes != "stand" else "",
        text_queue=len(text_queue.waiting(study)),
        unwritten=recording.unwritten_events(study),
        offers=tuple(second_copy.offers(study)),
    )


def verify_study(path: str | Path, progress: Progress = silent) -> Verification:
    return verify(open_study_file(path), progress)


def open_sitting(path: str | Path, reader: str | None = None, trial: bool = False) -> Sitting:
    """Read a study or a packet without a window. Use it in a `with` block.

    A trial is by default of the first reader's cases, and records nothing. A packet has no trial.
    """
    study = open_restored(path, "study", "packet")
    first = study.readers()[:1] if trial else []
    return Sitting(study, reader or (first[0] if first else only_reader(study)), trial)


def write_packet(
    path: str | Path, out: str | Path, reader: str, force: bool = False, progress: Progress = silent
) -> list[Path]:
    """Write one reader's packet. Gives the files to send."""
    return packets.write_packet(_study(path), Path(out), reader, force, progress)


def write_answers(
    path: str | Path, out: str | Path, reader: str | None = None, force: bool = False
) -> int:
    """Write the small file that a reader sends back. Gives the number of cases answered."""
    study = open_restored(path, "packet", "study")
    return packets.write_answers(study, Path(out), reader or only_reader(study), force)


def only_reader(study: StudyFile) -> str:
    readers = study.readers()
    if len(readers) != 1:
        raise UserError(f"{study.path} has several readers. Name one with --reader.")
    return readers[0]


def merge_answers(path: str | Path, files: Paths, progress: Progress = silent) -> list[MergedFile]:
    """Merge answers files, packets or folders of them. Check each result's `refusal`."""
    paths: list[Path] = []
    for given in as_paths(files):
        inside = sorted(given.iterdir()) if given.is_dir() else []
        found = [each for each in inside if not is_scratch(each) and _may_hold_answers(each)]
        paths += found or [given]
    study = _study(path)
    outcomes = merge(study, paths, progress)
    if any(outcome.new_acts for outcome in outcomes):
        _audit_if_shut(study)
    return outcomes


def _may_hold_answers(path: Path) -> bool:
    try:
        return is_study_file(path)
    except PermissionError:  # It is then refused by name, and not missed in silence.
        return path.suffix.lower() in (".mranswers", ".mrpacket")


def restore_answers(path: str | Path, second_copy: str | Path | None = None) -> int:
    """Write back what the file has lost to an older copy. Gives the number of answers restored.

    `second_copy`, the `path` of one of the status's `offers`, brings that in as well.
    """
    study = open_study_file(path, "study", "packet")
    restored = recording.restore(study)
    if second_copy is not None:
        restored += recording.take_offer(study, Path(second_copy))
    if any(event.reader is None for event in restored):
        _audit_if_shut(study)
    return count_answers(restored)


def decline_answers(path: str | Path, offer: str | Path) -> None:
    """Stop one of the status's `offers` from being offered to this file. Nothing is deleted."""
    second_copy.decline(open_restored(path, "study", "packet"), Path(offer))


def add_reader(path: str | Path, name: str, reason: str) -> None:
    amendments.add_reader(_study(path), name, reason)


def withdraw_reader(path: str | Path, name: str, reason: str) -> None:
    amendments.withdraw_reader(_study(path), name, reason)


def withdraw_case(path: str | Path, number: int, reason: str) -> None:
    study = _study(path)
    amendments.withdraw_case(study, number, reason)
    _audit_if_shut(study)


def correct_truth(
    path: str | Path,
    number: int,
    positive: bool,
    reason: str,
    lesions: Sequence[Lesion] | None = None,
) -> None:
    """Amend a case's truth. `lesions` replace all that it has; by default a positive keeps them.

    The results then hold both ways: as corrected, and `before_correction`.
    """
    truth.correct_truth(_study(path), number, positive, reason, lesions)


def black_out_regions(path: str | Path, number: int, slot: int, boxes: Sequence[Box]) -> None:
    """Black out (x, y, width, height) boxes in one image or stack, before the study opens."""
    study = _study(path)
    shapes = text_queue.on_every_frame(study, number, slot, [Shape.box(*box) for box in boxes])
    amendments.black_out_regions(study, number, slot, shapes)
    audit_again(study)


def case_numbers(path: str | Path) -> list[int]:
    return kept_case_numbers(_study(path))


def images_of_case(path: str | Path, number: int) -> list[CaseImage]:
    study = _study(path)
    return case_images(study, case_numbered(study, number))


def _audit_if_shut(study: StudyFile) -> None:
    if not has_opened(study):
        audit_again(study)


def _study(path: str | Path) -> StudyFile:
    return open_restored(path, "study")
