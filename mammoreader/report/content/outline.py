"""The sections of the results, in order."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from mammoreader.analysis.results import Analysis
from mammoreader.phrases import counted
from mammoreader.report.content import conduct, detail_tables, figures, result_tables
from mammoreader.report.content.labels import interval_label
from mammoreader.report.content.methods import methods
from mammoreader.report.document import Block, Document, FigureBlock, Paragraph, Section


def results_document(analysis: Analysis, images: Mapping[str, Any] | None = None) -> Document:
    """Everything that is reported. `images` holds the synthetic image of each misjudged case."""
    study = analysis.data.study
    pictures = _pictures(analysis, images or {})
    results = [
        *result_tables.overall_table(analysis),
        *result_tables.tests_table(analysis),
        *pictures["forest"],
        *pictures["roc"],
        *result_tables.components_table(analysis),
    ]
    cases = [
        *pictures["reader-by-case"],
        *detail_tables.misjudged_table(analysis),
        *pictures["fooled"],
        *detail_tables.question_tables(analysis),
    ]
    enrolled = [*conduct.flow(analysis), *conduct.characteristics(analysis)]
    checks = [*conduct.audit(study), *conduct.deviations(study)] if study else []
    sections = [
        Section("Conclusion", conclusion_blocks(analysis)),
        Section("Methods", methods(analysis), background=True),
        Section("Cases and readers", enrolled, background=True),
        Section("Results", results),
        Section("Readers", [*result_tables.reader_tables(analysis), *pictures["confusion"]]),
        Section("Agreement", detail_tables.agreement_tables(analysis)),
        Section("Subgroups", detail_tables.subgroup_table(analysis)),
        Section("Model and changes", detail_tables.model_tables(analysis)),
        Section("Cases", cases),
        Section("Reading time", [*detail_tables.time_table(analysis), *pictures["reading-time"]]),
        Section("Audit and deviations", checks, background=True),
        Section("Provenance", conduct.provenance(analysis), background=True),
    ]
    filled = [section for section in sections if section.blocks]
    return Document(analysis.data.title, size_line(analysis), filled)


def summary_blocks(analysis: Analysis) -> list[Block]:
    """What the terminal shows."""
    arms = analysis.data.design.has_arms
    return [
        Paragraph(f"{analysis.data.title}: {size_line(analysis)}"),
        *conclusion_blocks(analysis),
        *result_tables.overall_table(analysis),
        *result_tables.tests_table(analysis),
        *result_tables.reader_tables(analysis),
        *detail_tables.agreement_tables(analysis),
        *detail_tables.subgroup_table(analysis),
        *detail_tables.model_tables(analysis),
        *(detail_tables.misjudged_table(analysis) if arms else ()),
    ]


def conclusion_blocks(analysis: Analysis) -> list[Block]:
    later = [analysis.post_hoc.statement] if analysis.post_hoc else []
    notes = (Paragraph(note, "note") for note in (*later, *analysis.notes))
    return [Paragraph(analysis.conclusion, "conclusion"), *notes]


def size_line(analysis: Analysis) -> str:
    counts = analysis.counts
    sizes = [counted(counts.readers, "reader"), counted(counts.cases, "case")]
    sizes += [f"{counts.modalities} modalities"] if counts.modalities > 1 else []
    return f"{', '.join(sizes)}, {counted(counts.reads, 'read')} analysed"


def _pictures(analysis: Analysis, images: Mapping[str, Any]) -> dict[str, list[Block]]:
    measures, read = analysis.measures, analysis.primary is not None
    curves = "wafroc" if analysis.plan.measure == "wafroc" else "auc"
    scored = curves in measures and any(measures[curves].per_reader.values())
    map_caption = (
        "Each reader’s decision on each case, from the case most often right to the least."
        if analysis.confusion
        else "Each reader’s rating of each case, in order of the mean rating."
    )
    candidates: dict[str, tuple[bool, str, Callable[..., Any]]] = {
        "forest": (
            read,
            f"The primary measure for each reader and overall, with {interval_label(analysis)}.",
            figures.forest,
        ),
        "roc": (
            scored,
            f"Empirical {'wAFROC' if curves == 'wafroc' else 'ROC'} curves of each reader (thin) "
            "and their average (thick).",
            partial(figures.curves, measure=curves),
        ),
        "confusion": (
            bool(analysis.confusion) and not analysis.data.design.is_paired,
            "Confusion matrices: numbers of reads, and shares of each true class.",
            figures.confusion_matrices,
        ),
        "reader-by-case": (read, map_caption, figures.reader_by_case),
        "fooled": (
            bool(images),
            "The synthetic images most often taken for real, as the readers saw them.",
            partial(figures.fooled, images=images),
        ),
        "reading-time": (
            read and any(result.seconds for result in analysis.per_reader),
            "Seconds a case: median, quartiles, and 5th to 95th percentile.",
            figures.reading_times,
        ),
    }
    return {
        name: [FigureBlock(name, caption, partial(draw, analysis))] if wanted else []
        for name, (wanted, caption, draw) in candidates.items()
    }
