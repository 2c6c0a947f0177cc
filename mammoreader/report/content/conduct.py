"""How the study went: its readers, audit, deviations and provenance."""

import platform
from collections import Counter
from importlib.metadata import version
from typing import TYPE_CHECKING

from mammoreader import __version__
from mammoreader.analysis.results import Analysis
from mammoreader.phrases import capital, counted, itemised
from mammoreader.report.document import About, Block, prose, table
from mammoreader.report.numbering import see
from mammoreader.study.acts import Amendment, AuditAccepted, Unblinded

if TYPE_CHECKING:
    from mammoreader.study.acts import LogEntry
    from mammoreader.study.notes import Screen
    from mammoreader.study.results import StudyResults

_LOGGED = ("amended", "audit accepted", "blacked out", "unblinded", "round added", "described")


def readers_table(study: "StudyResults") -> list[Block]:
    def number(value: int | None) -> str:
        return "" if value is None else f"{value:,}"

    rows = [
        [
            reader.name,
            reader.experience.role,
            number(reader.experience.years),
            number(reader.experience.mammograms_a_year),
            "withdrawn" if reader.withdrawn else f"{reader.done} of {reader.total}",
            f"{reader.seconds / 60:.1f}",
            reader.display_check,
            _screen(reader.screen),
        ]
        for reader in study.readers
    ]
    header = ["Reader", "Role", "Years", "Mammograms a year", "Read", "Minutes", "Display check"]
    about = [About(reader=reader.name) for reader in study.readers]
    return table("The readers", [*header, "Screen"], rows, name="readers", rows_about=about)


def audit_summary(study: "StudyResults") -> list[Block]:
    from mammoreader.cases.audit.summary import headline

    if not study.audit:
        return []
    accepted = [entry.act for entry in study.log if isinstance(entry.act, AuditAccepted)]
    return prose(
        f"{headline(study.audit).removesuffix('.')}{see('audit')}.",
        *(
            f"The coordinator opened the study all the same, for this reason: “{act.reason}”."
            for act in accepted
        ),
        lead="Fairness audit",
    )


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
    header = ["Cue", "AUC", "Result", "Detail"]
    return table("Fairness audit, run before reading", header, rows, note, "audit")


def deviations(study: "StudyResults") -> list[Block]:
    kinds = Counter(entry.kind for entry in study.log)
    unblinded, amended = kinds["unblinded"], kinds["amended"]
    sentences = [
        f"The study was unblinded {counted(unblinded, 'time')} before every reader had finished."
        if unblinded
        else "No unblinding was logged before every reader had finished.",
        f"The log has {counted(amended, 'amendment')}{see('log')}."
        if amended
        else "There were no amendments.",
    ]
    acts = (entry.act for entry in study.log)
    if early := sum(isinstance(act, Unblinded) and not act.reading_begun for act in acts):
        sentences.insert(1, f"Of these looks, {early:,} came before any reader had the study.")
    if late := sum(
        isinstance(entry.act, Amendment) and entry.act.results_open for entry in study.log
    ):
        sentences.append(
            f"Of these, {counted(late, 'amendment')} came after the readers had finished, when the "
            "results could be seen."
        )
    for number, text in (
        (sum(read.revised for read in study.reads), "Revised by the reader"),
        (
            sum(read.conflicting for read in study.reads),
            "Answered in two copies, of which the earlier was analysed",
        ),
        (
            sum(read.recognised for read in study.reads),
            "Recognised by the reader, and still analysed",
        ),
        (
            sum(bool(read.unseen_steps) and not read.cannot_assess for read in study.reads),
            "Answered before every step of the hanging had been seen, and still analysed",
        ),
    ):
        if number:
            sentences.append(f"{text}: {counted(number, 'read')}.")
    return prose(*sentences)


def log_table(study: "StudyResults") -> list[Block]:
    rows = [
        [entry.at[:16].replace("T", " "), capital(entry.kind), _detail(entry)]
        for entry in study.log
        if entry.kind in _LOGGED
    ]
    return table("The coordinator’s log", ["When (UTC)", "Act", "Detail"], rows, name="log")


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
        if study.build.software:
            rows.append(["Built with", study.build.software])
        weights = study.build.weights
        rows += [[f"Weights of “{name}” (SHA-256)", digest] for name, digest in weights.items()]
        # While anyone is reading, the seed would let the order of the truth be rebuilt.
        rows.append(
            [
                "Seed",
                "withheld"
                if analysis.unfinished or study.protocol.seed is None
                else str(study.protocol.seed),
            ]
        )
    for name, digest in analysis.data.hashes.items():
        rows.append([capital(name) + (" (SHA-256)" if len(digest) == 64 else ""), digest])
    return table("Versions, seed and hashes", ["Item", "Value"], rows, name="versions")


def _detail(entry: "LogEntry") -> str:
    if isinstance(act := entry.act, Unblinded):
        waiting = counted(act.unfinished_readers, "reader")
        early = "" if act.reading_begun else ", before reading began"
        return f"{capital(act.what)} seen with {waiting} unfinished{early}"
    return itemised({key: value for key, value in entry.detail.items() if value not in (None, "")})


def _screen(screen: "Screen") -> str:
    size = f"{screen.width} × {screen.height}" if screen.width else ""
    return size + (f" at {screen.scaling:.0%}" if screen.scaling else "")
