"""`tomarena list`."""

import json
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table

from ..arena import registry, scenario


def entries(kind: str) -> list[dict[str, str]]:
    if kind == "scenarios":
        described = {name: scenario.load(name).description for name in scenario.shipped()}
    else:
        described = {name: _description(kind[:-1], name) for name in registry.names(kind[:-1])}
    return [{"name": n, "kind": kind[:-1], "description": text} for n, text in described.items()]


def _description(kind: str, name: str) -> str:
    try:
        return registry.describe(registry.load(kind, name))
    except ValueError as error:  # one broken package should not hide the rest
        return f"unusable: {error}"


def print_list(kinds: Sequence[str], as_json: bool) -> None:
    if as_json:
        print(json.dumps([entry for kind in kinds for entry in entries(kind)], indent=2))
        return
    console = Console(markup=False, highlight=False, emoji=False)
    for kind in kinds:
        found = entries(kind)
        if found or len(kinds) == 1:
            table = Table(kind, "", box=None)
            for entry in found:
                table.add_row(entry["name"], entry["description"])
            console.print(table, "")
