"""What every reproduction shares: resuming finished runs, and writing its tables."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mammoreader.errors import UserError
from mammoreader.outputs import new_file, refuse_existing
from mammoreader.stats.inference import quantile
from mammoreader.tables.writing import write_csv


@dataclass(frozen=True)
class ResultTable:
    """Written as `<name>.csv`, and under `title` in `results.md`. A cell of None is empty."""

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""


@dataclass(frozen=True)
class Reproduction:
    title: str
    tables: Sequence[ResultTable]
    notes: Sequence[str] = ()


class RunLog:
    """Keeps each finished run in `runs.json`, so that an interrupted experiment goes on from there.

    Opening one also claims the output folder: it must be empty, or hold this same experiment.
    """

    def __init__(self, out: Path, settings: Mapping[str, Any], force: bool) -> None:
        self._path = out / "runs.json"
        self._log: dict[str, Any] = {"settings": json.loads(json.dumps(settings)), "runs": {}}
        if force or not self._path.exists():
            refuse_existing(out, force)
            return
        try:
            earlier = json.loads(self._path.read_text(encoding="utf-8"))
        except ValueError:
            earlier = {}
        if earlier.get("settings") != self._log["settings"]:
            raise UserError(
                f"{out} holds another experiment, or this one on other data. Choose another "
                "folder, or use --force."
            )
        self._log = earlier

    def once(self, name: str, run: Callable[[], Any]) -> Any:
        """The JSON-able result of `run`, which is called only if it is not on record."""
        if name not in self._log["runs"]:
            self._log["runs"][name] = json.loads(json.dumps(run()))
            with new_file(self._path, force=True) as scratch:
                scratch.write_text(json.dumps(self._log), encoding="utf-8")
        return self._log["runs"][name]


def mean_with_interval(
    values: Sequence[float], scale: float = 100, digits: int = 1, *, share: bool = False
) -> str:
    """Such as "78.1 (75.0–81.2)": the mean over runs, and its 95% t interval.

    The interval of a `share` stops at none and at all.
    """
    runs = np.asarray(values, float) * scale
    runs = runs[np.isfinite(runs)]
    if len(runs) < 2:
        return f"{runs[0]:.{digits}f}" if len(runs) else ""
    mean = runs.mean()
    margin = quantile(0.975, len(runs) - 1) * runs.std(ddof=1) / np.sqrt(len(runs))
    low, high = mean - margin, mean + margin
    if share:
        low, high = max(low, 0), min(high, scale)
    joint = "–" if low >= 0 else " to "
    return f"{mean:.{digits}f} ({low:.{digits}f}{joint}{high:.{digits}f})"


def write_results(out: Path, reproduction: Reproduction) -> Reproduction:
    """Write each table as CSV, and all of them as `results.md`."""
    for table in reproduction.tables:
        with new_file(out / f"{table.name}.csv", force=True) as scratch:
            write_csv(scratch, table.header, table.rows)
    with new_file(out / "results.md", force=True) as scratch:
        scratch.write_text(as_markdown(reproduction), encoding="utf-8")
    return reproduction


def as_markdown(reproduction: Reproduction) -> str:
    blocks = [f"# {reproduction.title}", *reproduction.notes]
    for table in reproduction.tables:
        rows = [table.header, ["---"] * len(table.header), *table.rows]
        lines = [" | ".join(cell_text(cell).replace("|", "\\|") for cell in row) for row in rows]
        blocks += [f"## {table.title}", "\n".join(f"| {line} |" for line in lines), table.note]
    return "\n\n".join(filter(None, blocks)) + "\n"


def cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.4g}" if np.isfinite(cell) else ""
    return "" if cell is None else str(cell)
