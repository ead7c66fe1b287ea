"""A scene as text, for terminals and logs."""

from itertools import zip_longest

from ..model.scene import Scene, Sprite


def printable(text: str) -> str:
    """Blank out control characters, which terminals obey and fonts refuse."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def as_text(scene: Scene) -> str:
    """Players are their numbers; other sprites, the first letter of their label or kind."""
    return "\n".join(map(printable, [*_board(scene), *_table(scene), *scene.caption.splitlines()]))


def _board(scene: Scene) -> list[str]:
    rows = [list(row) for row in scene.tiles]
    for sprite in sorted(scene.sprites, key=lambda sprite: sprite.player is not None):
        if 0 <= sprite.row < len(rows) and 0 <= sprite.col < len(rows[sprite.row]):
            rows[sprite.row][sprite.col] = _letter(sprite)
    return ["".join(row) for row in rows]


def _letter(sprite: Sprite) -> str:
    return (
        (sprite.label or sprite.kind or "?")[0] if sprite.player is None else str(sprite.player)[-1]
    )


def _table(scene: Scene) -> list[str]:
    rows = [
        [f"[{cell}]" if (r, c) == scene.marked else f" {cell} " for c, cell in enumerate(row)]
        for r, row in enumerate(scene.table)
    ]
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return [" ".join(map(str.center, row, widths)).rstrip() for row in rows]
