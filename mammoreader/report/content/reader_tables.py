"""The tables of individual readers."""

from mammoreader.analysis.amounts import amount, p_value, with_interval
from mammoreader.analysis.readers import Confusion, ReaderResult
from mammoreader.analysis.results import Analysis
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
from mammoreader.stats.inference import Estimate


def reader_estimates(analysis: Analysis, modality: str) -> dict[str, Estimate]:
    """Of the primary measure, with the same intervals in every table and figure."""
    plan = analysis.plan
    pooled = analysis.measures[plan.measure].per_reader.get(modality, {})
    own = {
        each.reader: getattr(each, plan.measure, None)
        for each in analysis.per_reader
        if each.modality == modality and not plan.on_curve
    }
    return {reader: own.get(reader) or estimate for reader, estimate in pooled.items()}


def reader_differences(analysis: Analysis) -> dict[str, Estimate]:
    """Each reader's own planned difference in the primary measure."""
    compare = analysis.plan.compare
    for pair in analysis.measures[analysis.plan.measure].differences if analysis.primary else ():
        if compare and {pair.first, pair.second} == set(compare):
            return dict((pair if pair.first == compare[0] else pair.reversed()).per_reader)
    return {}


def needs_side_by_side(analysis: Analysis) -> bool:
    """Whether `reader_tables` would not open with the primary measure, a row a reader."""
    plan, several = analysis.plan, analysis.data.ratings.modalities[1:]
    return (
        bool(several) or plan.on_curve or plan.measure not in ("auc", "accuracy", "mean", "wafroc")
    )


def side_by_side(analysis: Analysis) -> list[Block]:
    """The primary measure: a row a reader, a column a modality."""
    if analysis.primary is None:
        return []
    measure, modalities = analysis.plan.measure, analysis.data.ratings.modalities
    estimates = [reader_estimates(analysis, modality) for modality in modalities]
    differences = reader_differences(analysis)
    readers = dict.fromkeys(reader for own in estimates for reader in own)
    rows = [
        [
            reader,
            *(_cell(measure, own.get(reader)) for own in estimates),
            with_interval(measure, differences[reader], True) if reader in differences else "",
        ]
        for reader in readers
    ]
    label = measure_label(analysis, measure)
    header = [
        "Reader",
        *modality_heads(analysis, label),
        contrast(analysis, analysis.plan.compare, measure),
    ]
    caption = f"{label} of each reader, with {interval_label(analysis)}"
    note = "A reader’s intervals allow for the sampling of cases."
    about = [About(measure, reader) for reader in readers]
    return table(caption, header, rows, note, "side-by-side", about, modality_columns(analysis, 1))


def reader_tables(analysis: Analysis) -> list[Block]:
    """A row for each reader in each modality: their areas and accuracy, then their decisions."""
    results, alpha = (
        [each for each in analysis.per_reader if _took_part(analysis, each)],
        analysis.plan.alpha,
    )
    paired = analysis.data.design.is_paired
    single = len(analysis.data.ratings.modalities) == 1
    plain_rating = analysis.plan.measure in ("mean", "agreement")
    marked = analysis.measures.get("wafroc")
    rows, calls = [], []
    for result in results:
        who = [_reader_cell(result), modality_cell(analysis, result.modality)]
        area = marked and marked.per_reader[result.modality].get(result.reader)
        rows.append(
            [
                *who,
                str(result.reads),
                amount("mean", result.mean_rating) if plain_rating else "",
                _cell("accuracy", result.accuracy),
                p_value(result.accuracy.p, alpha) if result.accuracy and single else "",
                _cell("auc", result.auc),
                p_value(result.auc.p, alpha) if result.auc and single else "",
                _cell("wafroc", area or None),
            ]
        )
        if result.confusion:
            calls.append(
                [
                    *who,
                    "" if paired else _cell("sensitivity", result.sensitivity),
                    "" if paired else _cell("specificity", result.specificity),
                    _cell("positive_rate", result.positive_rate),
                    *(["" for _ in range(4)] if paired else _counts(result.confusion)),
                ]
            )
    for modality, counts in analysis.confusion.items() if calls and not paired else ():
        calls.append(
            ["All analysed", modality_cell(analysis, modality), "", "", "", *_counts(counts)]
        )

    notes = explanations(
        (f"AUC of {result.reader}", result.auc) for result in results if result.auc
    )
    if single and any(result.accuracy or result.auc for result in results):
        notes.insert(
            0, "Each p is a two-sided test against chance, not corrected for multiplicity."
        )
    accuracy, rate = (measure_label(analysis, name) for name in ("accuracy", "positive_rate"))
    header = [
        "Reader",
        "Modality",
        "Reads",
        "Mean rating",
        accuracy,
        "p",
        "AUC",
        "p",
        "wAFROC area",
    ]
    scored = any(result.accuracy or result.auc for result in results)
    intervals = f", with {interval_label(analysis)}" if scored else ""
    positive = analysis.data.design.class_names[1]
    key = "TP, FN, FP, TN: true positives, false negatives, false positives, true negatives."
    if positive != "positive":
        key = f"Positive means {positive}. {key}"
    about = [About(reader=each.reader, modality=each.modality) for each in results]
    decided = [own for own, result in zip(about, results, strict=True) if result.confusion]
    decided += [About(modality=modality) for modality in analysis.confusion]
    missed, alarmed = About("sensitivity"), About("specificity")
    return [
        *table(f"Each reader{intervals}", header, rows, " ".join(notes), "each-reader", about),
        *table(
            f"Each reader’s decisions, with {interval_label(analysis)}",
            ["Reader", "Modality", "Sensitivity", "Specificity", rate, "TP", "FN", "FP", "TN"],
            calls,
            "" if paired else key,
            "decisions",
            decided,
            {2: missed, 3: alarmed, 6: missed, 7: alarmed},
        ),
    ]


def _took_part(analysis: Analysis, result: ReaderResult) -> bool:
    """A model that is compared stands as a modality and a reader, which meet no others."""
    study = analysis.data.study
    if result.reads or study is None:
        return True
    enrolled = any(reader.name == result.reader for reader in study.readers)
    return enrolled and any(each.name == result.modality for each in study.protocol.modalities)


def _reader_cell(result: ReaderResult) -> str:
    if result.finished:
        return result.reader
    return f"{result.reader} (unfinished{'' if result.analysed else ', not pooled'})"


def _cell(measure: str, result: Estimate | None) -> str:
    return with_interval(measure, result) if result else ""


def _counts(confusion: Confusion) -> list[str]:
    return [str(count) for count in vars(confusion).values()]
