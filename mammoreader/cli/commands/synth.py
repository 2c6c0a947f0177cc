"""`mammoreader synth train`, `sample` and `assess`."""

import argparse
from dataclasses import fields
from pathlib import Path

from mammoreader.cli.terminal import (
    Commands,
    add_command,
    add_force,
    add_group,
    add_json,
    print_json,
    run_workflow,
    warn,
)


def register(commands: Commands) -> None:
    group = add_group(commands, "synth", "train, sample and assess a generator of mammograms")
    _register_train(group)
    _register_sample(group)
    _register_assess(group)


def _register_train(group: Commands) -> None:
    summary = "train a generator; repeat the command to go on with a stopped run"
    parser = add_command(group, "train", summary, run_train)
    add = parser.add_argument
    add("data", metavar="DATA", type=Path, nargs="*", help="a folder of images or a label table")
    for kind in ("film", "digital"):
        known = f"sets known to be {kind}"
        add(f"--{kind}", metavar="DATA", nargs="+", action="extend", default=[], help=known)
    add("--out", metavar="MODEL", type=Path, required=True, help="the model folder to write")
    add("--recipe", choices=("anatomical", "improved", "paper"), help="(the one for the size)")
    add(
        "--fine-tune",
        metavar="MODEL",
        nargs="?",
        const=True,
        default=False,
        help="start from this model, or with no name from the shipped one",
    )
    add("--size", metavar="N", type=int, help="256, 512 or 1024 pixels (1024; patches 256)")
    add("--steps", metavar="N", type=int, help="batches to train on (11000; to fine-tune, 1500)")
    add("--epochs", metavar="N", type=int, help="the length in epochs instead (the paper's is 100)")
    add("--minutes", metavar="N", type=float, help="finish within this much training time")
    add("--loss", choices=("cross-entropy", "wasserstein"), help="paper recipe (cross-entropy)")
    add("--denoise", choices=("median", "wavelet", "none"), help="paper recipe (median)")
    _add_shared(parser)


def _register_sample(group: Commands) -> None:
    parser = add_command(group, "sample", "write synthetic mammograms as PNGs", run_sample)
    add = parser.add_argument
    add("out", metavar="OUTDIR", type=Path, help="the folder to write")
    add("--count", metavar="N", type=int, default=40, help="how many (40)")
    add("--seed", metavar="N", type=int, help="the same seed gives the same images (a fresh one)")
    add("--model", metavar="MODEL", type=Path, help="a model folder (the shipped one)")
    add("--class", dest="label", metavar="NAME", help="normal, benign or malignant (a mix)")
    add("--view", metavar="NAME", help="CC or MLO (a mix)")
    add("--technology", metavar="NAME", help="film or digital (a mix)")
    add("--source", metavar="NAME", help="the look of one training set on the card (a mix)")
    add_force(parser)


def _register_assess(group: Commands) -> None:
    summary = "measure any generator's images against real ones"
    parser = add_command(group, "assess", summary, run_assess)
    add = parser.add_argument
    add("--real", metavar="DIR", type=Path, required=True, help="real images, best held out")
    add("--synthetic", metavar="DIR", type=Path, required=True, help="the generator's images")
    add("--training", metavar="DIR", type=Path, help="its training images, for the copy check")
    add("--out", metavar="DIR", type=Path, help="a folder for the figures and tables")
    add("--size", metavar="N", type=int, help="compare at this size (256, or the smaller set's)")
    add(
        "--reference",
        choices=("class-mean", "running-mean"),
        default="class-mean",
        help="what similarity is measured to; running-mean is the paper's Algorithm 1 (class-mean)",
    )
    _add_shared(parser)


def _add_shared(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--patches", action="store_true", help="the images are lesion patches")
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="the random seed (0)")
    add_json(parser)
    add_force(parser)


def run_train(arguments: argparse.Namespace) -> None:
    from mammoreader.cli.blocks import print_blocks
    from mammoreader.engines.synthesis.settings import TrainingSettings
    from mammoreader.report import model_results
    from mammoreader.workflows.synthesis.training import train_generator

    chosen = {field.name: vars(arguments).pop(field.name) for field in fields(TrainingSettings)}
    trained = run_workflow(train_generator, arguments, settings=TrainingSettings(**chosen))
    for note in trained.notes:
        warn(note)
    if arguments.json:
        print_json(trained.card)
        return
    print(f"Trained {trained.path} for {trained.card['steps']} steps.")
    print(f"Sample sheets and loss curves are in {trained.path / 'training'}.")
    print_blocks(model_results.trained_generator(trained.card))


def run_sample(arguments: argparse.Namespace) -> None:
    from mammoreader.engines.synthesis.settings import fresh_seed
    from mammoreader.workflows.synthesis.sampling import sample_images

    if arguments.seed is None:
        arguments.seed = fresh_seed()
    files = run_workflow(sample_images, arguments)
    print(f"Wrote {len(files)} synthetic images and labels.csv to {arguments.out}.")
    print(f"--seed {arguments.seed} draws them again. Keep it from anyone who will read them.")


def run_assess(arguments: argparse.Namespace) -> None:
    from mammoreader.cli.blocks import print_blocks
    from mammoreader.report import model_results
    from mammoreader.workflows.synthesis.assessment import assess_generator

    result = run_workflow(assess_generator, arguments)
    if arguments.json:
        print_json(result)
        return
    print_blocks(model_results.assessed_generator(result))
    for note in result["notes"]:
        print(note)
    print(f"Figures are in {arguments.out}." if arguments.out else "For figures, add --out DIR.")
