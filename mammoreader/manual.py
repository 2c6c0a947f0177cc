"""The manual as Help shows it: its pages in order, as HTML, and a search of their sections."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

from mammoreader.locations import manual_folder

READER_PAGES = ("readers", "viewer", "image-files")
"""All that a reader may see. The others say how cases are chosen, made and told apart."""

_CHAPTERS = {
    "Start here": ("coordinators", "readers", "clinicians", "worked-example", "install"),
    "Designing a study": (
        *("protocol", "collections", "choosing-cases", "pacs", "fairness", "burned-in-text"),
    ),
    "Running a study": ("rounds", "review", "labels", "study-file"),
    "Results": ("statistics", "results", "report"),
    "Images": ("viewer", "image-files"),
    "Models": ("training", "synthesis", "classifiers", "classifier-results", "bac", "bac-model"),
}
_OTHERS = "Reference"
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_EXCERPT = 70


@dataclass(frozen=True)
class Passage:
    """The words under one heading. `topic` is "page#anchor"."""

    topic: str
    page_title: str
    heading: str
    text: str

    def excerpt(self, word: str) -> str:
        start = max(0, self.text.casefold().find(word.casefold()) - _EXCERPT // 3)
        return "…" * bool(start) + self.text[start : start + _EXCERPT] + "…"


class Manual:
    """For a reader, the other pages are never read, and links to them are plain words."""

    def __init__(self, for_reader: bool) -> None:
        self._pages = {
            file.stem: _MARKDOWN.parse(file.read_text(encoding="utf-8"))
            for file in sorted(manual_folder().glob("*.md"))
            if not for_reader or file.stem in READER_PAGES
        }
        for tokens in self._pages.values():
            _drop_links_that_leave(tokens, self._pages)
        self.passages = [each for page in self._pages for each in self._passages_of(page)]

    def __contains__(self, page: str) -> bool:
        return page in self._pages

    def title(self, page: str) -> str:
        return _plain(self._pages[page][1])

    def chapters(self) -> dict[str, list[str]]:
        placed = {page for pages in _CHAPTERS.values() for page in pages}
        chapters = {**_CHAPTERS, _OTHERS: [page for page in self._pages if page not in placed]}
        held = {name: [each for each in pages if each in self] for name, pages in chapters.items()}
        return {name: pages for name, pages in held.items() if pages}

    def html(self, page: str) -> str:
        tokens = self._pages[page]
        for opening, words in _headings(tokens):
            opening.attrSet("id", _anchor(words))
        return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))

    def search(self, query: str) -> list[Passage]:
        """The passages that have every word; first those with them in the heading, or often."""
        words = query.casefold().split()

        def count(text: str) -> list[int]:
            return [text.casefold().count(word) for word in words]

        found = [each for each in self.passages if all(count(f"{each.heading} {each.text}"))]
        return sorted(found, key=lambda it: (-sum(count(it.heading)), -sum(count(it.text))))

    def _passages_of(self, page: str) -> Iterator[Passage]:
        sections: list[list[str]] = []
        for token in self._pages[page]:
            if token.type == "heading_open":
                sections.append([])
            elif token.content and sections:
                sections[-1].append(_plain(token))
        for heading, *rest in sections:
            text = " ".join(" ".join(rest).split())
            yield Passage(f"{page}#{_anchor(heading)}", self.title(page), heading, text)


def topic_of(link: str, page: str) -> str:
    """Where a link on this page leads."""
    parts = urlsplit(link)
    return f"{parts.path.removesuffix('.md') or page}#{parts.fragment}"


def _headings(tokens: list[Token]) -> Iterator[tuple[Token, str]]:
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            yield token, _plain(tokens[index + 1])


def _plain(token: Token) -> str:
    if token.children is None:
        return token.content
    return "".join(" " if each.type == "softbreak" else each.content for each in token.children)


def _anchor(heading: str) -> str:
    """As GitHub makes them, so that one link works in both places."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _drop_links_that_leave(tokens: list[Token], pages: Collection[str]) -> None:
    leaves = False
    for child in (child for token in tokens for child in token.children or ()):
        if child.type == "link_open":
            page = topic_of(str(child.attrs["href"]), "").partition("#")[0]
            leaves = bool(page) and page not in pages
        if child.type in ("link_open", "link_close"):
            child.hidden = leaves
