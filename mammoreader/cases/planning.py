"""The two steps from a protocol to its cases: reading the headers, then opening the pixels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from mammoreader.cases.arm_cases import draft_arm_study
from mammoreader.cases.arm_pools import read_pools
from mammoreader.cases.diagnostic_cases import draft_diagnostic_study, read_exam_cases
from mammoreader.cases.previews import Preview, preview_arms, preview_exam
from mammoreader.cases.survey import Survey, survey_arms, survey_exams
from mammoreader.errors import UserError
from mammoreader.progress import Progress
from mammoreader.study.drafts import DraftStudy
from mammoreader.study.protocol import Protocol


@dataclass(frozen=True)
class CasePlan:
    """`protocol` is the one to freeze: whatever the source had to decide is settled in it."""

    protocol: Protocol
    survey: Survey
    preview: Callable[[], Preview]
    draft: Callable[[Progress], DraftStudy]


def plan_cases(protocol: Protocol, progress: Progress) -> CasePlan:
    if protocol.study_design.has_arms:
        pools = read_pools(protocol, progress)
        plan = CasePlan(
            protocol,
            survey_arms(protocol, pools),
            partial(preview_arms, protocol, pools.real),
            partial(draft_arm_study, protocol, pools),
        )
    else:
        found = read_exam_cases(protocol, progress)
        plan = CasePlan(
            found.protocol,
            survey_exams(found),
            partial(preview_exam, found),
            lambda _: draft_diagnostic_study(found),
        )
    rules, cases = protocol.reading, plan.survey.cases
    if cases < rules.groups:
        raise UserError(f"reading.groups: {cases} cases cannot make {rules.groups} groups.")
    if rules.repeats > cases // rules.groups:
        raise UserError(f"reading.repeats: a reader has only {cases // rules.groups} cases.")
    return plan
