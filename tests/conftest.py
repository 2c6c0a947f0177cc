import gc
import itertools
import os
import secrets
import shutil
from functools import partialmethod
from pathlib import Path

import pytest
from hypothesis import settings
from PySide6.QtWidgets import QApplication
from pytestqt.qtbot import QtBot

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if "WINDIR" in os.environ:  # Off the screen, Qt finds no fonts on Windows, and draws wide boxes.
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the workers already fill the cores
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")
for wait in ("waitUntil", "waitSignal", "waitActive", "waitExposed"):
    # A busy machine can take longer than pytest-qt's five seconds.
    setattr(QtBot, wait, partialmethod(getattr(QtBot, wait), timeout=60_000))


def _uncollected(listing):
    """A window that is collected while Qt's list of them is being wrapped crashes the process."""

    def listed():
        gc.disable()
        try:
            return listing()
        finally:
            gc.enable()

    return staticmethod(listed)


QApplication.topLevelWidgets = _uncollected(QApplication.topLevelWidgets)
QApplication.topLevelWindows = _uncollected(QApplication.topLevelWindows)

_RANDBELOW = secrets.randbelow

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def _restart_seeds():
    """A study or a gallery with no seed draws one. Here it draws the same ones in every run."""
    seeds = itertools.count(1)
    secrets.randbits = lambda _: next(seeds)
    # DICOM UIDs come from far larger draws, and must stay unique.
    secrets.randbelow = lambda bound: next(seeds) if bound < 2**32 else _RANDBELOW(bound)


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup():
    _restart_seeds()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call():
    _restart_seeds()


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public test data is not beside this checkout")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def private_user_data(tmp_path_factory):
    """Keep answer copies, logs and caches out of the real user's data folder."""
    folder = tmp_path_factory.mktemp("user-data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MAMMOREADER_DATA", str(folder))
        yield folder


@pytest.fixture(scope="module", autouse=True)
def nothing_left_for_the_next_file(private_user_data):
    """Which files share a process differs from run to run. Only converted networks are kept."""
    yield
    for window in QApplication.topLevelWidgets():
        if window.isVisible():
            window.close()
    for path in private_user_data.iterdir():
        if path.is_file():
            path.unlink(missing_ok=True)
        elif path.name != "networks":
            shutil.rmtree(path, ignore_errors=True)


@pytest.fixture(scope="session")
def qapp_cls():
    from mammoreader.gui.application import Application

    return Application


@pytest.fixture(scope="session")
def qapp(qapp):
    from mammoreader.gui.application import themed_application

    return themed_application()


@pytest.fixture
def run_cli(capsys):
    """Run a command in this process; gives (exit status, standard output, standard error)."""
    from mammoreader.cli.main import main

    def run(*words):
        status = main([str(word) for word in words])
        return (status, *capsys.readouterr())

    return run
