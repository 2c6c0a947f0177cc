"""What training or assessing a model found, for someone who does not train models for a living."""

from collections.abc import Mapping, Sequence
from typing import Any

from mammoreader.phrases import counted, first_few, listed, sentence
from mammoreader.report.document import Block, Paragraph, prose, table

Measures = Mapping[str, Any]
_MOST_REMARKS = 20


def generator(result: Measures, floor_name: str) -> list[Block]:
    """`floor_name` says which real images stood in for the samples, to show the best possible."""
    sets = {"The generator": result, floor_name: result["floor"]}
    rows = [
        [
            name,
            "{value:.4f} ({low:.4f} to {high:.4f})".format_map(measures["kid"]),
            *(f"{measures[key]:.2f}" for key in ("fid", "precision", "recall")),
        ]
        for name, measures in sets.items()
        if measures
    ]
    caption = (
        f"{result['compared_images']:,} synthetic against {result['real_images']:,} real images, "
        f"at {result['size']} × {result['size']} pixels"
    )
    note = (
        "KID and FID are distances from the real images: lower is better. Precision is the share "
        "of samples that resemble some real image, and recall the share of real images that some "
        "sample resembles. A second row, of real images, shows the best that could be expected."
    )
    header = ("Images", "KID (95% CI)", "FID", "Precision", "Recall")
    return [
        *table(caption, header, rows, note),
        *prose(
            _told_apart(result["two_sample_test"], "the samples from the real images"),
            _told_apart(result.get("patch_test"), "small patches of their tissue apart"),
            _copies(result.get("copying")),
        ),
    ]


def classifier(caption: str, results: Sequence[Measures]) -> list[Block]:
    def number(value: float | None) -> str:
        return "" if value is None else f"{value:.2f}"

    rows = [
        [
            *(str(result[key]) for key in ("source", "images", "patients")),
            number(result["auc"]),
            " to ".join(map(number, result["auc_interval"] or ())),
            *(number(result[key]) for key in ("sensitivity", "specificity")),
        ]
        for result in results
    ]
    header = ("Set", "Images", "Patients", "AUC", "95% CI", "Sensitivity", "Specificity")
    note = "An AUC of 0.5 is chance. An image counts as positive if its score is above 0.5."
    return table(caption, header, rows, note)


def labelled_images(
    classes: Sequence[Sequence[object]], positive: Sequence[str], problems: Sequence[str]
) -> list[Block]:
    header, rows = ("Set", "Class", "Images", "Patients"), [list(map(str, row)) for row in classes]
    note = f"Counted as positive: {listed(positive)}."
    return [*table("What was found", header, rows, note), *remarks(problems)]


def remarks(notes: Sequence[str]) -> list[Block]:
    shown = first_few(notes, _MOST_REMARKS, "And {} more")
    return [Paragraph(sentence(note, start=False), "note") for note in shown]


def _told_apart(test: Measures | None, what: str) -> str:
    if not test:
        return ""
    return (
        f"A classifier tells {what} with an AUC of {test['auc']:.2f} "
        f"(p = {test['p']:.2g}), where 0.5 would mean that it cannot."
    )


def _copies(copying: Measures | None) -> str:
    if not copying:
        return ""
    found = counted(copying["near_copies"], "near copy", "near copies")
    words = f"The samples hold {found} of the {copying['training_images']:,} training images."
    if parts := copying["part_copies"]:
        words += f" A part of one is copied in {counted(parts, 'other sample')}."
    if (copying["held_out"] or {}).get("samples_are_nearer"):
        words += " They lie nearer to those images than other patients' mammograms do."
    return words
