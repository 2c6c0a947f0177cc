"""Asks a reader before answers that she gave in another copy of her packet enter this one."""

from collections.abc import Callable
from functools import partial

from mammoreader.errors import UserError, plain_message
from mammoreader.gui.reading.text_page import TextPage
from mammoreader.study import second_copy
from mammoreader.study.recording import open_restored, take_offer
from mammoreader.study.study_file import StudyFile


def offer_page(study: StudyFile, go_on: Callable[[], object]) -> TextPage | None:
    """None if there is nothing to ask. For a whole study, that is the coordinator's to say."""
    if study.kind != "packet":
        return None
    restored = open_restored(study.path)
    if not (offers := second_copy.offers(restored)):
        return None
    page = TextPage(
        "You have answers in another copy",
        f"{offers[0].summary}\n\nBring them in to go on where you stopped. If someone was only "
        "trying the program, leave them out.",
    )

    def settle(act: Callable[..., object]) -> None:
        try:
            act(restored, offers[0].path)
            go_on()
        except (UserError, OSError) as error:
            page.alert.setText(plain_message(error) or "")

    page.add_action("Bring them in", partial(settle, take_offer))
    page.add_action("Leave them out", partial(settle, second_copy.decline))
    return page
