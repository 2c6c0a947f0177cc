"""The tables of pooled results, tests and individual readers."""

from collections.abc import Iterable

from mammoreader.analysis.amounts import (
    NO_VALUE,
    PERCENTAGES,
    amount,
    level,
    p_value,
    span,
    with_interval,
)
from mammoreader.analysis.hypotheses import HypothesisTest
from mammoreader.analysis.readers import Confusion, ReaderResult
from mammoreader.analysis.results import Analysis
from mammoreader.phrases import capital
from mammoreader.report.content.labels import interval_label, measure_label, modality_cell
from mammoreader.report.document import Block, table
from mammoreader.stats.inference import Estimate


def overall_table(analysis: Analysis) -> list[Block]:
    modalities, compare = analysis.data.ratings.modalities, analysis.plan.compare
    header = ["Measure", *(modalities if len(modalities) > 1 else ["Estimate"])]
    header += [" − ".join(compare)] if compare else []
    rows, shown = [], []
    for measure, result in analysis.headlines.items():
        if measure == "afroc" and analysis.plan.measure != measure:
            continue
        label = measure_label(analysis, measure)
        row = [f"{label} (primary)" if measure == analysis.plan.measure else label]
        row += [with_interval(measure, mean) for mean in result.per_modality.values()]
        shown += [(label, mean) for mean in result.per_modality.values()]
        if result.difference:
            row.append(with_interval(measure, result.difference, difference=True))
            shown.append((label, result.difference))
        rows.append(row)
    points = compare and any(measure in PERCENTAGES for measure in analysis.measures)
    note = ["Differences between percentages are in points."] if points else []
    caption = f"Mean over readers, with {interval_label(analysis)}"
    return table(caption, header, rows, " ".join([*note, *explanations(shown)]))


def tests_table(analysis: Analysis) -> list[Block]:
    findings = [("Primary", analysis.primary)] if analysis.primary else []
    findings += [("Secondary", finding) for finding in analysis.secondary]
    findings += [("Post hoc", analysis.post_hoc.finding)] if analysis.post_hoc else []
    rows = [_test_row(analysis, *pair) for pair in findings if pair[1].verdict]
    header = ["Role", "Measure", "Test", "Estimate (CI)", "Statistic", "p", "p (Holm)"]
    note = "Holm’s correction covers all the secondary tests. " if analysis.secondary else ""
    return table("Tests", header, rows, f"{note}The conclusion rests on the primary test alone.")


def reader_tables(analysis: Analysis) -> list[Block]:
    results, alpha = analysis.per_reader, analysis.plan.alpha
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
    return [
        *table(f"Each reader{intervals}", header, rows, " ".join(notes)),
        *table(
            f"Each reader’s decisions, with {interval_label(analysis)}",
            ["Reader", "Modality", "Sensitivity", "Specificity", rate, "TP", "FN", "FP", "TN"],
            calls,
            "" if paired else key,
        ),
    ]


def components_table(analysis: Analysis) -> list[Block]:
    rows = [
        [
            measure_label(analysis, measure),
            *(
                f"{round(value, 14):z.3g}".replace("-", "−")
                for value in (
                    parts.var_r,
                    parts.var_tr,
                    parts.var_error,
                    parts.cov1,
                    parts.cov2,
                    parts.cov3,
                )
            ),
        ]
        for measure, result in analysis.measures.items()
        if (parts := result.components) and measure not in ("seconds", "positive_rate", "afroc")
    ]
    header = ["Measure", "Reader", "Modality × reader", "Error", "Cov1", "Cov2", "Cov3"]
    note = "As estimated. A negative estimate stands for a component near 0."
    return table("Obuchowski-Rockette variance components", header, rows, note)


def explanations(results: Iterable[tuple[str, Estimate]]) -> list[str]:
    """Each distinct note once, after the names it applies to."""
    names: dict[str, dict[str, None]] = {}
    for name, result in results:
        if result.note:
            names.setdefault(result.note, {})[name] = None
    return [f"{'; '.join(found)}: {note}" for note, found in names.items()]


def _test_row(analysis: Analysis, role: str, finding: HypothesisTest) -> list[str]:
    verdict, result, measure = finding.verdict, finding.result, finding.measure
    assert verdict is not None
    alpha = analysis.plan.alpha
    difference = len(finding.modalities) == 2
    if len(finding.modalities) > 2:
        test, value, statistic = "All modalities equal", "", ""
        if omnibus := finding.omnibus:
            name = "χ²" if omnibus.ddf is None else "F"
            ddf = "" if omnibus.ddf is None else f", {omnibus.ddf:.1f}"
            statistic = f"{name}({omnibus.ndf}{ddf}) = {omnibus.statistic:.2f}"
    else:
        null = amount(measure, verdict.null)
        test = " − ".join(finding.modalities) if difference else f"Against {null}"
        if verdict.hypothesis != "difference":
            test += f", {verdict.hypothesis}"
        value, statistic = amount(measure, result.estimate, difference), NO_VALUE
        if result.estimate is not None and result.se and verdict.level:
            ends = span(measure, verdict.ci_lower, verdict.ci_upper, difference).replace("%", "")
            own_level = "" if verdict.level == 1 - alpha else f"{level(verdict.level)}: "
            value += f" ({own_level}{ends})"
            name = "z" if result.df is None or result.df > 9999 else f"t({result.df:.1f})"
            statistic = f"{name} = {verdict.statistic:z.2f}".replace("-", "−")
    corrected = p_value(finding.p_holm, alpha) if finding in analysis.secondary else ""
    label = capital(measure_label(analysis, measure))
    return [role, label, test, value, statistic, p_value(verdict.p, alpha), corrected]


def _reader_cell(result: ReaderResult) -> str:
    if result.finished:
        return result.reader
    return f"{result.reader} (unfinished{'' if result.analysed else ', not pooled'})"


def _cell(measure: str, result: Estimate | None) -> str:
    return with_interval(measure, result) if result else ""


def _counts(confusion: Confusion) -> list[str]:
    return [str(count) for count in vars(confusion).values()]
