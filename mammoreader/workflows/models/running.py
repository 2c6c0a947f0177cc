"""Carrying out a request by the workflow of its kind, and telling what came of it."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec.structs import replace

from mammoreader.engines.model_folder import CARD
from mammoreader.engines.training_run import PICTURES, TrainingRun
from mammoreader.errors import UserError
from mammoreader.locations import user_data_folder
from mammoreader.progress import Progress
from mammoreader.report import model_results
from mammoreader.report.document import Block, prose
from mammoreader.workflows.models.requests import (
    ClassifierAssessment,
    ClassifierTraining,
    GeneratorAssessment,
    GeneratorTraining,
    Request,
    Training,
    forget_request,
    keep_request,
    unfinished_training,
)

Tell = Callable[[list[Block]], object]
_SAMPLES = "generated-samples"


def carry_out(request: Request, tell: Tell, progress: Progress) -> list[Block]:
    """Gives the results. `tell` is given what is worth knowing before they are there."""
    match request:
        case GeneratorTraining():
            with _resumable(request, progress):
                return _train_generator(request, progress)
        case ClassifierTraining():
            with _resumable(request, progress):
                return _train_classifier(request, tell, progress)
        case GeneratorAssessment():
            return _assess_generator(request, progress)
        case ClassifierAssessment():
            from mammoreader.workflows.classify.training import evaluate_classifier

            model = request.model or None
            results, notes = evaluate_classifier(request.data, model, progress=progress)
            return [*model_results.classifier("Results", results), *model_results.remarks(notes)]


def pictures_of(request: Request) -> list[Path]:
    """What there is to look at so far, the latest last."""
    if isinstance(request, GeneratorAssessment):
        return sorted(Path(request.out).glob("*.png"), key=lambda file: file.stem == "examples")
    if not isinstance(request, GeneratorTraining) or Path(request.out).is_file():
        return []
    run = _run_of(request.out)
    files = (run.model if run.model.exists() else run.out).glob(f"{PICTURES}/[!.]*.png")
    return sorted(files, key=lambda file: (file.stem != "losses", len(file.stem), file.stem))


def has_stopped_run(out: str) -> bool:
    return not Path(out).is_file() and any(_run_of(out).workspace.glob("*.checkpoint"))


def discard_training(out: str) -> None:
    """Delete what a stopped run has learnt. A finished model is never touched."""
    try:
        with _training_lock().acquire(blocking=False):
            if has_stopped_run(out):
                shutil.rmtree(_run_of(out).workspace)
            forget_request(out)
    except Timeout:
        raise UserError("A model is being trained on this computer. Stop that first.") from None


@contextmanager
def _resumable(request: Training, progress: Progress) -> Iterator[None]:
    """One run at a time: they share torch's seed, and a closed window's run may still be saving."""
    with ExitStack() as held:
        lock = _training_lock()
        while not lock.is_locked:
            with suppress(Timeout):
                held.enter_context(lock.acquire(timeout=0.2))
            progress("Preparing" if lock.is_locked else "Waiting for another run to end", 0, 0)
        TrainingRun(Path(request.out), force=False)
        _require_same_as_stopped(request)
        keep_request(request)
        try:
            yield
        except UserError:
            if not has_stopped_run(request.out):
                forget_request(request.out)
            raise
        forget_request(request.out)


def _require_same_as_stopped(request: Training) -> None:
    """Or the record of the stopped run would give way to one that cannot resume it."""

    def but_length(each: Training) -> Training:
        return replace(each, steps=0, minutes=0) if isinstance(each, GeneratorTraining) else each

    for earlier in unfinished_training():
        same_place = Path(earlier.out).resolve() == Path(request.out).resolve()
        differs = but_length(replace(earlier, out=request.out)) != but_length(request)
        if same_place and differs and has_stopped_run(request.out):
            raise UserError(
                f"A stopped run for {request.out} has other choices. Choose it under Unfinished "
                "to resume it, discard it, or save this model in another folder."
            )


def _training_lock() -> FileLock:
    return FileLock(user_data_folder() / "training.lock")


def _run_of(out: str) -> TrainingRun:
    return TrainingRun(Path(out), force=True)


def _train_generator(request: GeneratorTraining, progress: Progress) -> list[Block]:
    from mammoreader.engines.synthesis.settings import TrainingSettings
    from mammoreader.workflows.synthesis.training import train_generator

    def set_of(technology: str) -> list[str]:
        return [request.data] if request.technology == technology else []

    trained = train_generator(
        request.out,
        set_of("unknown"),
        film=set_of("film"),
        digital=set_of("digital"),
        fine_tune=request.model if request.start == "model" else request.start == "shipped",
        settings=TrainingSettings(
            size=request.size if request.start == "nothing" else None,
            steps=request.steps or None,
            minutes=request.minutes or None,
        ),
        progress=progress,
    )
    blocks = prose(f"The generator is in {trained.path}, after {trained.card['steps']:,} steps.")
    blocks += model_results.trained_generator(trained.card)
    notes = [note.replace("see `synth assess`", "assess it on others") for note in trained.notes]
    return [*blocks, *model_results.remarks(notes)]


def _train_classifier(request: ClassifierTraining, tell: Tell, progress: Progress) -> list[Block]:
    from mammoreader.workflows.classify.training import CheckedData, train_classifier

    found: list[Block] = []

    def describe(data: CheckedData) -> None:
        found.extend(model_results.labelled_images(data.classes, data.positive, data.splits))
        found.extend(model_results.remarks(data.problems))
        tell(list(found))

    classifier = train_classifier(
        request.data,
        request.out,
        request.method,
        target=request.target or None,
        epochs=request.epochs or None,
        before_training=describe,
        progress=progress,
    )
    why, results = classifier.why_unproven, classifier.folder.as_written["results"]
    warning = f"It shows no scores unless you ask for them, because {why}." if why else ""
    return [
        *prose(f"The classifier is in {request.out}.", warning),
        *model_results.classifier("On the test patients", results.get("test") or []),
        *found,
    ]


def _assess_generator(request: GeneratorAssessment, progress: Progress) -> list[Block]:
    from mammoreader.workflows.synthesis.assessment import assess_generator, require_real_set
    from mammoreader.workflows.synthesis.sampling import sample_images

    out, synthetic, model = Path(request.out), Path(request.generator), None
    # A stopped assessment leaves its samples, and nothing else.
    if out.exists() and (out.is_file() or any(each.name != _SAMPLES for each in out.iterdir())):
        raise UserError(f"{out} already exists. Choose another name.")
    if not request.generator or (synthetic / CARD).exists():
        require_real_set(request.real, progress)  # before minutes go on drawing samples
        synthetic, model = out / _SAMPLES, request.generator or None
        sample_images(synthetic, request.count, seed=0, model=model, force=True, progress=progress)
    training = request.training or None
    result = assess_generator(
        request.real,
        synthetic,
        training=training,
        model=model,
        out=out,
        force=True,
        progress=progress,
    )
    notes = [note.replace("with --training", "under “Trained on”") for note in result["notes"]]
    return [
        *model_results.remarks(notes),  # First, as they can undo all that follows.
        *model_results.assessed_generator(result),
        *prose(f"The figures, and a table with a row for each sample, are in {out}."),
    ]
