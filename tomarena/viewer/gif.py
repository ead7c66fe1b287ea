"""Writes a GIF as its pictures come, each holding only the pixels that changed."""

from collections.abc import Iterable
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

Pixels = NDArray[np.uint8]

# Later pictures add few shades, and a short palette compresses better.
FIRST_COLOURS, LATER_COLOURS = 255, 31


def write_gif(file: IO[bytes], pictures: Iterable[tuple[Pixels, int]]) -> None:
    """Write RGBX pictures of one size, each with its milliseconds on show, as an endless loop."""
    shown = None
    for picture, milliseconds in pictures:
        colours = picture.view("<u4")[..., 0]
        if shown is None:
            blank = Image.new("P", colours.shape[::-1])
            file.writelines(GifImagePlugin.getheader(blank, info={"loop": 0})[0])
            changed, limit = np.ones(colours.shape, bool), FIRST_COLOURS
        else:
            changed, limit = colours != shown, LATER_COLOURS
            changed[0, 0] |= not changed.any()
        shown = colours
        rows, cols = np.flatnonzero(changed.any(1)), np.flatnonzero(changed.any(0))
        window = np.s_[rows[0] : rows[-1] + 1, cols[0] : cols[-1] + 1]
        palette, choices = _quantise(colours[changed], limit)
        indices = np.zeros(changed[window].shape, np.uint8)
        indices[changed[window]] = choices + 1
        patch = Image.fromarray(indices)
        patch.putpalette(bytes(3) + palette.tobytes())
        options = {"transparency": 0, "disposal": 1, "include_color_table": True}
        corner = int(cols[0]), int(rows[0])
        file.writelines(GifImagePlugin.getdata(patch, corner, duration=milliseconds, **options))
    file.write(b";")


def _quantise(pixels: NDArray[np.uint32], limit: int) -> tuple[Pixels, Pixels]:
    """Return a palette and each pixel's place in it, adding the worst-served colour each time.

    Pillow's quantisers average colours, which leaves ghosts wherever a flat area is repainted.
    """
    packed, counts = np.unique(pixels, return_counts=True)
    colours = packed.view(np.uint8).reshape(-1, 4)[:, :3]
    channels = colours.T.astype(np.float32, order="C")
    errors = np.full(len(colours), 1e6, np.float32)
    nearest = np.zeros(len(colours), np.uint8)
    chosen = []
    for place in range(min(limit, len(colours))):
        chosen.append((np.sqrt(errors) * counts).argmax())
        distances = np.square(channels - channels[:, chosen[-1], None]).sum(0)
        nearest[distances < errors] = place
        errors = np.minimum(errors, distances)
    return colours[chosen], nearest[packed.searchsorted(pixels)]
