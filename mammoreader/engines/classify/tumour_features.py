"""The 50 features of a segmented tumour: 28 first-order, 19 of co-occurrence, 3 physical."""

import cv2
import numpy as np

from mammoreader.imaging.breast import Picture
from mammoreader.imaging.shapes import BooleanImage

_LEVELS = 16
_PERCENTILES = (5, 10, 20, 25, 40, 50, 60, 75, 80, 90, 95)
_NEIGHBOURS = ((0, 1), (1, 0), (1, 1), (1, -1))
_TINY = 1e-12


def tumour_features(image: Picture, tumour: BooleanImage, tissue: BooleanImage) -> dict[str, float]:
    """`image` is in 0..1, and `tumour` is not empty."""
    found = _first_order(image[tumour].astype(np.float64))
    found |= {
        f"GLCM {name}": value for name, value in texture(co_occurrence(image, tumour)).items()
    }
    found |= _physical(image, tumour, tissue)
    return {name: float(value) for name, value in found.items()}


def _first_order(values: Picture) -> dict[str, float]:
    """The paper does not define its "modified" statistics; here they are the robust forms."""
    histogram = np.bincount(np.rint(values * 255).astype(int), minlength=256) / values.size
    coarse = histogram.reshape(32, 8).sum(axis=1)
    mean, deviation = values.mean(), values.std()
    centred = values - mean
    percentile = dict(zip(_PERCENTILES, np.percentile(values, _PERCENTILES), strict=True))
    spread = percentile[75] - percentile[25]
    return {
        "mean": mean,
        "standard deviation": deviation,
        "modified standard deviation": 1.4826 * np.median(np.abs(values - percentile[50])),
        "variance": deviation**2,
        "smoothness": 1 - 1 / (1 + deviation**2),
        "entropy": _entropy(histogram),
        "modified entropy": _entropy(coarse),
        "energy": (histogram**2).sum(),
        "modified energy": (coarse**2).sum(),
        "third moment": (centred**3).mean(),
        "skewness": (centred**3).mean() / (deviation**3 + _TINY),
        "modified skewness": (percentile[75] + percentile[25] - 2 * percentile[50])
        / (spread + 1e-6),
        "asymmetry": (mean - percentile[50]) / (deviation + 1e-6),
        "kurtosis": (centred**4).mean() / (deviation**4 + _TINY),
        "mode": histogram.argmax() / 255,
        "range": np.ptp(values),
        "interquartile range": spread,
        **{f"percentile {rank}": value for rank, value in percentile.items()},
    }


def co_occurrence(image: Picture, region: BooleanImage) -> Picture:
    """Shares of neighbouring pairs inside the region, in four directions, over its own range."""
    low, span = image[region].min(), max(float(np.ptp(image[region])), 1e-6)
    levels = np.minimum((image - low) / span * _LEVELS, _LEVELS - 1).astype(int)
    padded = np.pad(np.where(region, levels, -1), 1, constant_values=-1)
    rows, columns = np.nonzero(padded >= 0)
    counts = np.zeros((_LEVELS, _LEVELS))
    for down, across in _NEIGHBOURS:
        first, second = padded[rows, columns], padded[rows + down, columns + across]
        np.add.at(counts, (first[second >= 0], second[second >= 0]), 1)
    return np.asarray((counts + counts.T) / max(2 * counts.sum(), 1))


def texture(p: Picture) -> dict[str, float]:
    """Haralick's (1973) and Soh's (1999) measures of a symmetric co-occurrence matrix."""
    i, j = np.indices(p.shape)
    marginal = p.sum(axis=0)
    mean = (i * p).sum()
    variance = ((i - mean) ** 2 * p).sum()
    sums = np.bincount((i + j).ravel(), p.ravel())
    differences = np.bincount(np.abs(i - j).ravel(), p.ravel())
    dissimilarity = (np.abs(i - j) * p).sum()
    contrast = ((i - j) ** 2 * p).sum()
    entropy, marginal_entropy = _entropy(p), _entropy(marginal)
    information = max(2 * marginal_entropy - entropy, 0)
    return {
        "energy": (p**2).sum(),
        "contrast": contrast,
        "correlation": ((i - mean) * (j - mean) * p).sum() / (variance + _TINY),
        "homogeneity": (p / (1 + np.abs(i - j))).sum(),
        "entropy": entropy,
        "maximum probability": p.max(),
        "inverse difference moment": (p / (1 + (i - j) ** 2)).sum(),
        "variance": variance,
        "sum average": 2 * mean,
        "sum entropy": _entropy(sums),
        "sum variance": ((i + j - 2 * mean) ** 2 * p).sum(),
        "difference entropy": _entropy(differences),
        "difference variance": contrast - dissimilarity**2,
        "autocorrelation": (i * j * p).sum(),
        "dissimilarity": dissimilarity,
        "cluster shade": ((i + j - 2 * mean) ** 3 * p).sum(),
        "cluster prominence": ((i + j - 2 * mean) ** 4 * p).sum(),
        "correlation information 1": -information / (marginal_entropy + _TINY),
        "correlation information 2": np.sqrt(1 - np.exp(-2 * information)),
    }


def _physical(image: Picture, tumour: BooleanImage, tissue: BooleanImage) -> dict[str, float]:
    outlines, _ = cv2.findContours(
        tumour.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    outline = max(outlines, key=cv2.contourArea)
    return {
        "size": np.sqrt(tumour.sum() / tissue.sum()),
        "shape": 4 * np.pi * cv2.contourArea(outline) / max(cv2.arcLength(outline, True), 1) ** 2,
        "density": image[tumour].mean() / (image[tissue].mean() + 1e-6),
    }


def _entropy(shares: Picture) -> float:
    present = shares[shares > 0]
    return float(-(present * np.log(present)).sum())
