import pytest

from mammoreader.gui.viewer.window import ViewerWindow


@pytest.fixture
def settle(qtbot):
    def wait(window):
        qtbot.waitUntil(lambda: not (window.exams.scanning or window.stage.loading), timeout=20_000)

    return wait


@pytest.fixture
def opened(qtbot, settle):
    def open_window(*paths, wait=True, **options):
        window = ViewerWindow(paths, **options)
        qtbot.addWidget(window)
        window.resize(1100, 600)
        with qtbot.waitActive(window):
            window.show()
        if wait:
            settle(window)
        return window

    return open_window
