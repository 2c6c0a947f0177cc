"""The manual's examples run, in order, page by page, on small made-up inputs.

The README and the worked example start from images alone, and their readers read to the end.
Commands in `text` blocks need hours, real data or the network, so those are only parsed.
"""

import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from mammoreader.cli.main import build_parser
from mammoreader.imaging.phantom import phantom
from mammoreader.workflows.synthesis.sampling import sample_images
from tests.study.building import read, tiny_study
from tests.study.simulated import read_on
from tests.workflows.study_inputs import case_table, folder_of, picture, save

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
WHOLE_JOBS = {"README.md": "mammograms", "worked-example.md": "pool"}
SHORTENED = {
    "classify train": "--method shallow-dcnn --epochs 1",
    "study create study": "--count 6 --seed 1",
    "study create pilot": "--seed 1",
}


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(block):
    lines = block.replace("\\\n", " ").splitlines()
    return [line.removeprefix("mammoreader ") for line in lines if line.startswith("mammoreader ")]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    rng = np.random.default_rng(0)
    for index in range(8):
        save(folder / "mammograms" / f"{index}.png", np.uint8(255 * phantom(rng, 384)))
    sample_images(folder / "exams", count=1, seed=0, label="normal")  # It has no mask.
    next(folder.glob("exams/**/*.png")).rename(folder / "exams" / "image.png")
    save(folder / "masks" / "image.png", np.eye(256, dtype=np.uint8))
    for label, first in (("normal", 0), ("malignant", 12)):
        folder_of(folder / "my-cases" / label, range(first, first + 12))
    case_table(folder)
    pool = ["file,patient,side,view,truth,age"]
    for woman in range(33):
        save(folder / "pool" / f"{woman}.png", picture(woman))
        truth = "normal" if woman % 3 else "malignant"
        pool.append(f"{woman}.png,{woman},L,MLO,{truth},{47 + woman}")
    (folder / "pool" / "cases.csv").write_text("\n".join(pool))
    trial = tiny_study(folder / "trial.mrstudy")
    for reader in trial.readers():
        read(trial, reader)
    rows = [
        f"{reader},{modality},{case},{case % 2},{rng.integers(1, 5) + case % 2}"
        for reader in "abc"
        for modality in ("aided", "unaided")
        for case in range(20)
    ]
    for name in ("reads.csv", "pilot.csv"):
        (folder / name).write_text("\n".join(["reader,modality,case,truth,rating", *rows]))
    return folder


@pytest.fixture
def brief_windows(qapp, monkeypatch):
    def glance(_):
        qapp.processEvents()
        qapp.closeAllWindows()
        return 0

    monkeypatch.setattr(QApplication, "exec", glance)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # which opening a window replaces


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, inputs, brief_windows, run_cli, tmp_path, monkeypatch):
    given = WHOLE_JOBS.get(page.name, "")
    shutil.copytree(inputs / given, tmp_path / "folder" / given)
    monkeypatch.chdir(tmp_path / "folder")
    for language, block in blocks(page):
        if language == "toml":
            Path("protocol.toml").write_text(block)
        elif language == "python":
            exec(block, {})
        for command in commands(block):
            words = shlex.split(command, comments=True)
            arguments = build_parser()[0].parse_args(words)
            assert arguments.run
            if language != "text":
                more = next((SHORTENED[key] for key in SHORTENED if command.startswith(key)), "")
                status, _, message = run_cli(*words, *more.split())
                assert status == 0, f"{command}: {message}"
            if given and words[0] == "read" and not arguments.trial:
                read_on(Path(words[1]), arguments.reader)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]+`", "", page.read_text("utf-8"))
    for target, anchor in re.findall(r"]\(([^):#]*)(?:#([\w-]+))?\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{target}#{anchor}"
