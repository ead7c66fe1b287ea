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
    observer: Annotated[
        list[str] | None,
        typer.Option(help="A name, file.py:Class or module:Class. Repeat it to compare several."),
    ] = None,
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
def check(
    plugin: Annotated[str, typer.Argument(help="A name, file.py:Class or module:Class.")],
) -> None:
    """Test that an observer, actor, responder or game keeps to its interface."""
    with explained():
        from .checking import check

        if not check(plugin):
            raise typer.Exit(1)
