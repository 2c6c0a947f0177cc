"""The pages on which a reader may stop. A pause needs no file, as the file may have gone."""

from collections.abc import Callable, Mapping, Sequence

from mammoreader.gui.reading.answers_file import AnswersFile
from mammoreader.gui.reading.instructions import instructions_label
from mammoreader.gui.reading.text_page import TextPage
from mammoreader.phrases import listed
from mammoreader.study.interludes import Washout
from mammoreader.study.schedule import Presentation
from mammoreader.study.sitting import Sitting


def paused_page(
    sitting: Sitting,
    unrecorded: Sequence[Presentation],
    pictures: Mapping[str, bytes],
    answers_file: AnswersFile,
    go_on: Callable[[], None],
) -> TextPage:
    page = TextPage("Paused", _standing(sitting, may_close=not unrecorded))
    page.body.addWidget(instructions_label(sitting.script.instructions, pictures))
    page.add_action("Go on", go_on, "P")
    answers_file.offer(page)
    if unrecorded:
        cases = listed([_name_of(sitting, each) for each in unrecorded])
        page.alert.setText(
            f"What you have just entered for {cases} is not recorded yet. "
            "Go on and record it; if you close the window now, it is lost."
        )
    return page


def break_page(sitting: Sitting, go_on: Callable[[], None]) -> TextPage:
    page = TextPage("Time for a break", f"Rest your eyes. {_standing(sitting, may_close=True)}")
    page.add_action("Go on", go_on)
    return page


def washout_page(
    sitting: Sitting, washout: Washout, answers_file: AnswersFile, go_on: Callable[[], None]
) -> TextPage:
    text = f"Thank you. The next one opens on {washout.until.astimezone():%d %B %Y at %H:%M}."
    page = TextPage("This session is complete", text)
    if sitting.trial:
        page.add_action("Skip the wait, as this is a trial", go_on)
    page.add_action("Close", page.close_window)
    answers_file.offer(page)
    return page


def finished_page(
    sitting: Sitting,
    answers_file: AnswersFile,
    go_back: Callable[[], None],
    see_results: Callable[[], None],
) -> TextPage:
    study, text = sitting.study, "Thank you. You have read every case"
    if sitting.trial:
        text += ". This was a trial, so none of your answers was saved."
    else:
        text += ", and all your answers are saved."
    page = TextPage("Finished", text)
    answers_file.offer(page)
    answers_file.remind(page)
    if study.kind == "study" and len(study.readers()) == 1 and not sitting.trial:
        page.add_action("See the results", see_results)
    page.add_action("Close", page.close_window)
    if sitting.before(None):
        page.add_action("Reopen the last case  (Backspace)", go_back, "Backspace")
    return page


def _standing(sitting: Sitting, may_close: bool) -> str:
    done, total = sitting.progress()
    text = f"The clock is stopped. You have done {done} of {total}."
    if may_close and not sitting.trial:
        text += " Your answers are saved, so you can close this window and go on later."
    return text


def _name_of(sitting: Sitting, presentation: Presentation) -> str:
    number = sitting.case_number(presentation)
    return "the warm-up case" if presentation.warm_up else f"case {number}"
