"""Lettering, in two faces that ship with pygame, so that it looks the same on every machine."""

from functools import lru_cache
from pathlib import Path

import pygame

from .text import printable

BOLD = Path(pygame.__file__).with_name("freesansbold.ttf")
REGULAR = BOLD.parent / "examples" / "data" / "sans.ttf"
LONGEST = 300
# Small letters are snapped to pixels and so spaced unevenly; large ones, shrunk, are not.
OVERSAMPLING = 3
HALF_A_CAPITAL = 0.36  # of the font's size


@lru_cache(64)
def _opened(pixels: int, bold: bool) -> pygame.Font:
    # Some distributions strip pygame's examples.
    return pygame.Font(BOLD if bold or not REGULAR.exists() else REGULAR, OVERSAMPLING * pixels)


def _font(pixels: int, bold: bool) -> pygame.Font:
    pygame.font.init()
    try:
        _opened(pixels, bold).get_height()
    except pygame.error:  # Other environments call pygame.quit, which closes every font.
        _opened.cache_clear()
    return _opened(pixels, bold)


@lru_cache(4096)
def measure(text: str, pixels: int, bold: bool) -> int:
    return -(-_font(pixels, bold).size(printable(text[:LONGEST]))[0] // OVERSAMPLING)


@lru_cache(2048)
def lettering(text: str, pixels: int, bold: bool, colour: str, room: int) -> pygame.Surface:
    """Render one line, with its capitals centred from top to bottom."""
    shown = _shortened(printable(text), pixels, bold, room)
    width, height = measure(shown, pixels, bold), 2 * pixels
    large = pygame.Surface((OVERSAMPLING * width, OVERSAMPLING * height), pygame.SRCALPHA)
    if width:
        font, baseline = _font(pixels, bold), OVERSAMPLING * round((1 + HALF_A_CAPITAL) * pixels)
        letters = font.render(shown, True, colour)
        # Accented capitals rise above the font's ascent, and push the rendered line down.
        peaks = [glyph[3] for glyph in font.metrics(shown) if glyph]
        top = baseline - max([font.get_ascent(), *peaks])
        large.fill(f"{colour}00")
        large.blit(letters, (0, top), special_flags=pygame.BLEND_RGBA_MAX)
    return pygame.transform.smoothscale(large, (width, height))


def _shortened(text: str, pixels: int, bold: bool, room: int) -> str:
    """Drop from the middle, since long names tend to differ at their ends."""
    shown, kept = text[:LONGEST], min(len(text), LONGEST)
    while kept > 1 and (width := measure(shown, pixels, bold)) > room:
        kept = max(min(kept - 1, kept * room // width + 1), 1)
        shown = f"{text[: kept - kept // 3].rstrip()}…{text[len(text) - kept // 3 :].lstrip()}"
    return shown
