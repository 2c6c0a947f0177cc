"""What a study concludes from its endpoints together."""

from collections.abc import Sequence

from mammoreader.analysis.endpoints import EndpointResult
from mammoreader.analysis.results import Analysis
from mammoreader.phrases import capital, counted


def conclusion(analysis: Analysis) -> str:
    if not analysis.endpoints:
        waiting = analysis.unfinished and analysis.data.left_out
        cause = "no reader has finished" if waiting else "no case has been rated"
        sentence = f"there is no result yet, because {cause}."
    else:
        sentence = joint_statement(analysis.endpoints)
        if analysis.unfinished:
            waiting_for = counted(len(analysis.unfinished), "reader")
            sentence = f"interim, with {waiting_for} unfinished: {sentence}"
    if analysis.practice:
        sentence = f"practice only, with phantoms in place of real mammograms: {sentence}"
    return capital(sentence)


def joint_statement(endpoints: Sequence[EndpointResult]) -> str:
    """It starts in lower case."""
    primary = [each for each in endpoints if each.role != "ordered"]
    sentences = [each.statement for each in primary]
    if len(primary) > 1:
        met = sum(each.claimed for each in primary)
        whole = f"{'both' if met == 2 else f'all {met}'} co-primary endpoints were met."
        if met < len(primary):
            whole = (
                f"the study’s aim was not met: all {len(primary)} co-primary endpoints had to "
                f"hold, and {met or 'none'} did."
            ).replace("all 2 ", "both ")
        sentences.insert(0, whole)
    sentences += [f"next in order, {each.statement}" for each in endpoints[len(primary) :]]
    return " ".join([sentences[0], *map(capital, sentences[1:])])
