"""A scene's table, with the cell just played picked out."""

from pygame import FRect

from ..model.scene import Scene
from .palette import INK, MUTED, RULE, TRACK, WHITE
from .pen import Pen, cut_left, grid

MOST_LINES = 13
ROW_HEIGHT, COLUMN_WIDTH = 76, 150
GAP = -1  # stands for the rows or columns left out


def table_height(scene: Scene) -> float:
    return min(len(scene.table), MOST_LINES) * ROW_HEIGHT


def draw_table(pen: Pen, area: FRect, scene: Scene) -> None:
    played = scene.marked or (None, None)
    rows = _window(len(scene.table), played[0] or 0)
    cols = _window(max(map(len, scene.table)), played[1] or 0)
    texts = {(row, col): _text(scene, row, col) for row in rows for col in cols}
    widths = {cell: pen.width(text, 20, True) / 20 for cell, text in texts.items()}

    body = FRect(0, 0, min(area.w, COLUMN_WIDTH * len(cols)), area.h).move_to(center=area.center)
    even = body.w / len(cols)
    heads = cut_left(body, max(even, min(13 * max(widths[row, 0] for row in rows), body.w / 4)))
    boxes = dict(zip([(row, 0) for row in rows], grid(heads, len(rows), 1, 3), strict=True))
    if inner := [(row, col) for row in rows for col in cols[1:]]:
        boxes |= zip(inner, grid(body, len(rows), len(cols) - 1, 3), strict=True)

    # Headings and entries each get the largest size at which all of their kind fit.
    sizes = {True: 17.0, False: 20.0}
    for cell, box in boxes.items():
        sizes[0 in cell] = min(sizes[0 in cell], 0.5 * box.h, (box.w - 6) / (widths[cell] or 1))
    for (row, col), box in boxes.items():
        heading, in_line = 0 in (row, col), row == played[0] or col == played[1]
        marked = (row, col) == tuple(played)
        if marked or not heading:
            pen.box(box, INK if marked else RULE if in_line else TRACK, box.h / 8)
        colour = WHITE if marked else MUTED if heading and not in_line else INK
        size, bold = max(sizes[heading], 9), marked or (heading and in_line)
        pen.text(texts[row, col], box.center, size, colour, bold=bold, align=0.5, room=box.w + 2)


def _window(count: int, around: int) -> list[int]:
    """Choose the heading, and as many lines around one as can be read."""
    if count <= MOST_LINES:
        return [*range(max(count, 1))]
    start = min(max(around - MOST_LINES // 2 + 1, 1), count - MOST_LINES + 1)
    lines = [0, *range(start, start + MOST_LINES - 1)]
    if start > 1:
        lines[1] = GAP
    if lines[-1] < count - 1:
        lines[-1] = 2 * GAP
    return lines


def _text(scene: Scene, row: int, col: int) -> str:
    if min(row, col) <= GAP:
        return "…"
    return scene.table[row][col] if col < len(scene.table[row]) else ""
