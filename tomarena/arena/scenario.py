"""Scenario files: a game, who plays it, what observers are told, and what they are asked."""

import inspect
import tomllib
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ..model.checks import number, unknown
from ..model.distributions import Choice, LogNormal, Normal, Uniform
from ..model.game import Game
from ..model.prior import Prior
from . import registry, seeds
from .blame import blaming, first_fault
from .plugins import make

VERSION = 1
DEFAULT = "goals"
MAX_FILE_BYTES = 32_000_000
RANGES: dict[str, Any] = {"normal": Normal, "log_normal": LogNormal, "uniform": Uniform}
SEAT_KEYS = ("observer", "watches", "responder")

Table = dict[str, Any]
Question = Literal[
    "action", "desire", "rationality", "discount", "goal", "level", "belief", "attribution", "world"
]
_listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class Seat(NamedTuple):
    """Who plays: a mind from `drawn`, acting by its policy unless an observer takes the seat."""

    published: Prior
    drawn: Prior
    observer: str | None = None
    watches: str | None = None
    responder: str | None = None


class Scenario(BaseModel):
    """One scenario file; docs/scenarios.md describes its keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    version: int = VERSION
    title: str = ""
    description: str = ""
    game: Annotated[Table, BeforeValidator(lambda v: {"name": v} if isinstance(v, str) else v)]
    episodes: int = Field(default=1, ge=1)
    steps: int | None = Field(default=None, ge=1)
    sensor: str | Table = "public"
    common_knowledge: bool = False
    watch: Annotated[list[str], _listed] | None = None
    observers: Annotated[list[str], _listed] = ["auto"]
    questions: Annotated[list[Question], _listed] | None = None
    priors: dict[str, Annotated[list[Table], _listed]] = {}
    seats: dict[str, Annotated[list[Table], _listed]] = {}

    _name: str = "scenario"
    _folder: Path | None = None

    @property
    def name(self) -> str:
        return self._name

    def located(self, value: Any) -> Any:
        """Make a file that the scenario names relative to the scenario, wherever it is run from."""
        if isinstance(value, dict):
            return {key: self.located(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.located(item) for item in value]
        if isinstance(value, str) and self._folder and "\n" not in value and len(value) < 250:
            file = self._folder / (value.split(".py:")[0] + ".py" if ".py:" in value else value)
            if file.suffix and file.is_file() and not Path(value).is_absolute():
                return f"{self._folder}/{value}"
        return value

    def as_typed(self, name: str) -> str:
        """Undo `located`, so that a record is the same wherever its scenario was kept."""
        return name.removeprefix(f"{self._folder}/")

    def make_game(self, seed: int) -> Game:
        """Build the game; one that takes a `seed` draws its layout from the match's."""
        parameters = self.located(self.game)
        if not isinstance(name := parameters.pop("name", None), str):
            raise ValueError(f'{self.name}: [game] needs a name, such as name = "goals"')
        with blaming(self.name):
            accepted = inspect.signature(registry.load("game", name)).parameters
            for key in parameters:
                if key in Scenario.model_fields and key not in accepted:
                    raise ValueError(f"`{key}` belongs above the first [table], not in [game]")
            if "seed" in accepted and "seed" not in registry.parse(name).keywords:
                parameters.setdefault("seed", seeds.derive(seed, "game"))
            return make(name, **parameters)

    def seating(self, game: Game) -> list[Seat]:
        with blaming(self.name):
            for player in (*self.priors, *self.seats, *(self.watch or ())):
                game.seat(player)
        return [self._seat(game, player) for player in game.players]

    def _seat(self, game: Game, player: str) -> Seat:
        number = game.seat(player)
        with blaming(f"{self.name}, [priors.{player}]"):
            tables = self.located(self.priors.get(player))
            published = (_prior(tables) if tables else game.prior(number)).on(game, number)
        with blaming(f"{self.name}, [seats.{player}]"):
            tables = self.located(self.seats.get(player)) or [{}]
            observer, watches, responder = (tables[0].pop(key, None) for key in SEAT_KEYS)
            if observer is not None or responder is not None:
                drawn, watches = _prior(tables).on(game, number), _watched(game, player, watches)
                return Seat(published, drawn, observer or "auto", watches, responder)
            if watches is not None:
                raise ValueError("only a seat with an observer takes `watches`")
            own = [
                _prior([t]) if "policy" in t else published.overridden(_fields(t)) for t in tables
            ]
            return Seat(published, Prior.mixture(own, _shares(tables)).on(game, number))

    @cached_property
    def data(self) -> Table:
        """The scenario as a record keeps it."""
        data = self.model_dump(mode="json", exclude_defaults=True, fallback=registry.label)
        return data | {"version": VERSION}


def _watched(game: Game, player: str, watches: str | None) -> str:
    others = [other for other in game.players if other != player]
    if watches is None and len(others) != 1:
        raise ValueError('say which player the observer reads, as in watches = "player_1"')
    return others[0] if watches is None else game.players[game.seat(watches)]


def _prior(tables: list[Table]) -> Prior:
    return Prior.mixture((Prior(**_fields(table)) for table in tables), _shares(tables))


def _shares(tables: list[Table]) -> list[float]:
    weights = [number(table.get("weight", 1), "weight", 0) for table in tables]
    if not sum(weights):
        raise ValueError("at least one weight must be above 0")
    return [weight / sum(weights) for weight in weights]


def _fields(table: Table) -> Table:
    return {key: _value(key, value) for key, value in table.items() if key != "weight"}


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
        if set(value) - {"probs"} == {"choice"}:
            return Choice(value["choice"], value.get("probs"))
        name, arguments = next(iter(value.items()))
        if len(value) > 1 or name not in RANGES or len(arguments) != 2:
            raise ValueError("write one distribution with two numbers, as in { normal = [0, 1] }")
        return RANGES[name](*arguments)


def shipped() -> dict[str, Path]:
    """Return the files of the scenarios that come with the package, by name."""
    folder = Path(str(resources.files("tomarena.scenarios")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load(source: "str | Path | Scenario") -> Scenario:
    """Return a scenario from its name or file; a game's name gives that game with its defaults."""
    if isinstance(source, Scenario):
        return source
    text = str(source)
    if text in shipped():
        return _read(shipped()[text], text)
    if isinstance(source, Path) or text.lower().endswith(".toml"):
        return _read(Path(source), Path(source).name)
    spec = registry.parse(text)
    if spec.source is None and spec.name not in registry.names("game"):
        raise unknown("scenario", text, dict.fromkeys([*shipped(), *registry.names("game")]))
    scenario = Scenario(game={"name": text}, title=spec.name)
    scenario._name = spec.name
    return scenario


def _read(path: Path, name: str) -> Scenario:
    if not path.is_file():
        raise ValueError(f"there is no scenario file {path}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{name} is over {MAX_FILE_BYTES // 10**6} MB, too large for a scenario")
    try:
        data = tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeError:
        raise ValueError(f"{name} is not UTF-8 text; save it with that encoding") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{name} is not valid TOML: {error}") from None
    if data.get("version", VERSION) != VERSION:
        raise ValueError(f"{name} has version {data['version']!r}; this tomarena reads {VERSION}")
    for key in data:
        if key not in Scenario.model_fields:
            raise unknown(f"key in {name}:", key, Scenario.model_fields)
    try:
        scenario = Scenario.model_validate(data)
    except ValidationError as error:
        raise ValueError(f"{name}: {first_fault(error)}") from None
    scenario._name, scenario._folder = name, path.resolve().parent
    return scenario
