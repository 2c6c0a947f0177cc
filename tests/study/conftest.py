import pytest

from tests.study.building import tiny_study


@pytest.fixture
def study(tmp_path):
    return tiny_study(tmp_path / "étude 一.mrstudy")


@pytest.fixture
def other_machine(tmp_path_factory, monkeypatch):
    """Call it to move to a machine with an empty data folder."""
    return lambda: monkeypatch.setenv("MAMMOREADER_DATA", str(tmp_path_factory.mktemp("machine")))
