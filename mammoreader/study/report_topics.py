"""What each key under [reporting] is called, and what it asks of the authors."""

from typing import NamedTuple


class Topic(NamedTuple):
    """`asks` is the hint in the form, the help of the option, and the gap in the report."""

    title: str
    asks: str


TOPICS = {
    "background": Topic("Background", "why the study is needed, and the test’s place in care"),
    "ethics": Topic("Ethics", "who approved the study, its number, and consent or its waiver"),
    "registration": Topic("Registration", "the registry and the number, or that there is none"),
    "data_source": Topic(
        "Data source",
        "the sites or public set, the setting and the equipment, and whether the exams were "
        "collected before or after the study was planned",
    ),
    "dates": Topic("Dates", "the period in which the exams were acquired"),
    "selection": Topic(
        "Selection",
        "who was eligible, how they were found, and whether they were a consecutive, random or "
        "convenience series",
    ),
    "reference_standard": Topic(
        "Reference standard",
        "how the truth was established and why in that way, how long after the exam, and what "
        "its assessors knew",
    ),
    "positive_means": Topic("Target condition", "what makes a case positive, and what negative"),
    "hit_rule": Topic("Lesions’ places", "who marked the lesions’ true places, and from what"),
    "model": Topic("Model", "its name, version and training data, and any threshold"),
    "readers": Topic("Readers", "how the readers were recruited and trained"),
    "sample_size": Topic("Sample size", "the intended numbers, and how they were arrived at"),
    "funding": Topic("Funding", "who paid for the study, and what part they played"),
}
