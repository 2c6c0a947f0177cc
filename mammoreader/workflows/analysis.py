"""Analysing a study, or a table of reads collected elsewhere."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.formats.any_table import TABLE_SUFFIXES, read_any_table
from mammoreader.analysis.formats.columns import Layout
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.analysis.pseudonyms import under_pseudonyms
from mammoreader.analysis.results import Analysis
from mammoreader.analysis.run import run_analysis
from mammoreader.analysis.table_plan import table_plan
from mammoreader.errors import UserError
from mammoreader.outputs import refuse_existing

if TYPE_CHECKING:
    from mammoreader.study.results import StudyResults


def analyze(
    source: "str | Path | StudyResults",
    *,
    unblind: bool = False,
    pseudonyms: bool = False,
    **options: Any,
) -> Analysis:
    """Analyse a study by its protocol, or a table by the `options`, which are the command's.

    For a study they add a post hoc analysis and leave the conclusion as it is. Those in `Layout`
    say how to read a table, and those in `AnalysisPlan` what to find.
    """
    layout, plan = split_options(options)
    data = load_reads(source, unblind=unblind, **layout)
    if layout.get("by") and not (data.covariates or data.traits):
        raise UserError("--by needs a long table of reads, with that column beside them.")
    data = under_pseudonyms(data) if pseudonyms else data
    asked = _asked(plan)
    if data.study is None:
        return run_analysis(data, table_plan(data, asked))

    from mammoreader.analysis.study_data import study_plan

    planned = study_plan(data.study.protocol)
    return run_analysis(data, planned, planned.post_hoc(asked))


def _asked(options: Mapping[str, Any]) -> dict[str, Any]:
    asked = {key: value for key, value in options.items() if value is not None and value != []}
    if unknown := asked.keys() - {field.name for field in fields(AnalysisPlan)}:
        raise UserError(f"An analysis has no option named {min(unknown)}.")
    if isinstance(asked.get("compare"), str):
        asked["compare"] = [name.strip() for name in asked["compare"].split(",")]
    for key in asked.keys() & {"also", "then", "compare"}:
        one = isinstance(asked[key], str | Mapping)
        asked[key] = (asked[key],) if one else tuple(asked[key])
    return asked


def split_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that say how to read a table, and the rest."""
    names = {field.name for field in fields(Layout)}
    layout = {key: value for key, value in options.items() if key in names}
    return layout, {key: value for key, value in options.items() if key not in names}


def load_reads(
    source: "str | Path | StudyResults", *, unblind: bool = False, **layout: Any
) -> ReaderData:
    """`layout` has the fields of `Layout`."""
    layout = {key: value for key, value in layout.items() if value}
    if isinstance(source, str | Path) and _is_bundle(Path(source)):
        from mammoreader.analysis.formats.bundle import read_bundle

        source = read_bundle(Path(source))
    if isinstance(source, str | Path) and is_table(Path(source)):
        for key in layout.keys() & {
            "positive",
            "negative",
            "by",
            "reader_columns",
            "modality_columns",
        }:
            layout[key] = [layout[key]] if isinstance(layout[key], str) else layout[key]
        layout |= {"lesions": Path(layout["lesions"])} if "lesions" in layout else {}
        layout |= {"columns": dict(layout.get("columns", ()))}
        return read_any_table(Path(source), Layout(**layout))
    if layout:
        option = "column" if "columns" in layout else min(layout)
        raise UserError(f"--{option.replace('_', '-')} is for tables. A study has its own truth.")

    from mammoreader.analysis.study_data import study_data

    if isinstance(source, str | Path):
        from mammoreader.workflows.study.results import study_results

        source = study_results(source, unblind=unblind)
    return study_data(source)


def _is_bundle(path: Path) -> bool:
    return path.is_dir() or (path.suffix.lower() == ".zip" and path.exists())


def is_table(path: Path) -> bool:
    if _is_bundle(path):
        return False
    if path.suffix.lower() in TABLE_SUFFIXES:
        return True

    from mammoreader.databases import is_study_file

    return not is_study_file(path)


def check_output(source: "str | Path | StudyResults", out: Path, force: bool) -> None:
    """Fail before a study is unblinded for nothing, or the input is written over."""
    refuse_existing(out, force)
    named = isinstance(source, str | Path) and Path(source).resolve()
    if named == out.resolve():
        raise UserError(f"{out} is the file being read. Choose another name.")
