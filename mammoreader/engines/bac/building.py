"""From images with masks to a model folder: split, train, calibrate, and write the card."""

from collections.abc import Sequence

import msgspec
import torch

from mammoreader.engines.bac import recognition
from mammoreader.engines.bac.calibration import calibrate
from mammoreader.engines.bac.card import Architecture, BacCard, SegmentRule
from mammoreader.engines.bac.contrast import INPUT_MM
from mammoreader.engines.bac.examples import TrainingTissues
from mammoreader.engines.bac.finding import SPACINGS_MM
from mammoreader.engines.bac.fitting import Rounds
from mammoreader.engines.bac.model import SHAPES, network_of
from mammoreader.engines.bac.network import DenseKUNet
from mammoreader.engines.bac.patches import Tissue
from mammoreader.engines.model_folder import ModelFolder, write_model
from mammoreader.engines.runtime import make_predictor
from mammoreader.engines.splitting import hold_out
from mammoreader.engines.training import TrainingPlan, train
from mammoreader.engines.training_run import TrainingRun
from mammoreader.engines.weights import weights_of
from mammoreader.phrases import counted
from mammoreader.progress import Progress

_HELD_OUT = 0.2
_FEWEST_PATIENTS_TO_SPLIT = 5
_USUAL_EVIDENCE_MM2 = 3.0
_LIMITS = [
    "Research use only. For 2D mammograms for presentation.",
    "Results on held-out patients also chose the threshold, so they are somewhat hopeful.",
]


def build_bac_model(
    run: TrainingRun,
    examples: TrainingTissues,
    parent: ModelFolder[BacCard] | None,
    k: int | None,
    plan: TrainingPlan,
    spacing_mm: float | None,
    progress: Progress,
) -> ModelFolder[BacCard]:
    """Go on from `parent`, or without one train a new network of `k` modules."""
    options = {"k": k, "steps": plan.steps, "minutes": plan.minutes, "seed": plan.seed}
    options["spacing"] = spacing_mm
    run.begin({**options, "starting model": parent and parent.card.files, "data": examples.sets})
    training, held_out = split_tissues(examples.tissues, plan.seed)
    shape = parent.card.network if parent else Architecture(k or 1)
    torch.manual_seed(plan.seed)
    network = network_of(parent) if parent else DenseKUNet(shape.k, shape.widths)
    rounds = Rounds(network, shape.multiple, training, plan, parent is None, progress)
    history = train(rounds, plan, run.checkpoint(), progress)

    rule = parent.card.rule if parent else SegmentRule("evidence", _USUAL_EVIDENCE_MM2)
    usual = min(rule.evidence_mm2, rule.doubtful_mm2)
    predict = make_predictor(network, SHAPES)
    calibration = calibrate(held_out, predict, shape.multiple, usual, plan.seed, progress)
    trained = f"Trained on {counted(len(training), 'local image')} and simulated vessels"
    checked = f"checked on {counted(len(held_out), 'held-out image')}"
    origin = parent and {"training_data": parent.card.training_data, "files": parent.card.files}
    card = BacCard(
        summary=f"{trained}; {checked if held_out else 'not checked'}.",
        input={"spacing_mm": SPACINGS_MM, "resampled_to_mm": INPUT_MM, "range": [0, 1]},
        network=shape,
        rule=msgspec.convert(calibration.rule, SegmentRule),
        training_data={
            "sets": examples.sets,
            "skipped": len(examples.skipped),
            "started_from": origin,
        },
        training={"steps": history.steps, "minutes": round(history.seconds / 60, 1)},
        results={"held-out patients": calibration.results},
        command=run.command(["bac", "train", "DATA"], options),
        seed=plan.seed,
        limits=_LIMITS,
    )
    files = {"weights": weights_of(network)}
    if familiarity := recognition.learn_familiarity(training, held_out, parent, progress):
        files[recognition.FILE] = familiarity
    if calibration.machine:
        files["filter"] = calibration.machine
    return write_model(run.model, card, files)


def split_tissues(tissues: Sequence[Tissue], seed: int) -> tuple[list[Tissue], list[Tissue]]:
    """Hold out a fifth of the patients with calcification, and a fifth of the others."""
    return hold_out(
        tissues,
        _HELD_OUT,
        seed,
        lambda tissue: tissue.patient,
        lambda own: any(len(tissue.calcified) for tissue in own),
        _FEWEST_PATIENTS_TO_SPLIT,
    )
