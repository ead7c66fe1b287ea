"""Scenario files: a game, who plays it, what observers are told, and what they are asked."""

import inspect
import tomllib
from functools import cached_property, partial
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ..model.checks import unknown
from ..model.game import Game
from ..model.lens import Lens
from ..model.prior import Prior
from . import registry, seeds
from .blame import blaming, first_fault
from .plugins import make
from .priors import PriorReader, Table, shares

VERSION = 1
DEFAULT = "goals"
MAX_FILE_BYTES = 32_000_000
SEAT_KEYS = ("observer", "watches", "responder")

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
        if not isinstance(self.game.get("name"), str):
            raise ValueError(f'{self.name}: [game] needs a name, such as name = "goals"')
        with blaming(self.name):
            return self._version(seed, {})

    def _version(self, seed: int, changes: Table) -> Game:
        parameters = self.located(self.game) | changes
        name = parameters.pop("name")
        accepted = inspect.signature(registry.load("game", name)).parameters
        for key in parameters:
            if key in Scenario.model_fields and key not in accepted:
                raise ValueError(f"`{key}` belongs above the first [table], not in [game]")
        if "seed" in accepted and "seed" not in registry.parse(name).keywords:
            parameters.setdefault("seed", seeds.derive(seed, "game"))
        return make(name, **parameters)

    def seating(self, game: Game, seed: int = 0) -> list[Seat]:
        """Return who plays, given the game and the seed that it was made from."""
        with blaming(self.name):
            for player in (*self.priors, *self.seats, *(self.watch or ())):
                game.seat(player)
            Lens.of(self.sensor).check(game)
        return [self._seat(game, player, seed) for player in game.players]

    def _published(self, game: Game, player: str, reader: PriorReader) -> Prior:
        number = game.seat(player)
        with blaming(f"{self.name}, [priors.{player}]"):
            tables = self.located(self.priors.get(player))
            return reader.prior(tables, number) if tables else game.prior(number).on(game, number)

    def _seat(self, game: Game, player: str, seed: int) -> Seat:
        # Actors get versions of the game of their own: the tables that one builds would tell.
        public, own = (PriorReader(game, partial(self._version, seed)) for _ in range(2))
        published, base = (self._published(game, player, reader) for reader in (public, own))
        number = game.seat(player)
        with blaming(f"{self.name}, [seats.{player}]"):
            tables = self.located(self.seats.get(player)) or [{}]
            observer, watches, responder = (tables[0].pop(key, None) for key in SEAT_KEYS)
            if observer is not None or responder is not None:
                drawn, watches = own.prior(tables, number), _watched(game, player, watches)
                return Seat(published, drawn, observer or "auto", watches, responder)
            if watches is not None:
                raise ValueError("only a seat with an observer takes `watches`")
            kinds = [
                (Prior() if "policy" in table else base).overridden(own.fields(table, number))
                for table in tables
            ]
            return Seat(published, Prior.mixture(kinds, shares(tables)).on(game, number))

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
