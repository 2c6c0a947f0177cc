"""The DCGAN paper's experiment: both losses, 600 samples a class, and its validity rules."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image as Picture

from mammoreader.collection.labelled import LabelledSet, read_labelled
from mammoreader.engines.model_folder import CARD
from mammoreader.engines.synthesis.building import LEAST_IMAGES, TrainingData, fit_and_store
from mammoreader.engines.synthesis.card import TrainingSource
from mammoreader.engines.synthesis.conditions import matching
from mammoreader.engines.synthesis.harmonised import harmonise_all, stacked
from mammoreader.engines.synthesis.measures import LEAST_IMAGES as LEAST_HELD_OUT
from mammoreader.engines.synthesis.model import GeneratorModel
from mammoreader.engines.synthesis.settings import IMPROVED, LOSSES, PAPER, TrainingSettings
from mammoreader.engines.synthesis.sheets import resized, sheet
from mammoreader.engines.synthesis.validity import REFERENCES, assess_classes
from mammoreader.errors import UserError
from mammoreader.imaging.harmonise import Harmonising
from mammoreader.papers.experiment_cases import data_identity
from mammoreader.papers.papers import data_set
from mammoreader.papers.results import Reproduction, ResultTable, RunLog, write_results
from mammoreader.progress import Progress
from mammoreader.report.style import save_figure
from mammoreader.report.synthesis_figures import (
    cluster_plots,
    loss_curves,
    side_by_side,
    similarity_plots,
)

PAPER_KEPT = {"normal": 505, "benign": 495, "malignant": 490}
_HELD_OUT_SHARE = 0.25


def run(
    data: Path, out: Path, *, seed: int, quick: bool, force: bool, progress: Progress
) -> Reproduction:
    source = TrainingSource(data_set(data, "mini-mias"))
    epochs, count = (2, 20) if quick else (100, 600)
    plans = [TrainingSettings(PAPER.name, epochs=epochs, loss=loss, seed=seed) for loss in LOSSES]
    labelled = read_labelled(source.path)
    settings = {"paper": "dcgan", "seed": seed, "quick": quick}
    log = RunLog(out, settings | data_identity(labelled.images), force)
    notes = list(labelled.problems)
    images = _split_by_patient(source, labelled, seed, notes, progress)
    # Being on record at once lets a run that is stopped during its first training go on.
    log.once("training images", lambda: len(images.training))
    runs = {
        loss: log.once(loss, partial(_one_loss, out / loss, images, plan, count, force, progress))
        for loss, plan in zip(LOSSES, plans, strict=True)
    }
    notes.append(
        f"{source.name}: {len(images.training)} training images, and {len(images.held_out)} of "
        f"other patients held out. {epochs} epochs, {count} samples a class. Each loss has a "
        "folder with its model, sample sheets by epoch, loss curves, similarity and cluster plots."
    )
    tables = [_validity_table(runs), _distance_table(runs)]
    return write_results(out, Reproduction("DCGAN synthesis and its validity", tables, notes))


def _split_by_patient(
    source: TrainingSource, labelled: LabelledSet, seed: int, notes: list[str], progress: Progress
) -> TrainingData:
    images = harmonise_all(labelled.images, IMPROVED.sizes[0], Harmonising(), notes, progress)
    patients = np.random.default_rng(seed).permutation(sorted({i.record.group for i in images}))
    spared = set(patients[: round(_HELD_OUT_SHARE * len(patients))])
    training = [image for image in images if image.record.group not in spared]
    held_out = [image for image in images if image.record.group in spared]
    if len(training) < LEAST_IMAGES or len(held_out) < LEAST_HELD_OUT:
        raise UserError(
            f"{source.path} has {len(images)} usable images of {len(patients)} patients. The "
            f"experiment needs {LEAST_HELD_OUT} images in a quarter of the patients."
        )
    return TrainingData([source], training, held_out)


def _one_loss(
    out: Path,
    data: TrainingData,
    settings: TrainingSettings,
    count: int,
    force: bool,
    progress: Progress,
) -> dict[str, Any]:
    from mammoreader.engines.synthesis import comparison

    if force or not (out / CARD).exists():
        _, losses = fit_and_store(out, data, settings, None, force, progress)
        save_figure(loss_curves(losses), out / "training" / "losses.png", force=True)
    model = GeneratorModel(out)
    real, labels = (
        resized(stacked(data.training), model.size),
        [i.record.label for i in data.training],
    )
    classes = sorted(set(labels))
    by_class = []
    for number, label in enumerate(classes):
        among = matching(model.conditions, label=label)
        drawn = model.samples(count, settings.seed + number, among, progress)
        by_class.append(np.array([sample.image for sample in drawn]))
        Picture.fromarray(sheet(by_class[-1][:64])).save(out / f"samples-{number + 1}.png")
    samples, asked = np.concatenate(by_class), np.repeat(classes, count).tolist()
    validity = {name: assess_classes(real, labels, samples, asked, name) for name in REFERENCES}
    mixed = np.random.default_rng(settings.seed).permutation(samples)[:count]
    for name, figure in (
        ("similarity", similarity_plots(validity["class-mean"])),
        ("clusters", cluster_plots(validity["class-mean"])),
        ("examples", side_by_side(real[:16], mixed[:16])),
    ):
        save_figure(figure, out / f"{name}.png", force=True)

    seen, unseen = (
        comparison.measure(stacked(part), model.size, [i.record.group for i in part], progress)
        for part in (data.training, data.held_out)
    )
    return {
        "validity": {name: [each.summary() for each in found] for name, found in validity.items()},
        "samples": comparison.distances(
            unseen, comparison.measure(mixed, model.size, None, progress)
        ),
        "floor": comparison.distances(unseen, seen),
    }


def _validity_table(runs: dict[str, Any]) -> ResultTable:
    columns = ("class", "synthetic", "mean_similarity", "similarity_outliers", "distance_outliers")
    rows = [
        [
            loss,
            reference,
            *(row[name] for name in columns),
            row["kept"],
            PAPER_KEPT.get(row["class"]),
        ]
        for loss, result in runs.items()
        for reference, summaries in result["validity"].items()
        for row in summaries
    ]
    header = ["loss", "reference", *(name.replace("_", " ") for name in columns)]
    return ResultTable(
        "validity",
        "Samples kept by the two 3σ rules",
        [*header, "kept", "paper kept, of 600"],
        rows,
        "The paper removes 16 to 18% of its samples. A 3σ rule can remove at most a ninth of the "
        "values it was fitted on, and usually removes about 1%.",
    )


def _distance_table(runs: dict[str, Any]) -> ResultTable:
    compared = {loss: result["samples"] for loss, result in runs.items()}
    compared["training images (floor)"] = runs[LOSSES[0]]["floor"]
    columns = ("fid", "precision", "recall", "density", "coverage")
    interval = "{value:.4f} ({low:.4f} to {high:.4f})"
    return ResultTable(
        "distances",
        "Against held-out patients, at 64x64",
        ["images", "KID (95% interval)", "FID", *columns[1:]],
        [
            [name, interval.format(**row["kid"]), *map(row.get, columns)]
            for name, row in compared.items()
        ],
        "ResNet-18 features. The paper reports none of these measures.",
    )
