"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from .errors import explained

app = typer.Typer(
    help="A theory-of-mind arena: observers infer hidden minds, online. Start with `tomarena run`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Headless = Annotated[bool, typer.Option("--headless", help="Open no window.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Video = Annotated[Path | None, typer.Option(metavar="FILE.gif", help="Write a GIF, or a PNG.")]
Observers = Annotated[
    list[str] | None,
    typer.Option(help="A name, file.py:Class or module:Class. Repeat it to compare several."),
]


class Kind(StrEnum):
    games = "games"
    scenarios = "scenarios"
    observers = "observers"
    actors = "actors"
    responders = "responders"
    methods = "methods"
    suites = "suites"


@app.command("list")
def list_(kind: Annotated[Kind | None, typer.Argument()] = None, json: Json = False) -> None:
    """List what is installed."""
    with explained():
        from .listing import print_list

        print_list([kind] if kind else list(Kind), json)


@app.command()
def run(
    scenario: Annotated[
        str, typer.Argument(help="A scenario's name, a .toml file, or a game.")
    ] = "goals",
    observer: Observers = None,
    seed: Annotated[int, typer.Option(min=0, help="Draws the map, the minds and the moves.")] = 0,
    headless: Headless = False,
    video: Video = None,
    out: Annotated[Path | None, typer.Option(metavar="RECORD", help="Save the match.")] = None,
    json: Json = False,
) -> None:
    """Play a scenario, and watch observers read the actors' minds."""
    with explained():
        from .playing import play

        play(scenario, observer or None, seed, headless, video, out, json)


@app.command()
def replay(
    record: Path, headless: Headless = False, video: Video = None, json: Json = False
) -> None:
    """Show a saved match again."""
    with explained():
        from .playing import replay

        replay(record, headless, video, json)


@app.command()
def infer(
    world: Annotated[str, typer.Argument(help="A .toml file, a scenario's name, or a game.")],
    paths: Annotated[Path, typer.Argument(help="A CSV file of trials.")],
    observer: Observers = None,
    estimates: Annotated[
        Path | None, typer.Option(metavar="F.csv", help="Write each answer at each step.")
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="F.csv", help="Write the chance of each next move.")
    ] = None,
    sheet: Annotated[
        Path | None,
        typer.Option(metavar="F.png", help="Draw the trials; by default, beside the estimates."),
    ] = None,
    actor: Annotated[str | None, typer.Option(help="Whose paths, such as player_1.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Draws what the world leaves to chance.")] = 0,
    json: Json = False,
) -> None:
    """Read minds from given paths, such as an experiment's stimuli.

    \b
    Each trial is seen fresh. Give its path in one of these columns:
      moves   action names, or letters such as NNE, UUR or ^^>
      cells   (row, column) pairs, from (0, 0) at the top left
      xy      (x, y) pairs, from (0, 0) at the bottom left
    or give each step a row, with `trial`, `step`, and `move`,
    `row` and `col`, or `x` and `y`. Cells include the start.

    `ends` says that the actor then ends the episode, and `world` what is really so. A column named
    after a parameter of the game sets it; any other passes through.
    """
    with explained():
        from .inferring import infer

        infer(world, paths, observer or None, seed, actor, estimates, predictions, sheet, json)


@app.command()
def check(
    plugin: Annotated[str, typer.Argument(help="A name, file.py:Class or module:Class.")],
) -> None:
    """Test that an observer, actor, responder or game keeps to its interface."""
    with explained():
        from .checking import check

        if not check(plugin):
            raise typer.Exit(1)
