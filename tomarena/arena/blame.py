"""Turns whatever a plug-in raises into one message that names the place and the cause."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from sysconfig import get_path
from typing import TYPE_CHECKING

from ..model.checks import Hidden

if TYPE_CHECKING:
    from pydantic import ValidationError


class PluginError(ValueError):
    """A game, actor or observer raised, or gave an answer that cannot be used."""


def users_line(error: BaseException) -> str | None:
    """Return the last place in the traceback that is neither ours nor a library's."""
    libraries = tuple(get_path(name) for name in ("stdlib", "purelib", "platlib", "scripts"))
    places = [
        f"{Path(frame.f_code.co_filename).name}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_globals.get("__name__", "").startswith("tomarena.")
        and not frame.f_code.co_filename.startswith((*libraries, "<frozen"))
        and frame.f_code.co_filename.endswith((".py", ">"))
    ]
    return places[-1] if places else None


def blame(doing: str, error: BaseException) -> ValueError:
    if line := users_line(error):
        kind = Hidden if isinstance(error, Hidden) else PluginError
        return kind(f"{doing} raised {type(error).__name__} at {line}: {error}")
    if type(error).__module__.startswith("tomarena.") and isinstance(error, ValueError):
        return type(error)(f"{doing}: {error}")
    cause = error if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
    return PluginError(f"{doing}: {cause}")


@contextmanager
def blaming(doing: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise blame(doing, error) from error


def first_fault(error: "ValidationError") -> str:
    fault = error.errors()[0]
    found = "" if fault["type"] == "missing" else f", not {str(fault['input'])[:60]!r}"
    return f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].lower()}{found}"
