"""What there is to draw, as plain data. Games describe scenes and never draw them."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Sprite:
    """A thing on the board: an "agent" (with its player), a "goal" (with its name), or any item."""

    kind: str
    row: int
    col: int
    label: str = ""
    player: int | None = None


@dataclass(frozen=True)
class Scene:
    """A board, a table, or only a caption.

    Attributes:
        tiles: the board, as rows of characters.
        legend: the name of each character's tile, such as "wall", "floor" or "water".
        moves: the (row, column) shift of each action that has a direction, by name.
        table: rows of text, whose first row and first column are headings.
        marked: the (row, column) of the table cell that was just played.
        caption: a line or two of text beneath.
        fog: for each player whose sight is shown, the (row, column) cells that it cannot see.
    """

    tiles: tuple[str, ...] = ()
    legend: dict[str, str] = field(default_factory=dict)
    sprites: tuple[Sprite, ...] = ()
    moves: dict[str, tuple[int, int]] = field(default_factory=dict)
    table: tuple[tuple[str, ...], ...] = ()
    marked: tuple[int, int] | None = None
    caption: str = ""
    fog: dict[int, tuple[tuple[int, int], ...]] = field(default_factory=dict)

    def place(self, player: int) -> tuple[int, int] | None:
        """Return the (row, column) of a player's sprite, or of its "agent" if it has several."""
        own = [sprite for sprite in self.sprites if sprite.player == player]
        own.sort(key=lambda sprite: sprite.kind != "agent")
        return (own[0].row, own[0].col) if own else None
