"""The result of a test in one plain sentence, which claims no more than the test shows."""

from dataclasses import dataclass
from statistics import fmean

from mammoreader.analysis.amounts import PERCENTAGES, amount, gap, level, p_clause, span
from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.headline import MeasuredPlan
from mammoreader.analysis.hypotheses import HypothesisTest
from mammoreader.analysis.measures import measure_name
from mammoreader.phrases import called, counted, listed
from mammoreader.stats.inference import Verdict
from mammoreader.study.measures import CHANCE, LOWER_IS_BETTER, MODEL, WITHOUT_TRUTH


def resolution(data: ReaderData) -> str:
    size = data.study.build.image_size if data.study else None
    return f"{size} × {size} pixels" if size else ""


@dataclass(frozen=True)
class Wording:
    """Each sentence starts in lower case."""

    data: ReaderData
    found: MeasuredPlan
    finding: HypothesisTest

    def statement(self) -> str:
        finding, subject = self.finding, self._subject()
        verdict, reason = finding.verdict, self._reason()
        if len(finding.modalities) > 2:
            if verdict is None or verdict.p is None:
                return f"{subject} could not be compared between the modalities."
            claim = "differed" if verdict.shown else "was not shown to differ"
            return f"{subject} {claim} among modalities {listed(finding.modalities)} ({self._p()})."
        if finding.headline.estimate is None:
            return f"{subject} cannot be estimated: {reason}."
        if finding.headline.ci_lower is None:
            return f"{self._described()} was {self._values()}, with no interval or test: {reason}."
        if verdict is None:
            return f"{subject} was {self._figures()}."
        if len(finding.modalities) == 2:
            return self._comparison(verdict)
        return f"{subject} was {self._figures()}, {self._against_null(verdict)}.{self._beside()}"

    def untested(self, reason: str) -> str:
        return (
            f"{self._described()} was {self._figures(tested=False)}; {reason}, so it is not tested."
        )

    def with_wrong(self, reads: int) -> str:
        lost = counted(reads, "read")
        return f"with the {lost} that gave no result counted as wrong, it was {self._figures()}"

    def overturned(self, with_wrong: str) -> str:
        return (
            f"no claim is made about {self._described(opening=False)}, because the result depends "
            f"on reads that were left out. Without them it was {self._figures(tested=False)}, but "
            f"{with_wrong}."
        )

    def _subject(self, opening: bool = True) -> str:
        data, measure, name = self.data, self.finding.measure, self._name()
        count = self._reader_count()
        if measure == "agreement":
            subject = f"agreement between the {counted(count, 'reader')} (weighted kappa)"
        elif count == 1:
            subject = f"the one reader’s {'mean ' if measure == 'mean' else ''}{name}"
        else:
            general = self.found.result.readers_random and not self.finding.permutation
            mean = "" if measure == "reading_time" else "mean "
            subject = f"{'the' if general else 'these'} {count} readers’ {mean}{name}"
        if data.design.task and measure not in WITHOUT_TRUTH:
            subject += f" in {data.design.task}"
        shown_at = resolution(data)
        return f"at {shown_at}, {subject}" if shown_at and opening else subject

    def _name(self) -> str:
        study = self.data.study
        if self.finding.measure == "mean" and study and study.protocol.endpoint.rating:
            return f"rating for “{study.protocol.question(study.protocol.endpoint.rating).text}”"
        return measure_name(self.data, self.found.plan)

    def _paired_readers(self) -> list[str]:
        """Those on whom a difference rests, if some have a result in only one modality."""
        result, names = self.found.result, self.finding.modalities
        if len(names) != 2 or not result.per_reader:
            return []
        first, second = (result.per_reader[name].keys() for name in names)
        return [*first & second] if first != second and len(first & second) > 1 else []

    def _reader_count(self) -> int:
        own = self.found.result.per_reader
        names = [name for name in self.finding.modalities if name not in self._alone()]
        readers = self._paired_readers() or {each for name in names for each in own.get(name, ())}
        if readers:
            return len(readers)
        ratings = self.data.ratings
        reads = (
            ratings.read if self.data.decisions is None else ratings.read | self.data.decisions.read
        )
        rows = [ratings.modalities.index(name) for name in names]
        return int(reads[rows].any(axis=(0, 2)).sum())

    def _alone(self) -> list[str]:
        """The compared modality, if any, that a model or one reader read, and no one else."""
        if len(self.finding.modalities) != 2:
            return []
        ratings = self.data.ratings.of_modalities(self.finding.modalities)
        readers = ratings.read.sum(axis=2) > 0
        if (readers[0] & readers[1]).any():
            return []
        pairs = zip(ratings.modalities, readers.sum(axis=1), strict=True)
        return [name for name, count in pairs if count == 1][-1:]

    def _sides(self, opening: bool = True) -> tuple[str, str, str]:
        """The two things compared, and the word that stands for the measure in the second."""
        subject, alone = self._subject(opening), self._alone()

        def side(name: str) -> str:
            if name in alone:
                who = f"the {name}" if name.startswith(MODEL) else called(name)
                return f"the {self._name()} of {who} alone"
            only = alone and len(self.data.ratings.modalities) == 2 and name.isdigit()
            return subject if only else f"{subject} with {called(name)}"

        new, reference = self.finding.modalities
        if alone:
            return side(new), side(reference), ""
        return side(new), f"with {called(reference)}", "that "

    def _described(self, opening: bool = True) -> str:
        if len(self.finding.modalities) != 2:
            return self._subject(opening)
        new, reference, that = self._sides(opening)
        return f"{new} against {that}{reference}"

    def _comparison(self, verdict: Verdict) -> str:
        measure = self.finding.measure
        new, reference, that = self._sides()
        lower, higher = ("shorter", "longer") if measure == "reading_time" else ("lower", "higher")
        seen = higher if (self.finding.result.estimate or 0) > 0 else lower
        better = lower if measure in LOWER_IS_BETTER else higher
        claim = {
            "difference": f"{seen} than ",
            "superiority": f"{better} than ",
            "non-inferiority": f"non-inferior to {that}",
            "equivalence": f"equivalent to {that}",
        }[verdict.hypothesis]
        if not verdict.shown:
            two_sided = verdict.hypothesis == "difference"
            claim = f"not shown to {f'differ from {that}' if two_sided else f'be {claim}'}"
        uses_margin = verdict.hypothesis in ("non-inferiority", "equivalence")
        within = f", at a margin of {gap(measure, verdict.margin or 0)}" if uses_margin else ""
        also = self._other_way(verdict) or self._beyond_margin(verdict)
        return f"{new} was {claim}{reference}{within}: {self._figures()}.{also}"

    def _beyond_margin(self, verdict: Verdict) -> str:
        """An interval can rule a hypothesis out, which is more than failing to show it."""
        if verdict.ci_lower is None or verdict.ci_upper is None or verdict.shown:
            return ""
        margin = verdict.margin or 0
        above, below = verdict.ci_lower > margin, verdict.ci_upper < -margin
        worse = above if self.finding.measure in LOWER_IS_BETTER else below
        ruled_out = {"non-inferiority": worse, "equivalence": above or below}
        return " The whole interval lies beyond the margin." * ruled_out.get(verdict.hypothesis, 0)

    def _against_null(self, verdict: Verdict) -> str:
        measure = self.finding.measure
        chance = verdict.null == CHANCE.get(measure)
        null = (
            "chance"
            if chance
            else amount(measure, verdict.null) + " s" * (measure == "reading_time")
        )
        margin = gap(measure, verdict.margin or 0)
        is_ = "is" if verdict.shown else "was not shown to be"
        better, worse = ("below", "above") if measure in LOWER_IS_BETTER else ("above", "below")
        if verdict.hypothesis == "equivalence":
            return f"which {is_} within {margin} of {null}"
        if verdict.hypothesis == "non-inferiority":
            return f"which {is_} no more than {margin} {worse} {null}"
        if verdict.shown:
            above = (self.finding.result.estimate or 0) > verdict.null
            return f"which is {'above' if above else 'below'} {null}"
        if self._other_way(verdict):
            return f"which is not {better} {null}, but {worse} it"
        claim = f"be {better}" if verdict.hypothesis == "superiority" else "differ from"
        text = f"which was not shown to {claim} {null}"
        if chance and self.data.design.hides_arms:
            below = (self.finding.result.estimate or 0) < verdict.null
            two_sided = verdict.hypothesis == "difference"
            way, end = (
                ("low", verdict.ci_lower) if below and two_sided else ("high", verdict.ci_upper)
            )
            text += "; that is no proof that the images look alike, "
            text += f"as the true value could be as {way} as {amount(measure, end)}"
        return text

    def _other_way(self, verdict: Verdict) -> str:
        """A small p-value beside a claim of superiority that failed needs a word."""
        small = verdict.p is not None and verdict.p < self.found.plan.alpha
        failed = verdict.hypothesis == "superiority" and not verdict.shown
        return " The difference goes the other way." if small and failed else ""

    def _beside(self) -> str:
        """A permutation test speaks of these readers. Other readers have a wider interval."""
        result = self.found.result
        if not (self.finding.permutation and result.readers_random):
            return ""
        general = MeasuredPlan(self.found.plan, result).headline(self.finding.modalities)
        own = self.finding.headline
        lows, highs = (general.ci_lower, own.ci_lower), (general.ci_upper, own.ci_upper)
        if None in lows:
            return ""
        low, high = min(end or 0 for end in lows), max(end or 0 for end in highs)
        ends = span(self.finding.measure, low, high)
        return f" For readers in general, the {level(1 - self.found.plan.alpha)} CI is {ends}."

    def _values(self) -> str:
        measure, result, names = self.finding.measure, self.found.result, self.finding.modalities
        means = [result.per_modality[name].estimate for name in names]
        if readers := self._paired_readers():
            own = (result.per_reader[name] for name in names)
            means = [fmean(each[reader].estimate or 0 for reader in readers) for each in own]
        unit = " s" if measure == "reading_time" else ""
        return " against ".join(amount(measure, mean) + unit for mean in means)

    def _figures(self, tested: bool = True) -> str:
        """The values, then in brackets the difference, the interval and the p-value."""
        finding, alpha = self.finding, self.found.plan.alpha
        measure, paired = finding.measure, len(finding.modalities) == 2
        parts = []
        if paired:
            kind = "ratio" if measure == "reading_time" else "difference"
            points = " points" if measure in PERCENTAGES else ""
            parts.append(f"{kind} {amount(measure, finding.result.estimate, True)}{points}")
        deciding = finding.verdict if tested and finding.verdict else finding.headline
        if deciding.ci_lower is not None:
            confidence = level(getattr(deciding, "level", None) or 1 - alpha)
            parts.append(
                f"{confidence} CI {span(measure, deciding.ci_lower, deciding.ci_upper, paired)}"
            )
        parts += [self._p()] if tested and finding.verdict and finding.verdict.p is not None else []
        return f"{self._values()} ({'; '.join(parts)})" if parts else self._values()

    def _p(self) -> str:
        verdict, alpha = self.finding.verdict, self.found.plan.alpha
        assert verdict is not None
        test = "permutation " if self.finding.permutation else ""
        if verdict.hypothesis == "non-inferiority":
            return f"one-sided {test}{p_clause(verdict.p, alpha / 2)}"
        return test + p_clause(verdict.p, alpha)

    def _reason(self) -> str:
        reason = (self.finding.headline.note or "").removesuffix(".")
        return reason[:1].lower() + reason[1:]
