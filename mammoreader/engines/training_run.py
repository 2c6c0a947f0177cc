"""One training job, from its options to its model folder: how it resumes, and how it ends."""

import hashlib
import json
import shlex
import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from mammoreader.engines.model_folder import CARD
from mammoreader.errors import UserError
from mammoreader.outputs import new_file, refuse_existing, write_file

PICTURES = "training"
"""The folder, within a model's, for pictures of how its training went."""


class TrainingRun:
    """Builds a model in a hidden folder beside `out`, which is untouched until `finish`."""

    def __init__(self, out: Path, force: bool) -> None:
        if out.is_file():
            raise UserError(f"{out} is a file. Name a folder for the model.")
        refuse_existing(out, force)
        self.out, self.name, self._force = out, out.resolve().name, force
        self.workspace = out.resolve().with_name(f".{self.name}.training")
        self.model = self.workspace / "model"

    def begin(self, identity: Mapping[str, object], may_change: Collection[str] = ()) -> None:
        """Go on with the stopped run of this identity, or start afresh.

        One that differs is given up only by force. Without force, it may differ in `may_change`.
        """
        record, identity = self.workspace / "run.json", json.loads(json.dumps(identity))
        if record.exists() and any(self.workspace.glob("*.checkpoint")):
            earlier = json.loads(record.read_text(encoding="utf-8"))
            changed = [name for name, value in identity.items() if earlier.get(name) != value]
            conflicts = [name for name in changed if self._force or name not in may_change]
            if not conflicts:  # The command that is repeated may itself have had --force.
                return
            if not self._force:
                raise UserError(
                    f"A stopped run for {self.out} has other data or options. It differs in: "
                    f"{', '.join(conflicts)}. Repeat its command, or start again with --force."
                )
        if self.workspace.exists():
            shutil.rmtree(self.workspace)
        write_file(record, json.dumps(identity, indent=2))

    def checkpoint(self, name: str = "network") -> Path:
        return self.workspace / f"{name}.checkpoint"

    def command(self, words: Iterable[str], options: Mapping[str, object]) -> str:
        """Give folders by name alone: a card travels, and a path can name a person."""
        line = ["mammoreader", *words, "--out", self.name]
        for name, value in options.items():
            if value is not None and value is not False:
                line += [f"--{name}"] if value is True else [f"--{name}", str(value)]
        return shlex.join(line)

    def finish(self) -> None:
        """Copy all the new files into `out`, and only then give them their names, the card last.

        The workspace stays whole meanwhile, so repeating a command that was killed here ends it.
        """
        files = [file.relative_to(self.model) for file in self.model.rglob("[!.]*.*")]
        stale = set(self.out.glob(f"{PICTURES}/epoch-*.png")) - {self.out / f for f in files}
        with ExitStack() as renaming:  # It ends in the reverse of this order.
            for file in sorted(files, key=lambda file: file.name != CARD):
                scratch = renaming.enter_context(new_file(self.out / file, force=True))
                shutil.copyfile(self.model / file, scratch)
        for file in stale:
            file.unlink()
        shutil.rmtree(self.workspace)


def digest_of(parts: Iterable[ArrayLike]) -> str:
    """Stands for the data in a run's identity."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(np.asarray(part).tobytes())
    return digest.hexdigest()
