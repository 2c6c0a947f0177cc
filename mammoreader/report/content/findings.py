"""The results in prose, topic by topic, each with its tables and figures."""

from collections.abc import Sequence
from typing import NamedTuple

from mammoreader.analysis.amounts import PERCENTAGES, amount, p_clause
from mammoreader.analysis.results import Analysis
from mammoreader.phrases import called, capital, counted, listed
from mammoreader.report.content import detail_tables, reader_tables, result_tables
from mammoreader.report.content.curve_figures import KINDS, ROC_KINDS, curve_figure, kind_of
from mammoreader.report.content.interval_figures import (
    IntervalRow,
    differences_figure,
    forest_figure,
    intervals_figure,
)
from mammoreader.report.content.labels import (
    adjusted_clause,
    difference_in_words,
    in_main_comparison,
    in_words,
    interval_label,
    within,
)
from mammoreader.report.document import Block, Paragraph, prose
from mammoreader.report.numbering import named, see
from mammoreader.report.style import BLUE
from mammoreader.stats.inference import Estimate
from mammoreader.study.measures import OF_MARKS

_IN_PROSE = (
    *("auc", "empirical_auc", "accuracy", "sensitivity", "specificity"),
    *("decided_sensitivity", "decided_specificity"),
)
_MOST_READERS_IN_TEXT = 12


class ResultTopic(NamedTuple):
    """`main` goes in the paper's results and `more` in its supplement, under the same title."""

    title: str
    main: Sequence[Block]
    more: Sequence[Block] = ()


def conclusion_blocks(analysis: Analysis) -> list[Block]:
    later = [analysis.post_hoc.statement] if analysis.post_hoc else []
    notes = (Paragraph(note, "note") for note in (*later, *analysis.notes))
    return [Paragraph(analysis.conclusion, "conclusion"), *notes]


def measure_sentence(analysis: Analysis, measure: str) -> str:
    """A secondary measure in each modality, with the planned difference."""
    found, name = analysis.headlines[measure], analysis.name_of(measure)
    name = name if measure == "reading_time" else f"mean {name}"
    if found.difference is None or analysis.plan.compare is None:
        values = [
            in_words(analysis, measure, mean) + within(analysis, modality)
            for modality, mean in found.per_modality.items()
            if mean.estimate is not None
        ]
        return f"The {name} was {listed(values)}." if values else ""
    if found.difference.estimate is None:
        return ""
    unit = " s" * (measure == "reading_time")
    new, reference = (
        amount(measure, found.per_modality[each].estimate) + unit + within(analysis, each)
        for each in analysis.plan.compare
    )
    test = adjusted_clause(analysis, measure)
    gap = difference_in_words(analysis, measure, found.difference, test)
    return f"The {name} was {new} and {reference} ({gap})."


def secondary_measures(analysis: Analysis, among: Sequence[str]) -> list[str]:
    """Those that were computed, and that no endpoint has told of."""
    told = {each.name for each in in_main_comparison(analysis)}
    return [
        name for name in among if name in analysis.measures and analysis.name_of(name) not in told
    ]


def main_results(analysis: Analysis, confusion: Sequence[Block]) -> ResultTopic:
    kind = kind_of(analysis.plan)
    others = [measure_sentence(analysis, name) for name in secondary_measures(analysis, _IN_PROSE)]
    if analysis.primary and analysis.primary.modalities[2:]:
        others.insert(0, measure_sentence(analysis, analysis.plan.measure))
    curves = f", and {named(kind)} the curves" * (kind in analysis.curves)
    endpoints = f", {named('endpoints')} the endpoints" * (len(analysis.endpoints) > 1)
    opening = f"{named('overall')} gives each measure{endpoints}{curves}."
    main = [
        *conclusion_blocks(analysis),
        *prose(opening * bool(analysis.measures), *others, _counts_right(analysis)),
        *result_tables.overall_table(analysis),
        *result_tables.endpoints_table(analysis),
        *curve_figure(analysis, kind),
    ]
    more = [
        *result_tables.tests_table(analysis),
        *result_tables.standard_table(analysis),
        *result_tables.components_table(analysis),
        *(block for each in ROC_KINDS if each != kind for block in curve_figure(analysis, each)),
        *detail_tables.fits_table(analysis),
        *confusion,
    ]
    return ResultTopic("Main results", main, more)


def _counts_right(analysis: Analysis) -> str:
    parts = []
    for modality, found in analysis.confusion.items():
        right, reads = found.true_positive + found.true_negative, sum(vars(found).values())
        parts += [f"{right:,} of {counted(reads, 'read')}{within(analysis, modality)}"] * bool(
            reads
        )
    return f"The decision was right in {listed(parts)}{see('decisions')}." if parts else ""


def individual_readers(analysis: Analysis) -> ResultTopic:
    tables, title = reader_tables.reader_tables(analysis), "Individual readers"
    if reader_tables.needs_side_by_side(analysis):
        tables = [*reader_tables.side_by_side(analysis), *tables]
    figures = [*differences_figure(analysis), *forest_figure(analysis)]
    ranges = _ranges(analysis)
    if not ranges:
        return ResultTopic(title, [], [*tables, *figures])
    pointer = see(
        *(block.name for block in (*tables[:1], *figures[:1]) if not isinstance(block, Paragraph))
    )
    name = analysis.name_of(analysis.plan.measure)
    text = prose(
        f"Between readers, the {name} ranged {listed(ranges)}{pointer}.", _changed_readers(analysis)
    )
    in_text = int(analysis.counts.readers <= _MOST_READERS_IN_TEXT)
    return ResultTopic(
        title, [*text, *tables[:in_text], *figures[:1]], [*tables[in_text:], *figures[1:]]
    )


def _ranges(analysis: Analysis) -> list[str]:
    measure, ranges = analysis.plan.measure, []
    for modality in analysis.data.ratings.modalities if analysis.primary else ():
        own = reader_tables.reader_estimates(analysis, modality).values()
        values = [each.estimate for each in own if each.estimate is not None]
        if values[1:]:
            ends = f"from {amount(measure, min(values))} to {amount(measure, max(values))}"
            ranges.append(ends + " s" * (measure == "reading_time") + within(analysis, modality))
    return ranges


def _changed_readers(analysis: Analysis) -> str:
    differences = [
        each
        for each in reader_tables.reader_differences(analysis).values()
        if each.estimate is not None
    ]
    if not differences[1:] or analysis.plan.compare is None:
        return ""
    higher = sum((each.estimate or 0) > 0 for each in differences)
    lower = sum((each.estimate or 0) < 0 for each in differences)
    clear = sum((each.ci_lower or 0) > 0 or (each.ci_upper or 0) < 0 for each in differences)
    new, reference = map(called, analysis.plan.compare)
    return (
        f"It was higher with {new} than with {reference} for {higher or 'none'} of the "
        f"{len(differences)} readers, and lower for {lower or 'none'}. The reader’s own interval "
        f"showed a change for {clear or 'none'} of them."
    )


def lesions(analysis: Analysis) -> ResultTopic:
    kinds = [kind for kind in KINDS if kind not in (*ROC_KINDS, kind_of(analysis.plan))]
    measures = secondary_measures(analysis, [name for name in OF_MARKS if name != "afroc"])
    sentences = [measure_sentence(analysis, name) for name in measures]
    if any(sentences) and any(kind in analysis.curves for kind in kinds):
        sentences.append(f"The curves show how this varied with the rating{see(*kinds)}.")
    figures = [block for kind in kinds for block in curve_figure(analysis, kind)]
    return ResultTopic("Finding the lesion", prose(*sentences), figures)


def model(analysis: Analysis) -> ResultTopic:
    plan, single = analysis.plan, analysis.counts.modalities == 1
    if plan.compare and single and plan.measure == "auc" and not plan.on_curve:
        return ResultTopic("The model alone", [])  # That comparison is the main result.
    sentences = []
    for name in dict.fromkeys(each.model for each in analysis.models):
        own = [each for each in analysis.models if each.model == name]
        alone = in_words(analysis, "auc", own[0].model_headline)
        against = [
            f"{amount('auc', each.readers_auc.estimate)}{within(analysis, each.modality)} "
            f"(model’s {difference_in_words(analysis, 'auc', each.difference)})"
            for each in own
        ]
        sentences.append(
            f"The {name} alone had an AUC of {alone}{see('model', 'roc')}. On the same "
            f"{counted(own[0].cases, 'case')}, the readers’ mean was {listed(against)}."
        )
    return ResultTopic("The model alone", prose(*sentences), detail_tables.model_table(analysis))


def changed_answers(analysis: Analysis) -> ResultTopic:
    on = next((change.on for change in analysis.changes), "")
    own = [change for change in analysis.changes if change.on == on]
    if not own or analysis.plan.compare is None:
        return ResultTopic("Changed answers", [])
    new, reference = map(called, analysis.plan.compare)
    better, worse = sum(each.better for each in own), sum(each.worse for each in own)
    text = (
        f"From {reference} to {new}, {better + worse:,} of "
        f"{counted(sum(each.compared for each in own), on)} changed: {better:,} towards the truth "
        f"and {worse:,} away from it{see('changes')}."
    )
    return ResultTopic("Changed answers", prose(text), detail_tables.changes_table(analysis))


def subgroups(analysis: Analysis) -> ResultTopic:
    compared = bool(analysis.plan.compare)
    rows = [
        IntervalRow(f"{capital(group.covariate)}: {group.level}", result)
        for group in analysis.subgroups
        if (result := group.difference if compared else _only(list(group.per_modality.values())))
        and result.estimate is not None
    ]
    measure = analysis.subgroups[0].measure if analysis.subgroups else analysis.plan.measure
    subject = analysis.name_of(measure)
    if compared:
        subject = f"{'ratio of' if measure == 'reading_time' else 'difference in'} {subject}"
    points = " points" * (compared and measure in PERCENTAGES)
    sentences = []
    if rows[1:]:
        low, high = (pick(rows, key=lambda row: row.result.estimate or 0) for pick in (min, max))
        ends = [
            f"{amount(measure, row.result.estimate, compared)}{points} "
            f"({row.label[0].lower()}{row.label[1:]})"
            for row in (low, high)
        ]
        sentences.append(
            f"Across {len(rows)} subgroups of cases, the {subject} ranged from {ends[0]} to "
            f"{ends[1]}{see('subgroups', 'subgroup-forest')}. These results are exploratory."
        )
    elif analysis.subgroups:
        sentences.append(f"Results by subgroup of cases are exploratory{see('subgroups')}.")
    for found in analysis.reader_groups:
        unit = points * found.is_difference
        values = [
            f"{amount(found.measure, group.result.estimate, found.is_difference)}{unit} for "
            f"“{group.level}” ({counted(len(group.readers), 'reader')})"
            for group in found.groups
        ]
        test = (
            "too few readers for a test"
            if found.p is None
            else p_clause(found.p, analysis.plan.alpha)
        )
        kind = "interaction" if found.is_difference else "between groups"
        alike = found.measure == measure and found.is_difference == compared
        what = subject if alike else analysis.name_of(found.measure)
        sentences.append(
            f"By readers’ {found.trait}, the {what} was {listed(values)}; {kind}: "
            f"{test}{see('reader-groups')}."
        )
        if alike:
            rows += [
                IntervalRow(f"{capital(found.trait)}: {group.level}", group.result, colour=BLUE)
                for group in found.groups
            ]
    caption = f"{capital(subject)} by subgroup, with {interval_label(analysis)}."
    figure = (
        intervals_figure(analysis, "subgroup-forest", caption, rows, compared, measure)
        if rows[1:]
        else []
    )
    tables = [*detail_tables.subgroup_table(analysis), *detail_tables.reader_groups_table(analysis)]
    return ResultTopic("Subgroups", prose(*sentences), [*tables, *figure])


def _only(results: Sequence[Estimate]) -> Estimate | None:
    return None if results[1:] else results[0]


def agreement(analysis: Analysis) -> ResultTopic:
    sentences: list[str] = []
    for on in ("decision", "rating"):
        own = [each for each in analysis.agreement if each.on == on]
        by_kappa = all(each.fleiss_kappa for each in own)
        name = (
            f"Fleiss’ {'weighted ' * (on == 'rating')}kappa"
            if by_kappa
            else "the intraclass correlation"
        )
        values = [
            in_words(analysis, "agreement", each.fleiss_kappa if by_kappa else each.icc)
            + within(analysis, each.modality)
            for each in own
        ]
        if values:
            pointer = "" if sentences else see("agreement")
            sentences.append(f"On the {on}s, {name} between readers was {listed(values)}{pointer}.")
    for repeats in analysis.repeats[:1]:
        cases = sum(pair.cases for pair in repeats.cohen_kappa)
        same = round(sum(pair.same * pair.cases for pair in repeats.cohen_kappa))
        sentences.append(
            f"Readers gave the same {repeats.on} again in {same:,} of "
            f"{counted(cases, 'hidden repeat')}{see('repeats')}."
        )
    return ResultTopic("Agreement", prose(*sentences), detail_tables.agreement_tables(analysis))


def reading_time(analysis: Analysis, figure: Sequence[Block]) -> ResultTopic:
    sentences = [
        measure_sentence(analysis, name) for name in secondary_measures(analysis, ["reading_time"])
    ]
    table = detail_tables.time_table(analysis)
    if any(sentences) and table:
        sentences.append(f"The supplement has each reader’s times{see('times', 'reading-time')}.")
    return ResultTopic("Reading time", prose(*sentences), [*table, *figure])


def single_cases(
    analysis: Analysis, fooled: Sequence[Block], by_case: Sequence[Block]
) -> ResultTopic:
    sentences = []
    if worst := next(iter(analysis.most_misjudged), None):
        arms = analysis.data.design.has_arms
        what = (
            "The most convincing synthetic image was taken for real"
            if arms
            else "The hardest case was misjudged"
        )
        sentences.append(
            f"{what} in {worst.wrong} of {counted(worst.reads, 'read')}"
            f"{see('misjudged', 'fooled', 'reader-by-case')}."
        )
    answers = detail_tables.answers_table(analysis)
    if answers and not analysis.confusion:
        # Where no answer is right or wrong, the answers themselves are the result.
        return ResultTopic("Cases and answers", [*prose(*_commonest(analysis)), *answers], by_case)
    more = [*detail_tables.misjudged_table(analysis), *by_case, *answers]
    return ResultTopic("Cases and answers", [*prose(*sentences), *fooled], more)


def _commonest(analysis: Analysis) -> list[str]:
    parts = []
    for tally in (tally for tally in analysis.tallies if tally.answered):
        label, count = max(tally.counts.items(), key=lambda pair: pair[1])
        parts.append(
            f"“{label}” for “{tally.text}”{within(analysis, tally.modality)} ({count:,} of "
            f"{tally.answered:,})"
        )
    return [f"The commonest answer was {listed(parts)}{see('answers')}."] if parts else []
