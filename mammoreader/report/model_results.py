"""What training or assessing a model found, for someone who does not train models for a living."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from mammoreader.phrases import capital, counted, first_few, listed, sentence
from mammoreader.report.document import Block, Paragraph, prose, table

if TYPE_CHECKING:
    from mammoreader.engines.classify.cases import Splits

Measures = Mapping[str, Any]
_MOST_REMARKS = 20
_HALVES = "One half of the real patients"
_DISTANCES = {
    "fid": "FID",
    "precision": "Precision",
    "recall": "Recall",
    "density": "Density",
    "coverage": "Coverage",
}
_DISTANCES_NOTE = (
    "KID and FID are distances from the real images: lower is better. Precision and density say "
    "how far the samples resemble real images, and recall and coverage how far the real images "
    "are resembled. A second row, of real images, shows the best that could be expected."
)
_RATES = ("accuracy", "majority", "sensitivity", "specificity")


def trained_generator(card: Measures) -> list[Block]:
    return [
        block
        for result in card["results"].values()
        if isinstance(result, dict)
        for block in _generator(result, _HALVES if "patch_test" in result else "Training images")
    ]


def assessed_generator(result: Measures) -> list[Block]:
    counts = ("real", "synthetic", "similarity_outliers", "distance_outliers", "kept")
    rows = [
        [row["class"], _number(row["mean_similarity"]), *(str(row[name]) for name in counts)]
        for row in result["classes"]
    ]
    header = ["Class", "Mean similarity", *(capital(name.replace("_", " ")) for name in counts)]
    return [
        *_generator(result, _HALVES),
        *(_generator(result["full_size"], _HALVES, note="") if result["full_size"] else []),
        *table("By the paper’s rules of similarity and distance", header, rows),
    ]


def classifier(caption: str, results: Sequence[Measures]) -> list[Block]:
    rows = [
        [
            *(str(result[key]) for key in ("source", "images", "patients")),
            _number(result["auc"]),
            " to ".join(map(_number, result["auc_interval"] or ())),
            *(_number(result[key]) for key in _RATES),
            _number((result["heat_map"] or {}).get("hit_rate")),
            _number(result.get("by_breast", {}).get("auc")),
        ]
        for result in results
    ]
    header = ["Set", "Images", "Patients", "AUC", "95% CI", *map(capital, _RATES)]
    note = (
        "An AUC of 0.5 is chance. An image counts as positive if its score is above 0.5. Majority "
        "is the accuracy of always naming the commoner class."
    )
    return [
        *table(caption, [*header, "Hit rate", "AUC by breast"], rows, note),
        *_regions([result for result in results if "regions" in result]),
    ]


def labelled_images(
    classes: Sequence[Sequence[object]], positive: Sequence[str], splits: "Splits"
) -> list[Block]:
    header, rows = ("Set", "Class", "Images", "Patients"), [list(map(str, row)) for row in classes]
    sizes = [
        (name, len(part), sum(case.positive for case in part), len({case.patient for case in part}))
        for name, part in vars(splits).items()
    ]
    return [
        *table("What was found", header, rows, f"Counted as positive: {listed(positive)}."),
        *table(
            "How the patients are divided",
            ("Split", "Images", "Positive", "Patients"),
            [list(map(str, row)) for row in sizes],
        ),
    ]


def remarks(notes: Sequence[str]) -> list[Block]:
    shown = first_few(notes, _MOST_REMARKS, "And {} more")
    return [Paragraph(sentence(note, start=False), "note") for note in shown]


def _generator(result: Measures, floor_name: str, note: str = _DISTANCES_NOTE) -> list[Block]:
    """`floor_name` says which real images stood in for the samples, to show the best possible."""
    sets = {"The generator": result, floor_name: result["floor"]}
    rows = [
        [
            name,
            "{value:.4f} ({low:.4f} to {high:.4f})".format_map(measures["kid"]),
            *(f"{measures[key]:.2f}" for key in _DISTANCES),
        ]
        for name, measures in sets.items()
        if measures
    ]
    caption = (
        f"{result['compared_images']:,} synthetic against {result['real_images']:,} real images "
        f"at {result['size']}×{result['size']} pixels. Features: {result['features']}"
    )
    patches = "{0}×{0} patches of their tissue apart".format(result.get("patch_size"))
    return [
        *table(caption, ["Images", "KID (95% CI)", *_DISTANCES.values()], rows, note),
        *prose(
            _told_apart(result["two_sample_test"], "the samples from the real images"),
            _told_apart(result.get("patch_test"), patches),
        ),
        *(_copies(result["copying"]) if result.get("copying") else []),
    ]


def _told_apart(test: Measures | None, what: str) -> str:
    if not test:
        return ""
    return (
        f"A classifier tells {what} with an AUC of {test['auc']:.2f} and a balanced accuracy of "
        f"{test['balanced_accuracy']:.2f} (p = {test['p']:.2g}), where 0.5 is chance."
    )


def _copies(copying: Measures) -> list[Block]:
    found = counted(copying["near_copies"], "near copy", "near copies")
    words = f"The samples hold {found} of the {copying['training_images']:,} training images."
    parts = counted(copying["part_copies"], "other sample") if copying["part_copies"] else "none"
    words += f" A part of one is copied in {parts}."
    nearness = "Too few real images are of other patients to say if samples lie unusually near."
    if held_out := copying["held_out"]:
        verdict = "lie" if held_out["samples_are_nearer"] else "are not shown to lie"
        nearness = (
            f"They {verdict} nearer to those images than other patients’ mammograms do (median "
            f"{copying['sample_distance']:.2f} against {held_out['distance']:.2f}, "
            f"p = {held_out['p']:.2g})."
        )
    pairs = [
        f"{pair['sample']} copies {'' if pair['whole'] else 'a part of '}{pair['training_image']}"
        for pair in copying.get("pairs", [])
    ]
    return [*prose(words, nearness), *remarks(pairs)]


def _regions(results: Sequence[Measures]) -> list[Block]:
    cells = {
        "Lesions found": "{found} of {lesions}",
        "At one false region an image": "{found_at_one_false_an_image} of {lesions}",
        "Normal views with a region": "{normal_views_marked} of {normal_views}",
    }
    rows = [
        [
            result["source"],
            *(cell.format_map(result["regions"]) for cell in cells.values()),
            _number(result["regions"]["false_an_image"]),
        ]
        for result in results
    ]
    return table("The regions that it draws", ["Set", *cells, "False regions an image"], rows)


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
