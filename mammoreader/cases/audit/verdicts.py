"""Deciding, cue by cue, whether the arms differ and whether that must stop the study."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from mammoreader.cases.audit import cues
from mammoreader.cases.audit.cues import Cue
from mammoreader.cases.audit.inputs import REAL, AuditImage
from mammoreader.cases.audit.likeness import alike_pairs
from mammoreader.cases.audit.separation import separation
from mammoreader.imaging.breast import Picture
from mammoreader.study.audit_record import CueKey, CueVerdict

FALSE_BLOCKS = 0.005  # the chance that a fair study is blocked, shared among the tests that block
_BLOCKING_TESTS = 3 + sum(len(cue.gauges) for cue in cues.MEASURED if cue.kind == "format")
_GRID_CUES = ("compression", "resampling", "tartan")


@dataclass(frozen=True)
class ExaminedImage:
    image: AuditImage
    measures: dict[str, float]
    marks: set[CueKey]
    signature: Picture


def alpha_for(generators: int) -> float:
    return FALSE_BLOCKS / (_BLOCKING_TESTS * generators)


def compare_arms(
    real: Sequence[ExaminedImage], synthetic: Sequence[ExaminedImage], alpha: float
) -> list[CueVerdict]:
    verdicts = [_measured(cue, real, synthetic, alpha) for cue in cues.MEASURED]
    if all(each.image.generated and each.image.scale <= 1 for each in synthetic):
        verdicts = [_own_grid(verdict, real, synthetic) for verdict in verdicts]
    if any(each.blocks and each.key in _GRID_CUES for each in verdicts):
        # Blocks and enlarged pixels fray the air's edge too, and one fault should get one name.
        verdicts = [replace(v, blocks=False) if v.key == "blanking" else v for v in verdicts]
    marked = (cues.TEXT, cues.BORDERS, cues.LINES, cues.MARKERS)
    return verdicts + [_marked(cue, real, synthetic, alpha) for cue in marked]


def repeats(examined: Sequence[ExaminedImage]) -> list[CueVerdict]:
    """Duplicates within an arm, and samples that show the tissue of a real image in the study."""
    images = [each.image for each in examined]
    alike = [(images[a], images[b]) for a, b in alike_pairs([each.signature for each in examined])]
    within = [(a, b) for a, b in alike if (a.arm == REAL) == (b.arm == REAL)]
    across = [(a, b) for a, b in alike if (a.arm == REAL) != (b.arm == REAL)]
    return [
        _paired(cues.DUPLICATES, within, "no image appears twice"),
        _paired(cues.SOURCE, across, "no sample shows the tissue of a real image"),
    ]


def trained_on(real: Sequence[ExaminedImage]) -> CueVerdict:
    seen = tuple(each.image.name for each in real if each.image.seen_in_training)
    detail = f"{len(seen)} of {len(real)} real images are known to be in the training set"
    return replace(
        _verdict(cues.TRAINING, None, detail, bool(seen)), flagged=seen, examples=seen[:2]
    )


def _verdict(cue: Cue, arm: str | None, detail: str, found: bool) -> CueVerdict:
    blocks = found and cue.kind == "format"
    return CueVerdict(
        cue.key, cue.title, cue.kind, cue.remedy, arm, detail, found, blocks, fine=cue.fine
    )


def _values(arm: Sequence[ExaminedImage], key: str) -> Picture:
    return np.array([each.measures[key] for each in arm])


def _measured(
    cue: Cue, real: Sequence[ExaminedImage], synthetic: Sequence[ExaminedImage], alpha: float
) -> CueVerdict:
    candidates = []
    for gauge in cue.gauges:
        ours, theirs = _values(real, gauge.key), _values(synthetic, gauge.key)
        # Differences far below the floor count as ties, or traces that nobody sees would score 1.
        step = gauge.floor / 2
        test = separation(np.rint(ours / step), np.rint(theirs / step))
        lead = float(theirs.mean() - ours.mean())
        found = test.p < alpha and abs(lead) >= gauge.floor
        means = (gauge.pattern.format(values.mean()) for values in (ours, theirs))
        detail = "{}: real {}, synthetic {}".format(gauge.wording, *means)
        slight = test.p < alpha and not found
        if slight:
            detail += "; too slight to see"
        examples = (
            real[int(np.argmin(lead * ours))].image.name,
            synthetic[int(np.argmax(lead * theirs))].image.name,
        )
        verdict = _verdict(cue, synthetic[0].image.arm, detail, found)
        auc = None if slight else test.auc
        candidates.append(replace(verdict, examples=examples, auc=auc, p=test.p))
    return max(candidates, key=lambda verdict: (verdict.found, verdict.auc or 0))


def _own_grid(
    verdict: CueVerdict, real: Sequence[ExaminedImage], synthetic: Sequence[ExaminedImage]
) -> CueVerdict:
    """A grid in images that were never saved or enlarged is content, not format."""
    if verdict.key not in _GRID_CUES or not verdict.found:
        return verdict
    key = next(cue for cue in cues.MEASURED if cue.key == verdict.key).gauges[0].key
    if _values(synthetic, key).mean() < _values(real, key).mean():
        return verdict
    remedy = "This grid is the generator's own. Report it, or train a better generator."
    return replace(verdict, kind="content", blocks=False, remedy=remedy)


def _marked(
    cue: Cue, real: Sequence[ExaminedImage], synthetic: Sequence[ExaminedImage], alpha: float
) -> CueVerdict:
    ours, theirs = ([cue.key in each.marks for each in arm] for arm in (real, synthetic))
    flagged = tuple(each.image.name for each in (*real, *synthetic) if cue.key in each.marks)
    test = separation(np.array(ours, float), np.array(theirs, float))
    detail = (
        f"on {sum(ours)} of {len(ours)} real and {sum(theirs)} of {len(theirs)} synthetic images"
    )
    verdict = _verdict(cue, synthetic[0].image.arm, detail, bool(flagged))
    # A mark that both arms carry about equally often tells a reader nothing.
    tells = any(ours) != any(theirs) or test.p < alpha
    return replace(
        verdict,
        blocks=verdict.blocks and tells,
        auc=test.auc,
        p=test.p,
        flagged=flagged,
        examples=flagged[:2],
    )


def _paired(cue: Cue, pairs: list[tuple[AuditImage, AuditImage]], otherwise: str) -> CueVerdict:
    detail = f"pairs that show the same tissue: {len(pairs)}" if pairs else otherwise
    flagged = tuple(image.name for pair in pairs for image in pair)
    return replace(_verdict(cue, None, detail, bool(pairs)), flagged=flagged, examples=flagged[:2])
