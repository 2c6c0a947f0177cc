import pytest

from mammoreader.gui.reading import runner
from tests.gui.real_screen.keyboard import LAYOUTS, Keyboard


@pytest.fixture(scope="module", params=LAYOUTS)
def keyboard(request, qapp):
    return Keyboard(request.param)


@pytest.fixture(autouse=True)
def no_guard(monkeypatch):
    """Tests answer faster than a person can look."""
    monkeypatch.setattr(runner, "PREFILLED_GUARD_SECONDS", 0)
