"""The data-sharing bundle: one zip of plain files, from which an analysis can be repeated."""

import csv
import io
import json
import tempfile
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from mammoreader import __version__
from mammoreader.analysis.formats import bundle_tables
from mammoreader.analysis.formats.bundle_tables import BundleTable, Row, to_tables
from mammoreader.errors import UserError
from mammoreader.locations import resource_path
from mammoreader.study.acts import Act, LogEntry, Purpose, act_of
from mammoreader.study.build_record import Build
from mammoreader.study.events import Event
from mammoreader.study.protocol import Protocol
from mammoreader.study.protocol_file import frozen_protocol, protocol_text
from mammoreader.study.results import Round, StudyResults
from mammoreader.tables.writing import csv_cell, write_csv

FORMAT = 1
MAX_BYTES = 300_000_000
_RECORD, _BEFORE = "study.json", "before_correction/"
_CHANGED_BY_TRUTH = ("cases", "marks")


class _Entry(msgspec.Struct):
    at: str
    kind: str
    detail: dict[str, Any]


class _Record(msgspec.Struct):
    """What is neither a table nor the protocol."""

    format: int
    software: str
    hashes: dict[str, str]
    build: Build
    rounds: dict[int, Purpose]
    round_readers: tuple[str, ...]
    corrected_cases: tuple[int, ...]
    log: list[_Entry]


def write_bundle(
    study: StudyResults, conclusion: str, results: Mapping[str, Any], path: Path
) -> None:
    """The caller has put the readers under pseudonyms. `results` are the analysis's."""
    tables = to_tables(study)
    if study.before_correction:
        before = to_tables(study.before_correction)
        tables |= {_BEFORE + name: before[name] for name in _CHANGED_BY_TRUTH}
    meanings = [
        {"file": f"{name}.csv", "column": column, "meaning": meaning}
        for name, table in tables.items()
        for column, meaning in table.columns.items()
    ]
    tables["dictionary"] = BundleTable(dict.fromkeys(meanings[0], ""), meanings)
    about = resource_path("report", "bundle.txt").read_text(encoding="utf-8")
    protocol = msgspec.structs.replace(study.protocol.without_paths(), seed=None)
    texts = {
        "README.txt": about.format(
            title=protocol.title, conclusion=conclusion, version=__version__
        ),
        "protocol.toml": protocol_text(protocol),
        _RECORD: msgspec.json.format(msgspec.json.encode(_record(study)).decode()),
        "results.json": json.dumps(results, allow_nan=False),
    }
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bundle,
        tempfile.TemporaryDirectory() as folder,
    ):
        for name, text in texts.items():
            bundle.writestr(name, text)
        for name, (columns, rows) in tables.items():
            cells = ([row.get(column) for column in columns] for row in rows)
            write_csv(Path(folder, "table.csv"), list(columns), cells)
            bundle.write(Path(folder, "table.csv"), f"{name}.csv")


def _record(study: StudyResults) -> _Record:
    def without_reason(act: Act) -> Act:
        """A reason is free text, and may name the patient whose case was withdrawn."""
        hidden = {"reason": "not shared"} if getattr(act, "reason", "") else {}
        return msgspec.structs.replace(act, **hidden)

    log = [LogEntry(entry.at[:10], without_reason(entry.act)) for entry in study.log]
    return _Record(
        FORMAT,
        f"mammoreader {__version__}",
        dict(study.hashes),
        study.build,
        {each.number: each.purpose for each in study.rounds},
        study.round_readers,
        study.corrected_cases,
        [_Entry(entry.at, entry.kind, entry.detail) for entry in log],
    )


def read_bundle(path: Path) -> StudyResults:
    """From the zip, or from the folder that it was unpacked into."""
    try:
        if path.is_dir():
            sizes = [each.stat().st_size for each in path.glob("*.*")]
            return _read(path, sum(sizes), lambda name: (path / name).read_bytes())
        with zipfile.ZipFile(path) as bundle:
            return _read(path, sum(each.file_size for each in bundle.infolist()), bundle.read)
    except (KeyError, FileNotFoundError) as error:
        raise UserError(f"{path} is not a whole data-sharing bundle. Missing: {error}.") from None
    except (ValueError, TypeError, csv.Error, zipfile.BadZipFile, msgspec.MsgspecError) as error:
        raise UserError(
            f"{path} is not a data-sharing bundle as it was written: {error}."
        ) from None


def _read(path: Path, size: int, content: Callable[[str], bytes]) -> StudyResults:
    if size > MAX_BYTES:
        raise UserError(f"{path} is too large to be a bundle (the limit is 300 MB, unpacked).")

    def text(name: str) -> str:
        return content(name).decode("utf-8-sig")

    def rows(name: str) -> list[Row]:
        found = csv.DictReader(io.StringIO(text(f"{name}.csv"), newline=""), restval="")
        if not {"reader", "case"} & set(found.fieldnames or ()):
            raise ValueError(f"{name}.csv has been saved with another header or separator")
        return [
            {column: _unguarded(cell) for column, cell in row.items() if column} for row in found
        ]

    stored = json.loads(text(_RECORD))
    if stored["format"] > FORMAT:
        raise UserError(f"{path} was written by a newer release. Update mammoreader to open it.")
    record = msgspec.convert(stored, _Record, str_keys=True)
    protocol = frozen_protocol(text("protocol.toml"))
    tables = {name: rows(name) for name in ("reads", "later_reads", "readers", *_CHANGED_BY_TRUTH)}
    study = _results(tables, protocol, record)
    truths = {row["case"]: row["truth"] for row in tables["cases"]}
    if changed := [row["case"] for row in tables["reads"] if row["truth"] != truths[row["case"]]]:
        raise ValueError(f"reads.csv and cases.csv differ on the truth of case {changed[0]}")
    if not record.corrected_cases:
        return study
    before = tables | {name: rows(_BEFORE + name) for name in _CHANGED_BY_TRUTH}
    return replace(study, before_correction=_results(before, protocol, record))


def _results(tables: Mapping[str, list[Row]], protocol: Protocol, record: _Record) -> StudyResults:
    reads = bundle_tables.reads_from(tables, protocol)
    events = (Event("", 0, None, e.kind, e.at, None, json.dumps(e.detail), "") for e in record.log)
    study = StudyResults(
        protocol,
        bundle_tables.cases_from(tables["cases"]),
        bundle_tables.readers_from(tables["readers"]),
        tuple(reads[0]),
        tuple(LogEntry(event.at, act_of(event)) for event in events),
        record.build,
        hashes=record.hashes,
        rounds=tuple(Round(*each, tuple(reads[each[0]])) for each in record.rounds.items()),
        round_readers=record.round_readers,
        corrected_cases=record.corrected_cases,
    )
    _check(study)
    return study


def _check(study: StudyResults) -> None:
    known: dict[str, set[object]] = {
        "reader": {each.name for each in study.readers if not each.withdrawn},
        "modality": {each.name for each in study.protocol.modalities},
        "case": {each.number for each in study.cases if not each.withdrawn},
    }
    for what, names in known.items():
        if strangers := {getattr(read, what) for read in study.reads} - names:
            raise ValueError(f"a read has the unknown {what} {min(strangers)!r}")
    showings = {(read.reader, read.modality, read.case, read.repeat) for read in study.reads}
    if len(showings) < len(study.reads):
        raise ValueError("a read is given twice")


def _unguarded(cell: str) -> str:
    """Without the apostrophe that kept a spreadsheet from running it."""
    return cell[1:] if cell[:1] == "'" and csv_cell(cell[1:]) == cell else cell
