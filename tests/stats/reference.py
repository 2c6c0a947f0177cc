"""Loading the reference data sets and comparing with the R tools' results."""

import json

import pytest

from mammoreader.stats import Mark, Marks, Ratings
from mammoreader.tables.reading import read_table

COLUMNS = ("reader", "modality", "case", "truth", "rating")


def load(shared_data, name, rating="rating"):
    table = read_table(shared_data / "stats" / f"{name}.csv", COLUMNS)
    labels = map(table.texts, COLUMNS[:3])
    return Ratings.from_columns(*labels, table.numbers("truth"), table.numbers(rating))


def expected(shared_data, name):
    return json.loads((shared_data / "stats" / f"{name}.expected.json").read_text("utf-8"))


def close(value, rel=1e-9):
    return None if value is None else pytest.approx(value, rel=rel, abs=1e-12)


def assert_estimate(result, reference):
    names = {"t": "statistic", "z": "statistic"}
    for key in ("estimate", "se", "df", "ci_lower", "ci_upper", "t", "z", "p", "variance"):
        if key in reference:
            assert getattr(result, names.get(key, key)) == close(reference[key]), key


def load_marks(shared_data, name):
    lesions = {}
    for row in read_table(shared_data / "stats" / f"{name}_truth.csv").records():
        weights = lesions.setdefault(row["case"], {})
        if row["lesion"] != "0":
            weights[row["lesion"]] = float(row["weight"])
    rows = read_table(shared_data / "stats" / f"{name}_marks.csv").records()
    return Marks.from_marks(
        lesions,
        (
            Mark(
                row["reader"],
                row["modality"],
                row["case"],
                None if row["lesion"] == "0" else row["lesion"],
                float(row["rating"]),
            )
            for row in rows
        ),
    )
