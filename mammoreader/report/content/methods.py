"""The methods, written from the protocol, the build record and the authors' own texts."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from mammoreader.analysis.results import Analysis
from mammoreader.analysis.statements import resolution
from mammoreader.phrases import counted, listed
from mammoreader.report.content import procedure
from mammoreader.report.content.authors import given_or_gap, topic
from mammoreader.report.content.procedure import quoted
from mammoreader.report.content.statistics import statistics
from mammoreader.report.document import Block, Section, gap, prose
from mammoreader.report.numbering import cite, see

if TYPE_CHECKING:
    from mammoreader.study.build_record import ArmMaker
    from mammoreader.study.protocol import Modality, Protocol
    from mammoreader.study.results import StudyResults

_SHIPPED = "the generator that ships with mammoreader"


def methods(analysis: Analysis) -> Section:
    study = analysis.data.study
    protocol = study.protocol if study else None
    truth = [
        *topic(protocol, "positive_means", _truth_words(protocol)),
        *topic(protocol, "reference_standard"),
        *topic(protocol, "hit_rule", _hit_rule(analysis)),
    ]
    cases = [
        *topic(protocol, "data_source"),
        *topic(protocol, "dates"),
        *topic(protocol, "selection", *(_selection(study) if study else ())),
    ]
    arms = analysis.data.design.has_arms
    return Section(
        "Methods",
        subsections=[
            Section("Study design", [*_design(analysis), *topic(protocol, "ethics")]),
            Section("Cases", cases),
            Section("Truth", truth),
            Section("Synthetic images", _synthetic(analysis, study) if study and arms else []),
            Section("The model", _model(analysis) if not arms else []),
            Section("Reading", [*topic(protocol, "readers"), *_reading(study)]),
            Section("Statistical analysis", [*statistics(analysis), *_sample_size(study)]),
        ],
    )


def design_opening(study: "StudyResults") -> str:
    cases = study.protocol.cases
    return study.protocol.study_design.opening.format(
        unit=study.build.unit or cases.unit,
        references=counted(cases.references, "real reference"),
        told="told" if cases.disclose_mix else "not told",
    )


def _design(analysis: Analysis) -> list[Block]:
    study = analysis.data.study
    guideline = f"The report follows STARD 2015{cite('bossuyt')}" + (
        "." if analysis.data.counted_by_class and not analysis.data.design.has_arms else
        ", as far as that applies to this design."
    )  # fmt: skip
    if study is None:
        return prose(
            "This is an analysis of a table of reads that were collected elsewhere.",
            gap("the design of the study, and what each modality is"),
            guideline,
        )
    protocol, rules = study.protocol, study.protocol.reading
    sentences = [design_opening(study)]
    if protocol.practice:
        sentences.append("This was practice: procedural phantoms stood in for real mammograms.")
    if len(protocol.modalities) > 1:
        names = [modality.name for modality in protocol.modalities]
        sentences.append(f"Each case was read in {len(names)} modalities: {quoted(names)}.")
    sentences += [_modality(modality, protocol) for modality in protocol.modalities]
    if procedure.is_crossover(protocol):
        washout = f"at least {rules.washout_days:g} days" if rules.washout_days else "no washout"
        sentences.append(
            f"The order of modalities was counterbalanced, with {washout} between two readings "
            "of a case."
        )
    if rules.groups > 1:
        sentences.append(
            f"In a split-plot design{cite('obuchowski-split-plot')}, each of {rules.groups} "
            "groups of readers had its own cases."
        )
    sentences.append("The protocol and the primary endpoint were frozen before reading began.")
    return prose(*sentences, guideline)


def _modality(modality: "Modality", protocol: "Protocol") -> str:
    shown = procedure.shown_in(modality, protocol)
    if modality.follows:
        return (
            f"The answer in “{modality.follows}” was locked before the same case was shown in "
            f"“{modality.name}”" + (f", with {shown}." if shown else ".")
        )
    where = f"In “{modality.name}”, cases" if len(protocol.modalities) > 1 else "Cases"
    return f"{where} were shown with {shown}." if shown else ""


def _selection(study: "StudyResults") -> list[str]:
    cases, sentences = study.protocol.cases, []
    if cases.include:
        sentences.append(f"A case was eligible if it met {quoted(cases.include)}.")
    if any(each.step == "earlier_study" for each in study.build.exclusions):
        sentences.append("The patients of an earlier study were left out.")
    if drawn := procedure.sampling(study.protocol):
        sentences.append(f"The program drew {drawn}, from a recorded seed.")
    return sentences


def _truth_words(protocol: "Protocol | None") -> str:
    if protocol is None or not protocol.cases.positive:
        return ""
    return f"Cases labelled {quoted(protocol.cases.positive)} counted as positive."


def _hit_rule(analysis: Analysis) -> str:
    if analysis.data.marks is None:
        return ""
    if analysis.data.study is None:
        return gap("the rule by which a mark counted as on a lesion")
    return procedure.hit_rule(analysis.data.study.protocol)


def _synthetic(analysis: Analysis, study: "StudyResults") -> list[Block]:
    protocol, build = study.protocol, study.build
    made = [_makers(study), build.mismatch]
    if dropped := build.synthetic_dropped:
        made.append(f"{counted(dropped, 'sample')} had been filtered out beforehand.")
    if seen := sum(case.seen_in_training and not case.withdrawn for case in study.cases):
        made.append(f"The generator had been trained on {seen} of the real images.")
    steps = procedure.preparation(
        asdict(build.harmonise) if build.harmonise else protocol.harmonise
    )
    prepared = f"Real and synthetic images passed through the same preparation ({steps})"
    if size := resolution(analysis.data):
        prepared += f" and were read at {size}"
    if (factor := build.real_shrunk_by) > 1.05:
        prepared += f"; real images were reduced by a median factor of {factor:.1f}"
    audited = (
        "Before reading, an automatic audit looked for differences of format that could give the "
        f"synthetic images away{see('audit')}."
    )
    return [
        *prose(given_or_gap(protocol, "model"), *made, lead="Generator"),
        *prose(f"{prepared}.", audited if study.audit else "", lead="Preparation"),
    ]


def _makers(study: "StudyResults") -> str:
    build, sources = study.build, []
    if not study.protocol.cases.synthetic:
        return f"Synthetic images came from {_SHIPPED}."
    for arm in build.generators:
        makers = listed([_maker(each) for each in build.makers if each.arm == arm])
        if arm != "synthetic":
            sources.append(f"the generator “{arm}”" + f" ({makers})" * bool(makers))
        elif makers:
            sources.append(makers)
    return f"Synthetic images came from {listed(sources)}." if sources else ""


def _maker(maker: "ArmMaker") -> str:
    other = f"a mammoreader generator whose weights’ SHA-256 begins {maker.weights}"
    return "a set saved from " * maker.saved + (_SHIPPED if maker.shipped else other)


def _model(analysis: Analysis) -> list[Block]:
    study = analysis.data.study
    protocol = study.protocol if study else None
    shown = [each for each in (protocol.modalities if protocol else ()) if each.findings != "none"]
    if not (shown or analysis.models or (protocol and protocol.reporting.model)):
        return []
    sentences = [given_or_gap(protocol, "model")]
    if shown:
        sentences.append("Its findings were fixed before reading, so all readers saw the same.")
    if study and study.build.weights:
        sentences.append(f"A hash identifies its weights{see('versions')}.")
    if study and (seen := sum(case.seen_in_training for case in study.cases)):
        sentences.append(f"It had been trained on {counted(seen, 'case')} of this study.")
    return prose(*sentences)


def _reading(study: "StudyResults | None") -> list[Block]:
    if study is None:
        return prose(
            gap("what readers saw and knew, what they were asked, and in which order"),
            lead="Procedure",
        )
    protocol = study.protocol
    blind_to = "the truth and to " * procedure.hides_truth(protocol)
    seen = [f"Each reader read in their own random order, blind to {blind_to}the others’ answers."]
    if not protocol.study_design.has_arms:
        clinical = protocol.cases.clinical
        seen.append(
            f"With each case they were given {quoted(clinical)}."
            if clinical
            else "They were given no clinical information."
        )
        kept = [case for case in study.cases if not case.withdrawn]
        priors = sum(case.has_priors for case in kept)
        seen.append(
            f"Prior images were shown with {counted(priors, 'case')}."
            if priors
            else "No prior images were shown."
        )
        if hidden := sum(case.text_blacked_out for case in kept):
            seen.append(
                f"In {counted(hidden, 'case')}, burned-in text over the breast was blacked out "
                "automatically, with the tissue under it."
            )
    questions = [f"“{each.text}” ({procedure.answer_form(each)})" for each in protocol.questions]
    asked = f"Readers were asked for {listed(questions)}{see('questions')}."
    return [
        *prose(*seen, *_rules(protocol), _rounds(study), lead="Procedure"),
        *prose(asked, *_scoring(protocol), lead="Answers"),
    ]


def _rules(protocol: "Protocol") -> list[str]:
    rules, sentences = protocol.reading, []
    if rules.display_check != "off":
        sentences.append(f"A check of the display was {rules.display_check}.")
    if rules.warm_up:
        feedback = "with" if rules.warm_up_feedback else "without"
        sentences.append(
            f"Reading began with {counted(rules.warm_up, 'warm-up case')}, {feedback} feedback, "
            "which the analysis leaves out."
        )
    if rules.repeats:
        looks = 1 + sum(bool(modality.follows) for modality in protocol.modalities)
        reads = f" ({rules.repeats * looks} reads, as each had {looks} looks)" * (looks > 1)
        sentences.append(
            f"Each reader saw {counted(rules.repeats, 'case')} again, unannounced{reads}; these "
            "hidden "
            "repeats served only for intra-reader agreement."
        )
    if rules.time_limit_s:
        sentences.append(f"Viewing was limited to {rules.time_limit_s:g} seconds a case.")
    revised = procedure.GOING_BACK.get(rules.go_back)
    return [*sentences, f"Readers could revise {revised}." if revised else "Answers were final."]


def _rounds(study: "StudyResults") -> str:
    planned = [study.protocol.disputes] * (study.protocol.disputes != "stand")
    later = [each.purpose for each in study.rounds if each.purpose not in planned]
    sentences = [
        *(f"By the protocol, cases on which readers disagreed went to {kind}." for kind in planned),
        *(f"Chosen cases also went to {kind}, unplanned." for kind in dict.fromkeys(later)),
    ]
    shown = "There the earlier answers were shown under pseudonyms; those reads are kept apart."
    return " ".join([*sentences, shown]) if sentences else ""


def _scoring(protocol: "Protocol") -> list[str]:
    endpoint, sentences = protocol.endpoint, []
    if endpoint.rating:
        sentences.append(
            f"The rating analysed was “{protocol.question(endpoint.rating).stem_text}”."
        )
    elif endpoint.confidence and not protocol.study_design.is_paired:
        levels = len(protocol.question(endpoint.confidence).options)
        sentences.append(f"Decision and confidence were combined into a {2 * levels}-point rating.")
    if endpoint.decision and not protocol.study_design.is_paired:
        options = protocol.question(endpoint.decision).options
        positive = " or ".join(f"“{each.label}”" for each in options if (each.score or 0) > 0)
        sentences.append(
            f"As the protocol laid down, a read was positive if the answer to "
            f"“{protocol.question(endpoint.decision).stem_text}” was {positive}."
        )
    if protocol.rates_breasts:
        unit = {
            "breast": "the analysis was by breast, with a patient’s two as a cluster",
        }.get(endpoint.unit, "a case took the higher of the two")
        sentences.append(f"Each breast was rated, and {unit}.")
    return sentences


def _sample_size(study: "StudyResults | None") -> list[Block]:
    from mammoreader.study.acts import Described

    acts = [entry.act for entry in study.log] if study else []
    late = any(
        isinstance(act, Described) and act.after_opening and "sample_size" in act.topics
        for act in acts
    )
    written = "This account was entered after reading had begun." * late
    return topic(study.protocol if study else None, "sample_size", written)
