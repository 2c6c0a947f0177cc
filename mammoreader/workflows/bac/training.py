"""`bac train`: a calcification model from images and masks, with simulated vessels added."""

import hashlib
import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from mammoreader.engines.bac import recognition
from mammoreader.engines.bac.calibration import calibrate
from mammoreader.engines.bac.contrast import INPUT_MM
from mammoreader.engines.bac.corrections import corrections_folder
from mammoreader.engines.bac.examples import masked_examples, screened_examples
from mammoreader.engines.bac.finding import SPACINGS_MM
from mammoreader.engines.bac.fitting import fit_network
from mammoreader.engines.bac.model import SHAPES, TASK, Architecture, architecture_of, model_folder
from mammoreader.engines.bac.patches import Tissue
from mammoreader.engines.model_folder import CARD, Arrays, weights_of, write_model
from mammoreader.engines.runtime import make_predictor
from mammoreader.engines.training import Plan
from mammoreader.errors import UserError
from mammoreader.outputs import refuse_existing
from mammoreader.phrases import counted
from mammoreader.progress import Progress, silent

_HELD_OUT = 0.2
_FEWEST_PATIENTS_TO_SPLIT = 5
_USUAL_EVIDENCE_MM2 = 3.0
_LIMITS = [
    "Research use only. For 2D mammograms for presentation.",
    "Results on held-out patients also chose the threshold, so they are somewhat hopeful.",
]


def train_bac(
    data: str | Path | None,
    out: str | Path,
    *,
    masks: str | Path | None = None,
    screening: str | Path | None = None,
    spacing_mm: float | None = None,
    start: str | Path | None = None,
    k: int | None = None,
    steps: int = 2000,
    minutes: float | None = None,
    seed: int = 0,
    force: bool = False,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Train a model into the folder `out` and return its card. An interrupted run resumes.

    `data` of None means the corrections saved in the viewer. Training goes on from the model
    `start`, by default the shipped one; giving `k` trains a new network of that many modules.
    """
    out = Path(out)
    if steps < 1 or seed < 0 or (minutes is not None and not minutes > 0):
        raise UserError("Steps and minutes must be above zero, and the seed not below it.")
    if k is not None and (start is not None or not 1 <= k <= 3):
        raise UserError("--k, from 1 to 3, trains a new network, so it cannot go with --start.")
    if data is None and not (corrections_folder() / "masks").is_dir():
        raise UserError("No corrections have been saved yet. Name a folder of images and masks.")
    stopped = [] if (out / CARD).exists() else list(out.glob("*.checkpoint"))
    if not stopped:
        refuse_existing(out, force)
    parent = None if k else model_folder(start)
    architecture = architecture_of(parent) if parent else replace(Architecture(), k=k or 1)
    folder = corrections_folder() if data is None else Path(data)
    if screening:
        examples = screened_examples(folder, Path(screening), progress)
    else:
        examples = masked_examples(folder, Path(masks) if masks else None, spacing_mm, progress)
    training, held_out = _split(examples.tissues, seed)

    settings = {"k": k, "steps": steps, "minutes": minutes, "seed": seed, "spacing": spacing_mm}
    origin = parent.card["files"] if parent else None
    run = hashlib.sha256(json.dumps([settings, origin, examples.sets]).encode()).hexdigest()[:12]
    checkpoint = out / f"{run}.checkpoint"
    if stopped and stopped != [checkpoint] and not force:
        raise UserError(f"{out} holds a run with other data or options. Replace it with --force.")
    for old in stopped if force else []:
        old.unlink()
    plan = Plan(steps, seed, minutes)
    network, history = fit_network(
        parent or architecture, architecture.multiple, training, plan, checkpoint, progress
    )
    calibration = calibrate(
        held_out,
        make_predictor(network, SHAPES),
        architecture.multiple,
        parent.card["rule"]["evidence_mm2"] if parent else _USUAL_EVIDENCE_MM2,
        seed,
        progress,
    )
    options = " ".join(f"--{name} {value}" for name, value in settings.items() if value is not None)
    checked = (
        f"checked on {counted(len(held_out), 'held-out image')}" if held_out else "not checked"
    )
    trained = f"Trained on {counted(len(training), 'local image')} and simulated vessels"
    card = {
        "task": TASK,
        "summary": f"{trained}; {checked}.",
        "input": {"spacing_mm": SPACINGS_MM, "resampled_to_mm": INPUT_MM, "range": [0, 1]},
        "network": asdict(architecture),
        "rule": calibration.rule,
        "training_data": {
            "sets": examples.sets,
            "skipped": len(examples.skipped),
            "started_from": parent
            and {key: parent.card[key] for key in ("training_data", "files")},
        },
        "training": {"steps": history.steps, "minutes": round(history.seconds / 60, 1)},
        "results": {"held-out patients": calibration.results},
        "command": f"mammoreader bac train DATA --out MODEL {options}",
        "seed": seed,
        "limits": _LIMITS,
    }
    files: dict[str, Arrays] = {"weights": weights_of(network)}
    if familiarity := recognition.learn_familiarity(training, held_out, parent, progress):
        files[recognition.FILE] = familiarity
    if calibration.machine:
        files["filter"] = calibration.machine
    written = write_model(out, card, files)
    checkpoint.unlink()
    return written.card | {"skipped": examples.skipped}


def _split(tissues: list[Tissue], seed: int) -> tuple[list[Tissue], list[Tissue]]:
    """Hold out a fifth of the patients with calcification, and a fifth of the others."""
    patients = {tissue.patient for tissue in tissues}
    calcified = {tissue.patient for tissue in tissues if len(tissue.calcified)}
    held: set[str] = set()
    for group in (calcified, patients - calcified):
        order = sorted(
            group, key=lambda name: hashlib.sha256(ascii((seed, name)).encode()).digest()
        )
        if len(order) >= _FEWEST_PATIENTS_TO_SPLIT:
            held.update(order[: round(_HELD_OUT * len(order))])
    return (
        [tissue for tissue in tissues if tissue.patient not in held],
        [tissue for tissue in tissues if tissue.patient in held],
    )
