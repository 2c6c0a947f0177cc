"""Who read, and which cases."""

from collections import Counter
from statistics import median
from typing import TYPE_CHECKING

from mammoreader.analysis.results import Analysis
from mammoreader.analysis.subgroups import case_characteristics
from mammoreader.phrases import capital, counted, listed
from mammoreader.report.content import flow
from mammoreader.report.content.authors import applies
from mammoreader.report.document import Block, gap, prose, table
from mammoreader.report.numbering import see

if TYPE_CHECKING:
    from mammoreader.study.results import StudyResults


def participants(analysis: Analysis) -> list[Block]:
    study, characteristics = analysis.data.study, _cases_table(analysis)
    wanted = (
        "the stage or size of the disease in positive cases, and the diagnoses in negative ones"
    )
    if "age" not in analysis.data.covariates:
        wanted = f"the patients’ ages, {wanted}"
    clinical = applies(study.protocol if study else None, "reference_standard")
    return [
        *prose(
            f"{size(analysis)}{see('flow', 'cases')}.",
            _ages(analysis),
            gap(wanted) * clinical,
        ),
        *prose(*_readers(study) if study else ()),
        *flow.flow_figure(analysis),
        *characteristics,
    ]


def size(analysis: Analysis) -> str:
    """A sentence without its full stop."""
    counts, design = analysis.counts, analysis.data.design
    negative, positive = design.class_names
    noun = "pair" if design.is_paired else analysis.data.unit
    text = f"{counted(counts.readers, 'reader')} read {counted(counts.cases, noun)}"
    if design.has_classes and counts.positive + counts.negative:
        unknown = counts.cases - counts.positive - counts.negative
        classes = f"{counts.positive:,} {positive}, {counts.negative:,} {negative}"
        text += f" ({classes}{f', {unknown:,} of unknown truth' * bool(unknown)})"
    if counts.patients < counts.cases:
        text += f" from {counted(counts.patients, 'patient')}"
    if counts.modalities > 1:
        text += f" in {counts.modalities} modalities"
    text = f"In all, {text}, and {counted(counts.reads, 'read was', 'reads were')} analysed"
    crossed = counts.reads == counts.readers * counts.cases * counts.modalities
    return text if crossed else f"{text}; not every reader rated every case"


def reading_period(study: "StudyResults") -> str:
    """Such as "from 2027-01-04 to 2027-02-01"; empty if it is not known."""
    days = [read.recorded_at[:10] for read in study.reads if read.recorded_at]
    if not days:
        return ""
    return f"on {days[0]}" if min(days) == max(days) else f"from {min(days)} to {max(days)}"


def _readers(study: "StudyResults") -> list[str]:
    readers = [reader for reader in study.readers if not reader.withdrawn]
    period = reading_period(study)
    sentences = [f"Reading took place {period}." * bool(period)]
    years = [each.experience.years for each in readers if each.experience.years is not None]
    if years:
        who = "The readers" if readers[1:] else "The reader"
        if len(years) < len(readers):
            who = f"The {counted(len(years), 'reader')} who reported it"
        spread = f"a median of {median(years):g} (range {min(years)} to {max(years)})"
        amount = spread if len(set(years)) > 1 else str(years[0])
        sentences.append(f"{who} had {amount} years of experience{see('readers')}.")
    else:
        sentences.append(gap("the readers’ qualifications and years of experience"))
    if roles := Counter(each.experience.role for each in readers if each.experience.role):
        sentences.append(
            f"They gave their roles as {listed([f'{role} ({n})' for role, n in roles.items()])}."
        )
    if study.protocol.reading.display_check != "off":
        passed = sum(reader.display_check == "passed" for reader in readers)
        sentences.append(f"The display check was passed by {passed} of {len(readers)}.")
    return sentences


def _ages(analysis: Analysis) -> str:
    texts = analysis.data.covariates.get("age", ())
    ages = [float(text) for text in texts if text.replace(".", "", 1).isdecimal()]
    if len(ages) < 2:
        return ""
    known = f", known for {counted(len(ages), 'case')}," * (len(ages) < len(texts))
    return (
        f"The median age{known} was {median(ages):g} years (range {min(ages):g} to {max(ages):g})."
    )


def _cases_table(analysis: Analysis) -> list[Block]:
    data = analysis.data
    positives = int(data.ratings.truth.sum())
    negatives = len(data.ratings.cases) - positives
    by_class = data.counted_by_class

    def cells(negative: int, positive: int) -> list[str]:
        pairs = [(positive, positives), (negative, negatives)] * by_class
        pairs.append((negative + positive, negatives + positives))
        return [f"{count:,} ({count / whole:.0%})" if whole else "" for count, whole in pairs]

    levels: dict[str, list[tuple[str, int, int]]] = {}
    for covariate, level, negative_count, positive_count in case_characteristics(data):
        levels.setdefault(covariate, []).append((level, negative_count, positive_count))
    rows = []
    for covariate, own in levels.items():
        if covariate == "generator" and len(own) == 1:
            continue
        unknown = negatives - sum(each[1] for each in own), positives - sum(each[2] for each in own)
        blank = "does not apply" if covariate == "generator" else "not known"
        for place, (level, *counts) in enumerate(own + [(blank, *unknown)] * any(unknown)):
            rows.append(["" if place else capital(covariate), level, *cells(*counts)])
    negative, positive = data.design.class_names
    columns = [(positive, positives), (negative, negatives)] * by_class
    columns.append(("all", positives + negatives))
    header = ["Characteristic", "Level", *(f"{capital(name)} (n = {n:,})" for name, n in columns)]
    return table("Characteristics of the cases", header, rows, name="cases")
