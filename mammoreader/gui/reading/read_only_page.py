"""Offers a copy to read in, where a packet was opened straight from mail or from a disc."""

import os
from collections.abc import Callable

from mammoreader.errors import UserError, plain_message
from mammoreader.gui.reading.text_page import TextPage
from mammoreader.gui.saving import documents_folder, free_path
from mammoreader.study.packets import copy_packet
from mammoreader.study.study_file import StudyFile


def read_only_page(study: StudyFile, read: Callable[[StudyFile], object]) -> TextPage | None:
    """None if it can be written to. That takes its folder too, where SQLite keeps a journal."""
    path = study.path
    if study.kind != "packet" or all(os.access(each, os.W_OK) for each in (path, path.parent)):
        return None
    copy = free_path(documents_folder(), path.stem, ".mrpacket")
    page = TextPage(
        "This packet is read-only",
        f"Your answers cannot be saved in {path}.\n\nYou can read in a copy of it, {copy}. "
        "Open that copy next time; the home page lists it under Recent.",
    )

    def make_copy() -> None:
        try:
            read(copy_packet(study, copy))
        except (UserError, OSError) as error:
            page.alert.setText(plain_message(error) or "")

    page.add_action("Make the copy", make_copy)
    page.add_action("Close", page.close_window)
    return page
