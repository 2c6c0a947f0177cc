"""Building a study from a protocol, and seeing first what its source holds."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from mammoreader import __version__
from mammoreader.cases.instruction_text import screened_pictures
from mammoreader.cases.planning import plan_cases
from mammoreader.cases.survey import Survey
from mammoreader.errors import UserError
from mammoreader.outputs import refuse_existing
from mammoreader.progress import Progress, silent
from mammoreader.study.audit_gate import open_cues
from mammoreader.study.blinding import passphrase_record
from mammoreader.study.cautions import cautions
from mammoreader.study.creation import write_study
from mammoreader.study.linkage import linkage_path
from mammoreader.study.protocol import Protocol
from mammoreader.study.protocol_file import load_protocol, make_protocol, protocol_settings
from mammoreader.study.text_queue import waiting

Place = str | Path
AnyProtocol = Protocol | Mapping[str, Any] | Place | None

_MISMATCH_REMEDY = (
    "Readers could tell the arms apart by that. Build again from a set that has those, or from a "
    "generator, which draws a match for each real image."
)


@dataclass(frozen=True)
class CreatedStudy:
    """`left_out` names each unusable file and why. `blocked_by` lists the audit's blocking cues."""

    path: Path
    linkage: Path
    cases: int
    readers: tuple[str, ...]
    seed: int
    build: Mapping[str, Any]
    """The build record, as JSON would hold it."""
    left_out: tuple[str, ...]
    blocked_by: tuple[str, ...]
    survey: Survey
    summary: str = ""
    """How a diagnostic study's truth was read."""
    caution: str = ""
    text_queue: int = 0
    """How many items must be cleared there before anyone reads."""


def survey_study(
    protocol: AnyProtocol = None,
    *,
    real: Place | None = None,
    synthetic: Place | None = None,
    count: int | None = None,
    seed: int | None = None,
    progress: Progress = silent,
) -> Survey:
    """What `create_study` would understand of the source, from its headers. Nothing is written."""
    return plan_cases(_overridden(protocol, real, synthetic, None, count, seed), progress).survey


def create_study(
    path: Place,
    protocol: AnyProtocol = None,
    *,
    real: Place | None = None,
    synthetic: Place | None = None,
    readers: str | Sequence[str] | None = None,
    count: int | None = None,
    seed: int | None = None,
    passphrase: str | None = None,
    force: bool = False,
    surveyed: Callable[[Survey], object] = lambda survey: None,
    progress: Progress = silent,
) -> CreatedStudy:
    """Build a study from a protocol, its settings or its file; by default the 80-image study.

    `real`, `synthetic`, `readers`, `count` (of each arm) and `seed` override the protocol.
    `surveyed` is told what was understood of the source, before any case is made.
    """
    path = Path(path)
    for output in (path, linkage_path(path)):
        refuse_existing(output, force)
    asked = _overridden(protocol, real, synthetic, readers, count, seed)
    if not asked.readers:
        raise UserError("Name the readers: --readers a,b,c, or readers in the protocol.")
    pictures, of_pictures = screened_pictures(asked.instructions)
    plan = plan_cases(asked, progress)
    surveyed(plan.survey)
    draft = plan.draft(progress)
    build = msgspec.structs.replace(draft.build, software=f"mammoreader {__version__}")
    records: dict[str, object] = {"build": build, "audit": draft.audit}
    if draft.examinations:
        records["examinations"] = draft.examinations
    if passphrase:
        records["passphrase"] = passphrase_record(passphrase)
    study = write_study(path, plan.protocol, draft.cases, records, force, progress, pictures)
    found = () if asked.study_design.has_arms else cautions(study)
    mismatch = [build.mismatch, _MISMATCH_REMEDY] if build.unmatched else []
    return CreatedStudy(
        path=path,
        linkage=linkage_path(path),
        cases=len(draft.cases),
        readers=asked.readers,
        seed=asked.seed or 0,
        build=msgspec.to_builtins(msgspec.structs.asdict(build)),
        left_out=tuple(map(str, draft.left_out)),
        blocked_by=tuple(open_cues(study).values()),
        survey=plan.survey,
        text_queue=len(waiting(study)),
        summary=plan.survey.truth,
        caution=" ".join([*found, *mismatch, *plan.survey.cautions, *of_pictures]),
    )


def _overridden(
    protocol: AnyProtocol,
    real: Place | None,
    synthetic: Place | None,
    readers: str | Sequence[str] | None,
    count: int | None,
    seed: int | None,
) -> Protocol:
    if isinstance(protocol, str | Path):
        protocol = load_protocol(protocol)
    elif not isinstance(protocol, Protocol):
        protocol = make_protocol(protocol or {"template": "real-or-synthetic"})
    arms = {"real": real, "synthetic": synthetic, "real_count": count, "synthetic_count": count}
    if any(arms.values()) and not protocol.study_design.has_arms:
        raise UserError("A diagnostic study has no arms: its cases come from cases.source.")
    if isinstance(readers, str):
        readers = [name for name in readers.split(",") if name.strip()]
    settings = protocol_settings(protocol)
    settings["cases"] |= {key: value for key, value in arms.items() if value is not None}
    settings["readers"] = list(protocol.readers if readers is None else readers)
    settings["seed"] = settings.get("seed", secrets.randbits(63)) if seed is None else seed
    return make_protocol(settings)
