"""Each breast as a case of its own, in a study whose readers rate the two apart."""

from dataclasses import replace

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.phrases import counted
from mammoreader.stats.ratings import Floats, Ratings
from mammoreader.study.results import StudyResults

_SIDES = ("R", "L")


def by_breast(data: ReaderData, study: StudyResults) -> ReaderData:
    """A patient's breasts are resampled together. Marks and models' scores stay with the cases."""
    protocol, axes = study.protocol, data.ratings
    names = (axes.modalities, axes.readers, axes.cases)
    places = [{name: at for at, name in enumerate(axis)} for axis in names]
    ratings, decisions, declined = np.full((3, *axes.values.shape, len(_SIDES)), np.nan)
    asked = {
        side: [each.id for each in protocol.questions if each.breast == side] for side in _SIDES
    }
    for read in (read for read in study.reads if not read.repeat):
        cell = places[0][read.modality], places[1][read.reader], places[2][str(read.case)]
        for number, side in enumerate(_SIDES):
            place = (*cell, number)
            if read.cannot_assess:
                declined[place] = 1
            elif any(read.answers.get(question) is not None for question in asked[side]):
                declined[place] = 0
                ratings[place] = protocol.rating(read.answers, side)
                decisions[place] = protocol.decision(read.answers, side)
    facts = {str(case.number): case for case in study.cases}
    rated = (declined == 0).any(axis=(0, 1))
    known = np.array([[side in facts[case].breasts for side in _SIDES] for case in axes.cases])
    unknown = rated & ~known.reshape(rated.shape) & data.ratings.truth[:, None]
    owners, sides = np.nonzero(rated & ~unknown)
    pairs = [(axes.cases[case], _SIDES[side]) for case, side in zip(owners, sides, strict=True)]
    truths = [facts[case].breasts.get(side) for case, side in pairs]

    def of(values: Floats) -> Ratings:
        cases = tuple(f"{case} {side}" for case, side in pairs)
        truth = np.array([each == 1 for each in truths], bool)
        own = values[:, :, owners, sides]
        return Ratings(axes.modalities, axes.readers, cases, truth, own, axes.units[owners])

    notes = ["Each breast is analysed as a case, with a patient’s breasts as one cluster."]
    decided = data.decisions if protocol.decides_breasts else None
    if data.decisions and not decided:
        notes.append("The decision was given for the whole case, so its measures are by case.")
    if unknown.any():
        notes.append(
            f"Left out for lack of a side to the cancer: {counted(int(unknown.sum()), 'breast')} "
            "of positive cases. With the unit set to case, they count."
        )
    seconds = data.seconds and of(np.repeat(data.seconds.values[..., None], 2, axis=3))
    if seconds:
        # The time is the case's, and counts once.
        seconds.values[:, :, 1:][:, :, np.diff(owners) == 0] = np.nan
    return replace(
        data,
        ratings=of(ratings),
        truth_known=np.array([each is not None for each in truths], bool),
        decisions=decided and of(decisions),
        declined=of(declined),
        seconds=seconds,
        marks=None,
        model_scores={},
        covariates={
            name: [texts[case] for case in owners.tolist()]
            for name, texts in data.covariates.items()
        },
        notes=[*data.notes, *notes],
        unit="breast",
    )
