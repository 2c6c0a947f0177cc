"""The report in a paper's order, and the same content as the window and the terminal show it."""

from collections.abc import Mapping
from typing import Any

from mammoreader.analysis.results import Analysis
from mammoreader.report.content import (
    detail_tables,
    findings,
    framing,
    procedure,
    reader_tables,
    reasons,
    result_tables,
    robustness,
    screening,
)
from mammoreader.report.content.figures import case_figures
from mammoreader.report.content.findings import ResultTopic
from mammoreader.report.content.flow import flow
from mammoreader.report.content.methods import methods
from mammoreader.report.content.participants import participants
from mammoreader.report.content.stard import checklist
from mammoreader.report.document import Block, Document, Paragraph, Section
from mammoreader.report.numbering import numbered

_PARTICIPANTS = "Cases and readers"


def results_document(analysis: Analysis, images: Mapping[str, Any] | None = None) -> Document:
    """Everything that is reported. `images` holds the synthetic image of each misjudged case."""
    from mammoreader.report.content import conduct

    study, topics = analysis.data.study, _topics(analysis, images or {})
    paper = [
        framing.abstract(analysis),
        framing.introduction(analysis),
        methods(analysis),
        Section("Results", subsections=[Section(each.title, each.main) for each in topics]),
        framing.discussion(analysis),
        framing.declarations(analysis),
    ]
    supplement = [
        Section("Questions", procedure.script_blocks(study.protocol) if study else []),
        *(Section(each.title, each.more) for each in topics),
        Section("Versions and hashes", conduct.provenance(analysis)),
        Section("STARD checklist", checklist(paper, study.protocol if study else None)),
    ]
    sections = [*paper, Section("Supplement", subsections=supplement, supplement=True)]
    return numbered(Document(analysis.data.title, framing.subtitle(analysis), sections))


def window_sections(document: Document) -> list[Section]:
    """The findings first, each with its part of the supplement; then how the study was done."""
    parts = {section.title: section for section in document.sections}
    merged: dict[str, list[Block]] = {}
    for section in (*parts["Results"].subsections, *parts["Supplement"].subsections):
        # The conclusion stands above the whole page.
        blocks = [each for each in section.blocks if getattr(each, "role", "") != "conclusion"]
        merged.setdefault(section.title, []).extend(blocks)
    titles = sorted(merged, key=lambda title: title not in ("Main results", "Individual readers"))
    sections = [Section(title, merged[title]) for title in titles]
    return [*sections, *(parts[title] for title in ("Abstract", "Methods", "References"))]


def summary_blocks(analysis: Analysis) -> list[Block]:
    """What the terminal shows."""
    arms = analysis.data.design.has_arms
    return [
        Paragraph(f"{analysis.data.title}: {framing.size_line(analysis)}"),
        *findings.conclusion_blocks(analysis),
        *result_tables.overall_table(analysis),
        *result_tables.endpoints_table(analysis),
        *robustness.both_ways(analysis),
        *result_tables.tests_table(analysis),
        *result_tables.standard_table(analysis),
        *(
            reader_tables.side_by_side(analysis)
            if reader_tables.needs_side_by_side(analysis)
            else ()
        ),
        *reader_tables.reader_tables(analysis),
        *detail_tables.agreement_tables(analysis),
        *detail_tables.subgroup_table(analysis),
        *detail_tables.reader_groups_table(analysis),
        *detail_tables.model_table(analysis),
        *detail_tables.changes_table(analysis),
        *screening.rounds_table(analysis),
        *screening.prevalence_table(analysis),
        *screening.double_reading_table(analysis),
        *(detail_tables.misjudged_table(analysis) if arms else ()),
    ]


def _topics(analysis: Analysis, images: Mapping[str, Any]) -> list[ResultTopic]:
    # It loads the study file's code, which the terminal's summary of a table need not wait for.
    from mammoreader.report.content import conduct

    study, pictures = analysis.data.study, case_figures(analysis, images)
    enrolled = [*flow(analysis), *conduct.readers_table(study)] if study else []
    topics = [
        ResultTopic(_PARTICIPANTS, participants(analysis), enrolled),
        findings.main_results(analysis, pictures["confusion"]),
        findings.individual_readers(analysis),
        robustness.robustness(analysis),
        findings.lesions(analysis),
        findings.model(analysis),
        findings.changed_answers(analysis),
        screening.rounds(analysis),
        screening.at_prevalence(analysis),
        screening.double_reading(analysis),
        findings.subgroups(analysis),
        findings.agreement(analysis),
        findings.reading_time(analysis, pictures["reading-time"]),
        findings.single_cases(analysis, pictures["fooled"], pictures["reader-by-case"]),
        ResultTopic(
            "Readers’ reasons", reasons.reasons(analysis), reasons.comments_table(analysis)
        ),
    ]
    if study:
        went = [*conduct.deviations(study), *conduct.audit_summary(study)]
        topics.append(
            ResultTopic(
                "Conduct of the study", went, [*conduct.audit(study), *conduct.log_table(study)]
            )
        )
    return topics
