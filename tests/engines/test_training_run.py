import shutil
from pathlib import Path

import pytest

import mammoreader
from mammoreader.engines.training_run import TrainingRun
from mammoreader.errors import Cancelled, UserError
from tests.classify.planted import write_set
from tests.workflows.synthesis_sets import phantoms, write_labelled

RELEASED = Path(__file__).parents[1] / "formats" / "1" / "models"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def stopped(out, identity, force=False, may_change=()):
    """Begins a run and leaves a checkpoint; gives whether one was there to go on from."""
    run = TrainingRun(out, force)
    run.begin(identity, may_change)
    resumed = run.checkpoint().exists()
    run.checkpoint().touch()
    return resumed


def test_a_stopped_run_is_given_up_only_by_force(tmp_path):
    out = tmp_path / "model"
    assert not stopped(out, {"seed": 1, "steps": 5})
    assert stopped(out, {"seed": 1, "steps": 5}, force=True)
    assert stopped(out, {"seed": 1, "steps": 9}, may_change=["steps"])
    with pytest.raises(UserError, match=r"differs in: seed\."):
        stopped(out, {"seed": 2, "steps": 9}, may_change=["steps"])
    assert not stopped(out, {"seed": 2, "steps": 9}, force=True)


def test_a_full_disk_at_the_end_keeps_the_old_model_and_the_new(tmp_path, monkeypatch):
    run = TrainingRun(tmp_path / "model", force=True)
    for folder, text in ((run.out, "old"), (run.model, "new")):
        (folder / "training").mkdir(parents=True)
        for name in ("card.json", "weights.safetensors", f"training/epoch-{text}.png"):
            (folder / name).write_text(text)
    (run.out / "notes.txt").write_text("mine")
    before, new, copy = contents(run.out), contents(run.model), shutil.copyfile

    def no_room_for_weights(source, target):
        if source.name == "weights.safetensors":
            raise OSError("full")
        copy(source, target)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr(shutil, "copyfile", no_room_for_weights)
        run.finish()
    assert contents(run.out) == before
    run.finish()
    assert contents(run.out) == new | {"notes.txt": b"mine"}
    assert list(tmp_path.iterdir()) == [run.out]


def generator(out, data, **options):
    settings = mammoreader.TrainingSettings("paper", steps=1)
    write_labelled(data, phantoms(0, 16, size=64))
    mammoreader.train_generator(out, data, settings=settings, **options)


def classifier(out, data, **options):
    mammoreader.train_classifier(write_set(data, 12), out, "shallow-dcnn", epochs=1, **options)


def segmenter(out, data, **options):
    start = RELEASED / "calcification"
    mammoreader.train_bac(RELEASED / "bac-corrections", out, start=start, steps=1, **options)


@pytest.mark.parametrize(
    ("train", "last_stage"),
    [(generator, "Training the generator"), (classifier, "Measuring"), (segmenter, "Training")],
)
def test_the_old_model_stays_until_the_new_one_is_whole(train, last_stage, tmp_path):
    def stop_at_the_end(stage, done, total):
        if (stage, done) == (last_stage, total):
            raise Cancelled

    out = shutil.copytree(RELEASED / "shallow-dcnn", tmp_path / "model")
    with pytest.raises(Cancelled):
        train(out, tmp_path / "data", force=True, progress=stop_at_the_end)
    assert contents(out) == contents(RELEASED / "shallow-dcnn")
