"""Sharing a page's width between the columns of a table."""

from collections.abc import Callable

from mammoreader.report.document import TableBlock

GUTTER = 8


def column_widths(
    block: TableBlock, room: float, width: Callable[[str, bool], float]
) -> list[float]:
    """Columns as wide as their cells; if the page is too narrow, the widest give way.

    `width` measures a text, in bold or not, in points.
    """
    needs, roomy = [], []
    for header, *cells in zip(block.header, *block.rows, strict=True):
        words = (width(word, True) for word in header.split())
        lines = (width(line, False) for cell in set(cells) for line in cell.splitlines())
        needs.append(max([*words, *lines, 0]) + GUTTER + 1)
        roomy.append(max(needs[-1], width(header, True) + GUTTER + 1))
    for widths in (roomy, needs):
        if sum(widths) <= room:
            return [each + (room - sum(widths)) / len(widths) for each in widths]
    cap = room
    for place, need in enumerate(sorted(needs)):
        cap = room / (len(needs) - place)
        if need > cap:
            break
        room -= need
    return [min(need, cap) for need in needs]
