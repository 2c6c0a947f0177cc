"""The methods by name."""

from mammoreader.engines.classify.cheat_sheet import CheatSheet
from mammoreader.engines.classify.double_distilled import DoubleDistilled
from mammoreader.engines.classify.lesion_attention import LesionAttention
from mammoreader.engines.classify.lesion_regions import LesionRegions
from mammoreader.engines.classify.method import Method
from mammoreader.engines.classify.whole_image import ALEXNET, AUTOENCODERS, SHALLOW
from mammoreader.errors import UserError

METHODS: dict[str, Method] = {
    "lesion-regions": LesionRegions(),
    "lesion-attention": LesionAttention(),
    "cheat-sheet": CheatSheet(),
    "double-distilled": DoubleDistilled(),
    "shallow-dcnn": SHALLOW,
    "alexnet": ALEXNET,
    "sae": AUTOENCODERS,
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise UserError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[name]
