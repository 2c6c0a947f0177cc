"""The options of harmonising, apart from its work so that a protocol loads no OpenCV."""

from dataclasses import dataclass

from mammoreader.errors import UserError


@dataclass(frozen=True)
class Harmonising:
    """The steps, each of which a protocol can switch off.

    remove_labels  blank everything outside the breast: labels, tape, borders and fog
    orient         turn the chest wall to the left
    frame          crop to the breast; otherwise the whole image is padded to a square
    size           pixels a side; None takes the smaller arm's own size
    bit_depth      8 to 16 bits; above 8 the result is uint16 and spans that type's range
    levels         put the air at black and lift a dim image's brightest tissue to near white
    patches        the images are lesion patches: no breast is sought, and the centre square is used
    """

    remove_labels: bool = True
    orient: bool = True
    frame: bool = True
    size: int | None = None
    bit_depth: int = 8
    levels: bool = True
    patches: bool = False

    def __post_init__(self) -> None:
        if not 8 <= self.bit_depth <= 16:
            raise UserError(f"bit_depth is {self.bit_depth}. It must be from 8 to 16.")
        if self.size is not None and not 16 <= self.size <= 8192:
            raise UserError(f"size is {self.size}. It must be from 16 to 8192 pixels.")
