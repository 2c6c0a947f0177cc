"""A built study's protocol: giving it back, its plan for registration, and its authors' texts."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from mammoreader.outputs import new_file, write_file
from mammoreader.report.document import Document
from mammoreader.study.blinding import still_blind
from mammoreader.study.build_record import stored_build
from mammoreader.study.description import describe, described_protocol
from mammoreader.study.instructions import with_pictures_at
from mammoreader.study.pictures import instruction_pictures
from mammoreader.study.protocol import NAME_AGAIN, Protocol
from mammoreader.study.protocol_file import load_protocol, protocol_text
from mammoreader.study.recording import open_restored
from mammoreader.study.reporting import Reporting
from mammoreader.study.study_file import StudyFile

_ADVICE = (
    "A study keeps no paths. To start the next study from this protocol, name its images under",
    "[cases], and any model or generator of your own, and revise the readers and [reporting].",
)


def study_protocol(
    path: str | Path, out: str | Path | None = None, force: bool = False
) -> Protocol:
    """The study's protocol, to register or to start the next study from.

    `out` saves it as TOML, with any pictures of its instructions in a folder beside it. It has no
    seed: that would give the truth's order away, and repeat it in the next study.
    """
    study = open_restored(path, "study", "backup")
    frozen = described_protocol(study)
    protocol = _as_a_start(study, frozen)
    if out is None:
        return _with_pictures_at(protocol, lambda name: NAME_AGAIN)
    seed = "is withheld until all have read" if still_blind(study) else f"was {frozen.seed}"
    built = f"The protocol of a study built on {study.created_at[:10]}. Its seed {seed}."
    with new_file(Path(out), force) as scratch:
        folder = _save_pictures(study, Path(out), force)
        saved = _with_pictures_at(protocol, lambda name: f"{folder.name}/{name}")
        scratch.write_text(protocol_text(saved, (built, *_ADVICE)), encoding="utf-8")
    return _with_pictures_at(protocol, lambda name: str(folder / name))


def next_protocol(path: Path) -> Protocol:
    """For the wizard, which needs the pictures as files: they are put beside the study."""
    study = open_restored(path, "study", "backup")
    protocol = _as_a_start(study, described_protocol(study))
    folder = _save_pictures(study, path, force=False)
    return _with_pictures_at(protocol, lambda name: str(folder / name))


def _as_a_start(study: StudyFile, frozen: Protocol) -> Protocol:
    """A modality that names no model gets today's, so any other must be named again.

    Release 0.1.0 did not note that a model was the user's own, but it kept the weights' hash.
    """
    from mammoreader.cases.model_aids import aid_weights

    unnamed = tuple(each for each in frozen.modalities if not each.model)
    shipped, used = aid_weights(replace(frozen, modalities=unnamed)), stored_build(study).weights
    others = {name for name, weights in shipped.items() if used.get(name, weights) != weights}
    modalities = tuple(
        replace(each, model=NAME_AGAIN) if each.name in others else each
        for each in frozen.modalities
    )
    return replace(frozen.asking_for_paths(), seed=None, modalities=modalities)


def _save_pictures(study: StudyFile, beside: Path, force: bool) -> Path:
    folder = beside.with_name(f"{beside.stem}-pictures")
    for name, picture in instruction_pictures(study).items():
        file = folder / Path(name).name
        if not (file.is_file() and file.read_bytes() == picture):
            write_file(file, picture, force)
    return folder


def _with_pictures_at(protocol: Protocol, place: Callable[[str], str]) -> Protocol:
    return replace(protocol, instructions=with_pictures_at(protocol.instructions, place))


def describe_study(path: str | Path, **texts: str) -> Reporting:
    """Give or change texts for the report, by their keys under [reporting]. Each is logged."""
    study = open_restored(path, "study")
    describe(study, texts)
    return described_protocol(study).reporting


def plan_document(source: str | Path | Protocol) -> Document:
    """The plan of a study, or of a protocol not yet built. It tells nothing of the truth."""
    from mammoreader.databases import is_study_file
    from mammoreader.report.content.registration import Frozen, registration_plan
    from mammoreader.study.acts import coordinator_log
    from mammoreader.study.status import opened_at

    if isinstance(source, Protocol):
        return registration_plan(source)
    if not is_study_file(Path(source)):
        return registration_plan(load_protocol(source))
    study = open_restored(source, "study", "backup")
    frozen = Frozen(opened_at(study), coordinator_log(study))
    return registration_plan(described_protocol(study), frozen)


def write_plan(source: str | Path | Protocol, out: str | Path, force: bool = False) -> Path:
    """Write the plan for registration as Word, PDF or HTML."""
    from mammoreader.report.writing import write_document

    write_document(plan_document(source), Path(out), force)
    return Path(out)
