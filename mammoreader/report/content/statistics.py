"""The statistical methods, written from what was computed."""

from mammoreader import __version__
from mammoreader.analysis.amounts import BOUNDED
from mammoreader.analysis.results import Analysis
from mammoreader.phrases import listed
from mammoreader.report.content import questions
from mammoreader.report.content.procedure import rating_name
from mammoreader.report.content.questions import PAST, ReportedEndpoint
from mammoreader.report.document import Block, gap, prose
from mammoreader.report.numbering import cite, see
from mammoreader.stats.orh import Mrmc

_COVARIANCES = {
    "jackknife": "the jackknife",
    "delong": f"DeLong’s method{cite('delong')}",
    "unbiased": "the unbiased method",
}


def questions_of(analysis: Analysis) -> list[ReportedEndpoint]:
    study, modalities = analysis.data.study, analysis.counts.modalities
    asked = [(str(each.role), each.plan, each.name) for each in analysis.endpoints]
    asked = asked or [("primary", analysis.plan, analysis.name_of(analysis.plan.measure))]
    return [
        ReportedEndpoint(
            role, plan, rating_name(name, study.protocol if study else None), modalities
        )
        for role, plan, name in asked
    ]


def statistics(analysis: Analysis) -> list[Block]:
    later = analysis.post_hoc.endpoints if analysis.post_hoc else ()
    plans = [each.plan for each in (*analysis.endpoints, *later)]
    endpoints = questions.endpoint_sentences(questions_of(analysis), PAST)
    study = analysis.data.study
    if study and analysis.plan.measure != study.protocol.endpoint.measure:
        endpoints.append(questions.balance_sentence(PAST))
    if study is None:
        endpoints.append(gap("whether this was laid down before the reads were seen"))
    return [
        *prose(*endpoints, lead="Endpoints"),
        *prose(*_measures(analysis), *questions.measure_sentences(plans, PAST), lead="Measures"),
        *prose(*_inference(analysis), lead="Intervals and tests"),
        *prose(*_missing(analysis), lead="Missing reads"),
        *prose(*_exploratory(analysis), lead="Other analyses"),
    ]


def _measures(analysis: Analysis) -> list[str]:
    plan, study, sentences = analysis.plan, analysis.data.study, []
    if any(result.auc for result in analysis.per_reader):
        fitted = any(each.plan.fit != "empirical" for each in analysis.endpoints)
        unless = ", unless called binormal" * fitted
        sentences.append(f"Areas under the ROC curve (AUC) were empirical{unless}.")
    if analysis.data.design.mixes_arms:
        sentences.append(
            "Sensitivity is the share of synthetic images called synthetic, and specificity the "
            "share of real ones called real."
        )
    if plan.threshold is not None:
        sentences.append(f"A rating of {plan.threshold:g} or more counted as positive.")
    if plan.model_threshold is not None:
        sentences.append(
            f"A model’s score of {plan.model_threshold:g} or more counted as positive."
        )
    if "wafroc" in analysis.measures:
        sentences.append(
            f"Marks were summarised by free-response (FROC) curves{cite('bunch')}, by the area "
            f"under the weighted alternative FROC (wAFROC) curve{cite('chakraborty')}, and as "
            "lesion sensitivity and false marks a negative case."
        )
    if "reading_time" in analysis.measures:
        sequential = study and any(each.follows for each in study.protocol.modalities)
        both = ", and a second look counted with the look before it" if sequential else ""
        sentences.append(f"Reading times were analysed as logarithms{both}.")
    return sentences


def _inference(analysis: Analysis) -> list[str]:
    if analysis.primary is None:
        return []
    result = analysis.measures[analysis.plan.measure]
    clustered = analysis.counts.patients < analysis.counts.cases
    sentences = [questions.permutation_sentence(PAST)] if analysis.primary.permutation else []
    sentences.append(_variance(result, "Other intervals" if sentences else "Intervals"))
    if result.fixed_readers:
        logit = analysis.plan.scale == "logit" and result.metric in BOUNDED
        sentences.append(
            "An interval was widened to cover that with readers fixed, if that was wider"
            + ", and near a bound it was taken on the logit scale" * logit
            + f"; the plain intervals are in the supplement{see('standard')}."
        )
    if clustered:
        sentences.append("The cases of one patient were treated as a cluster.")
    if any(each.auc for each in analysis.per_reader):
        form = (
            f", in Obuchowski’s form for clusters{cite('obuchowski-clusters')}" if clustered else ""
        )
        sentences.append(f"A single reader’s AUC has DeLong’s interval{cite('delong')}{form}.")
    if any(each.accuracy for each in analysis.per_reader):
        sentences.append(
            f"A single reader’s proportions have Clopper-Pearson intervals{cite('clopper')}"
            + (", on the effective number of cases." if clustered else ".")
        )
    if analysis.secondary:
        sentences.append(f"Secondary tests were two-sided, with Holm’s correction{cite('holm')}.")
    return sentences


def _variance(result: Mrmc, intervals: str) -> str:
    if result.metric == "agreement":
        return f"Kappa’s variance was Gwet’s{cite('gwet')}, with cases random and readers fixed."
    if result.covariance == "u-statistic":
        return (
            f"Variances were Gallas’s U-statistic estimates{cite('gallas')}, with readers and "
            "cases random."
        )
    method = f"by the Obuchowski-Rockette method{cite('obuchowski-rockette')}"
    if not result.cases_random:
        return f"{intervals} and tests treated readers as random and cases as fixed, {method}."
    effects = "cases as random and readers as fixed"
    if result.readers_random:
        effects = "readers and cases as random"
        method += f" with Hillis’s degrees of freedom{cite('hillis')}"
    return (
        f"{intervals} and tests treated {effects}, {method} and covariances from "
        f"{_COVARIANCES[result.covariance]}."
    )


def _missing(analysis: Analysis) -> list[str]:
    study = analysis.data.study
    if study is None:
        if any(each.intention_to_diagnose for each in analysis.endpoints):
            return [questions.unassessed_sentence(PAST)]
        return ["A read with no rating was treated as missing. Nothing was imputed."]
    rule = "left out" if study.protocol.endpoint.unfinished == "exclude" else "kept"
    unassessed = "Reads marked “cannot assess” were left out and counted."
    if study.protocol.endpoint.needs_truth:
        unassessed = questions.unassessed_sentence(PAST)
    return [unassessed, f"By the protocol, the reads of any unfinished reader were {rule}."]


def _exploratory(analysis: Analysis) -> list[str]:
    sentences, study = [], analysis.data.study
    if covariates := list(dict.fromkeys(group.covariate for group in analysis.subgroups)):
        named = "which the protocol named" if study else "as asked for at the analysis"
        named = "as recorded at the build" if analysis.data.design.has_arms else named
        sentences.append(f"Subgroups by {listed(covariates)}, {named}, were exploratory.")
    else:
        sentences.append("No subgroup of cases was analysed.")
    if traits := [groups.trait for groups in analysis.reader_groups]:
        sentences.append(
            f"Readers were also grouped by {listed(traits)}, with an exploratory test of whether "
            "the groups differ."
        )
    measures = [
        f"Fleiss’ kappa{cite('fleiss', 'gwet')}" * any(a.fleiss_kappa for a in analysis.agreement),
        f"the intraclass correlation{cite('shrout')}" * any(a.icc for a in analysis.agreement),
    ]
    if any(measures):
        sentences.append(f"Agreement was measured by {listed([*filter(None, measures)])}.")
    prevalence = analysis.at_prevalence.prevalence if analysis.at_prevalence else None
    sentences += questions.exploratory_sentences(prevalence, bool(analysis.double_reading), PAST)
    return [*sentences, f"The analysis used mammoreader {__version__}{see('versions')}."]
