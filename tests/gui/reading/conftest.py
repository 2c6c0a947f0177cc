from functools import partial

import pytest

from mammoreader.gui.reading import runner
from tests.gui.reading.driver import Reader


@pytest.fixture
def open_reader(qtbot):
    return partial(Reader, qtbot)


@pytest.fixture
def no_guard(monkeypatch):
    """Tests answer faster than a person can look."""
    monkeypatch.setattr(runner, "PREFILLED_GUARD_SECONDS", 0)
