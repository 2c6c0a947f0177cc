"""Setting the answers beside the truth."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

from mammoreader.study.acts import (
    Created,
    LesionsMended,
    LogEntry,
    Purpose,
    RoundAdded,
    TruthCorrected,
    acts_of,
    coordinator_log,
)
from mammoreader.study.audit_record import noted_images, stored_audit
from mammoreader.study.build_record import stored_build
from mammoreader.study.description import described_protocol
from mammoreader.study.events import read_events
from mammoreader.study.hits import lesion_hit, scored_marks
from mammoreader.study.marks import marks_of
from mammoreader.study.protocol import Protocol
from mammoreader.study.responses import FinalAnswer, final_answers
from mammoreader.study.results import CaseFacts, Read, Round, StudyResults
from mammoreader.study.status import reader_statuses
from mammoreader.study.study_file import StudyFile
from mammoreader.study.truth import CaseTruth, breast_truths, case_truths

_CASES = """
SELECT number, patient, covariates, model_scores, seen_in_training,
       case_id NOT IN (SELECT case_id FROM kept_cases)
FROM truth WHERE NOT warm_up ORDER BY number
"""
_SCORED_PRESENTATIONS = """
SELECT id, round, reader, modality, number, repeat, position
FROM kept_presentations AS shown JOIN readers ON name = reader JOIN truth USING (case_id)
WHERE NOT shown.warm_up AND reader NOT IN (SELECT reader FROM withdrawn_readers)
ORDER BY readers.rowid, position
"""
_WITH_PRIORS = "SELECT DISTINCT number FROM case_images JOIN truth USING (case_id) WHERE prior"
_DEPTHS = "SELECT number, slot, frame, position_mm FROM frames JOIN truth USING (case_id)"
_IMAGE_HASHES = "SELECT sha256 FROM case_images UNION ALL SELECT sha256 FROM frames"


def collect_results(study: StudyFile, as_opened: bool = False) -> StudyResults:
    """The caller has passed the unblinding step. `as_opened` undoes corrections of the truth."""
    protocol, log = described_protocol(study), coordinator_log(study, blinded=False)
    truths = original = corrected = case_truths(study)
    if any(isinstance(entry.act, LesionsMended | TruthCorrected) for entry in log):
        original = case_truths(study, as_opened=True)
        truths = original if as_opened else corrected
    breasts = breast_truths(study, as_opened) if protocol.rates_breasts else {}
    with_priors = {number for (number,) in study.rows(_WITH_PRIORS)}
    blacked_out = {image.case for image in noted_images(study) if image.facts.blacked_out}
    cases = tuple(
        CaseFacts(
            number=number,
            truth=truths[number].truth,
            patient=patient,
            covariates=json.loads(covariates),
            lesions=len({lesion.number for lesion in truths[number].lesions}),
            model_scores=json.loads(scores),
            seen_in_training=bool(seen),
            withdrawn=bool(withdrawn),
            breasts=breasts.get(number, {}),
            has_priors=number in with_priors,
            text_blacked_out=number in blacked_out,
        )
        for number, patient, covariates, scores, seen, withdrawn in study.rows(_CASES)
    )
    answers = read_events(study, "kind = 'answer'")
    reads = _reads_by_round(study, protocol, final_answers(answers), truths)
    changed = tuple(number for number in original if original[number] != corrected[number])
    main = {name for (name,) in study.rows("SELECT reader FROM presentations WHERE NOT round")}
    statuses = reader_statuses(study, main_only=True)
    return StudyResults(
        protocol=protocol,
        cases=cases,
        readers=tuple(status for status in statuses if status.name in main),
        reads=tuple(reads[0]),
        log=tuple(log),
        build=stored_build(study),
        audit=stored_audit(study),
        hashes={
            "study": study.id,
            "protocol and truth": "".join(act.fingerprint for act in acts_of(study, Created)),
            "images": _combined([sha256 for (sha256,) in study.rows(_IMAGE_HASHES)]),
            "answers": _combined([event.hash for event in answers]),
        },
        rounds=_rounds(log, reads),
        round_readers=tuple(status.name for status in statuses if status.name not in main),
        corrected_cases=changed,
        before_correction=collect_results(study, True) if changed and not as_opened else None,
    )


def case_counts(study: StudyFile) -> tuple[int, int]:
    """How many cases are analysed, and how many of them are positive."""
    truths = case_truths(study)
    kept = [truths[number].truth for number, *_, withdrawn in study.rows(_CASES) if not withdrawn]
    return len(kept), kept.count(1)


def _rounds(log: Sequence[LogEntry], reads: Mapping[int, Sequence[Read]]) -> tuple[Round, ...]:
    """Two copies of the study may each have added a round of the same number."""
    readers = defaultdict[tuple[int, Purpose], set[str]](set)
    for entry in log:
        if isinstance(act := entry.act, RoundAdded):
            readers[act.round, act.purpose].update(act.readers)
    return tuple(
        Round(number, purpose, tuple(read for read in reads[number] if read.reader in names))
        for (number, purpose), names in sorted(readers.items())
    )


def _reads_by_round(
    study: StudyFile,
    protocol: Protocol,
    standing: Mapping[str, FinalAnswer],
    truths: Mapping[int, CaseTruth],
) -> defaultdict[int, list[Read]]:
    marking = next((question.id for question in protocol.questions if question.kind == "marks"), "")
    reads, depths = defaultdict(list), defaultdict[int, dict[tuple[int, int], float | None]](dict)
    for number, slot, frame, position_mm in study.rows(_DEPTHS):
        depths[number][slot, frame] = position_mm
    for presentation, in_round, reader, modality, number, repeat, position in study.rows(
        _SCORED_PRESENTATIONS
    ):
        if (answer := standing.get(presentation)) is None:
            continue
        response = answer.response
        marks = marks_of(response.answers.get(marking))
        lesions, tolerance = truths[number].lesions, protocol.endpoint.depth_tolerance_mm
        hits = tuple(lesion_hit(mark.shape, lesions, depths[number], tolerance) for mark in marks)
        reads[in_round].append(
            Read(
                reader=reader,
                modality=modality,
                case=number,
                repeat=repeat,
                position=position,
                answers=response.answers,
                rating=protocol.rating(response.answers),
                decision=protocol.decision(response.answers),
                marks=scored_marks(marks, hits),
                hits=hits,
                cannot_assess=response.cannot_assess,
                recognised=response.recognised,
                unseen_steps=response.unseen_steps,
                seconds=answer.seconds,
                versions=answer.versions,
                conflicting=answer.conflicting,
                revised=answer.revised,
                recorded_at=answer.first_at,
            )
        )
    return reads


def _combined(hashes: list[str]) -> str:
    return hashlib.sha256("".join(sorted(hashes)).encode()).hexdigest()
