"""The built bundles, as a reader and a coordinator meet them. `packaging/windows/check` runs this.

It installs for the current user, so it belongs in a Wine prefix or on a spare machine.
"""

import os
import shutil
import subprocess
import winreg
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import mammoreader
from mammoreader.imaging.phantom import phantom
from mammoreader.locations import shipped_model
from mammoreader.manual import READER_PAGES
from mammoreader.study.study_file import open_study_file
from tests.study.building import read, tiny_study
from tests.windows import desktop
from tests.windows.desktop import ENTER, F1, close, press, wait_for, window_titled
from tests.windows.test_files_in_use import longest_path
from tests.workflows.study_inputs import save
from tests.workflows.synthesis_sets import phantoms, write_images

BUNDLES = Path(os.environ["BUNDLES"])
PROGRAMS = Path(os.environ["LOCALAPPDATA"], "Programs")
READER, FULL = "mammoreader-reader", "mammoreader"
READING = "– mammoreader"


def install(name):
    return subprocess.run([BUNDLES / f"{name}-setup.exe", "/S"]).returncode


def uninstall(name):
    """As the uninstaller does itself: from a copy, so that its own file can go."""
    copy = shutil.copy(PROGRAMS / name / f"uninstall-{name}.exe", os.environ["TEMP"])
    return subprocess.run(f'"{copy}" /S _?={PROGRAMS / name}').returncode


def command_for(suffix):
    kind = winreg.QueryValue(winreg.HKEY_CURRENT_USER, rf"Software\Classes\{suffix}")
    key = rf"Software\Classes\{kind}\shell\open\command"
    return winreg.QueryValue(winreg.HKEY_CURRENT_USER, key)


def opener_of(suffix):
    with suppress(FileNotFoundError):
        return Path(command_for(suffix).split('"')[1]).name


def double_click(path):
    """As Explorer does it. Wine 8's own shell knows only the associations of the whole machine."""
    subprocess.Popen(command_for(path.suffix).replace("%1", str(path)))


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def answers_in(path):
    return open_study_file(path).rows("SELECT count(*) FROM events WHERE kind = 'answer'")[0][0]


def answer(window, packet, until):
    while (before := answers_in(packet)) < until:
        for _ in range(10):  # Keys do nothing until the case is on show.
            press(window, f"S4{ENTER}")
            with suppress(TimeoutError):
                wait_for(lambda: answers_in(packet) > before, seconds=5)
                break
        assert answers_in(packet) == before + 1


@pytest.fixture(autouse=True)
def a_new_computer(private_user_data, monkeypatch):
    monkeypatch.delenv("QT_QPA_PLATFORM")  # The other tests keep their windows off the screen.
    yield
    while left_open := window_titled("mammoreader"):
        desktop.process_of(left_open).kill()
    for name in (READER, FULL):
        if (PROGRAMS / name / f"uninstall-{name}.exe").exists():
            uninstall(name)
        shutil.rmtree(PROGRAMS / name, ignore_errors=True)
    log = private_user_data / "errors.log"
    assert not log.exists(), log.read_text("utf-8")


@pytest.fixture
def study(tmp_path):
    return tiny_study(tmp_path / "trial.mrstudy", side=512)


@pytest.fixture
def packet(study, tmp_path):
    path = longest_path(tmp_path, "Ана.mrpacket")
    assert path.drive != PROGRAMS.drive
    mammoreader.write_packet(study.path, path, "ana")
    return path


@pytest.mark.parametrize("form", ["setup.exe", "portable.zip"])
def test_the_reader_is_under_100_mb(form):
    assert (BUNDLES / f"{READER}-{form}").stat().st_size < 100e6


@pytest.mark.parametrize("name", [READER, FULL])
def test_what_a_bundle_holds(name):
    folder = BUNDLES / name
    files = [path.relative_to(folder).as_posix().lower() for path in folder.rglob("*")]
    for unwanted in ("darkgarden", "virtualkeyboard", "ffmpeg", "telemetry.", "bcryptprimitives"):
        assert not [file for file in files if unwanted in file]
    assert max(map(len, files)) < 120  # With the folder that it is installed in, under 260.
    notices = (folder / "THIRD-PARTY-NOTICES.txt").read_text("utf-8")
    for words in ("GNU LESSER GENERAL", "numpy: ", "opencv-python-headless: ", "OpenSSL", "PP-OCR"):
        assert words in notices
    assert ("torch: " in notices) == (name == FULL)
    pages = {page.stem for page in folder.glob("_internal/mammoreader/docs/*.md")}
    assert pages > set(READER_PAGES) if name == FULL else pages == set(READER_PAGES)
    models = {card.parent.name for card in folder.glob("_internal/mammoreader/models/*/card.json")}
    shipped = {card.parent.name for card in shipped_model("").glob("*/card.json")}
    assert models == (shipped if name == FULL else set())


def test_a_reader_installs_reads_and_uninstalls(study, packet, private_user_data, tmp_path):
    assert install(READER) == 0
    shortcut = "Microsoft/Windows/Start Menu/Programs/mammoreader for readers.lnk"
    assert Path(os.environ["APPDATA"], shortcut).exists()
    unpacked = set(Path(os.environ["TEMP"]).iterdir())

    subprocess.Popen([PROGRAMS / READER / f"{READER}.exe", packet])
    window = wait_for(lambda: window_titled(READING))
    assert desktop.user32.GetDpiForWindow(window) == 144
    wait_for(lambda: desktop.fits_the_screen(window), seconds=20)
    assert set(Path(os.environ["TEMP"]).iterdir()) == unpacked
    press(window, ENTER)
    answer(window, packet, until=3)
    assert install(READER) != 0 and uninstall(READER) != 0  # Not under an open window.
    assert close(window) == 0

    assert install(READER) == 0  # An upgrade.
    moved = Path(shutil.move(packet, PROGRAMS / READER / "_internal" / packet.name))
    double_click(moved)
    window = wait_for(lambda: window_titled(READING))
    press(window, ENTER)
    answer(window, moved, until=4)
    killed = desktop.process_of(window)  # The suite's own kills need fork, which Windows lacks.
    killed.kill()
    killed.wait(60)
    assert answers_in(moved) == 4

    double_click(moved)
    window = wait_for(lambda: window_titled(READING))
    press(window, ENTER)
    answer(window, moved, until=6)
    press(window, ENTER)
    press(wait_for(lambda: window_titled("Save answers")), ENTER)
    (sent,) = wait_for(lambda: list(moved.parent.glob("[!.]*.mranswers")))
    assert close(window) == 0

    kept = {path: path.read_bytes() for path in (moved, sent)}
    second_copies = files_in(private_user_data / "answers")
    assert uninstall(READER) == 0
    assert files_in(PROGRAMS / READER) == kept
    assert second_copies and files_in(private_user_data / "answers") == second_copies
    assert opener_of(".mrpacket") is None and not Path(os.environ["APPDATA"], shortcut).exists()
    mammoreader.merge_answers(study.path, sent)
    assert answers_in(study.path) == 6


def test_the_portable_reader_shows_images_and_help(tmp_path):
    zipfile.ZipFile(BUNDLES / f"{READER}-portable.zip").extractall(tmp_path)
    image = tmp_path / "снимок.png"
    save(image, np.uint8(255 * phantom(np.random.default_rng(0), 512)))
    subprocess.Popen([tmp_path / READER / f"{READER}.exe", image])
    window = wait_for(lambda: window_titled("mammoreader"))
    press(window, f"G{F1}")
    help_window = wait_for(lambda: window_titled("Help"))
    desktop.user32.PostMessageW(help_window, 0x10, 0, 0)
    assert close(window) == 0


def test_the_full_application_runs_a_study_and_its_models(study, tmp_path):
    assert install(FULL) == 0 and install(READER) == 0
    assert opener_of(".mrstudy") == opener_of(".mrpacket") == "mammoreader-desktop.exe"
    for reader in study.readers():
        read(study, reader)
    write_images(tmp_path / "clinic", phantoms(0, 16))
    for command in (
        "synth sample samples --count 2 --seed 0 --technology film",
        "synth train clinic --out tuned --fine-tune --steps 1",
        "classify run samples --out scores.csv",
        "bac run samples/synthetic-0-00001.png --out bac --spacing 0.2",
        "study text trial.mrstudy",
        "analyze trial.mrstudy",
        "export trial.mrstudy reads.xlsx",
        "analyze reads.xlsx",
        *(f"report trial.mrstudy report.{kind}" for kind in ("pdf", "docx", "html")),
    ):
        words = [PROGRAMS / FULL / "mammoreader.exe", *command.split()]
        run = subprocess.run(words, cwd=tmp_path, capture_output=True)
        assert run.returncode == 0, (command, run.stderr.decode(errors="replace"))
    reports = ("report.pdf", "report.docx", "report.html")
    for output in ("tuned/card.json", "scores.csv", "bac/bac.csv", *reports):
        assert (tmp_path / output).stat().st_size

    double_click(study.path)
    window = wait_for(lambda: window_titled(study.path.name))
    wait_for(lambda: desktop.fits_the_screen(window), seconds=20)
    assert close(window) == 0
    assert uninstall(FULL) == 0 and not (PROGRAMS / FULL).exists()
    assert opener_of(".mrpacket") == f"{READER}.exe"
