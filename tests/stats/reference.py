"""Loading the reference data sets and comparing with the R tools' results."""

import json

import pytest

from mammoreader.stats import Ratings
from mammoreader.tables.reading import read_table

COLUMNS = ("reader", "modality", "case", "truth", "rating")


def load(shared_data, name, rating="rating"):
    table = read_table(shared_data / "stats" / f"{name}.csv", COLUMNS)
    labels = map(table.texts, COLUMNS[:3])
    return Ratings.from_columns(*labels, table.numbers("truth"), table.numbers(rating))


def expected(shared_data, name):
    return json.loads((shared_data / "stats" / f"{name}.expected.json").read_text())


def close(value, rel=1e-9):
    return None if value is None else pytest.approx(value, rel=rel, abs=1e-12)


def assert_estimate(result, reference):
    names = {"t": "statistic", "z": "statistic"}
    for key in ("estimate", "se", "df", "ci_lower", "ci_upper", "t", "z", "p", "variance"):
        if key in reference:
            assert getattr(result, names.get(key, key)) == close(reference[key]), key
