"""How the study went: its flow, readers and cases, audit, deviations and provenance."""

import platform
from collections import Counter
from collections.abc import Mapping
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import msgspec

from mammoreader import __version__
from mammoreader.analysis.results import Analysis
from mammoreader.analysis.subgroups import case_characteristics
from mammoreader.phrases import capital, counted
from mammoreader.report.document import Block, Paragraph, table

if TYPE_CHECKING:
    from mammoreader.study.acts import LogEntry
    from mammoreader.study.notes import Screen
    from mammoreader.study.results import StudyResults

_DEVIATIONS = ("amended", "audit accepted", "blacked out", "unblinded")


def flow(analysis: Analysis) -> list[Block]:
    study, counts = analysis.data.study, analysis.counts
    if study is None:
        return []
    active = [reader for reader in study.readers if not reader.withdrawn]
    first = [read for read in study.reads if not read.repeat]
    left_out = set(analysis.data.left_out)
    pooled = [read for read in first if read.reader not in left_out]
    unassessed = sum(read.cannot_assess for read in pooled)
    steps: dict[str, dict[str, int | None]] = {
        "Images": {
            "Found": study.build.get("images_found"),
            "Unusable": study.build.get("images_unusable"),
        },
        "Cases": {
            "In the study": len(study.cases),
            "Withdrawn": sum(case.withdrawn for case in study.cases),
            "Analysed": counts.cases,
        },
        "Readers": {
            "Enrolled": len(study.readers),
            "Withdrawn": len(study.readers) - len(active),
            "Unfinished": len(analysis.unfinished),
            "Analysed": counts.readers,
        },
        "Reads": {
            "Recorded": len(study.reads),
            "Hidden repeats": len(study.reads) - len(first) or None,
            "By readers left out": len(first) - len(pooled) or None,
            "Could not be assessed": unassessed,
            "With no rank": len(pooled) - unassessed - counts.reads or None,
            "Analysed": counts.reads,
        },
    }
    rows = []
    for stage, numbers in steps.items():
        known = [(name, number) for name, number in numbers.items() if number is not None]
        rows += [
            ["" if at else stage, name, f"{number:,}"] for at, (name, number) in enumerate(known)
        ]
    return table("Flow of cases, readers and reads", ["Stage", "Step", "Number"], rows)


def characteristics(analysis: Analysis) -> list[Block]:
    data = analysis.data
    readers = [
        [
            reader.name,
            "withdrawn" if reader.withdrawn else f"{reader.done} of {reader.total}",
            f"{reader.seconds / 60:.1f}",
            _described(msgspec.to_builtins(reader.experience)),
            reader.display_check,
            _screen(reader.screen),
        ]
        for reader in (data.study.readers if data.study else ())
    ]
    header = ["Reader", "Read", "Minutes", "Experience", "Display check", "Screen"]
    blocks = table("Readers", header, readers)
    by_class = data.counted_by_class
    rows = [
        [capital(covariate), level, *map(str, counts if by_class else [sum(counts)])]
        for covariate, level, *counts in case_characteristics(data)
    ]
    header = [
        "Characteristic",
        "Level",
        *(map(capital, data.design.class_names) if by_class else ["Cases"]),
    ]
    return [*blocks, *table("Cases", header, rows)]


def audit(study: "StudyResults") -> list[Block]:
    from mammoreader.cases.audit import summary

    if not study.audit:
        return []
    result = study.audit
    rows = [
        [
            summary.cue_title(result, cue),
            summary.cue_auc(cue),
            summary.cue_status(result, cue),
            cue.detail if cue.found else "",
        ]
        for cue in summary.ordered_cues(result)
    ]
    note = " ".join(summary.caveats(result))
    return [
        Paragraph(summary.headline(result)),
        *table(
            "Fairness audit, run before reading", ["Cue", "AUC", "Result", "Detail"], rows, note
        ),
    ]


def deviations(study: "StudyResults") -> list[Block]:
    entries = [entry for entry in study.log if entry.kind in _DEVIATIONS]
    kinds = Counter(entry.kind for entry in entries)
    unblinded, amended = kinds["unblinded"], kinds["amended"]
    sentences = [
        f"The study was unblinded {counted(unblinded, 'time')} before every reader had finished."
        if unblinded
        else "No unblinding was logged before every reader had finished.",
        f"The log has {counted(amended, 'amendment')}." if amended else "There were no amendments.",
    ]
    if late := sum(bool(entry.detail.get("results_open")) for entry in entries):
        sentences.append(
            f"{counted(late, 'amendment')} came after the readers had finished, when the results "
            "could be seen."
        )
    for number, text in (
        (sum(read.versions > 1 for read in study.reads), "Revised by the reader"),
        (sum(read.conflicting for read in study.reads), "Answered differently in two copies"),
        (
            sum(read.recognised for read in study.reads),
            "Recognised by the reader, and still analysed",
        ),
    ):
        if number:
            sentences.append(f"{text}: {counted(number, 'read')}.")
    rows = [
        [entry.at[:16].replace("T", " "), capital(entry.kind), _detail(entry)] for entry in entries
    ]
    return [Paragraph(" ".join(sentences)), *table("Log", ["When (UTC)", "Act", "Detail"], rows)]


def provenance(analysis: Analysis) -> list[Block]:
    study = analysis.data.study
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "matplotlib"))
    rows = [
        [
            "Analysed with",
            f"mammoreader {__version__}; Python {platform.python_version()}, {libraries}",
        ]
    ]
    if study:
        if software := study.build.get("software"):
            rows.append(
                [
                    "Built with",
                    _described(software) if isinstance(software, Mapping) else str(software),
                ]
            )
        weights = study.build.get("weights", {})
        rows += [[f"Weights of “{name}” (SHA-256)", digest] for name, digest in weights.items()]
        # While anyone is reading, the seed would let the order of the truth be rebuilt.
        rows.append(
            [
                "Seed",
                "withheld while reading goes on"
                if analysis.unfinished
                else str(study.protocol.seed),
            ]
        )
    for name, digest in analysis.data.hashes.items():
        rows.append([capital(name) + (" (SHA-256)" if len(digest) == 64 else ""), digest])
    return table("Versions, seed and hashes", ["Item", "Value"], rows)


def _detail(entry: "LogEntry") -> str:
    if entry.kind == "unblinded" and "what" in entry.detail:
        waiting = counted(entry.detail.get("unfinished_readers", 0), "reader")
        early = "" if entry.detail.get("reading_begun", True) else ", before reading began"
        return f"{capital(str(entry.detail['what']))} seen with {waiting} unfinished{early}"
    return _described(entry.detail)


def _screen(screen: "Screen") -> str:
    size = f"{screen.width} × {screen.height}" if screen.width else ""
    return size + (f" at {screen.scaling:.0%}" if screen.scaling else "")


def _described(facts: Mapping[str, Any]) -> str:
    def text(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)

    known = {key: value for key, value in facts.items() if value not in (None, "")}
    return "; ".join(f"{key.replace('_', ' ')}: {text(value)}" for key, value in known.items())
