import pytest

from mammoreader.workflows.classify.training import train_classifier
from tests.classify.planted import write_set


@pytest.fixture(scope="session")
def planted_set(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("data") / "planted", 48)


@pytest.fixture(scope="session")
def trained(planted_set, tmp_path_factory):
    """A cheat-sheet model that has learnt the planted masses."""
    out = tmp_path_factory.mktemp("models") / "mine"
    return train_classifier(planted_set, out, "cheat-sheet", epochs=8)


@pytest.fixture(scope="session")
def outlining(tmp_path_factory):
    """A lesion-regions model that has learnt the planted masses."""
    folder = tmp_path_factory.mktemp("regions")
    data = write_set(folder / "planted", 20)
    return train_classifier(data, folder / "model", "lesion-regions", epochs=2)
