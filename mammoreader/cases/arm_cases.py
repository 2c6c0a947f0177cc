"""Turning two arms into cases: drawn, harmonised, audited, and laid out as the design asks."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from mammoreader.cases.arm_harmonising import HarmonisedImage, harmonise_arms
from mammoreader.cases.arm_pools import Pools, is_shipped
from mammoreader.cases.arms import draw_arms
from mammoreader.cases.audit.examining import examinations_of
from mammoreader.cases.audit.inputs import REAL
from mammoreader.cases.audit.run import run_audit
from mammoreader.engines.synthesis.model import open_generator
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.progress import Progress
from mammoreader.seeded_order import draw
from mammoreader.study.build_record import ArmMaker, Build
from mammoreader.study.drafts import CaseContent, DraftCase, DraftImage, DraftStudy
from mammoreader.study.linkage import Origin
from mammoreader.study.protocol import Protocol

Arm = Sequence[HarmonisedImage]


def draft_arm_study(protocol: Protocol, pools: Pools, progress: Progress) -> DraftStudy:
    design, options = protocol.study_design, protocol.harmonising()
    arms = draw_arms(protocol, pools, progress)
    images = harmonise_arms([*arms.real, *arms.synthetic], options, progress)
    real, synthetic = images[: len(arms.real)], images[len(arms.real) :]
    audit, known = None, {}
    if design.hides_arms and not protocol.practice:
        audited = [image.audited for image in images]
        known = examinations_of(audited, options, {}, progress)
        audit = run_audit(audited, options, samples_dropped=arms.samples_dropped, known=known)
    account = pools.real.account
    build = Build(
        weights={
            pool.arm: open_generator(model).folder.weights_hash
            for pool in pools.synthetic
            for model in pool.known_makers
        },
        images_found=len(pools.real.images) + len(account.left_out) or len(real),
        images_unusable=len(arms.left_out),
        left_out=dict(Counter(each.reason for each in arms.left_out)),
        image_size=len(images[0].audited.shown),
        real_shrunk_by=statistics.median(1 / image.audited.scale for image in real),
        synthetic_shrunk_by=statistics.median(1 / image.audited.scale for image in synthetic),
        synthetic_dropped=arms.samples_dropped,
        generators=tuple(dict.fromkeys(image.arm for image in arms.synthetic)),
        makers=tuple(
            ArmMaker(pool.arm, weights, is_shipped(weights), saved=not pool.model)
            for pool in pools.synthetic
            for weights in pool.weights
        ),
        unmatched=arms.unmatched,
        seen_in_training=sum(image.seen_in_training for image in arms.real),
        harmonise=options,
    )
    lay_out = {"single": _singles, "pair": _pairs, "panel": _panels}[design.layout]
    return DraftStudy(lay_out(protocol, real, synthetic), build, audit, known, arms.left_out)


def _singles(protocol: Protocol, real: Arm, synthetic: Arm) -> list[DraftCase]:
    counts = (protocol.cases.real_count, protocol.cases.synthetic_count)
    return [
        replace(
            _case(protocol, image, [image], truth, warm_up=index >= counts[truth]),
            patient=image.original.patient,
            feedback=f"That image was {protocol.study_design.class_names[truth]}.",
            seen_in_training=image.original.seen_in_training,
        )
        for truth, arm in enumerate((real, synthetic))
        for index, image in enumerate(arm)
    ]


def _pairs(protocol: Protocol, real: Arm, synthetic: Arm) -> list[DraftCase]:
    count = protocol.cases.real_count
    # The sides come from the source files' names, which no packet holds.
    order = sorted(
        range(len(real)),
        key=lambda index: (index >= count, draw(protocol.seed, "side", real[index].original.key)),
    )
    cases = []
    for turn, index in enumerate(order):
        on_right = turn % 2
        pair = [real[index], synthetic[index]] if on_right else [synthetic[index], real[index]]
        cases.append(
            replace(
                _case(protocol, synthetic[index], pair, on_right, warm_up=index >= count),
                feedback=f"The synthetic image was {protocol.captions[on_right]}.",
                seen_in_training=real[index].original.seen_in_training,
            )
        )
    return cases


def _panels(protocol: Protocol, real: Arm, synthetic: Arm) -> list[DraftCase]:
    cases = []
    for index, image in enumerate(synthetic):
        turn, view = index % len(real), image.original.view
        alike = sorted([*real[turn:], *real[:turn]], key=lambda each: each.original.view != view)
        shown = [image, *alike[: protocol.cases.references]]
        cases.append(_case(protocol, image, shown, 1, index >= protocol.cases.synthetic_count))
    return cases


def _case(
    protocol: Protocol, subject: HarmonisedImage, shown: Arm, truth: int, warm_up: bool
) -> DraftCase:
    about = subject.original
    known = {"generator": about.arm, "class": about.label, "view": about.view}
    images = [
        _draft(image, caption, protocol.study_design.hides_arms)
        for image, caption in zip(shown, protocol.captions, strict=False)
    ]
    return DraftCase(
        key=f"{about.arm}/{about.key}",
        content=lambda: CaseContent(images),
        truth=truth,
        covariates={name: value for name, value in known.items() if value},
        warm_up=warm_up,
        pixel_count=sum(image.mammogram.pixels.size for image in images),
    )


def _draft(image: HarmonisedImage, caption: str, arms_hidden: bool) -> DraftImage:
    original, origin = image.original, None
    if original.arm == REAL or not arms_hidden:
        origin = Origin.of(original.source) if original.source else Origin(original.key)
    # Pixels alone: no spacing, presets or laterality that one arm has and the other lacks.
    mammogram = Mammogram.from_display(image.audited.shown)
    facts = image.audited.facts(original.text_queries)
    return DraftImage(mammogram, caption, origin=origin, facts=facts)
