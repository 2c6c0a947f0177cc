"""Model findings, fixed into a study when it is built so that every reader sees the same."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from mammoreader.collection.assembly import Collection
from mammoreader.collection.patients import CollectedImage, ModelFinding
from mammoreader.errors import UserError
from mammoreader.imaging.annotations import Annotation, Drawable
from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.overlay_files import read_overlay
from mammoreader.imaging.shapes import Shape
from mammoreader.study.drafts import Aid
from mammoreader.study.protocol import Modality, Protocol

_NOTHING = "The model marks nothing."


class Examined(NamedTuple):
    """`mammogram` is as the viewer has it: a model would take a blanked edge for a finding."""

    slot: int
    image: CollectedImage
    mammogram: Mammogram


class Aided(NamedTuple):
    aids: list[Aid]
    score: float | None = None
    seen_in_training: bool = False


def with_findings_settled(protocol: Protocol, collection: Collection) -> Protocol:
    """With "auto" made the table's findings, if it has any, or else the classifier's."""
    has_own = bool({"findings", "score"} & collection.account.faults.keys()) or any(
        image.findings or image.score is not None for image in collection.images
    )
    modalities = tuple(
        replace(each, findings="table" if has_own and not each.model else "classifier")
        if each.findings == "auto"
        else each
        for each in protocol.modalities
    )
    settled = replace(protocol, modalities=modalities)
    if settled.shows_own_findings:
        collection.require("findings", "score")
        if not has_own:
            source = protocol.cases.source
            raise UserError(f"{source} needs a findings or a score column, with values.")
    return settled


def aids_for(modality: Modality, shown: Sequence[Examined]) -> Aided:
    """What a modality shows with a case's current images."""
    if modality.findings == "table":
        return _from_table(modality, shown)
    routine = [each for each in shown if not each.image.source.kinds]
    if not routine:
        return Aided([Aid(modality.name, "The model reads routine views, and this case has none.")])
    return (_from_bac if modality.findings == "bac" else _from_classifier)(modality, routine)


def aid_weights(protocol: Protocol) -> dict[str, str]:
    hashes = {}
    for modality in protocol.modalities:
        if modality.findings == "classifier":
            from mammoreader.engines.classify.classifier import open_classifier

            hashes[modality.name] = open_classifier(modality.model or None).folder.weights_hash
        elif modality.findings == "bac":
            from mammoreader.engines.bac.model import load_model

            hashes[modality.name] = load_model(modality.model or None).folder.weights_hash
    return hashes


def _from_table(modality: Modality, shown: Sequence[Examined]) -> Aided:
    aids = [
        Aid(modality.name, slot=each.slot, finding=drawn)
        for each in shown
        for finding in each.image.findings
        if (drawn := _drawable(finding, each))
    ]
    scores = [each.image.score for each in shown if each.image.score is not None]
    if not scores:
        found = (finding for each in shown for finding in each.image.findings)
        scores = [finding.score for finding in found if finding.score is not None]
    score = max(scores, default=None)
    note = "" if aids else _NOTHING
    if score is not None:
        note = f"Model score: {score:g}"
    return Aided([*aids, Aid(modality.name, note)], score)


def _drawable(finding: ModelFinding, on: Examined) -> Drawable | None:
    """None for an empty mask."""
    where, region, (rows, columns) = on.image.where, finding.region, on.mammogram.shape
    if isinstance(region, Shape):
        x, y = region.centre
        if not (0 <= x < columns and 0 <= y < rows):
            raise UserError(f"{where}: a finding's circle is outside the image.")
        drawn: Drawable = Annotation(region)
    else:
        try:
            drawn = read_overlay(region, (rows, columns))
        except UserError as error:
            raise UserError(f"{where}: {error}") from None
    if not isinstance(drawn, Annotation):
        return drawn
    if finding.frame is None and on.image.source.frames > 1:
        raise UserError(f"{where}: a finding in a stack needs its finding frame, counted from 1.")
    if (finding.frame or 0) >= on.image.source.frames:
        raise UserError(f"{where}: a finding's frame is past the image's last.")
    shape = replace(drawn.shape, frame=finding.frame or 0)
    return None if shape.is_empty else Annotation(shape, score=finding.score)


def _from_classifier(modality: Modality, shown: Sequence[Examined]) -> Aided:
    """A case's score is its worse breast's; where no breast has one, its worst view's."""
    from mammoreader.engines.breast_view import breast_view
    from mammoreader.engines.classify import wording
    from mammoreader.engines.classify.breasts import side_scores
    from mammoreader.engines.classify.classifier import open_classifier

    classifier = open_classifier(modality.model or None)
    opinions = [classifier.examine(each.mammogram) for each in shown]
    scored = list(zip(shown, opinions, strict=True))
    aids = [
        Aid(modality.name, slot=each.slot, finding=finding)
        for each, opinion in scored
        if opinion.score is not None
        for finding in (opinion.steps.findings if opinion.regions is None else opinion.regions)
    ]
    views = [breast_view(display_bytes(each.mammogram)) for each in shown]
    seen = any(classifier.has_seen(views))
    scores = [opinion.score for opinion in opinions if opinion.score is not None]
    if not scores:
        return Aided(
            [Aid(modality.name, f"The model gives no score: {opinions[0].reason}")], None, seen
        )
    sides = side_scores((each.image.source, opinion.score) for each, opinion in scored)
    is_whole = sides.keys() == {each.image.source.laterality for each in shown}
    score = max(sides.values()) if is_whole else max(scores)
    amounts = wording.breasts_text(sides, 100) if is_whole else f"{100 * score:.0f}"
    note = f"Model's suspicion of {wording.target_words(classifier.target)}: {amounts} of 100."
    if len(scores) < len(shown):
        note += f" It could judge only {len(scores)} of the {len(shown)} views."
    if not aids and any(opinion.regions is not None for opinion in opinions):
        note += f" {wording.NO_REGION}."
    return Aided([*aids, Aid(modality.name, note)], score, seen)


def _from_bac(modality: Modality, shown: Sequence[Examined]) -> Aided:
    """The overlay alone: a suggested grade would be copied, and the study would measure that."""
    from mammoreader.engines.bac.finding import Declined, find_bac

    aids, grades = [], []
    for slot, image, mammogram in shown:
        try:
            found = find_bac(mammogram, model=modality.model or None)
        except Declined as declined:
            hint = "" if mammogram.spacing_mm else " The case table can have a spacing column (mm)."
            raise UserError(f"{image.where}: no overlay, as {declined.reason}.{hint}") from None
        grades.append(found.burden.grade)
        if found.burden.present:
            aids.append(Aid(modality.name, slot=slot, finding=Annotation(Shape.mask(found.mask))))
    note = "The model's findings are outlined." if aids else _NOTHING
    return Aided([*aids, Aid(modality.name, note)], float(max(grades)))
