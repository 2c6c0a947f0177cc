"""What only the authors know of a study, for its report and its plan. Readers never get it."""

from typing import Annotated

from msgspec import Meta

from mammoreader.study.questions import MAX_TEXT, ProtocolPart

Text = Annotated[str, Meta(max_length=MAX_TEXT)]


class Reporting(ProtocolPart, frozen=True, kw_only=True):
    """None of it changes the reading or a result, so it may be given after the study is frozen."""

    background: Text = ""
    ethics: Text = ""
    registration: Text = ""
    data_source: Text = ""
    dates: Text = ""
    selection: Text = ""
    reference_standard: Text = ""
    positive_means: Text = ""
    hit_rule: Text = ""
    model: Text = ""
    readers: Text = ""
    sample_size: Text = ""
    funding: Text = ""
