"""The methods, written from the protocol and from what was computed."""

from typing import TYPE_CHECKING

from mammoreader import __version__
from mammoreader.analysis.amounts import MEASURE_NAMES, amount, gap, level
from mammoreader.analysis.results import Analysis
from mammoreader.analysis.statements import resolution
from mammoreader.phrases import counted, listed
from mammoreader.report.document import Block, Paragraph

if TYPE_CHECKING:
    from mammoreader.study.protocol import Modality
    from mammoreader.study.questions import Question
    from mammoreader.study.results import StudyResults

_COVARIANCES = {
    "jackknife": "the jackknife",
    "delong": "DeLong’s method",
    "unbiased": "the unbiased method",
}


def methods(analysis: Analysis) -> list[Block]:
    study = analysis.data.study
    paragraphs = [_design(analysis, study), _reading(study)] if study else [[_size(analysis)]]
    paragraphs.append(_statistics(analysis))
    return [Paragraph(" ".join(filter(None, sentences))) for sentences in paragraphs]


def _size(analysis: Analysis) -> str:
    counts = analysis.counts
    negative, positive = analysis.data.design.class_names
    text = (
        f"The analysis has {counted(counts.reads, 'read')} by {counted(counts.readers, 'reader')} "
        f"of {counted(counts.cases, 'case')}"
    )
    if analysis.data.design.has_classes and counts.positive + counts.negative:
        text += f" ({counts.positive:,} {positive}, {counts.negative:,} {negative})"
    if counts.patients < counts.cases:
        text += f" from {counted(counts.patients, 'patient')}"
    if counts.modalities > 1:
        text += f", in {counts.modalities} modalities ({listed(analysis.data.ratings.modalities)})"
    crossed = counts.reads == counts.readers * counts.cases * counts.modalities
    return f"{text}." if crossed else f"{text}; not every reader rated every case."


def _design(analysis: Analysis, study: "StudyResults") -> list[str]:
    protocol, build = study.protocol, study.build
    cases = protocol.cases
    opening = protocol.study_design.opening.format(
        unit=build.get("unit", cases.unit),
        references=counted(cases.references, "real reference"),
        told="told" if cases.disclose_mix else "not told",
    )
    sentences = [opening, _size(analysis)]
    if protocol.practice:
        sentences.append("This was practice: procedural phantoms stood in for real mammograms.")
    if protocol.study_design.has_arms:
        if generators := [
            f"“{name}”" for name in build.get("generators", ()) if name != "synthetic"
        ]:
            plural = "s" if len(generators) > 1 else ""
            sentences.append(
                f"Synthetic images came from the generator{plural} {listed(generators)}."
            )
        if dropped := build.get("synthetic_dropped"):
            sentences.append(f"{counted(dropped, 'sample')} had been filtered out beforehand.")
        sentences.append(_harmonising(analysis, study))
        if seen := sum(case.seen_in_training and not case.withdrawn for case in study.cases):
            sentences.append(f"The generator had been trained on {seen} of the real images.")
    if priors := build.get("cases_with_priors"):
        sentences.append(f"Prior images were shown with {counted(priors, 'case')}.")
    sentences += map(_modality, protocol.modalities)
    if protocol.reading.washout_days and sum(not m.follows for m in protocol.modalities) > 1:
        sentences.append(
            "The order of modalities was counterbalanced, with at least "
            f"{protocol.reading.washout_days:g} days between two readings of a case."
        )
    if protocol.reading.groups > 1:
        sentences.append(
            f"In a split-plot design, each of {protocol.reading.groups} groups of readers had its "
            "own cases."
        )
    return sentences


def _harmonising(analysis: Analysis, study: "StudyResults") -> str:
    options = {**study.protocol.harmonise, **study.build.get("harmonise", {})}
    steps = {
        "remove_labels": "labels and borders removed",
        "orient": "one orientation",
        "frame": "one framing",
        "levels": "one grey-level range",
    }
    if options.get("patches"):
        steps = {"patches": "cut to patches", "levels": steps["levels"]}
    done = [text for key, text in steps.items() if options.get(key, True)]
    done.append(f"{options.get('bit_depth', 8)} bits")
    text = f"Real and synthetic images passed through the same preparation ({', '.join(done)})"
    if size := resolution(analysis.data):
        text += f" and were read at {size}"
    if (factor := study.build.get("real_shrunk_by") or 0) > 1.05:
        text += f"; real images were reduced by a median factor of {factor:.1f}"
    return f"{text}."


def _modality(modality: "Modality") -> str:
    if modality.follows:
        return (
            f"The answer in “{modality.follows}” was locked before the same case was shown in "
            f"“{modality.name}”"
            + (", with a model’s findings." if modality.findings != "none" else ".")
        )
    if modality.findings != "none":
        return f"In “{modality.name}”, every reader saw the same findings of a model."
    return ""


def _reading(study: "StudyResults") -> list[str]:
    protocol, rules = study.protocol, study.protocol.reading
    order = "Each reader read in their own random order, blind to "
    order += (
        "the other readers’ answers."
        if not protocol.study_design.hides_truth
        else "the truth and to the other readers’ answers."
    )
    sentences = [order, f"They were asked: {'; '.join(map(_question, protocol.questions))}."]
    if (
        protocol.endpoint.confidence
        and not protocol.endpoint.rating
        and not protocol.study_design.is_paired
    ):
        levels = len(protocol.question(protocol.endpoint.confidence).options)
        sentences.append(f"Decision and confidence were combined into a {2 * levels}-point rating.")
    elif protocol.endpoint.rating:
        sentences.append(
            f"The rating analysed was “{protocol.question(protocol.endpoint.rating).text}”."
        )
    if rules.warm_up:
        feedback = "with" if rules.warm_up_feedback else "without"
        sentences.append(
            f"Reading began with {counted(rules.warm_up, 'warm-up case')}, {feedback} feedback, "
            "which the analysis leaves out."
        )
    if rules.repeats:
        sentences.append(
            f"Hidden repeats ({rules.repeats} a reader) served only for intra-reader agreement."
        )
    if rules.time_limit_s:
        sentences.append(f"Viewing was limited to {rules.time_limit_s:g} seconds a case.")
    going_back = {"last": "their last answer", "any": "any earlier answer"}.get(rules.go_back)
    sentences.append(f"Readers could revise {going_back}." if going_back else "Answers were final.")
    sentences.append("Reads marked “cannot assess” were treated as missing.")
    return sentences


def _question(question: "Question") -> str:
    if question.kind == "scale":
        detail = f"{len(question.options)}-point scale"
    elif question.kind in ("number", "marks"):
        detail = f"{question.minimum:g} to {question.maximum:g}"
        detail = f"marks rated {detail}" if question.kind == "marks" else detail
    else:
        detail = ", ".join(question.labels) or "free text"
    return f"“{question.text}” ({detail})"


def _statistics(analysis: Analysis) -> list[str]:
    plan, finding = analysis.plan, analysis.primary
    sentences = []
    if finding is not None:
        name = (
            "quadratic-weighted Fleiss’ kappa"
            if plan.measure == "agreement"
            else f"reader-averaged {MEASURE_NAMES[plan.measure]}"
        )
        named = ", named in the protocol," if analysis.data.study else ""
        sentences.append(f"The primary endpoint{named} was the {name}{_test(analysis)}.")
        sentences.append(_variance(analysis))
        if analysis.measures[plan.measure].fixed_readers and finding.verdict:
            sentences.append(
                "The primary result was claimed only if it also held with readers fixed."
            )
    if analysis.counts.patients < analysis.counts.cases:
        sentences.append("Cases of one patient were resampled together.")
    if "wafroc" in analysis.measures:
        sentences.append("Marks were summarised by the area under the weighted AFROC curve.")
    if any(result.auc for result in analysis.per_reader):
        sentences.append("AUCs are empirical; a single reader’s has DeLong’s interval.")
    if any(result.accuracy for result in analysis.per_reader):
        clustered = analysis.counts.patients < analysis.counts.cases
        adjusted = ", on the effective number of cases" if clustered else ""
        sentences.append(f"A single reader’s proportions have Clopper-Pearson intervals{adjusted}.")
    if plan.threshold is not None:
        sentences.append(f"A rating of {plan.threshold:g} or more counted as positive.")
    if analysis.secondary:
        sentences.append("Secondary tests were two-sided, with Holm’s correction.")
    if analysis.data.study:
        rule = (
            "left out" if analysis.data.study.protocol.endpoint.unfinished == "exclude" else "kept"
        )
        sentences.append(f"By the protocol, the reads of any unfinished reader were {rule}.")
    return [*sentences, f"The analysis used mammoreader {__version__}."]


def _test(analysis: Analysis) -> str:
    plan, finding = analysis.plan, analysis.primary
    if finding is None or finding.verdict is None:
        return ""
    if plan.compare:
        against = f" in “{plan.compare[0]}” against “{plan.compare[1]}”"
    elif len(finding.modalities) > 2:
        against = " across all modalities"
    else:
        against = f" against {amount(plan.measure, finding.verdict.null)}"
    margin = gap(plan.measure, plan.margin or 0)
    return (
        against
        + {
            "difference": f", tested two-sided at α = {plan.alpha:g}",
            "superiority": f", tested for superiority at two-sided α = {plan.alpha:g}",
            "non-inferiority": f", tested for non-inferiority with a margin of {margin} "
            f"at one-sided α = {plan.alpha / 2:g}",
            "equivalence": f", tested for equivalence within {margin} by two one-sided tests at "
            f"α = {plan.alpha:g} (the {level(1 - 2 * plan.alpha)} interval)",
        }[plan.hypothesis]
    )


def _variance(analysis: Analysis) -> str:
    result = analysis.measures[analysis.plan.measure]
    if result.metric == "agreement":
        return "Its variance is Gwet’s, with cases random and readers fixed."
    if result.covariance == "u-statistic":
        return "Its variance is Gallas’s U-statistic estimate, with readers and cases random."
    if not result.cases_random:
        return "Intervals treat readers as random and cases as fixed (Obuchowski-Rockette method)."
    effects = (
        "readers and cases as random"
        if result.readers_random
        else "cases as random and readers as fixed"
    )
    df = " with Hillis’s degrees of freedom" if result.readers_random else ""
    return (
        f"Intervals and tests treat {effects}, by the Obuchowski-Rockette method{df} and "
        f"covariances from {_COVARIANCES[result.covariance]}."
    )
