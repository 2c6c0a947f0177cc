"""Figures of a generator's training and assessment."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from mammoreader.engines.fingerprints import Image
from mammoreader.engines.synthesis.assessment import Assessment
from mammoreader.engines.synthesis.measures import Features
from mammoreader.engines.synthesis.sheets import sheet
from mammoreader.engines.synthesis.validity import ClassValidity
from mammoreader.report.style import BLUE, COLOURS, INK, VERMILION, styled_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from mammoreader.engines.synthesis.comparison import CopyCheck

_CURVE_POINTS = 400
_PAIRS_SHOWN = 6


def assessment_figures(assessment: Assessment) -> "dict[str, Figure]":
    real, synthetic = assessment.real, assessment.synthetic
    drawn = {
        "similarity": similarity_plots(assessment.classes),
        "clusters": cluster_plots(assessment.classes),
        "features": feature_plot(real.features, synthetic.features),
        "examples": side_by_side(_spread(real.images), _spread(synthetic.images)),
    }
    if assessment.copying and assessment.training:
        training = assessment.training.images
        drawn["copying"] = copy_plots(assessment.copying, synthetic.images, training)
    return drawn


def loss_curves(losses: Mapping[str, Sequence[float]]) -> "Figure":
    with styled_figure(6.5, 3) as figure:
        axes = figure.subplots()
        for name, values in losses.items():
            spans = np.array_split(np.arange(len(values)), min(len(values), _CURVE_POINTS))
            series = np.asarray(values)
            means = [series[span].mean() for span in spans]
            axes.plot([span[-1] + 1 for span in spans], means, label=name.capitalize())
        axes.set(xlabel="Step", ylabel="Loss")
        axes.legend()
        return figure


def similarity_plots(classes: Sequence[ClassValidity]) -> "Figure":
    """The paper's Figures 10 to 12, and the same for its distance rule."""
    with styled_figure(max(4.5, 2.4 * len(classes)), 4.4) as figure:
        grid = figure.subplots(2, len(classes), squeeze=False)
        for (upper, lower), validity in zip(grid.T, classes, strict=True):
            for axes, values, limits in (
                (upper, validity.similarities, validity.similarity_limits),
                (lower, validity.distances, (validity.distance_limit,)),
            ):
                real, synthetic = values[~validity.synthetic], values[validity.synthetic]
                _histograms(axes, {"Real": real, "Synthetic": synthetic})
                for limit in limits:
                    line = axes.axvline(limit, color=INK, linestyle=":", linewidth=1)
            kept = validity.kept[validity.synthetic]
            upper.set(title=f"{validity.label}: {kept.sum()} of {len(kept)} kept")
            upper.set(xlabel="Cosine similarity")
            lower.set(xlabel="Distance from the class mean")
        handles, names = grid[0, 0].get_legend_handles_labels()
        figure.legend([*handles, line], [*names, "3σ limit"], loc="outside lower center", ncols=3)
        return figure


def _histograms(axes: "Axes", groups: Mapping[str, npt.NDArray[Any]]) -> None:
    defined = {name: values[np.isfinite(values)] for name, values in groups.items()}
    bins = np.histogram_bin_edges(np.concatenate(list(defined.values())), 30).tolist()
    for (name, values), colour in zip(defined.items(), (BLUE, VERMILION), strict=True):
        if len(values):
            axes.hist(values, bins, density=True, alpha=0.55, color=colour, label=name)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)


def cluster_plots(classes: Sequence[ClassValidity]) -> "Figure":
    """The paper's Figure 13: the classes on their first two principal components."""
    points = _principal_plane([validity.vectors for validity in classes])
    with styled_figure(6.5, 3.4) as figure:
        before, after = figure.subplots(1, 2, sharex=True, sharey=True)
        for index, (validity, own) in enumerate(zip(classes, points, strict=True)):
            style = {"s": 5, "alpha": 0.5, "linewidths": 0, "color": COLOURS[index % len(COLOURS)]}
            before.scatter(*own.T, **style)
            after.scatter(*own[validity.kept].T, label=validity.label, **style)
        removed = np.concatenate([own[~v.kept] for v, own in zip(classes, points, strict=True)])
        before.scatter(
            removed[:, 0],
            removed[:, 1],
            s=14,
            marker="x",
            color=INK,
            linewidths=0.6,
            label="outlier",
        )
        before.set(title="Real and synthetic images", xlabel="Component 1", ylabel="Component 2")
        after.set(title=f"After removing {len(removed)} outliers", xlabel="Component 1")
        figure.legend(loc="outside lower center", ncols=6, markerscale=2)
        return figure


def feature_plot(real: Features, synthetic: Features) -> "Figure":
    with styled_figure(4.5, 3.6) as figure:
        axes = figure.subplots()
        planes = _principal_plane([real, synthetic])
        for name, points in zip(("Real", "Synthetic"), planes, strict=True):
            axes.scatter(points[:, 0], points[:, 1], s=8, alpha=0.55, linewidths=0, label=name)
        axes.set(title="ResNet-18 features", xlabel="Component 1", ylabel="Component 2")
        axes.legend(markerscale=2)
        return figure


def _principal_plane(groups: Sequence[Features]) -> list[Features]:
    from sklearn.decomposition import PCA

    points = PCA(2, svd_solver="randomized", random_state=0).fit_transform(np.concatenate(groups))
    return np.split(points, np.cumsum([len(group) for group in groups])[:-1])


def side_by_side(real: Image, synthetic: Image) -> "Figure":
    with styled_figure(7, 3.8) as figure:
        left, right = figure.subplots(1, 2)
        _show(left, sheet(real, 4), "Real")
        _show(right, sheet(synthetic, 4), "Synthetic")
        return figure


def copy_plots(copying: "CopyCheck", samples: Image, training: Image) -> "Figure":
    top = np.argsort(-copying.nearness)[:_PAIRS_SHOWN]
    pairs = np.concatenate([samples[top], training[copying.most_alike[top]]])
    with styled_figure(6.5, 4.8) as figure:
        upper, lower = figure.subplots(2, 1, height_ratios=(2, 3))
        distances = {
            "Held-out real": copying.held_out_distances,
            "Synthetic": copying.sample_distances,
        }
        _histograms(upper, distances)
        upper.set(xlabel="Feature distance to the nearest training image")
        upper.legend()
        _show(lower, sheet(pairs, len(top)), "The samples most like a training image, above it")
        return figure


def _show(axes: "Axes", picture: Image, title: str) -> None:
    axes.imshow(picture, cmap="gray", vmin=0, vmax=255)
    axes.set_title(title)
    axes.set_axis_off()


def _spread(images: Image, count: int = 16) -> Image:
    return images[:: max(1, len(images) // count)][:count]
