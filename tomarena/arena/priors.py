"""Reads the tables of a scenario file that describe minds."""

from collections.abc import Callable
from typing import Any

from ..model.checks import number, unknown
from ..model.distributions import Choice, LogNormal, Normal, Uniform
from ..model.game import Game
from ..model.prior import Prior
from ..model.versions import as_version
from .blame import blaming

RANGES: dict[str, Any] = {"normal": Normal, "log_normal": LogNormal, "uniform": Uniform}
MAX_NESTING = 8
MAX_VERSIONS = 256

Table = dict[str, Any]


class PriorReader:
    """Turns tables into priors. `remake` builds the game with some of its parameters changed."""

    def __init__(self, game: Game, remake: Callable[[Table], Game]) -> None:
        self._game, self._remake = game, remake
        self._versions: dict[str, Game] = {}

    def prior(self, tables: list[Table], player: int, depth: int = 0) -> Prior:
        """A table that names no policy takes the game's own for the player, if it has just one."""
        policy, *rest = self._game.prior(player).policies
        usual = {"policy": policy} if all(other == policy for other in rest) else {}
        kinds = (Prior(**usual | self.fields(table, player, depth)) for table in tables)
        return Prior.mixture(kinds, shares(tables)).on(self._game, player)

    def fields(self, table: Table, player: int, depth: int = 0) -> Table:
        fields: Table = {}
        for key, value in table.items():
            if key == "game":
                with blaming(key):
                    fields[key] = self._believed(value)
            elif key == "others":
                with blaming(key):
                    fields[key] = self._others(value, player, depth + 1)
            elif key != "weight":
                fields[key] = _value(key, value)
        return fields

    def _others(self, value: Any, player: int, depth: int) -> Prior | Choice:
        if depth > MAX_NESTING:
            raise ValueError(f"minds may be nested at most {MAX_NESTING} deep")
        if len(self._game.players) == 1:
            raise ValueError(f"{self._game.name} has one player, so there are no others")
        if _is_choice(value):
            priors = (self._others(option, player, depth) for option in value["choice"])
            return Choice(priors, value.get("probs"))
        tables = value if isinstance(value, list) else [value]
        if not tables or not all(isinstance(table, dict) for table in tables):
            raise ValueError('write a prior\'s table, as in { policy = "soft" }, or a list of them')
        return self.prior(tables, int(player == 0), depth)

    def _believed(self, value: Any) -> Game | Choice:
        if not _is_choice(value):
            return self._version(value)
        if len(value["choice"]) > MAX_VERSIONS:
            raise ValueError(f"a choice may hold at most {MAX_VERSIONS} versions of the game")
        return Choice(map(self._version, value["choice"]), value.get("probs"))

    def _version(self, changes: Any) -> Game:
        if not isinstance(changes, dict) or any(map(_is_choice, changes.values())):
            raise ValueError(
                "write the parameters that differ, as in { slip = 0.3 }, or a choice of such "
                "tables, as in { choice = [{}, { slip = 0.3 }] }"
            )
        label = ", ".join(f"{key} = {changes[key]!r}" for key in sorted(changes))
        if label not in self._versions:
            self._versions[label] = as_version(self._remake(changes), self._game, label)
        return self._versions[label]


def shares(tables: list[Table]) -> list[float]:
    weights = [number(table.get("weight", 1), "weight", 0) for table in tables]
    if not sum(weights):
        raise ValueError("at least one weight must be above 0")
    return [weight / sum(weights) for weight in weights]


def _is_choice(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and set(value) - {"probs"} == {"choice"}
        and isinstance(value["choice"], list)
    )


def _value(key: str, value: Any) -> Any:
    """Read a field, in which a table that holds a list is a distribution."""
    if isinstance(value, list):
        return [_value(key, item) for item in value]
    if not isinstance(value, dict):
        return value
    if not any(isinstance(item, list) for item in value.values()):
        return {name: _value(f"{key}.{name}", item) for name, item in value.items()}
    with blaming(key):
        for name in value:
            if name not in (*RANGES, "choice", "probs"):
                raise unknown("distribution", name, [*RANGES, "choice"])
        if _is_choice(value):
            return Choice(value["choice"], value.get("probs"))
        name, arguments = next(iter(value.items()))
        if len(value) > 1 or name not in RANGES or len(arguments) != 2:
            raise ValueError("write one distribution with two numbers, as in { normal = [0, 1] }")
        return RANGES[name](*arguments)
