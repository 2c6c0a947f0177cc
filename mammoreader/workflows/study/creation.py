"""Building a study from a protocol."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from mammoreader import __version__
from mammoreader.cases.arm_cases import draft_arm_study
from mammoreader.cases.diagnostic_cases import draft_diagnostic_study
from mammoreader.cases.models import weights_hashes
from mammoreader.errors import UserError
from mammoreader.outputs import refuse_existing
from mammoreader.progress import Progress, silent
from mammoreader.study.audit_gate import open_cues
from mammoreader.study.audit_record import noted_images
from mammoreader.study.blinding import passphrase_record
from mammoreader.study.creation import write_study
from mammoreader.study.linkage import linkage_path
from mammoreader.study.protocol import Protocol
from mammoreader.study.protocol_file import load_protocol, make_protocol, protocol_settings
from mammoreader.study.study_file import StudyFile

Place = str | Path

_CASES_SHARING_AN_IMAGE = """
SELECT DISTINCT group_concat(DISTINCT number) FROM case_images NATURAL JOIN truth
GROUP BY image_id HAVING count(DISTINCT number) > 1
"""


@dataclass(frozen=True)
class CreatedStudy:
    """`left_out` names each unusable file and why. `blocked_by` lists the audit's blocking cues."""

    path: Path
    linkage: Path
    cases: int
    readers: tuple[str, ...]
    seed: int
    build: Mapping[str, Any]
    left_out: tuple[str, ...]
    blocked_by: tuple[str, ...]
    summary: str = ""
    """How a diagnostic study's truth was read."""
    caution: str = ""


def create_study(
    path: Place,
    protocol: Protocol | Mapping[str, Any] | Place | None = None,
    *,
    real: Place | None = None,
    synthetic: Place | None = None,
    readers: str | Sequence[str] | None = None,
    count: int | None = None,
    seed: int | None = None,
    passphrase: str | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> CreatedStudy:
    """Build a study from a protocol, its settings or its file; by default the 80-image study.

    `real`, `synthetic`, `readers`, `count` (of each arm) and `seed` override the protocol.
    """
    path = Path(path)
    for output in (path, linkage_path(path)):
        refuse_existing(output, force)
    settings = protocol_settings(_as_protocol(protocol))
    if isinstance(readers, str):
        readers = [name for name in readers.split(",") if name.strip()]
    arms = {"real": real, "synthetic": synthetic, "real_count": count, "synthetic_count": count}
    if settings["design"] == "diagnostic" and any(arms.values()):
        raise UserError("A diagnostic study has no arms: its cases come from cases.source.")
    settings["cases"] |= {key: value for key, value in arms.items() if value is not None}
    settings["readers"] = list(settings["readers"] if readers is None else readers)
    settings["seed"] = settings.get("seed", secrets.randbits(63)) if seed is None else seed
    final = make_protocol(settings)
    if not final.readers:
        raise UserError("Name the readers: --readers a,b,c, or readers in the protocol.")

    draft = (draft_arm_study if final.has_arms else draft_diagnostic_study)(final, progress)
    _check_schedule_fits(final, sum(not case.warm_up for case in draft.cases))
    build = {**draft.build, "software": f"mammoreader {__version__}"}
    build["weights"] = weights_hashes(final)
    records = {"build": build, "audit": draft.audit}
    if passphrase:
        records["passphrase"] = passphrase_record(passphrase)
    study = write_study(path, final, draft.cases, records, force, progress)
    return CreatedStudy(
        path=path,
        linkage=linkage_path(path),
        cases=len(draft.cases),
        readers=final.readers,
        seed=settings["seed"],
        build=build,
        left_out=tuple(draft.left_out),
        blocked_by=tuple(open_cues(study).values()),
        summary=draft.summary,
        caution="" if final.has_arms else " ".join(_cautions(study)),
    )


def _cautions(study: StudyFile) -> Iterator[str]:
    """What is known of a diagnostic study only once its images have been opened."""
    ((seen,),) = study.rows("SELECT count(*) FROM truth WHERE seen_in_training AND NOT warm_up")
    if seen:
        yield f"The model was trained on {seen} of the cases, which flatters it."
    if written := sorted({each.case for each in noted_images(study) if each.facts.blacked_out}):
        listed = ", ".join(map(str, written[:20])) + (" and more" if len(written) > 20 else "")
        yield (
            f"Text over the breast was blacked out in case{'s' * (len(written) > 1)} {listed}. "
            "Check that no finding is hidden."
        )
    if shared := study.rows(_CASES_SHARING_AN_IMAGE):
        groups = "; ".join(numbers[:60] for (numbers,) in shared[:10])
        yield (
            f"Some cases hold the very same image, so they are not independent (cases {groups}). "
            "The linkage file names their sources; withdraw the repeats."
        )


def _as_protocol(protocol: Protocol | Mapping[str, Any] | Place | None) -> Protocol:
    if isinstance(protocol, msgspec.Struct):
        return protocol
    if isinstance(protocol, str | Path):
        return load_protocol(protocol)
    return make_protocol(protocol or {"template": "real-or-synthetic"})


def _check_schedule_fits(protocol: Protocol, cases: int) -> None:
    rules = protocol.reading
    if cases < rules.groups:
        raise UserError(f"reading.groups: {cases} cases cannot make {rules.groups} groups.")
    if rules.repeats > cases // rules.groups:
        raise UserError(f"reading.repeats: a reader has only {cases // rules.groups} cases.")
