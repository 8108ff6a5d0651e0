"""A hash of the source of a user's class, so that editing it redoes its trials.

Where the source may not be what runs, the hash is new each time: refitting is always right.
"""

import ast
import pickle
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from hashlib import blake2b
from importlib import import_module
from importlib.util import find_spec, resolve_name
from inspect import isclass, isdatadescriptor, isfunction, ismethod, ismodule, isroutine
from io import BytesIO
from pathlib import Path
from types import ModuleType
from typing import Any
from uuid import uuid4

import psutil


def source_digest(algorithm: type[Any], loaded: Mapping[str, bytes]) -> str:
    """Hash the user's modules that a class comes from or imports, and the values set in them.

    Values count because a script may set them from its arguments, with the same source.

    Args:
        algorithm: The class.
        loaded: The source of the modules that were just run from it, by name.
    """
    home = _top(algorithm.__module__)
    classes = [each for each in algorithm.__mro__ if _is_own(each.__module__, home)]
    if not all(map(_is_at_top_level, classes)):
        return uuid4().hex
    sources: dict[ModuleType, bytes] = {}
    names = [each.__module__ for each in classes]
    for name in names:  # The list grows as imports are found.
        module = _imported(name)
        if module is None:
            continue
        source = loaded[name] if name in loaded else _source_that_ran(module)
        if source is None:
            return uuid4().hex
        sources[module] = source
        for imported in imports_of(source, module.__package__):
            if imported not in names and _is_own(imported, home):
                names.append(imported)

    used = {name for source in sources.values() for name in _names_in_definitions(source)}
    values = [_named(vars(each), used) for each in sources if each.__name__ not in loaded]
    values += [_named(vars(each), vars(each)) for each in classes if each.__module__ not in loaded]
    content = BytesIO()
    try:
        _ValuePickler(content).dump([algorithm.__name__, [*sources.values()], values])
    except Exception:  # A value such as a connection, of which nothing tells whether it changed.
        return uuid4().hex
    return blake2b(content.getvalue(), digest_size=8).hexdigest()


class _ValuePickler(pickle.Pickler):
    """Pickles data whole, and code by its name: the source covers the rest."""

    def persistent_id(self, value: Any) -> Any:
        if ismodule(value):
            return value.__name__
        if isinstance(value, set | frozenset):
            return sorted(map(repr, value))  # Their order differs between processes.
        if isfunction(value) and not is_library(value.__module__ or ""):
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return [value.__qualname__, value.__code__.co_firstlineno, value.__defaults__, cells]
        if ismethod(value):
            return [value.__name__, value.__self__]
        if isclass(value) or isroutine(value) or isdatadescriptor(value):
            return [getattr(value, name, None) for name in ("__module__", "__qualname__")]
        return None


def is_library(module: str) -> bool:
    """Whether a module belongs to Python, to perspectivist or to an installed package."""
    top = _top(module)
    if top in sys.stdlib_module_names or top == "perspectivist":
        return True
    with suppress(ValueError, ImportError):
        if top != "__main__" and (spec := find_spec(top)):
            place = f"{spec.origin} {spec.submodule_search_locations}"
            return "site-packages" in place or "dist-packages" in place
    return False


def imports_of(source: bytes, package: str | None = None) -> list[str]:
    """The modules that source may import, with their parents. If it is faulty, loading says so."""
    names: list[str] = []
    with suppress(SyntaxError, ValueError, ImportError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                module = resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{module}.{alias.name}" for alias in node.names]
    return [*dict.fromkeys(parent for name in names for parent in _with_parents(name))]


def _is_own(module: str, home: str) -> bool:
    """The package that holds the class is the user's own, even if it is installed."""
    return _top(module) == home or not is_library(module)


def _is_at_top_level(algorithm: type[Any]) -> bool:
    """If not, a function made the class, or a later definition has replaced it."""
    return getattr(sys.modules.get(algorithm.__module__), algorithm.__name__, None) is algorithm


def _source_that_ran(module: ModuleType) -> bytes | None:
    """None for a notebook, and for a file that may have been edited since it was imported."""
    file = getattr(module, "__file__", None)
    if file is None:
        is_namespace_package = hasattr(module, "__path__")
        return b"" if is_namespace_package else None
    path = Path(file)
    if not path.is_file() or path.stat().st_mtime > psutil.Process().create_time():
        return None
    return path.read_bytes()


def _names_in_definitions(source: bytes) -> Iterator[str]:
    """The names and attributes that a module's functions and classes use."""
    with suppress(SyntaxError, ValueError):  # A compiled module has no Python source.
        for definition in ast.walk(ast.parse(source)):
            if isinstance(definition, ast.FunctionDef | ast.ClassDef | ast.Lambda):
                for node in ast.walk(definition):
                    if isinstance(node, ast.Name):
                        yield node.id
                    elif isinstance(node, ast.Attribute):
                        yield node.attr


def _named(namespace: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """The values of these names, without Python's own bookkeeping."""
    present = sorted(namespace.keys() & set(names))
    return {name: namespace[name] for name in present if not name.startswith(("__", "_abc_"))}


def _imported(name: str) -> ModuleType | None:
    """The module, or None if there is none. If it fails to import, the trial will say so."""
    with suppress(Exception, SystemExit):
        return sys.modules.get(name) or import_module(name)
    return None


def _with_parents(module: str) -> Iterator[str]:
    parts = module.split(".")
    return (".".join(parts[:end]) for end in range(1, len(parts) + 1))


def _top(module: str) -> str:
    return module.partition(".")[0]
