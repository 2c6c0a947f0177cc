"""An audit's result in words."""

from typing import Any

from mammoreader.cases.audit.cues import MEASURED

Audit = dict[str, Any]

_NAMES_SHOWN = 12


def blocking_cues(result: Audit) -> list[dict[str, Any]]:
    return [cue for cue in result["cues"] if cue["blocks"]]


def without_pictures(result: Audit) -> Audit:
    return {key: value for key, value in result.items() if key != "pictures"}


def ordered_cues(result: Audit) -> list[dict[str, Any]]:
    """Blocking cues first, then the others that were found."""
    return sorted(result["cues"], key=lambda cue: (not cue["blocks"], not cue["found"]))


def cue_title(result: Audit, cue: dict[str, Any]) -> str:
    several = len(result["counts"]) > 2
    return f"{cue['title']} ({cue['arm']})" if several and cue["arm"] else str(cue["title"])


def cue_status(result: Audit, cue: dict[str, Any]) -> str:
    if cue["found"]:
        return "blocks" if cue["blocks"] else "reported"
    measured = any(cue["key"] == each.key for each in MEASURED)
    return "too few" if measured and result["detectable_auc"] is None else "clear"


def headline(result: Audit) -> str:
    titles = sorted({cue["title"].lower() for cue in blocking_cues(result)})
    if titles:
        return f"Something other than anatomy separates the arms: {', '.join(titles)}."
    if result["detectable_auc"] is None:
        return "Nothing blocks the study, but it has too few images to compare the arms."
    return "No cue of format was found to separate the arms."


def sensitivity(result: Audit) -> str:
    auc = result["detectable_auc"]
    flags = "Text, borders and duplicates are checked image by image."
    if auc is None:
        return f"There are too few images to compare the arms reliably. {flags}"
    return (
        f"With this many images, a cue with an AUC of {auc:.2f} or more is found at least 80% of "
        f"the time; a weaker one may be missed. {flags}"
    )


def summary_text(result: Audit, name_images: bool = True) -> str:
    """A table for the terminal. Image names tell of the truth, so they can be left out."""
    cues = ordered_cues(result)
    width = max(len(cue_title(result, cue)) for cue in cues)
    lines = [headline(result), "", f"{'cue':<{width}}  AUC   result"]
    for cue in cues:
        auc = "    " if cue["auc"] is None else f"{cue['auc']:.2f}"
        lines.append(f"{cue_title(result, cue):<{width}}  {auc}  {cue_status(result, cue)}")
        if cue["found"]:
            lines.append(f"    {cue['detail']}")
            if name_images and cue["flagged"]:
                more = ", ..." if len(cue["flagged"]) > _NAMES_SHOWN else ""
                lines.append(f"    images: {', '.join(cue['flagged'][:_NAMES_SHOWN])}{more}")
            lines.append(f"    {cue['remedy']}")
    return "\n".join([*lines, "", sensitivity(result), *result["notes"]])
