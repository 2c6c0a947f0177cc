"""Turning two arms into cases: harmonised, audited, and laid out as the design asks."""

import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from mammoreader.cases.arm_selection import ArmImage
from mammoreader.cases.arms import draw_arms, harmonising_options
from mammoreader.cases.audit.inputs import REAL, AuditImage, thumbnail
from mammoreader.cases.audit.run import run_audit
from mammoreader.errors import UserError
from mammoreader.imaging.harmonise import Framing, Harmonising, common_size, framing, render
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress
from mammoreader.study.drafts import CaseContent, DraftCase, DraftImage, DraftStudy
from mammoreader.study.protocol import Protocol
from mammoreader.study.schedule import draw


@dataclass(frozen=True)
class _Harmonised:
    source: ArmImage
    audited: AuditImage

    def draft(self, caption: str = "") -> DraftImage:
        image = self.audited
        origin = str(self.source.path.absolute() if self.source.path else self.source.key)
        # Pixels alone: no spacing, presets or laterality that one arm has and the other lacks.
        return DraftImage(
            Mammogram.from_display(image.shown), caption, None, image.name, origin, image.facts()
        )


def draft_arm_study(protocol: Protocol, progress: Progress) -> DraftStudy:
    options = harmonising_options(protocol)
    arms = draw_arms(protocol, progress)
    size, images = _harmonise([*arms.real, *arms.synthetic], options, progress)
    real, synthetic = images[: len(arms.real)], images[len(arms.real) :]
    audit = None
    if protocol.design != "panel-review" and not protocol.practice:
        audited = [image.audited for image in images]
        audit = run_audit(audited, options, samples_dropped=arms.samples_dropped, progress=progress)
    lay_out = {"forced-choice": _pairs, "panel-review": _panels}.get(protocol.design, _singles)
    build = {
        "image_size": size,
        "real_shrunk_by": statistics.median(1 / image.audited.scale for image in real),
        "synthetic_shrunk_by": statistics.median(1 / image.audited.scale for image in synthetic),
        "synthetic_dropped": arms.samples_dropped,
        "generators": list(dict.fromkeys(image.arm for image in arms.synthetic)),
        "seen_in_training": sum(image.seen_in_training for image in arms.real),
        "images_found": arms.images_found,
        "images_unusable": len(arms.left_out),
        "harmonise": asdict(options),
    }
    return DraftStudy(lay_out(protocol, real, synthetic), build, audit, arms.left_out)


def _harmonise(
    images: Sequence[ArmImage], options: Harmonising, progress: Progress
) -> tuple[int, list[_Harmonised]]:
    def frame(image: ArmImage) -> Framing:
        framed = framing(image.preview, options, image.breast)
        if image.path is None and image.arm != REAL:
            # A sample with a small breast is shown as it was made; it must not shrink the study.
            return replace(framed, largest_size=max(image.preview.shape))
        return framed

    framings = list(in_parallel(frame, images, "Finding the breasts", progress))
    reductions = [image.side / max(image.preview.shape) for image in images]
    sides = [int(each.side * by) for each, by in zip(framings, reductions, strict=True)]
    own_sizes = [int(each.largest_size * by) for each, by in zip(framings, reductions, strict=True)]
    size = options.size or common_size(sides, own_sizes)
    if not 16 <= size <= min(own_sizes):
        smallest = images[own_sizes.index(min(own_sizes))]
        raise UserError(
            f"{smallest.path or smallest.arm} fills only {min(own_sizes)} pixels, and images are "
            f"never enlarged to {max(size, 16)}. Lower harmonise.size, or use larger images."
        )

    def finish(index: int) -> _Harmonised:
        image = images[index]
        display = image.display(size)
        framed = framings[index] if display is image.preview else framing(display, options)
        scale = size / framed.side_at(size) * max(display.shape) / image.side
        audited = AuditImage(
            f"image {index + 1}",
            image.arm,
            render(framed, size, options),
            thumbnail(image.preview),
            scale,
            seen_in_training=image.seen_in_training,
            generated=image.path is None,
        )
        return _Harmonised(image, audited)

    return size, list(in_parallel(finish, range(len(images)), "Harmonising", progress))


def _case(subject: ArmImage, images: list[DraftImage], truth: int, **more: Any) -> DraftCase:
    known = {"generator": subject.arm, "class": subject.label, "view": subject.view}
    return DraftCase(
        key=f"{subject.arm}/{subject.key}",
        content=lambda: CaseContent(images),
        truth=truth,
        covariates={name: value for name, value in known.items() if value},
        pixel_count=sum(image.mammogram.pixels.size for image in images),
        **more,
    )


def _singles(
    protocol: Protocol, real: list[_Harmonised], synthetic: list[_Harmonised]
) -> list[DraftCase]:
    counts = (protocol.cases.real_count, protocol.cases.synthetic_count)
    return [
        _case(
            image.source,
            [image.draft()],
            truth,
            patient=image.source.patient,
            warm_up=index >= counts[truth],
            feedback=f"That image was {('real', 'synthetic')[truth]}.",
            seen_in_training=image.source.seen_in_training,
        )
        for truth, arm in enumerate((real, synthetic))
        for index, image in enumerate(arm)
    ]


def _pairs(
    protocol: Protocol, real: list[_Harmonised], synthetic: list[_Harmonised]
) -> list[DraftCase]:
    count = protocol.cases.real_count
    # The sides come from the source files' names, which no packet holds.
    order = sorted(
        range(len(real)),
        key=lambda index: (index >= count, draw(protocol.seed, "side", real[index].source.key)),
    )
    cases = []
    for turn, index in enumerate(order):
        on_right = turn % 2
        left, right = (real[index], synthetic[index])[:: 1 if on_right else -1]
        cases.append(
            _case(
                synthetic[index].source,
                [left.draft("A"), right.draft("B")],
                on_right,
                warm_up=index >= count,
                feedback=f"The synthetic image was {'AB'[on_right]}.",
                seen_in_training=real[index].source.seen_in_training,
            )
        )
    return cases


def _panels(
    protocol: Protocol, real: list[_Harmonised], synthetic: list[_Harmonised]
) -> list[DraftCase]:
    cases = []
    for index, image in enumerate(synthetic):
        turn = index % len(real)
        alike = sorted(
            real[turn:] + real[:turn], key=lambda each: each.source.view != image.source.view
        )
        references = [each.draft("Real reference") for each in alike[: protocol.cases.references]]
        warm_up = index >= protocol.cases.synthetic_count
        cases.append(
            _case(image.source, [image.draft("Synthetic"), *references], 1, warm_up=warm_up)
        )
    return cases
