"""What readers wrote in their own words."""

from collections import Counter, defaultdict
from typing import NamedTuple

from mammoreader.analysis.results import Analysis
from mammoreader.phrases import capital, counted
from mammoreader.report.document import About, Block, gap, prose, table
from mammoreader.report.numbering import see

MAX_COMMENTS = 200
_MOST_REASONS = 10


class Remark(NamedTuple):
    """`outcome` sets the read beside the truth; it is empty where no answer is right or wrong."""

    case: int
    reader: str
    modality: str
    outcome: str
    text: str


def reasons(analysis: Analysis) -> list[Block]:
    """How many were given, and those that came up more than once."""
    remarks = _remarks(analysis)
    if not remarks:
        return []
    alike = defaultdict(list)
    for remark in remarks:
        alike[" ".join(remark.text.casefold().split()).rstrip(".!")].append(remark)
    repeated = sorted((same for same in alike.values() if len(same) > 1), key=len, reverse=True)
    outcomes = sorted({remark.outcome for remark in remarks})
    rows = []
    for same in repeated[:_MOST_REASONS]:
        counts = Counter(remark.outcome for remark in same)
        rows.append([same[0].text, *(str(counts[outcome]) for outcome in outcomes)])
    by_outcome = Counter(remark.outcome for remark in remarks if remark.outcome)
    split = "; ".join(f"{outcome}: {by_outcome[outcome]}" for outcome in sorted(by_outcome))
    writers = counted(len({remark.reader for remark in remarks}), "reader")
    return [
        *prose(
            f"In all, {writers} wrote {counted(len(remarks), 'reason')}"
            + (f" ({split})" if split else "")
            + f", on {counted(len({remark.case for remark in remarks}), 'case')}"
            + f"{see('reasons', 'comments')}.",
            gap("the themes in them; check too that none tells who a patient is"),
        ),
        *table(
            "The reasons that readers gave most often, in their words",
            ["Reason", *(capital(outcome) or "Reads" for outcome in outcomes)],
            rows,
            "Numbers of reads. Only the same wording is counted together.",
            "reasons",
        ),
    ]


def comments_table(analysis: Analysis) -> list[Block]:
    remarks, several = _remarks(analysis), analysis.counts.modalities > 1
    rows = [
        [str(each.case), each.reader, each.modality * several, capital(each.outcome), each.text]
        for each in remarks[:MAX_COMMENTS]
    ]
    more = len(remarks) > MAX_COMMENTS
    note = f"The first {MAX_COMMENTS} of {len(remarks):,}; an export has all." if more else ""
    header = ["Case", "Reader", "Modality", "Read", "Reason or comment"]
    about = [About(case=str(each.case)) for each in remarks[:MAX_COMMENTS]]
    return table("Readers’ reasons and comments", header, rows, note, "comments", about)


def _remarks(analysis: Analysis) -> list[Remark]:
    study, design = analysis.data.study, analysis.data.design
    if study is None:
        return []
    truths = {case.number: case.truth for case in study.cases}
    typed = [question.id for question in study.protocol.questions if question.kind == "text"]
    left_out = set(analysis.data.left_out)

    def outcome(truth: int | None, decision: int | None) -> str:
        if truth is None or decision is None or not design.hides_truth:
            return ""
        if design.is_paired:
            return "right" if truth == decision else "wrong"
        return f"{design.class_names[truth]} called {design.class_names[decision]}"

    return [
        Remark(
            read.case, read.reader, read.modality, outcome(truths[read.case], read.decision), text
        )
        for read in sorted(study.reads, key=lambda read: read.case)
        if not read.repeat and read.reader not in left_out
        for question in typed
        if (text := read.answers.get(question, "").strip())
    ]
