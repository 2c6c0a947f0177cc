"""An audit's result in words."""

from typing import Literal

from mammoreader.cases.audit.cues import MEASURED
from mammoreader.study.audit_record import Audit, CueVerdict

CueStatus = Literal["blocks", "reported", "too few", "clear"]

_NAMES_SHOWN = 12


def ordered_cues(audit: Audit) -> list[CueVerdict]:
    """Blocking cues first, then the others that were found."""
    return sorted(audit.cues, key=lambda cue: (not cue.blocks, not cue.found))


def cue_title(audit: Audit, cue: CueVerdict) -> str:
    several = len(audit.counts) > 2
    return f"{cue.title} ({cue.arm})" if several and cue.arm else cue.title


def cue_auc(cue: CueVerdict) -> str:
    return "" if cue.auc is None else f"{cue.auc:.2f}"


def cue_status(audit: Audit, cue: CueVerdict) -> CueStatus:
    if cue.found:
        return "blocks" if cue.blocks else "reported"
    measured = any(cue.key == each.key for each in MEASURED)
    return "too few" if measured and audit.detectable_auc is None else "clear"


def headline(audit: Audit) -> str:
    if titles := sorted({cue.title.lower() for cue in audit.blocking}):
        return f"Something other than anatomy separates the arms: {', '.join(titles)}."
    if audit.detectable_auc is None:
        return "Nothing blocks the study, but it has too few images to compare the arms."
    return "No cue of format was found to separate the arms."


def caveats(audit: Audit) -> list[str]:
    """What the audit could have missed, and what flatters the generator."""
    reach = "There are too few images to compare the arms reliably."
    if audit.detectable_auc is not None:
        reach = (
            f"With this many images, a cue with an AUC of {audit.detectable_auc:.2f} or more is "
            "found at least 80% of the time; a weaker one may be missed."
        )
    return [
        f"{reach} Text, borders, lines and duplicates are checked image by image.",
        *audit.notes,
    ]


def summary_text(audit: Audit, name_images: bool = True) -> str:
    """A table for the terminal. Image names tell of the truth, so they can be left out."""
    cues = ordered_cues(audit)
    width = max(len(cue_title(audit, cue)) for cue in cues)
    lines = [headline(audit), "", f"{'cue':<{width}}  AUC   result"]
    for cue in cues:
        title, status = cue_title(audit, cue), cue_status(audit, cue)
        lines.append(f"{title:<{width}}  {cue_auc(cue):4}  {status}")
        if cue.found:
            lines.append(f"    {cue.detail}")
            if name_images and cue.flagged:
                more = ", ..." if len(cue.flagged) > _NAMES_SHOWN else ""
                lines.append(f"    images: {', '.join(cue.flagged[:_NAMES_SHOWN])}{more}")
            lines.append(f"    {cue.remedy}")
    return "\n".join([*lines, "", *caveats(audit)])
