import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mammoreader.engines.bac.finding import measure_bac
from mammoreader.engines.bac.grading import Burden, greatest
from mammoreader.errors import UserError
from mammoreader.worklist.figures import Figures
from mammoreader.worklist.sentences import report_sentence


def drawn(*lines, spacing=0.1, width=1.0):
    """Measure round-ended strokes whose points are given in mm."""
    mask = np.zeros((round(80 / spacing),) * 2, np.uint8)
    for line in lines:
        points = np.rint(np.array(line) / spacing).astype(np.int32)
        cv2.polylines(mask, [points], False, 1, max(round(width / spacing) - 1, 1))
    return measure_bac(mask > 0, (spacing, spacing))


@given(st.floats(0, np.pi), st.sampled_from([0.05, 0.1, 0.2]), st.floats(0.6, 2.5))
def test_length_holds_at_any_angle_spacing_and_width(angle, spacing, width):
    end = (40 + 30 * np.cos(angle), 40 + 30 * np.sin(angle))
    found = drawn([(40, 40), end], spacing=spacing, width=width)
    assert found.burden.length_mm == pytest.approx(30 + width, rel=0.04)
    assert found.burden.area_mm2 == pytest.approx(found.mask.sum() * spacing**2)


def test_length_follows_loops_and_branches():
    turns = np.linspace(0, 2 * np.pi, 60)
    loop = np.column_stack([40 + 8 * np.cos(turns), 40 + 8 * np.sin(turns)])
    assert drawn(loop).burden.length_mm == pytest.approx(16 * np.pi, rel=0.05)
    fork = drawn([(10, 40), (50, 40)], [(30, 40), (42, 56)])
    assert fork.burden.length_mm == pytest.approx(61, rel=0.05)


def test_unequal_row_and_column_spacing():
    mask = np.zeros((300, 300), bool)
    mask[50:250, 100:110] = True
    burden = measure_bac(mask, (0.2, 0.1)).burden
    assert (burden.area_mm2, burden.length_mm) == pytest.approx((40, 40), rel=0.03)


@pytest.mark.parametrize(
    ("second", "vessels"),
    [
        ([(36, 40), (60, 42)], 1),  # It goes on after a gap.
        ([(55, 44), (75, 50)], 1),  # It goes on after a long gap.
        ([(68, 40), (78, 40)], 2),  # The gap is too long.
        ([(50, 40), (56, 60)], 2),  # After a long gap, it runs another way.
        ([(10, 46), (30, 46)], 2),  # It runs alongside.
        ([(37, 25), (37, 55)], 2),  # It passes across the end.
        ([(34, 40), (34, 40)], 1),  # A bead in line.
    ],
)
def test_segments_are_linked_only_where_one_continues_the_other(second, vessels):
    assert drawn([(10, 40), (30, 40)], second).burden.vessels == vessels


@pytest.mark.parametrize(("runs", "dots", "grade"), [(0, 0, 0), (0, 3, 1), (2, 3, 2), (3, 0, 3)])
def test_grades(runs, dots, grade):
    lines = [[(5, 10 + 20 * n), (25, 10 + 20 * n)] for n in range(runs)]
    lines += [[(60, 10 + 20 * n), (61, 10 + 20 * n)] for n in range(dots)]
    assert drawn(*lines).burden.grade == grade


def test_views_give_their_maximum_never_their_sum():
    both = greatest([Burden(10, 30, 2, 2), Burden(12, 20, 2, 2)])
    assert (both, both.grade) == (Burden(12, 30, 2, 2), 2)


def test_the_sentence_claims_only_the_sides_that_were_seen():
    some, none = Figures(5, 9, 1, 2), Figures()
    assert "in the left breast: grade 2" in report_sentence(2, {"L": some, "R": none})
    assert "in both breasts: grade 3" in report_sentence(3, {"L": some, "R": some})
    assert "present: grade 1" in report_sentence(1, {None: some, "L": some})
    assert "seen in the right breast (grade 0)" in report_sentence(0, {"R": some})


def test_noise_is_refused():
    with pytest.raises(UserError, match="pieces"):
        measure_bac(np.random.default_rng(0).random((800, 800)) < 0.05, (0.1, 0.1))
