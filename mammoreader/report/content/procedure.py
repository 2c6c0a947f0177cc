"""What a protocol says of the cases and the reading, for the report and the plan alike."""

from typing import TYPE_CHECKING

from mammoreader.phrases import listed
from mammoreader.report.document import Block, Paragraph, table
from mammoreader.study.instructions import with_pictures_at

if TYPE_CHECKING:
    from mammoreader.study.protocol import Modality, Protocol
    from mammoreader.study.questions import Question

_FINDINGS = {
    "auto": "a model’s findings",
    "table": "the findings of the authors’ model",
    "classifier": "a classifier’s findings",
    "bac": "a model’s outlines of arterial calcification",
}
GOING_BACK = {"last": "their last answer", "any": "any earlier answer"}


def quoted(names: "tuple[str, ...] | list[str]") -> str:
    return listed([f"“{name}”" for name in names])


def shown_in(modality: "Modality", protocol: "Protocol") -> str:
    """What a modality adds to the images, as words that follow "with"; empty if nothing."""
    differ = len({each.tomosynthesis for each in protocol.modalities}) > 1
    stacks = {True: "tomosynthesis", False: "no tomosynthesis"}[modality.tomosynthesis]
    return listed([*filter(None, (stacks * differ, _FINDINGS.get(modality.findings)))])


def rating_name(name: str, protocol: "Protocol | None") -> str:
    """A measure's name, which for a mean rating says what was rated."""
    if name == "rating" and protocol and protocol.endpoint.rating:
        return f"rating for “{protocol.question(protocol.endpoint.rating).text}”"
    return name


def hides_truth(protocol: "Protocol") -> bool:
    return protocol.study_design.hides_truth and protocol.endpoint.needs_truth


def is_crossover(protocol: "Protocol") -> bool:
    return sum(not modality.follows for modality in protocol.modalities) > 1


def sampling(protocol: "Protocol") -> str:
    """How many of which cases are drawn; empty if all are taken."""
    cases = protocol.cases
    counts = listed([f"{count:,} “{word}”" for word, count in cases.sample.items()])
    if protocol.study_design.has_arms:
        matched = f", matched by {listed(cases.match)} where known" if cases.match else ""
        real = f"{cases.real_count:,} real" + f" ({counts})" * bool(counts)
        return f"{real} and {cases.synthetic_count:,} synthetic images{matched}"
    if not cases.sample:
        return ""
    ways = {"stratified": cases.stratify, "matched": cases.match_by}
    told = {
        fact: f"{fact} (in bands of {width:g})" if (width := cases.band(fact)) else fact
        for fact in cases.drawn_by
    }
    how = "".join(
        f", {way} by {listed([told[fact] for fact in facts])}"
        for way, facts in ways.items()
        if facts
    )
    return f"{counts} cases at random{how}"


def preparation(options: dict[str, object]) -> str:
    """The steps that both arms go through."""
    steps = {
        "remove_labels": "labels and borders removed",
        "orient": "one orientation",
        "frame": "one framing",
        "levels": "one grey-level range",
    }
    if options.get("patches"):
        steps = {"patches": "cut to patches", "levels": steps["levels"]}
    done = [text for key, text in steps.items() if options.get(key, True)]
    return ", ".join([*done, f"{options.get('bit_depth', 8)} bits"])


def hit_rule(protocol: "Protocol") -> str:
    depth = protocol.endpoint.depth_tolerance_mm
    return (
        "A mark hits a lesion if its centre lies inside that lesion’s outline or circle on the "
        f"same image (in tomosynthesis, within {depth:g} mm of its slice). A lesion keeps its "
        "highest-rated mark, and further marks on it count neither way. All other marks are "
        "false; those that a reader linked across views count as one."
    )


def answer_form(question: "Question") -> str:
    """In brief."""
    if question.kind == "scale":
        return f"{len(question.options)}-point scale"
    limits = f"{question.minimum:g} to {question.maximum:g}"
    if question.kind == "marks":
        return f"marks rated {limits}" if question.rated else "marks"
    return limits if question.kind == "number" else ", ".join(question.labels) or "free text"


def script_blocks(protocol: "Protocol") -> list[Block]:
    """All that readers are told and asked, word for word."""
    endpoint = protocol.endpoint
    roles = {endpoint.rating: "Rating", endpoint.decision: "Decision"}
    roles[endpoint.confidence] = "Confidence"
    rows = [
        [
            question.text,
            _answers(question),
            _asked(question, protocol),
            roles.get(question.stem, ""),
        ]
        for question in protocol.questions
    ]
    instructions = with_pictures_at(protocol.script().instructions, lambda file: "picture")
    return [
        *([Paragraph(instructions, lead="Instructions to readers")] if instructions else []),
        *table(
            "The questions", ["Question", "Answers", "Asked", "Analysed as"], rows, name="questions"
        ),
    ]


def _answers(question: "Question") -> str:
    if not question.options:
        return answer_form(question)
    defined = [
        f"{option.label} ({option.definition})" if option.definition else option.label
        for option in question.options
    ]
    return "; ".join(defined)


def _asked(question: "Question", protocol: "Protocol") -> str:
    if condition := question.only_if:
        answers = " or ".join(condition.answers)
        return f"If “{protocol.question(condition.question).text}” is {answers}"
    return "Always" if question.required else "Optional"
