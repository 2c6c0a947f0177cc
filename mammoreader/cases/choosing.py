"""From the pool to a study's cases, with a count of all that falls away at each step."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from mammoreader.cases.case_facts import fact_of, meets, require_fact
from mammoreader.cases.case_truth import Meanings, read_meanings, with_truth
from mammoreader.cases.earlier_studies import read_earlier_patients
from mammoreader.cases.exam_cases import ExamCase
from mammoreader.cases.sampling import draw_sample
from mammoreader.errors import UserError
from mammoreader.seeded_order import draw
from mammoreader.study.build_record import Exclusion, ExclusionStep
from mammoreader.study.inclusion import Rule
from mammoreader.study.protocol import Protocol
from mammoreader.tables.words import is_not_known, word_key


@dataclass(frozen=True)
class ChosenCases:
    cases: list[ExamCase]
    meanings: Meanings
    pool_cases: int
    pool_patients: int
    exclusions: tuple[Exclusion, ...]


class _Pool:
    def __init__(self, cases: Sequence[ExamCase]) -> None:
        self.cases = list(cases)
        self.exclusions: list[Exclusion] = []

    def keep(self, holds: Callable[[ExamCase], bool], step: ExclusionStep, rule: str = "") -> None:
        kept = list(filter(holds, self.cases))
        self.count_out(len(self.cases) - len(kept), step, rule)
        self.cases = kept

    def count_out(self, count: int, step: ExclusionStep, rule: str = "") -> None:
        """What the user asked for is on the record even if it excluded none."""
        if count or step in ("earlier_study", "rule"):
            self.exclusions.append(Exclusion(step, count, rule))


def choose_cases(whole: Sequence[ExamCase], protocol: Protocol) -> ChosenCases:
    settings, pool = protocol.cases, _Pool(whole)
    for setting, names in (("stratify", settings.stratify), ("match_by", settings.match_by)):
        for name in names:
            require_fact(whole, name, f"cases.{setting}")
    if settings.without:
        images = [image for case in whole for image in case.images]
        seen = read_earlier_patients(settings.without).shown_in(images)
        pool.keep(lambda case: seen.isdisjoint(each.owner for each in case.images), "earlier_study")
    for rule in map(Rule.parse, settings.include):
        _apply(rule, pool, whole)
    if settings.sample and protocol.endpoint.needs_truth and any(case.word for case in whole):
        named = set(map(word_key, (*settings.positive, *settings.negative)))
        pool.keep(lambda case: case.word in named or _is_known(case.word), "unknown_truth")
    meanings = read_meanings(pool.cases, whole, protocol)
    cases = [with_truth(case, meanings, protocol) for case in pool.cases]
    cases = _sampled(cases, pool, protocol) if settings.sample else _with_warm_up(cases, protocol)
    patients = len({case.images[0].owner for case in whole})
    return ChosenCases(cases, meanings, len(whole), patients, tuple(pool.exclusions))


def _is_known(word: str) -> bool:
    return bool(word) and not is_not_known(word)


def _apply(rule: Rule, pool: _Pool, whole: Sequence[ExamCase]) -> None:
    require_fact(whole, rule.fact, "cases.include")
    pool.keep(partial(meets, rule), "rule", str(rule))
    if not pool.cases:
        present = ", ".join(sorted({fact_of(case, rule.fact) for case in whole} - {""})[:8])
        raise UserError(f"cases.include: {rule} leaves no case. Its values include {present}.")


def _sampled(cases: list[ExamCase], pool: _Pool, protocol: Protocol) -> list[ExamCase]:
    """Warm-up cases come on top of the counts that were asked for."""
    warm_up = [case for case in cases if case.warm_up]
    sample = draw_sample([case for case in cases if not case.warm_up], protocol)
    spare = len(sample.spare)
    if not warm_up:
        if spare < protocol.reading.warm_up:
            raise UserError(f"reading.warm_up: the sample leaves only {spare} cases to warm up on.")
        warm_up = _drawn_for_warm_up(sample.spare, protocol)
        spare -= len(warm_up)
    pool.count_out(len(sample.other_words), "truth_word")
    pool.count_out(len(sample.unmatched), "unmatched")
    pool.count_out(spare, "not_drawn")
    return [*sample.drawn, *warm_up]


def _with_warm_up(cases: list[ExamCase], protocol: Protocol) -> list[ExamCase]:
    count = protocol.reading.warm_up
    if not count or any(case.warm_up for case in cases):
        return cases
    if count >= len(cases):
        raise UserError(f"reading.warm_up: {count} would leave none of the {len(cases)} cases.")
    drawn = {case.name: case for case in _drawn_for_warm_up(cases, protocol)}
    return [drawn.get(case.name, case) for case in cases]


def _drawn_for_warm_up(cases: Sequence[ExamCase], protocol: Protocol) -> list[ExamCase]:
    """From each truth in turn."""
    turns: Counter[int | None] = Counter()
    ranked = []
    for case in sorted(cases, key=lambda case: draw(protocol.seed, "warm-up", case.key)):
        turns[case.truth] += 1
        ranked.append((turns[case.truth], case))
    ranked.sort(key=lambda entry: entry[0])
    return [replace(case, warm_up=True) for _, case in ranked[: protocol.reading.warm_up]]
