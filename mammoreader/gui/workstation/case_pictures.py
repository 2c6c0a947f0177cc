"""A study's images, as the workstation takes them."""

from dataclasses import replace

from mammoreader.study.pictures import CaseImage
from mammoreader.workstation.pictures import Picture, age_words


def case_picture(image: CaseImage) -> Picture:
    picture = Picture.of(
        image.mammogram,
        slot=image.slot,
        caption=image.caption,
        prior=image.prior,
        age=age_words(image.prior_days) if image.prior else "",
        findings=image.findings,
    )
    if (stack := image.stack) is None:
        return picture
    positions = stack.positions_mm
    return replace(
        picture,
        read=lambda frame: replace(image.mammogram, pixels=stack.frame(frame)),
        frames=len(positions),
        frame_mm=abs(positions[-1] - positions[0]) / max(len(positions) - 1, 1) or None,
    )
