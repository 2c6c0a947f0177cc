"""The tables of agreement, subgroups, the model, changed answers, time and the questions."""

from mammoreader.analysis.amounts import amount, p_value, with_interval
from mammoreader.analysis.results import Analysis
from mammoreader.phrases import capital
from mammoreader.report.content.labels import (
    contrast,
    interval_label,
    measure_label,
    modality_cell,
    modality_columns,
    modality_heads,
)
from mammoreader.report.content.result_tables import explanations
from mammoreader.report.document import About, Block, table


def agreement_tables(analysis: Analysis) -> list[Block]:
    rows, shown, about = [], [], []
    for found in analysis.agreement:
        kappa = "κ" if found.weights == "none" else "weighted κ"
        entries = [
            ("", f"Fleiss’ {kappa}", "", found.fleiss_kappa),
            ("", "ICC(2,1)", "", found.icc),
        ]
        # Pairs are listed for the decisions, or for the ratings where there are no decisions.
        listed = found.on == "decision" or analysis.data.decisions is None
        for pair in found.cohen_kappa if listed and len(found.cohen_kappa) <= 15 else ():
            same = amount("accuracy", pair.same)
            entries.append((" and ".join(pair.readers), f"Cohen’s {kappa}", same, pair.kappa))
        for readers, name, same, result in entries:
            if result is not None:
                where = [
                    modality_cell(analysis, found.modality),
                    capital(found.on),
                    readers or "All",
                ]
                rows.append([*where, name, with_interval("agreement", result, True), same])
                shown.append((readers or name, result))
                about.append(About(modality=found.modality))
    header = ["Modality", "On", "Readers", "Statistic", "Estimate", "Same answer"]
    caption = f"Agreement between readers, with {interval_label(analysis)}"
    blocks = table(caption, header, rows, " ".join(explanations(shown)), "agreement", about)

    rows, shown = [], []
    for repeats in analysis.repeats:
        for pair in repeats.cohen_kappa:
            value = with_interval("agreement", pair.kappa, True)
            same = amount("accuracy", pair.same)
            rows.append([pair.readers[0], capital(repeats.on), str(pair.cases), same, value])
            shown.append((pair.readers[0], pair.kappa))
    note = " ".join(["Kappa on ratings has quadratic weights.", *explanations(shown)])
    about = [About(reader=reader) for reader, _ in shown]
    header = ["Reader", "On", "Repeats", "Same answer", "Cohen’s κ"]
    return [
        *blocks,
        *table("Each reader’s agreement on hidden repeats", header, rows, note, "repeats", about),
    ]


def subgroup_table(analysis: Analysis) -> list[Block]:
    if not analysis.subgroups:
        return []
    data, compare = analysis.data, analysis.plan.compare
    measure = analysis.subgroups[0].measure
    by_class = data.counted_by_class
    rows, shown, about = [], [], []
    for group in analysis.subgroups:
        name = f"{capital(group.covariate)}: {group.level}"
        about.append(About(subgroup=name, members=group.cases))
        cases = (
            f"{group.positive} + {group.negative}"
            if by_class
            else str(group.positive + group.negative)
        )
        rows.append(
            [
                name,
                cases,
                *(with_interval(measure, result) for result in group.per_modality.values()),
                with_interval(measure, group.difference, True) if group.difference else "",
                with_interval("sensitivity", group.detected) if group.detected else "",
            ]
        )
        shown += [(name, result) for result in group.per_modality.values()]
    negative, positive = data.design.class_names
    label = measure_label(analysis, measure)
    header = ["Subgroup", f"{capital(positive)} + {negative}" if by_class else "Cases"]
    header += modality_heads(analysis, label)
    header += [contrast(analysis, compare, measure), "Synthetic spotted"]
    note = [
        "Exploratory, and not corrected for multiplicity.",
        *explanations(shown),
    ]
    return table(
        f"{label} by subgroup, with {interval_label(analysis)}",
        header,
        rows,
        " ".join(note),
        "subgroups",
        about,
        modality_columns(analysis, 2),
    )


def model_table(analysis: Analysis) -> list[Block]:
    several = len(analysis.data.model_scores) > 1
    rows = [
        [
            found.model if several else "",
            modality_cell(analysis, found.modality),
            str(found.cases),
            with_interval("auc", found.model_headline),
            with_interval("auc", found.readers_auc),
            with_interval("auc", found.difference, True),
            p_value(found.difference.p),
        ]
        for found in analysis.models
    ]
    header = ["Model", "Modality", "Cases", "Model’s AUC", "Readers’ AUC", "Model − readers", "p"]
    note = "Exploratory: p is not corrected for multiplicity."
    return table("The model alone against the readers", header, rows, note, "model")


def changes_table(analysis: Analysis) -> list[Block]:
    if not analysis.changes or not analysis.plan.compare:
        return []
    kinds = list(dict.fromkeys(change.on for change in analysis.changes))
    by_reader: dict[str, dict[str, tuple[int, int, int]]] = {}
    for change in analysis.changes:
        by_reader.setdefault(change.reader, {})[change.on] = (
            change.compared,
            change.better,
            change.worse,
        )
    counts = {
        reader: [max(found[0] for found in by_kind.values())]
        + [count for kind in kinds for count in by_kind.get(kind, (0, 0, 0))[1:]]
        for reader, by_kind in by_reader.items()
    }
    rows = [[reader, *map(str, row)] for reader, row in counts.items()]
    rows.append(["All", *(str(sum(column)) for column in zip(*counts.values(), strict=True))])
    header = ["Reader", "Cases"]
    header += [f"{capital(kind)}s {way}" for kind in kinds for way in ("better", "worse")]
    new, reference = analysis.plan.compare
    note = "Better means towards the truth."
    caption, about = (
        f"Answers that changed from {reference} to {new}",
        [About(reader=reader) for reader in counts],
    )
    return table(caption, header, rows, note, "changes", about)


def time_table(analysis: Analysis) -> list[Block]:
    times = {
        (each.reader, each.modality): f"{found.median:.1f} ({found.lower:.1f} to {found.upper:.1f})"
        for each in analysis.per_reader
        if (found := each.seconds)
    }
    modalities = analysis.data.ratings.modalities
    rows = [
        [reader, *(times.get((reader, modality), "") for modality in modalities)]
        for reader in dict.fromkeys(reader for reader, _ in times)
    ]
    header = ["Reader", *modality_heads(analysis, "Seconds")]
    caption, about = (
        "Seconds a case: median and interquartile range",
        [About(reader=reader) for reader, *_ in rows],
    )
    return table(caption, header, rows, "", "times", about, modality_columns(analysis, 1))


def reader_groups_table(analysis: Analysis) -> list[Block]:
    rows = []
    for found in analysis.reader_groups:
        for place, group in enumerate(found.groups):
            between = (
                with_interval(found.measure, found.interaction, True) if found.interaction else ""
            )
            test = [between, p_value(found.p, analysis.plan.alpha)] if not place else ["", ""]
            result = with_interval(found.measure, group.result, found.is_difference)
            rows.append(
                [f"{capital(found.trait)}: {group.level}", str(len(group.readers)), result, *test]
            )
    measure = analysis.plan.measure
    label = measure_label(analysis, measure)
    header = ["Readers", "Number", contrast(analysis, analysis.plan.compare, measure) or label]
    note = "Exploratory. p tests whether the groups differ, and needs two readers in each."
    caption = f"{label} by group of readers, with {interval_label(analysis)}"
    return table(caption, [*header, "First against second", "p"], rows, note, "reader-groups")


def fits_table(analysis: Analysis) -> list[Block]:
    fitted = [curve for curves in analysis.curves.values() for curve in curves if curve.parameters]
    names = list(dict.fromkeys(name for curve in fitted for name in curve.parameters))
    rows = [
        [
            curve.reader,
            modality_cell(analysis, curve.modality),
            *(
                f"{curve.parameters[name]:z.3f}".replace("-", "−")
                if name in curve.parameters
                else ""
                for name in names
            ),
        ]
        for curve in fitted
    ]
    return table(
        "Parameters of the fitted curves", ["Reader", "Modality", *names], rows, name="fits"
    )


def misjudged_table(analysis: Analysis) -> list[Block]:
    data = analysis.data
    arms = data.design.has_arms
    places = {case: place for place, case in enumerate(data.ratings.cases)}
    covariates = list(data.covariates)[:4]
    rows = [
        [
            found.case,
            "" if arms else data.design.class_names[found.truth],
            f"{found.wrong} of {found.reads}",
            *(data.covariates[name][places[found.case]] for name in covariates),
        ]
        for found in analysis.most_misjudged
    ]
    caption = (
        "The synthetic images that fooled most readers"
        if arms
        else "The cases most often misjudged"
    )
    header = ["Case", "Truth", "Taken for real" if arms else "Wrong", *map(capital, covariates)]
    about = [About(case=found.case) for found in analysis.most_misjudged]
    return table(caption, header, rows, name="misjudged", rows_about=about)


def answers_table(analysis: Analysis) -> list[Block]:
    modalities = list(dict.fromkeys(tally.modality for tally in analysis.tallies))
    rows = []
    for question in dict.fromkeys(tally.question for tally in analysis.tallies):
        tallies = [tally for tally in analysis.tallies if tally.question == question]
        for index, label in enumerate(tallies[0].counts):
            shares = (_count_and_share(tally.counts[label], tally.answered) for tally in tallies)
            rows.append(["" if index else tallies[0].text, label, *shares])
    header = ["Question", "Answer", *(modalities if len(modalities) > 1 else ["Reads"])]
    return table("How the questions were answered", header, rows, name="answers")


def _count_and_share(count: int, total: int) -> str:
    return f"{count} ({amount('accuracy', count / total)})" if total else "0"
