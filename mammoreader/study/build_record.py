"""How a study's cases were made. It is kept among the secrets: counts and identifiers, no names."""

from typing import Literal

from msgspec import Struct

from mammoreader.imaging.harmonise_options import Harmonising

CaseUnit = Literal["patient", "breast", "image", "set of images"]


class Build(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A field that the study's design has no use for keeps its default."""

    software: str = ""
    weights: dict[str, str] = {}
    """Hashes, by the generator's or the modality's name, since a folder's could be a person's."""
    images_found: int | None = None
    images_unusable: int | None = None

    unit: CaseUnit | None = None
    """What a case turned out to be, which a case column or unknown patients can change."""
    cases_with_priors: int = 0

    image_size: int | None = None
    real_shrunk_by: float = 1.0
    synthetic_shrunk_by: float = 1.0
    synthetic_dropped: int = 0
    generators: tuple[str, ...] = ()
    seen_in_training: int = 0
    harmonise: Harmonising | None = None
