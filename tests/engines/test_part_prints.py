import numpy as np
import pytest

from mammoreader.engines.fingerprints import fingerprint, near_copies
from mammoreader.engines.part_prints import PART_COPY, PartIndex, part_prints
from mammoreader.engines.synthesis.copies import copies_training, parts_to_remember
from mammoreader.imaging.harmonise import harmonise
from tests.imaging.planting import image_files, read, with_part_of


@pytest.fixture(scope="module")
def films(shared_data):
    return [harmonise(read(path), 384) for path in image_files(shared_data / "mini-mias")[::14]]


def test_a_quarter_of_a_breast_is_traced_to_its_source_and_other_breasts_are_not(films):
    known, others = films[:12], films[12:22]
    index, rng = PartIndex(part_prints(known)), np.random.default_rng(0)
    assert max(index.closest(film).likeness for film in others) < PART_COPY
    pasted = [with_part_of(film, known[n], rng) for n, film in enumerate(others)]
    matches = [index.closest(film) for film in pasted]
    traced = [each.known == n and each.likeness >= PART_COPY for n, each in enumerate(matches)]
    assert sum(traced) >= 9
    assert not near_copies(fingerprint(pasted), fingerprint(known)).any()


def test_a_model_that_remembers_no_parts_is_checked_for_whole_copies(films):
    class Model:
        def __init__(self, **memory):
            self.memory = {"fingerprints": fingerprint(films[:2]), **memory}

    first = Model(**parts_to_remember(films[:1], Model()))
    tuned = Model(**parts_to_remember(films[1:2], first))
    pasted = with_part_of(films[5], films[0], np.random.default_rng(0))
    assert copies_training(tuned, pasted, pasted) and not copies_training(tuned, films[5], films[5])
    assert copies_training(Model(), films[0], films[0])
    assert not copies_training(Model(), pasted, pasted)


def test_blank_images_match_nothing():
    blank = np.zeros((200, 200), np.uint8)
    assert PartIndex(part_prints([blank])).closest(blank).likeness == 0
