import numpy as np
import pytest

from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.workstation.captions import scale_bar
from mammoreader.workstation.layout import Room
from mammoreader.workstation.pictures import Picture, age_words
from tests.imaging.dicom_samples import breast
from tests.workstation.desk import VIEWS, Desk, picture


def whole_case():
    stack = np.stack([breast()] * 5)
    return [
        picture("L CC", kinds=(ImageKind.SPOT, ImageKind.MAGNIFIED)),
        picture("L CC", stack, kinds=(ImageKind.TOMOSYNTHESIS,)),
        *(picture(name, prior=prior) for prior in (2, 0, 1) for name in VIEWS),
    ]


def test_one_key_goes_through_the_whole_protocol_and_each_step_is_then_seen():
    desk, met = Desk(whole_case()), {}
    lightbox = desk.lightbox
    while lightbox.step is not lightbox.steps[-1]:
        met[lightbox.step.name] = desk.titles
        desk.keys("H")
    assert list(met) == [
        *("Overview", "CC", "MLO", "CC + prior 1", "MLO + prior 1", "CC + prior 2"),
        *("MLO + prior 2", "Spot, magnified", "CC quadrants", "MLO quadrants"),
    ]
    assert met["MLO"] == ["R MLO", "L MLO"] and len(met["Overview"]) == 4
    assert [step.name for step in lightbox.unseen()] == ["CC stacks"], "one frame is not a stack"
    desk.keys("Ctrl+Up Ctrl+Up Ctrl+Down Ctrl+Down Ctrl+Down Ctrl+Down")
    assert not lightbox.unseen()


def test_a_step_that_was_never_painted_is_not_seen():
    desk = Desk([picture(name) for name in VIEWS])
    desk.press("H")
    desk.keys("H")
    assert desk.lightbox.unseen()[0].name == "CC"


def test_an_exam_of_stacks_alone_opens_on_them_and_not_on_its_prior():
    desk = Desk([picture("L CC", prior=1), picture("L CC", np.stack([breast()] * 3))])
    assert desk.titles == ["L CC"]


def test_a_prior_from_another_detector_hangs_at_the_same_physical_scale():
    desk = Desk([picture("L CC"), picture("L CC", breast(200, 150), mm=0.2, prior=1)])
    desk.keys("H")
    prior, current = desk.lightbox.cells
    assert prior.placement().scale == pytest.approx(2 * current.placement().scale, rel=0.01)
    assert scale_bar(prior) == (pytest.approx(scale_bar(current)[0], rel=0.01), "5 mm")


def test_fit_fits_the_breast_and_not_the_detector_its_label_or_its_edge():
    film = np.zeros((800, 600), np.uint16)
    film[300:500, :150] = breast(200, 150)
    film[40:70, 450:560:8] = film[:6] = film[:, :2] = 4000
    pane = Desk([picture("L CC", film)]).lightbox.active
    (_, top), (_, bottom) = (pane.placement().to_viewport(0, row) for row in (310, 490))
    assert 0 < top < 130 and 670 < bottom < 800


def test_fit_keeps_a_narrow_strip_of_axilla():
    film = np.zeros((800, 600), np.uint16)
    film[300:700, :300], film[:400, :20] = breast(), 2000
    assert Desk([picture("L MLO", film)]).lightbox.active.placement().top == 0


def test_the_oblique_pair_hangs_level():
    short = breast()
    short[300:] = 0
    desk = Desk([picture("R MLO"), picture("L MLO", short)])
    assert len({pane.placement().top for pane in desk.lightbox.cells}) == 1


@pytest.mark.parametrize(("width", "bezel"), [(4096, 2048), (3776, 2048)])
def test_on_two_monitors_each_breast_has_its_own_and_nothing_crosses_the_bezel(width, bezel):
    lightbox = Desk(whole_case(), room=Room(width, 2560, bezel=bezel)).lightbox
    for step in lightbox.steps:
        lightbox.go_to(step)
        for solo in range(2):
            for pane, (left, _, across, _) in lightbox.cells.items():
                own = (0, bezel) if pane.picture.laterality == "R" else (bezel, width)
                assert own[0] <= left < left + across <= own[1], (step.name, solo)
            lightbox.toggle_solo()


@pytest.mark.parametrize(
    ("days", "words"),
    [
        (None, ""),
        (1, "1 day earlier"),
        (-11, "11 days later"),
        (183, "6 months earlier"),
        (360, "1 year earlier"),
        (825, "2 years 3 months earlier"),
    ],
)
def test_a_prior_s_age_in_words(days, words):
    assert age_words(days) == words


def test_a_harmonised_pair_is_as_large_as_its_wider_breast_allows():
    def square(width):
        pixels = np.zeros((1024, 1024), np.uint8)
        pixels[:, :width] = 90
        return Picture.of(Mammogram.from_display(pixels))

    panes = list(Desk([square(400), square(700)], room=Room(1054, 740)).lightbox.cells)
    (scale,) = {round(pane.fit_scale(), 2) for pane in panes}
    assert scale == 0.72  # The squares alone would allow 0.51.
    assert all(0 <= pane.fitted()[0] < 0.25 for pane in panes)
