"""Small tables of reads, made from simulated ratings."""

import csv

import numpy as np

from tests.stats.roe_metz import Model, simulate


def write_rows(path, rows):
    with path.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(readers=4, cases=40, modalities=2, seed=1, gain=0.0, model=Model()):  # noqa: B008
    """Ratings from 1 to 7. `gain` is how much better the second modality is."""
    ratings = simulate(model, np.random.default_rng(seed), readers, cases, modalities)
    truth = dict(zip(ratings.cases, map(int, ratings.truth), strict=True))
    return [
        {
            "reader": f"r{reader}",
            "modality": "AB"[int(modality) - 1],
            "case": case,
            "truth": truth[case],
            "rating": int(np.clip(3.5 + value + gain * (modality == "2") * truth[case], 1, 7)),
        }
        for modality, reader, case, value in ratings.entries()
    ]


def with_model_scores(rows, seed=2, separation=1.5):
    rng = np.random.default_rng(seed)
    scores = {row["case"]: round(rng.normal(separation * row["truth"]), 3) for row in rows}
    return [{**row, "model_score": scores[row["case"]]} for row in rows]
