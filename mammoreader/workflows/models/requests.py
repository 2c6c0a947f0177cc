"""What a user asked for, and the training runs that have not ended. It is quick to load."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from mammoreader.locations import user_data_folder
from mammoreader.outputs import write_file

_FOLDER = "unfinished-training"


class GeneratorTraining(msgspec.Struct, frozen=True, tag=True):
    """A length of 0 is the usual one. `model` is what "model" starts from."""

    data: str = ""
    out: str = ""
    technology: Literal["unknown", "film", "digital"] = "unknown"
    start: Literal["shipped", "model", "nothing"] = "shipped"
    model: str = ""
    size: int = 1024
    steps: int = 0
    minutes: int = 0


class ClassifierTraining(msgspec.Struct, frozen=True, tag=True):
    data: str = ""
    out: str = ""
    method: str = "lesion-attention"
    target: str = ""
    epochs: int = 0


class GeneratorAssessment(msgspec.Struct, frozen=True):
    """`generator` is a model's folder or a folder of its images; empty for the shipped model."""

    real: str = ""
    generator: str = ""
    count: int = 200
    training: str = ""
    out: str = ""


class ClassifierAssessment(msgspec.Struct, frozen=True):
    data: str = ""
    model: str = ""


Training = GeneratorTraining | ClassifierTraining
Request = Training | GeneratorAssessment | ClassifierAssessment


def unfinished_training() -> list[Training]:
    """The latest first. One that was ended from the command line meanwhile is not among them."""
    runs = []
    for file in user_data_folder(_FOLDER, writable=False).glob("[!.]*.json"):
        with suppress(OSError, msgspec.DecodeError):  # The home page must open whatever is here.
            run: Training = msgspec.json.decode(file.read_bytes(), type=Training)
            if not Path(run.out, "card.json").exists():
                runs.append((file.stat().st_mtime, run))
    return [run for _, run in sorted(runs, key=lambda each: -each[0])]


def keep_request(request: Training) -> None:
    write_file(_file_for(request.out), msgspec.json.encode(request), force=True)


def forget_request(out: str) -> None:
    _file_for(out).unlink(missing_ok=True)


def _file_for(out: str) -> Path:
    name = hashlib.sha256(bytes(Path(out).resolve())).hexdigest()[:24]
    return user_data_folder(_FOLDER) / f"{name}.json"
