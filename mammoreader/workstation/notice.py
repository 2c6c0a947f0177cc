"""How state tells its window of a change, without Qt."""

from collections.abc import Callable
from typing import Generic, ParamSpec

Told = ParamSpec("Told")


class Notice(Generic[Told]):
    """Calling it calls each listener, at once and on the same thread."""

    def __init__(self) -> None:
        self._listeners: list[Callable[Told, object]] = []

    def connect(self, listener: Callable[Told, object]) -> None:
        self._listeners.append(listener)

    def __call__(self, *values: Told.args, **named: Told.kwargs) -> None:
        for listener in self._listeners:
            listener(*values, **named)
