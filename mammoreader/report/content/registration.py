"""A study's plan in words, to register. It holds no result, truth, seed or reader's name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mammoreader import __version__
from mammoreader.analysis.measures import measure_name
from mammoreader.analysis.pseudonyms import without_names
from mammoreader.analysis.study_data import study_plan
from mammoreader.phrases import capital, counted, listed, sentence
from mammoreader.report.content import procedure, questions
from mammoreader.report.content.authors import topic
from mammoreader.report.content.procedure import quoted
from mammoreader.report.content.questions import FUTURE, ReportedEndpoint
from mammoreader.report.document import Block, Document, Section, prose, table
from mammoreader.report.numbering import cite, numbered
from mammoreader.study.acts import Amendment, Created, Described, LogEntry
from mammoreader.study.protocol import Protocol
from mammoreader.study.report_topics import TOPICS


class Frozen(NamedTuple):
    """What a built study adds to its protocol. `log` is the blinded one."""

    opened_at: str | None
    log: Sequence[LogEntry]


def registration_plan(protocol: Protocol, frozen: Frozen | None = None) -> Document:
    added = [getattr(entry.act, "reader", "") for entry in (frozen.log if frozen else ())]
    readers = list(dict.fromkeys(filter(None, (*protocol.readers, *added))))
    protocol = without_names(protocol, {name: f"R{at}" for at, name in enumerate(readers, 1)})
    asked = _questions(protocol)
    aims = [f"That {claim}." for each in asked if (claim := questions.hypothesis(each))]
    lead = "Hypotheses" if aims[1:] else "Hypothesis"
    hits = procedure.hit_rule(protocol) * (protocol.takes_marks and protocol.endpoint.needs_truth)
    truth = [
        *topic(protocol, "positive_means"),
        *topic(protocol, "reference_standard"),
        *topic(protocol, "hit_rule", hits),
    ]
    sections = [
        Section("State of the plan", _state(frozen)),
        Section("Aim", [*topic(protocol, "background"), *prose(*aims, lead=lead)]),
        Section("Design", [*_design(protocol), *topic(protocol, "model")]),
        Section("Cases", [*_cases(protocol), *truth]),
        Section("Reading", [*_reading(protocol), *procedure.script_blocks(protocol)]),
        Section("Analysis", [*_analysis(protocol, asked), *topic(protocol, "sample_size")]),
        Section(
            "Declarations",
            [
                block
                for name in ("ethics", "registration", "funding")
                for block in topic(protocol, name)
            ],
        ),
    ]
    subtitle = f"Study plan, written from the protocol by mammoreader {__version__}"
    return numbered(Document(protocol.title, subtitle, sections))


def _questions(protocol: Protocol) -> list[ReportedEndpoint]:
    plan, names = study_plan(protocol), [modality.name for modality in protocol.modalities]
    if len(names) == 2 and not plan.compare:
        plan = replace(plan, compare=(names[0], names[1]))
    plans = [("primary", plan), *(("co-primary", plan.further(each)) for each in plan.also)]
    plans += [("ordered", plan.further(each)) for each in plan.then]
    return [
        ReportedEndpoint(
            role, own, procedure.rating_name(measure_name(None, own), protocol), len(names)
        )
        for role, own in plans
    ]


def _state(frozen: Frozen | None) -> list[Block]:
    if frozen is None:
        return prose("No study has been built from this protocol, so it can still change.")
    sentences = [
        f"The protocol and the truth were frozen on {entry.at[:10]}, with "
        f"{counted(entry.act.cases, 'case')}. Their SHA-256 fingerprint, which the report repeats, "
        f"is {entry.act.fingerprint}."
        for entry in frozen.log
        if isinstance(entry.act, Created)
    ]
    opened = frozen.opened_at
    sentences.append(
        f"The study opened to readers on {opened[:10]}, before this copy of the plan was written."
        if opened
        else "The study has not yet opened to any reader."
    )
    if amendments := sum(isinstance(entry.act, Amendment) for entry in frozen.log):
        sentences.append(f"The log has {counted(amendments, 'amendment')}, not shown here.")
    acts = (entry.act for entry in frozen.log)
    late = [act for act in acts if isinstance(act, Described) and act.after_opening]
    topics = [
        each.title for name, each in TOPICS.items() if any(name in act.topics for act in late)
    ]
    if topics:
        sentences.append(f"These texts were entered after it opened: {listed(topics).lower()}.")
    return prose(*sentences)


def _design(protocol: Protocol) -> list[Block]:
    rules, sentences = protocol.reading, [protocol.study_design.plan_opening]
    if protocol.practice:
        sentences.append("This is practice, with procedural phantoms in place of real mammograms.")
    if len(protocol.modalities) > 1:
        names = [modality.name for modality in protocol.modalities]
        sentences.append(f"The modalities are {quoted(names)}.")
    for modality in protocol.modalities:
        if shown := procedure.shown_in(modality, protocol):
            sentences.append(f"In “{modality.name}”, cases come with {shown}.")
        if modality.follows:
            sentences.append(
                f"“{modality.name}” follows at once on “{modality.follows}”, whose answer is "
                "locked."
            )
    if procedure.is_crossover(protocol):
        sentences.append(
            "The order of modalities is counterbalanced, with a washout of at least "
            f"{rules.washout_days:g} days."
        )
    if rules.groups > 1:
        sentences.append(f"Each of {rules.groups} groups of readers has its own cases.")
    if protocol.disputes != "stand":
        sentences.append(f"Cases on which readers disagree go to {protocol.disputes}.")
    return prose(*sentences)


def _cases(protocol: Protocol) -> list[Block]:
    cases, drawn = protocol.cases, procedure.sampling(protocol)
    rules = [f"A case is eligible if it meets {quoted(cases.include)}." * bool(cases.include)]
    rules.append(f"The program draws {drawn}." if drawn else "Every eligible case is taken.")
    if protocol.study_design.has_arms:
        steps = procedure.preparation(protocol.harmonise)
        rules.append(f"Both kinds of image pass through the same preparation ({steps}).")
    else:
        rules.append(f"A case is one {cases.unit}.")
        rules.append(
            f"Positive cases are those labelled {quoted(cases.positive)}." * bool(cases.positive)
        )
    return [
        *topic(protocol, "data_source"),
        *topic(protocol, "dates"),
        *topic(protocol, "selection", *rules),
    ]


def _reading(protocol: Protocol) -> list[Block]:
    rules, hidden = protocol.reading, procedure.hides_truth(protocol)
    rows = {
        "Order of cases": "random, and each reader’s own",
        "Blind to": "the truth and other readers’ answers" if hidden else "other readers’ answers",
        "Clinical information": listed(protocol.cases.clinical) or "none",
        "Display check": rules.display_check,
        "Warm-up cases": str(rules.warm_up or "none"),
        "Hidden repeats": str(rules.repeats or "none"),
        "Viewing time": f"{rules.time_limit_s:g} s a case" if rules.time_limit_s else "unlimited",
        "Readers may revise": procedure.GOING_BACK.get(rules.go_back, "no answer"),
    }
    enrolled = f"The protocol names {counted(len(protocol.readers), 'reader')}."
    return [
        *topic(protocol, "readers", enrolled * bool(protocol.readers)),
        *table("Rules of reading", ["Rule", "Setting"], [[a, capital(b)] for a, b in rows.items()]),
    ]


def _analysis(protocol: Protocol, asked: Sequence[ReportedEndpoint]) -> list[Block]:
    plan, endpoint = asked[0].plan, protocol.endpoint
    method = (
        "Intervals and tests will treat readers and cases as random, by the Obuchowski-Rockette "
        f"method{cite('obuchowski-rockette', 'hillis')}, with the cases of one patient as a "
        "cluster. An interval will be widened to cover that with readers fixed, if that is wider."
    )
    if plan.measure == "agreement":
        method = f"Kappa’s variance will be Gwet’s{cite('gwet')}, with readers fixed."
    if plan.test == "permutation" and plan.permutable and asked[0].modalities == 1:
        method = f"{questions.permutation_sentence(FUTURE)} Other i{method[1:]}"
    by_chance = plan.measure == "accuracy" and plan.null is None and asked[0].modalities == 1
    balance = questions.balance_sentence(FUTURE) * by_chance
    unfinished = "left out" if endpoint.unfinished == "exclude" else "kept"
    covariates = () if protocol.study_design.has_arms else protocol.cases.covariates
    subgroups = f"Subgroups by {listed(covariates)}, where known, will be exploratory."
    return [
        *prose(*questions.endpoint_sentences(asked, FUTURE), balance, lead="Endpoints"),
        *prose(
            *questions.measure_sentences([each.plan for each in asked], FUTURE),
            method,
            f"Secondary tests will be two-sided, with Holm’s correction{cite('holm')}.",
            lead="Methods",
        ),
        *prose(
            questions.unassessed_sentence(FUTURE) * endpoint.needs_truth,
            sentence(f"the reads of any reader who does not finish will be {unfinished}"),
            lead="Missing reads",
        ),
        *prose(
            subgroups * bool(covariates),
            *questions.exploratory_sentences(plan.prevalence, plan.double_reading, FUTURE),
            lead="Other analyses",
        ),
    ]
