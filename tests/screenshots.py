"""Makes the manual's screenshots: `python -m tests.screenshots [reader|coordinator|clinician]`.

No patient is in them. The reader's page shows phantoms, so that Help does not teach a reader the
generator's look. The others show the shipped generator's samples. All answers are made up.
"""

import os
import re
import sys
import tempfile
import time
from contextlib import chdir
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtCore import QEvent, Qt, qInstallMessageHandler
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from mammoreader import create_study
from mammoreader.engines.bac.simulator import Scene, lay_in
from mammoreader.engines.synthesis.model import open_generator
from mammoreader.gui.application import themed_application
from mammoreader.gui.coordinator.window import CoordinatorWindow
from mammoreader.gui.coordinator.wizard import NewStudyWizard
from mammoreader.gui.home import HomeWindow
from mammoreader.gui.reading.window import ReadingWindow
from mammoreader.gui.viewer.window import ViewerWindow
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.phantom import phantom
from mammoreader.study.creation import write_study
from mammoreader.study.drafts import CaseContent, DraftCase, DraftImage
from mammoreader.study.protocol_file import load_protocol, make_protocol, protocol_settings
from mammoreader.study.study_file import open_study_file
from mammoreader.workflows.synthesis.sampling import choose_conditions
from mammoreader.worklist.store import remember_clinician
from tests.engines.bac.scenes import plainness, write_view
from tests.study.building import QUICK
from tests.study.simulated import read_on
from tests.workflows.study_inputs import save

DOCS = Path(__file__).resolve().parents[1] / "docs"
MOST_BYTES = 150_000
SIZE = (1280, 720)


@cache
def generated(view, index=0):
    """Display values in 0..1."""
    generator = open_generator()
    among = choose_conditions(generator, "normal", view, "film")
    return generator.sample(2, index, among).image.astype(np.float32) / 255


def wait_until(holds, what):
    deadline = time.monotonic() + 600
    while not holds():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        QTest.qWait(10)
        time.sleep(0.05)  # qWait alone would keep the window's threads from running.


def shown(window, size=SIZE):
    window.showNormal()
    window.resize(*size)
    window.activateWindow()
    QTest.qWait(100)
    return window


def shoot(window, name):
    QTest.qWait(600)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    picture, path = window.grab(), DOCS / "images" / f"{name}.jpg"
    for quality in range(88, 30, -6):
        assert picture.save(str(path), quality=quality)
        if path.stat().st_size < MOST_BYTES:
            break
    print(f"{path.name}: {path.stat().st_size // 1000} kB")


def on_a_case(path):
    window = shown(ReadingWindow(path, "ana"))
    window.text_page.press("Return", False)
    wait_until(lambda: window.runner.current, "the case")
    return window


def press(window, keys):
    QTest.keyClicks(window.focusWidget(), keys)


def one_image_study(name, display):
    protocol = make_protocol(
        {"template": "real-or-synthetic", "readers": ["ana"], "reading": QUICK}
    )
    content = CaseContent([DraftImage(Mammogram.from_display(np.uint8(255 * display)))])
    drafts = [DraftCase(str(number), lambda: content, number % 2) for number in range(80)]
    return write_study(Path(name), protocol, drafts, {}, False).path


def write_exam(folder, patient, display_of, **header):
    facts = {"PatientID": f"EXAMPLE-{patient}", "PatientName": f"Example^{patient}"}
    facts |= {"StudyInstanceUID": f"1.2.826.0.1.3680043.8.498.{patient}", "StudyDate": "20260105"}
    for side in "RL":
        for view in ("CC", "MLO"):
            path = Path(folder, f"{patient}-{side}{view}.dcm")
            write_view(path, display_of(side, view), side, view, **facts | header)


def reader():
    window = on_a_case(one_image_study("front.mrstudy", generated("MLO")))
    press(window, "s3")
    shoot(window, "reading")
    window.close()

    rng = np.random.default_rng(3)
    window = on_a_case(one_image_study("phantoms.mrstudy", phantom(rng, 768, "MLO")))
    shoot(window, "reader-case")
    window.close()

    for patient, truth in enumerate(("normal", "malignant")):
        write_exam(f"exams/{truth}", patient, lambda _, view: phantom(rng, 768, view)[:, :640])
    cases = {"source": "exams", "positive": ["malignant"], "remove_text": False}
    settings = {"template": "diagnostic", "cases": cases, "reading": QUICK}
    window = on_a_case(create_study("exams.mrstudy", settings, readers=["ana"], seed=1).path)
    press(window, "460y")
    view = window.case_page.workstation.views[1]
    QTest.mouseClick(view, Qt.MouseButton.LeftButton, pos=view.to_widget(200, 380).toPoint())
    press(window, "60")
    shoot(window, "reader-exam")
    window.close()


def write_pool():
    """The worked example's. A few samples serve for all its women, with other noise."""
    rng, rows = np.random.default_rng(0), ["file,patient,side,view,truth,age"]
    for woman in range(1, 61):
        small = cv2.resize(generated("MLO", woman % 3), (512, 512), interpolation=cv2.INTER_AREA)
        for side in "RL":
            pixels = np.uint8(np.clip(255 * small * rng.normal(1, 0.01, small.shape), 0, 255))
            name = f"{woman:03}-{side}.png"
            save(Path("pool", name), pixels if side == "L" else pixels[:, ::-1].copy())
            truth = "malignant" if side == "L" and woman % 4 == 0 else "normal"
            rows.append(f"{name},{woman:03},{side},MLO,{truth},{44 + woman // 2}")
    Path("pool/cases.csv").write_text("\n".join(rows))


def coordinator():
    home = shown(HomeWindow(), (900, 520))
    shoot(home, "home")
    home.close()

    write_pool()
    example = (DOCS / "worked-example.md").read_text(encoding="utf-8")
    Path("protocol.toml").write_text(re.search(r"```toml\n(.*?)```", example, re.S)[1])
    settings = protocol_settings(load_protocol("protocol.toml")) | {"seed": 1}
    settings["cases"]["source"] = "pool/cases.csv"  # Not its whole path, which names this computer.
    wizard = shown(NewStudyWizard(protocol=make_protocol(settings)), (1280, 800))
    wizard.destination.setText("pilot.mrstudy")
    wait_until(lambda: wizard.preview._phantom_note.isHidden(), "the preview")
    shoot(wizard, "coordinator-new-study")
    wizard.tabs.setCurrentIndex(1)
    wizard.preview.tabs.setCurrentWidget(wizard.preview.account)
    shoot(wizard, "example-cases")
    wizard.close()

    settings["cases"]["remove_text"] = False
    path = create_study("pilot.mrstudy", settings).path
    study = open_study_file(path, "study")
    positive = {case for (case,) in study.rows("SELECT case_id FROM truth WHERE truth = 1")}
    for name, count in (("ana", None), ("ben", 12)):
        read_on(path, name, positive, count)
    window = shown(CoordinatorWindow(path), (1280, 480))
    shoot(window, "coordinator-readers")
    window.close()
    for name in ("ben", "cy"):
        read_on(path, name, positive)
    window = shown(CoordinatorWindow(path))
    window.show_results()
    wait_until(lambda: window.results.page and window.results.page.analysis, "the results")
    wait_until(
        lambda: all(each.text() != "Drawing…" for each in window.findChildren(QLabel)), "the figure"
    )
    shoot(window, "example-results")
    window.close()


def calcified(display):
    """With the plainest of a few simulated arteries, in the middle of the breast."""
    rows = np.flatnonzero(display[:, 400] > 0.1)
    top = int(rows.mean()) - 250
    box = np.s_[top : top + 500, 100:600]
    tissue = Scene(display[box], np.zeros((500, 500), np.uint8), 0.1)
    tries = (lay_in(np.random.default_rng(seed), tissue, 1, 0) for seed in range(16))
    marked = display.copy()
    marked[box] = max(tries, key=lambda scene: plainness(scene, tissue)).display
    return marked


def clinician():
    def display_of(side, view):
        display = cv2.resize(generated(view), (2000, 2000), interpolation=cv2.INTER_CUBIC)[:, :1500]
        grain = np.random.default_rng(ord(side)).normal(1, 0.015, display.shape)
        display = np.clip(display * grain, 0, 1).astype(np.float32)
        return calcified(display) if side == "L" else display

    write_exam("day", 1, display_of)
    remember_clinician("Your name")
    window = shown(ViewerWindow(["day"]), (1280, 800))
    wait_until(lambda: len(window.shown) == 4, "the images")
    window.open_panel("Calcification")
    panel = window.panels["Calcification"]
    wait_until(lambda: panel.result and not panel.result.waiting, "the measurement")
    shoot(window, "clinician-exam")
    window.close()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (coordinator, reader, clinician)}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ.update(QT_QPA_PLATFORM="offscreen", MAMMOREADER_DATA=str(Path(scratch, "data")))
        qInstallMessageHandler(lambda *_: None)  # The off-screen platform warns of each window.
        application = themed_application()
        for name in sys.argv[1:] or parts:
            parts[name]()
