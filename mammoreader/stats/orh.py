"""The Obuchowski-Rockette analysis of a multi-reader study, with Hillis's degrees of freedom."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, compress

import numpy as np
from scipy import special

from mammoreader.errors import UserError
from mammoreader.phrases import listed
from mammoreader.stats.curve_index import CurveIndex
from mammoreader.stats.empirical_curves import empirical_performance
from mammoreader.stats.inference import ZERO_VARIANCE, Estimate, check_alpha, infer
from mammoreader.stats.performance import Covariance, Metric, Performance, performance
from mammoreader.stats.ratings import Flags, Floats, Ratings


@dataclass(frozen=True)
class Components:
    """Mean squares and variance components, as estimated: they may be negative."""

    ms_t: float
    ms_r: float
    ms_tr: float
    var_r: float
    var_tr: float
    var_error: float
    cov1: float
    cov2: float
    cov3: float

    def floored(self, modalities: int) -> "Components":
        """With cov2 - cov3 floored at 0 in the reader variances, as RJafroc reports them."""
        lift = max(self.cov3 - self.cov2, 0)
        return replace(self, var_tr=self.var_tr + lift, var_r=self.var_r - lift / modalities)


@dataclass(frozen=True)
class Omnibus:
    """The test that all modalities are equal. With fixed readers it is a chi-square: no `ddf`."""

    statistic: float
    ndf: int
    ddf: float | None
    p: float


@dataclass(frozen=True)
class Difference:
    """The first modality minus the second: on average, and for each reader who has both."""

    first: str
    second: str
    result: Estimate
    per_reader: Mapping[str, Estimate] = field(default_factory=dict)

    def reversed(self) -> "Difference":
        readers = {reader: own.reversed() for reader, own in self.per_reader.items()}
        return Difference(self.second, self.first, self.result.reversed(), readers)


@dataclass(frozen=True)
class Mrmc:
    """Reader-averaged results. `per_reader[modality][reader]` lacks readers with no estimate.

    Where readers and cases are both random, `fixed_readers` holds the same for these readers only.
    """

    metric: str
    covariance: str
    readers_random: bool
    cases_random: bool
    per_reader: Mapping[str, Mapping[str, Estimate]]
    per_modality: Mapping[str, Estimate]
    differences: Sequence[Difference]
    test: Omnibus | None = None
    components: Components | None = None
    notes: Sequence[str] = ()
    fixed_readers: "Mrmc | None" = None
    case_df: int | None = None

    def of(self, modalities: Sequence[str]) -> Estimate:
        """One modality's mean, or the difference between two."""
        return self.difference(*modalities) if modalities[1:] else self.per_modality[modalities[0]]

    def difference(self, first: str, second: str) -> Estimate:
        return self.pair(first, second).result

    def pair(self, first: str, second: str) -> Difference:
        for pair in self.differences:
            if (pair.first, pair.second) == (first, second):
                return pair
            if (pair.second, pair.first) == (first, second):
                return pair.reversed()
        raise UserError(
            f"The modalities are {', '.join(self.per_modality)}: not {first}, {second}."
        )


def mrmc(
    ratings: Ratings,
    metric: Metric | CurveIndex = "auc",
    *,
    covariance: Covariance = "jackknife",
    readers_random: bool = True,
    cases_random: bool = True,
    alpha: float = 0.05,
    null: float | None = None,
) -> Mrmc:
    """Estimate each modality's mean over readers, and compare the modalities.

    Each modality is tested against `null`, if one is given. Metrics other than the empirical AUC
    always use the jackknife.
    """
    name = metric.kind if isinstance(metric, CurveIndex) else metric
    figures = reader_figures(ratings, metric, covariance)
    return over_readers(figures, name, readers_random, cases_random, alpha, null)


def reader_figures(
    ratings: Ratings, metric: Metric | CurveIndex, covariance: Covariance = "jackknife"
) -> Performance:
    if not isinstance(metric, CurveIndex):
        return performance(ratings, metric, covariance if metric == "auc" else "jackknife")
    if metric.parametric:
        from mammoreader.stats.fitted_curves import fitted_performance

        return fitted_performance(ratings, metric)
    if metric.reach == 1:
        return performance(ratings, "auc", covariance)
    return empirical_performance(ratings, metric)


def over_readers(
    figures: Performance,
    metric: str,
    readers_random: bool = True,
    cases_random: bool = True,
    alpha: float = 0.05,
    null: float | None = None,
) -> Mrmc:
    """The analysis of any figure of merit whose covariance over cases is known."""
    check_alpha(alpha)
    if not readers_random and not cases_random:
        raise UserError("With both readers and cases fixed there is nothing to generalise to.")
    present = ~np.isnan(figures.estimates)
    one_reader = bool(present.sum(axis=1).max(initial=0) == 1)
    model = _Model(figures, readers_random and not one_reader, cases_random or one_reader, alpha)
    per_reader = {
        modality: model.each_reader([row], null) for row, modality in enumerate(figures.modalities)
    }
    fixed = None
    if model.readers_random and model.cases_random:
        fixed = replace(_fit(replace(model, readers_random=False), metric, null), components=None)
    result = _fit(model, metric, null)
    pairs = combinations(range(len(figures.modalities)), 2)
    differences = [
        replace(difference, per_reader=model.each_reader(pair, 0.0))
        for difference, pair in zip(result.differences, pairs, strict=True)
    ]
    return replace(
        result,
        per_reader=per_reader,
        differences=differences,
        fixed_readers=fixed,
        case_df=figures.case_df if model.cases_random else None,
        notes=[*_notes(present, figures), *figures.notes],
    )


def _fit(model: "_Model", metric: str, null: float | None) -> Mrmc:
    figures = model.figures
    present, names = ~np.isnan(figures.estimates), figures.modalities
    means = [model.mean(index, readers, null) for index, readers in enumerate(present)]
    if figures.bounded and not figures.of_marks:
        means = [mean.clipped() for mean in means]
    pairs = list(combinations(range(len(names)), 2))
    anywhere = np.asarray(present.any(axis=0))
    test = components = None
    if pairs and anywhere.any() and present[:, anywhere].all():
        results, test, components = model.crossed(list(range(len(names))), anywhere)
    else:
        results = [model.pair(*pair, present) for pair in pairs]
    if components and figures.of_marks:
        components = components.floored(len(names))
    differences = [
        Difference(names[first], names[second], result)
        for (first, second), result in zip(pairs, results, strict=True)
    ]
    per_modality = dict(zip(names, means, strict=True))
    random = (model.readers_random, model.cases_random)
    return Mrmc(metric, figures.method, *random, {}, per_modality, differences, test, components)


def _notes(present: Flags, figures: Performance) -> list[str]:
    anywhere, notes = np.asarray(present.any(axis=0)), []
    counts = present.sum(axis=1)
    if counts.max(initial=0) == 1:
        notes.append(
            "With one reader, the results hold for that reader alone: how readers differ cannot "
            "be estimated."
        )
    elif alone := list(compress(figures.modalities, counts == 1)):
        notes.append(
            f"{listed([f'“{name}”' for name in alone])} stands for one model or reader. It is set "
            "against the readers’ mean, and the result holds for that one alone."
        )
    several = present[counts != 1]
    if not several[:, several.any(axis=0)].all():
        notes.append(
            "Not every reader has a result in every modality. A difference uses the readers who "
            "have both or, if fewer than two do, compares the two groups of readers."
        )
    if anywhere.any() and not anywhere.all():
        idle = ", ".join(compress(figures.readers, ~anywhere))
        notes.append(f"Left out for lack of reads of a class that is needed: {idle}.")
    return notes


@dataclass(frozen=True)
class _Model:
    figures: Performance
    readers_random: bool
    cases_random: bool
    alpha: float

    def mean(self, modality: int, readers: Flags, null: float | None) -> Estimate:
        """One modality's mean, from its own reads alone (Hillis, 2007)."""
        estimates = self.figures.estimates[modality, readers]
        count = len(estimates)
        if count == 0:
            return Estimate(None, note="No reader has reads of every class that this needs.")
        block = self._block(modality, readers, modality, readers)
        if not self.readers_random or count == 1:
            variance = block.mean() if self.cases_random else 0
            return infer(estimates.mean(), variance, None, self.alpha, null)
        between = estimates.var(ddof=1) / count
        variance, df = self._hillis(between, _off_diagonal_mean(block), count - 1)
        return infer(estimates.mean(), variance, df, self.alpha, null)

    def each_reader(self, modalities: Sequence[int], null: float | None) -> dict[str, Estimate]:
        """Each reader's own result in one modality, or their own difference between two."""
        rows, signs = list(modalities), np.array([1, -1])[: len(modalities)]
        own = np.einsum("mrnr->rmn", self.figures.covariance)[:, rows][:, :, rows]
        results = (self.figures.readers, signs @ self.figures.estimates[rows], own @ signs @ signs)
        return {
            reader: infer(estimate, variance, alpha=self.alpha, null=null)
            for reader, estimate, variance in zip(*results, strict=True)
            if not np.isnan(estimate)
        }

    def crossed(
        self, modalities: list[int], readers: Flags
    ) -> tuple[list[Estimate], Omnibus | None, Components | None]:
        """Compare modalities that the same readers read."""
        axes = (np.array(modalities), np.flatnonzero(readers))
        estimates = self.figures.estimates[np.ix_(*axes)]
        covariance = self.figures.covariance[np.ix_(*axes, *axes)]
        parts = _components(estimates, covariance)
        count, ndf = estimates.shape[1], len(modalities) - 1
        ddf = None
        if self.readers_random:
            shared = count * (parts.cov2 - parts.cov3)
            error, ddf = self._hillis(parts.ms_tr, shared, ndf * (count - 1))
        else:
            error = parts.var_error - parts.cov1 + (count - 1) * (parts.cov2 - parts.cov3)
        results = [
            infer(first - second, 2 * error / count, ddf, self.alpha, 0.0)
            for first, second in combinations(estimates.mean(axis=1), 2)
        ]
        test = None
        if results[0].se is not None:
            ratio, ddf = parts.ms_t / error, results[0].df
            p = special.chdtrc(ndf, ndf * ratio) if ddf is None else special.fdtrc(ndf, ddf, ratio)
            test = Omnibus(ratio if self.readers_random else ndf * ratio, ndf, ddf, float(p))
        return results, test, parts if count > 1 and np.isfinite(parts.var_error) else None

    def pair(self, first: int, second: int, present: Flags) -> Estimate:
        """Compare two modalities when readers differ between them (Hillis, 2014)."""
        both = present[first] & present[second]
        if both.sum() > 1:
            return self.crossed([first, second], both)[0][0]
        groups = [self.figures.estimates[index, present[index]] for index in (first, second)]
        if not all(map(len, groups)):
            return Estimate(None, note="One of the modalities has no result.")
        difference = groups[0].mean() - groups[1].mean()
        own = [
            self._block(index, present[index], index, present[index]) for index in (first, second)
        ]
        across = self._block(first, present[first], second, present[second]).mean()
        if not self.readers_random:
            variance = own[0].mean() + own[1].mean() - 2 * across
            return infer(difference, variance, None, self.alpha, 0.0)
        reader_df = len(groups[0]) + len(groups[1]) - 2
        pooled = sum(group.var() * len(group) for group in groups) / max(reader_df, 1)
        # A lone reader, such as a model, is no sample of readers: all its error is from the cases.
        between = pooled * sum(1 / len(group) for group in groups if len(group) > 1)
        shared = sum(map(_off_diagonal_mean, own)) - 2 * across
        return infer(difference, *self._hillis(between, shared, reader_df), self.alpha, 0.0)

    def _hillis(self, readers: float, cases: float, reader_df: int) -> tuple[float, float | None]:
        """Add the part due to shared cases, floored at 0, to the part seen between readers."""
        total = readers + (float(np.maximum(cases, 0)) if self.cases_random else 0)
        return total, reader_df * (total / readers) ** 2 if readers > ZERO_VARIANCE else None

    def _block(self, first: int, rows: Flags, second: int, columns: Flags) -> Floats:
        return self.figures.covariance[first, :, second][np.ix_(rows, columns)]


def _components(estimates: Floats, covariance: Floats) -> Components:
    modalities, readers = estimates.shape
    by_modality = estimates.mean(axis=1, keepdims=True)
    by_reader = estimates.mean(axis=0, keepdims=True)
    residuals = estimates - by_modality - by_reader + estimates.mean()
    # One reader has no between-reader terms; their sums are 0, and so are the means.
    other_readers = max(readers - 1, 1)
    ms_t = readers * by_modality.var(ddof=1)
    ms_r = modalities * readers * by_reader.var() / other_readers
    ms_tr = (residuals**2).sum() / ((modalities - 1) * other_readers)

    same_cell = np.einsum("mrmr->", covariance)
    same_reader = np.einsum("mrnr->", covariance) - same_cell
    same_modality = np.einsum("mrms->", covariance) - same_cell
    neither = covariance.sum() - same_cell - same_reader - same_modality
    error = same_cell / estimates.size
    cov1 = same_reader / (estimates.size * (modalities - 1))
    cov2 = same_modality / (estimates.size * other_readers)
    cov3 = neither / (estimates.size * (modalities - 1) * other_readers)
    var_tr = ms_tr - error + cov1 + cov2 - cov3
    var_r = (ms_r - ms_tr) / modalities - cov1 + cov3
    return Components(*map(float, (ms_t, ms_r, ms_tr, var_r, var_tr, error, cov1, cov2, cov3)))


def _off_diagonal_mean(block: Floats) -> float:
    """The error that readers share. A lone reader's is all of it."""
    if len(block) == 1:
        return float(block[0, 0])
    return float((block.sum() - np.trace(block)) / (block.size - len(block)))
