"""Readers who do better than chance, for the manual's examples and pictures."""

import numpy as np

from mammoreader.study.responses import Response
from mammoreader.study.sitting import Sitting
from mammoreader.study.study_file import open_study_file
from tests.study.building import verdict


def read_on(path, reader=None, positive=(), count=None):
    """Answer `count` cases, or all that are left. `positive` has the ids of those that look ill."""
    study = open_study_file(path, "study", "packet")
    reader = reader or study.readers()[0]
    rng, done = np.random.default_rng(list(reader.encode())), 0
    is_diagnostic = study.script.questions[0].id == "birads"
    with Sitting(study, reader) as sitting:
        while (presentation := sitting.pending()) and done != count:
            suspicion = int(
                np.clip(rng.normal(32 + 28 * (presentation.case_id in positive), 20), 0, 99)
            )
            recall = suspicion >= 50
            answers = {
                "birads": "Suspicious" if recall else "Negative",
                "suspicion": suspicion,
                "recall": "Yes" if recall else "No",
            }
            if not is_diagnostic:
                answers = verdict("Synthetic" if recall else "Real").answers
            sitting.record(presentation, Response(answers=answers, seconds=rng.uniform(20, 60)))
            done += 1
