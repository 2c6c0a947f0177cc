"""The results that a long job has so far, so that it can go on from where it stopped."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from mammoreader.errors import UserError


class ResultJournal:
    """A line of JSON for each result, after one for the `settings` that they were made with.

    A journal with other settings is refused, as one that holds `other`; `force` starts afresh.
    """

    def __init__(self, path: Path, settings: object, force: bool, other: str) -> None:
        self._path, heading = path, json.dumps({"settings": settings})
        self.results: dict[str, Any] = {}
        if force or not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(heading, encoding="utf-8")
        first, *lines = path.read_text(encoding="utf-8").split("\n")
        if first != heading:
            raise UserError(
                f"{path.parent} holds {other}. Choose another output, or start again with --force."
            )
        for line in lines:
            with suppress(ValueError):  # A line cut short by a crash is simply worked out again.
                self._take(line)

    def add(self, key: str, result: object) -> None:
        line = json.dumps({"key": key, "result": result})
        with self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + line)
        self._take(line)

    def once(self, key: str, work: Callable[[], object]) -> Any:
        """The result of `work`, which is called only if it is not on record."""
        if key not in self.results:
            self.add(key, work())
        return self.results[key]

    def _take(self, line: str) -> None:
        key, result = json.loads(line).values()
        self.results[key] = result
