import argparse
import json
import os
import subprocess
import sys

import pytest

import mammoreader
from mammoreader.cli.main import build_parser
from tests.study.building import tiny_study
from tests.workflows.study_inputs import picture, save

HEAVY = {"torch", "sklearn", "skimage", "matplotlib", "openvino", "scipy.stats"}

# Runs a command, closing any window once it has been up a moment, and reports what it imported and
# whether it reached for the network.
WATCHED = """
import atexit, json, sys
calls = []
network = ("socket.connect", "socket.send", "socket.getaddrinfo", "socket.gethostby")
sys.addaudithook(lambda event, _: event.startswith(network) and calls.append(event))
atexit.register(lambda: print(json.dumps([sorted(sys.modules), calls])))
if sys.argv[1] in ("read", "view", "open"):
    from PySide6.QtCore import Qt, QTimer
    from PySide6.QtTest import QTest
    from mammoreader.gui.application import themed_application
    application = themed_application()
    def press_enter_and_close():
        window = next(each for each in application.topLevelWidgets() if each.isVisible())
        QTest.keyClick(window.focusWidget() or window, Qt.Key.Key_Return)
        QTimer.singleShot(700, application.closeAllWindows)
    QTimer.singleShot(0, press_enter_and_close)
from mammoreader.cli.main import main
sys.exit(main(sys.argv[1:]))
"""


def watched(*words):
    command = [sys.executable, "-c", WATCHED, *map(str, words)]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert finished.returncode == 0, finished.stderr
    modules, network_calls = json.loads(finished.stdout.splitlines()[-1])
    return set(modules), network_calls


def every_parser(parser, words=()):
    groups = [each for each in parser._actions if isinstance(each, argparse._SubParsersAction)]
    if not groups:
        yield " ".join(words), parser
    for group in groups:
        for name, inner in group.choices.items():
            yield from every_parser(inner, (*words, name))


@pytest.mark.parametrize(
    ("name", "parser"),
    list(every_parser(build_parser()[0])),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_command_has_help_and_a_line_in_the_reference(name, parser, pytestconfig):
    assert parser.description and parser.format_help()
    assert [action.dest for action in parser._actions if not action.help] == []
    assert f"`{name}" in (pytestconfig.rootpath / "docs" / "commands.md").read_text("utf-8")


def test_each_python_name_loads_and_is_in_the_reference(pytestconfig):
    reference = (pytestconfig.rootpath / "docs" / "python.md").read_text("utf-8")
    for name in mammoreader.__all__:
        assert getattr(mammoreader, name).__name__ == name and f"`{name}" in reference


def test_help_loads_no_library():
    assert watched("--help")[0].isdisjoint({*HEAVY, "numpy", "PySide6"})


def test_reading_and_viewing_load_nothing_heavy_and_stay_offline(tmp_path):
    study = tiny_study(tmp_path / "study")
    image = save(tmp_path / "film.png", picture(0))
    for words in (("read", study.path, "--reader", "ana"), ("view", image), ("open",)):
        modules, network_calls = watched(*words)
        assert modules.isdisjoint(HEAVY) and network_calls == []
    assert study.rows("SELECT 1 FROM events WHERE kind = 'left'"), "a case was on screen"


def test_inference_stays_offline(tmp_path):
    image = save(tmp_path / "film.png", picture(0))
    for words in (
        ("bac", "run", image, "--out", tmp_path / "bac", "--spacing", 0.2),
        ("classify", "run", image, "--out", tmp_path / "scores.csv"),
        ("synth", "sample", tmp_path / "samples", "--count", 1),
    ):
        assert watched(*words)[1] == []
    assert len([*tmp_path.glob("**/*.csv")]) >= 2 and [*tmp_path.glob("samples/**/*.png")]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a screen")
def test_a_window_with_no_screen_gets_one_line():
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    bare = {name: value for name, value in os.environ.items() if name not in unset}
    command = [sys.executable, "-m", "mammoreader"]
    finished = subprocess.run(command, capture_output=True, text=True, env=bare)
    assert finished.returncode == 1 and finished.stderr.count("\n") == 1
