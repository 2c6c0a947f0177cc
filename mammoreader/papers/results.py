"""The tables of a reproduction, and writing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mammoreader.outputs import new_file, write_file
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


def mean_with_interval(values: Sequence[float], *, share: bool = False) -> str:
    """Such as "78.1 (75.0–81.2)": the mean over runs in percent, and its 95% t interval.

    The interval of a `share` stops at none and at all.
    """
    runs = np.asarray(values, float) * 100
    runs = runs[np.isfinite(runs)]
    if len(runs) < 2:
        return f"{runs[0]:.1f}" if len(runs) else ""
    mean = runs.mean()
    margin = quantile(0.975, len(runs) - 1) * runs.std(ddof=1) / np.sqrt(len(runs))
    low, high = mean - margin, mean + margin
    if share:
        low, high = max(low, 0), min(high, 100)
    joint = "–" if low >= 0 else " to "
    return f"{mean:.1f} ({low:.1f}{joint}{high:.1f})"


def write_results(out: Path, reproduction: Reproduction) -> Reproduction:
    """Write each table as CSV, and all of them as `results.md`."""
    for table in reproduction.tables:
        with new_file(out / f"{table.name}.csv", force=True) as scratch:
            write_csv(scratch, table.header, table.rows)
    write_file(out / "results.md", as_markdown(reproduction), force=True)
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
