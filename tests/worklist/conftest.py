import pytest

from tests.engines.bac.clinic import use_own_folder, use_painted_model


@pytest.fixture(autouse=True)
def model_calls(tmp_path, monkeypatch):
    use_own_folder(monkeypatch, tmp_path / "user")
    return use_painted_model(monkeypatch)
