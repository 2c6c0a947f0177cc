"""The DCGAN paper's experiment: both losses, 600 samples a class, and its validity rules."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image as Picture

from mammoreader.collection.labelled import LabelledSet, read_labelled
from mammoreader.engines.splitting import hold_out
from mammoreader.engines.synthesis import comparison
from mammoreader.engines.synthesis.building import build_generator
from mammoreader.engines.synthesis.comparison import measured
from mammoreader.engines.synthesis.conditions import matching
from mammoreader.engines.synthesis.harmonised import harmonise_all, stacked
from mammoreader.engines.synthesis.measures import LEAST_IMAGES
from mammoreader.engines.synthesis.settings import IMPROVED, LOSSES, PAPER, TrainingSettings
from mammoreader.engines.synthesis.sheets import resized, sheet
from mammoreader.engines.synthesis.training_data import (
    LEAST_TRAINING_IMAGES,
    GeneratorData,
    TrainingSource,
)
from mammoreader.engines.synthesis.validity import REFERENCES, assess_classes
from mammoreader.engines.training_run import PICTURES, TrainingRun
from mammoreader.errors import UserError
from mammoreader.imaging.harmonise import Harmonising
from mammoreader.papers.experiment import Experiment
from mammoreader.papers.results import Reproduction, ResultTable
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


def run(experiment: Experiment) -> Reproduction:
    source = TrainingSource(experiment.data_set("mini-mias"))
    epochs, count = (2, 20) if experiment.quick else (100, 600)
    labelled = read_labelled(source.path)
    journal, notes = experiment.open_journal(labelled.images), list(labelled.problems)
    images = _split_by_patient(source, labelled, experiment.seed, notes, experiment.progress)
    runs = {}
    for loss in LOSSES:
        settings = TrainingSettings(PAPER.name, epochs=epochs, loss=loss, seed=experiment.seed)
        job = partial(
            _one_loss, experiment.out / loss, images, settings, count, experiment.progress
        )
        runs[loss] = journal.once(loss, job)
    notes.append(
        f"{source.name}: {len(images.training)} training images, and {len(images.held_out)} of "
        f"other patients held out. {epochs} epochs, {count} samples a class. Each loss has a "
        "folder with its model, sample sheets by epoch, loss curves, similarity and cluster plots."
    )
    tables = [_validity_table(runs), _distance_table(runs)]
    return Reproduction("DCGAN synthesis and its validity", tables, notes)


def _split_by_patient(
    source: TrainingSource, labelled: LabelledSet, seed: int, notes: list[str], progress: Progress
) -> GeneratorData:
    images = harmonise_all(labelled.images, IMPROVED.sizes[0], Harmonising(), notes, progress)
    rng = np.random.default_rng(seed)
    training, held_out = hold_out(images, _HELD_OUT_SHARE, rng, lambda image: image.record.group)
    if len(training) < LEAST_TRAINING_IMAGES or len(held_out) < LEAST_IMAGES:
        raise UserError(
            f"{source.path} has {len(images)} usable images. The "
            f"experiment needs {LEAST_IMAGES} images in a quarter of the patients."
        )
    return GeneratorData([source], training, held_out)


def _one_loss(
    folder: Path, data: GeneratorData, settings: TrainingSettings, count: int, progress: Progress
) -> dict[str, Any]:
    run = TrainingRun(folder, force=True)  # The journal has claimed the folder.
    model, history = build_generator(run, data, settings, None, progress)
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
        Picture.fromarray(sheet(by_class[-1][:64])).save(run.model / f"samples-{number + 1}.png")
    samples, asked = np.concatenate(by_class), np.repeat(classes, count).tolist()
    validity = {name: assess_classes(real, labels, samples, asked, name) for name in REFERENCES}
    mixed = np.random.default_rng(settings.seed).permutation(samples)[:count]
    for name, figure in (
        ("similarity", similarity_plots(validity["class-mean"])),
        ("clusters", cluster_plots(validity["class-mean"])),
        ("examples", side_by_side(real[:16], mixed[:16])),
        (f"{PICTURES}/losses", loss_curves(history.losses)),
    ):
        save_figure(figure, run.model / f"{name}.png", force=True)

    seen, unseen = (measured(part, model.size, progress) for part in (data.training, data.held_out))
    synthetic = comparison.measure(mixed, model.size, None, progress)
    run.finish()
    return {
        "validity": {name: [each.summary() for each in found] for name, found in validity.items()},
        "samples": comparison.distances(unseen, synthetic),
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
