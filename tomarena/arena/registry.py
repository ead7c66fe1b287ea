"""Finds games, actors, observers and methods by name. Built-in ones are entry points like any."""

import ast
import hashlib
import inspect
import re
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module, metadata, util
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ..model.checks import unknown
from .blame import blaming

SPEC = re.compile(
    r"(?:(?P<source>.+?\.py|[\w.]+):)?(?P<name>[\w.-]+)\s*(?:\((?P<arguments>.*)\))?", re.DOTALL
)


class Spec(NamedTuple):
    """`name`, `file.py:Name` or `module:Name`, with optional literal arguments."""

    source: str | None
    name: str
    positional: list[Any]
    keywords: dict[str, Any]


def parse(text: str) -> Spec:
    if not isinstance(text, str):
        raise ValueError(f"a name was expected here, not {type(text).__name__}")
    match = SPEC.fullmatch(text.strip())
    if not match or match["name"].endswith(".py") or text.strip().endswith(".py"):
        raise ValueError(
            f"cannot read {text!r}; write NAME, file.py:Class or module:Class, with any "
            "arguments in brackets after it"
        )
    try:
        call = ast.parse(f"f({match['arguments'] or ''})", mode="eval").body
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
            raise SyntaxError
        positional = [ast.literal_eval(value) for value in call.args]
        keywords = {str(item.arg): ast.literal_eval(item.value) for item in call.keywords}
    except (SyntaxError, ValueError, TypeError):
        raise ValueError(
            f"the arguments in {text} must be literals, such as (rate=0.9, path='a.txt')"
        ) from None
    return Spec(match["source"], match["name"], positional, keywords)


@cache
def _entry_points(kind: str) -> metadata.EntryPoints:
    return metadata.entry_points(group=f"tomarena.{kind}s")


def names(kind: str) -> list[str]:
    """Return the installed names of a kind: "game", "actor", "observer" or "method"."""
    return sorted(_entry_points(kind).names)


def load(kind: str, text: str) -> Any:
    """Return the class or function that a spec names."""
    source, name, *_ = parse(text)
    if source is None:
        return _installed(kind, name)
    module = _from_file(Path(source)) if source.endswith(".py") else _from_module(source)
    if not hasattr(module, name):
        own = [k for k, v in vars(module).items() if getattr(v, "__module__", 0) == module.__name__]
        raise unknown(f"class in {source}:", name, own)
    return getattr(module, name)


@cache
def _installed(kind: str, name: str) -> Any:
    found = {entry.value: entry for entry in _entry_points(kind).select(name=name)}
    if not found:
        raise unknown(kind, name, names(kind))
    if len(found) > 1:
        raise ValueError(f"several packages install the {kind} {name!r}; use {' or '.join(found)}")
    with blaming(f"loading the {kind} {name}"):
        return found.popitem()[1].load()


def _from_module(name: str) -> ModuleType:
    _search(Path.cwd())
    with blaming(f"importing {name}"):
        return import_module(name)


def _from_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    path, code = path.resolve(), path.read_bytes()
    # Named by content, so that an edited file loads afresh and an unchanged one only once.
    name = f"{path.stem}_{hashlib.sha256(bytes(path) + code).hexdigest()[:12]}".replace(".", "_")
    if name not in sys.modules:
        _search(path.parent)
        spec = util.spec_from_file_location(name, path)
        assert spec is not None
        module = sys.modules[name] = util.module_from_spec(spec)
        try:
            with blaming(f"loading {path.name}"):
                exec(compile(code, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _search(folder: Path) -> None:
    """Let a plug-in import its neighbours, as it could if run as a script."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def call(target: Callable[..., Any], label: str, /, *positional: Any, **keywords: Any) -> Any:
    """Call a plug-in, naming any argument that it does not take."""
    check_call(target, label, *positional, **keywords)
    with blaming(label):
        return target(*positional, **keywords)


def check_call(target: Any, label: str, /, *positional: Any, **keywords: Any) -> None:
    signature = inspect.signature(target)
    if not any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values()):
        for key in keywords:
            if key not in signature.parameters:
                unfilled = list(signature.parameters)[len(positional) :]
                raise unknown(f"parameter of {label}:", key, unfilled)
    try:
        signature.bind(*positional, **keywords)
    except TypeError as error:
        raise ValueError(f"{label}: {error}") from None


def build(kind: str, base: Any, given: Any, /, **keywords: Any) -> Any:
    """Return an instance of `base` from a spec, a class or an instance."""
    if isinstance(given, base):
        if keywords:
            raise ValueError(
                f"{', '.join(keywords)} cannot be set on a {kind} that is already made"
            )
        return given
    target, positional = given, []
    if isinstance(given, str):
        spec = parse(given)
        target, positional, keywords = load(kind, given), spec.positional, spec.keywords | keywords
    wrong = ValueError(f"{label(given)} is no {kind}; it must derive from ta.{base.__name__}")
    if not callable(target) or (isinstance(target, type) and not issubclass(target, base)):
        raise wrong
    made = call(target, f"the {kind} {label(given).partition('(')[0]}", *positional, **keywords)
    if not isinstance(made, base):
        raise wrong
    return made


def label(given: Any) -> str:
    """Return what to call a spec, a class or an instance in results and messages."""
    if isinstance(given, str):
        return given.strip()
    return str(getattr(given, "__name__", type(given).__name__))


def describe(target: Any) -> str:
    """Return the first line of a plug-in's own docstring."""
    return (target.__doc__ or "").strip().partition("\n")[0]
