"""The start of `bac run`: which images it measures, where each mask goes, and the job for one."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import msgspec

from mammoreader.collection.assembly import Collection
from mammoreader.collection.files import absolute, folders_of, mirrored
from mammoreader.collection.reading import browse_collection
from mammoreader.engines.bac.corrections import write_mask
from mammoreader.engines.cohort import Record
from mammoreader.errors import UserError
from mammoreader.imaging.loading import load
from mammoreader.imaging.sources import ImageSource
from mammoreader.progress import Progress
from mammoreader.worklist.measuring import Measured, measure_image

JOURNAL = ".bac-run.jsonl"


@dataclass(frozen=True)
class CohortImage(ImageSource):
    stem: str = ""
    """Where its outputs go under the output folder, less their suffix."""


@dataclass(frozen=True)
class MaskJob:
    """Runs the model, and writes its mask."""

    out: Path
    spacing_mm: float | None
    model: Path

    def __call__(self, source: ImageSource) -> Record:
        assert isinstance(source, CohortImage)
        for suffix in (".png", ".seg.dcm", ".sr.dcm"):
            (self.out / f"{source.stem}{suffix}").unlink(missing_ok=True)
        measured = measure_image(load(source), self.model, self.spacing_mm)
        record = {"measured": msgspec.to_builtins(msgspec.structs.replace(measured, chances=b""))}
        if measured.refusal:
            return record
        write_mask(self.out / f"{source.stem}.png", measured.mask.pixels(source.shape))
        given = {} if measured.stated_mm else {"given_mm": self.spacing_mm}
        return {**record, **given, "mask": f"{source.stem}.png"}

    def still_holds(self, source: ImageSource, record: Record) -> bool:
        assert isinstance(source, CohortImage)
        earlier = record.get("given_mm")
        if self.spacing_mm and earlier not in (None, self.spacing_mm):
            raise UserError(
                f"{self.out} holds results made with --spacing {earlier:g}. "
                "Choose another output, or start again with --force."
            )
        mask = f"{source.stem}.png"
        if "measured" not in record or record.get("mask") != mask:
            return False
        measured = msgspec.convert(record["measured"], Measured)
        return measured.is_at_spacing(earlier) and (self.out / mask).is_file()


def list_cohort(
    given: list[Path], out: Path, progress: Progress
) -> tuple[Collection, list[ImageSource]]:
    if out.is_file():
        raise UserError(f"{out} is a file. Give a folder for the masks and bac.csv.")
    for path in given:
        if not path.exists():
            raise UserError(f"{path} does not exist.")
        if path.resolve().is_relative_to(out.resolve()):
            raise UserError(f"{out} holds the images themselves. Choose another output folder.")
    listing = browse_collection(given, progress)

    @cache
    def is_output(folder: Path) -> bool:
        """This run's output or an earlier one's: masks are not mammograms."""
        if folder.resolve().is_relative_to(out.resolve()):
            return True
        below = any(path in folder.parents for path in given)
        return below and (os.access(folder / JOURNAL, os.F_OK) or is_output(folder.parent))

    sources = [source for source in listing.sources if not is_output(source.path.parent)]
    problems = [problem for problem in listing.unreadable if not is_output(problem.path.parent)]
    if not sources and not problems:
        raise UserError(f"There are no images in {', '.join(map(str, given))}.")
    return replace(listing, account=replace(listing.account, left_out=tuple(problems))), sources


def mask_stems(sources: Sequence[ImageSource], given: list[Path]) -> dict[ImageSource, str]:
    """Paths below the inputs' common folder. Namesakes, such as a.png and a.dcm, keep a suffix."""
    folders = folders_of(given)
    relative = [mirrored(absolute(source.path), folders) for source in sources]
    stems = [path.with_suffix("").as_posix() for path in relative]
    uses = Counter(stem.casefold() for stem in stems)
    taken: set[str] = set()
    result = {}
    for source, path, stem in zip(sources, relative, stems, strict=True):
        name = stem if uses[stem.casefold()] == 1 else path.as_posix()
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        result[source] = name
    return result
