"""A hash of what a user's class would run, so that editing it redoes its trials.

It is taken from the objects in memory, not from source files: a notebook has none, and a file may
have changed since it was imported. It follows the class's bases, attributes and methods, and every
value that their code names. Code of installed libraries counts only by its name.
"""

import copyreg
import dis
import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b
from importlib import import_module
from importlib.util import find_spec, resolve_name
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

_PLAIN = (type(None), bool, int, float, complex, str)
# Python and NumPy seed these anew in each process, and SciPy's distributions hold NumPy's.
_GLOBAL_GENERATORS = [getattr(each.random, "__self__", None) for each in (random, np.random)]

# From a class's hash after a run to its hash before that run.
_before_run: dict[str, str] = {}


def code_digest(algorithm: type[Any]) -> str:
    """The hash of a class. It is the same in every process while the class is unchanged."""
    digest = _hash(algorithm)
    return _before_run.get(digest, digest)


def keep_digest(algorithm: type[Any], digest: str) -> None:
    """Let a class keep its digest after a run: a cache that its own fit filled is no edit."""
    _before_run[_hash(algorithm)] = digest


def is_library(module: str | None) -> bool:
    """Whether a module belongs to Python, to perspectivist or to an installed package."""
    top = _top(module)
    if top in sys.stdlib_module_names or top == "perspectivist":
        return True
    with suppress(ValueError, ImportError):
        if top != "__main__" and (spec := find_spec(top)):
            place = f"{spec.origin} {spec.submodule_search_locations}"
            return "site-packages" in place or "dist-packages" in place
    return False


def imports(code: CodeType, package: str | None = None) -> Iterator[str]:
    """The modules that code may import, with their parents, also from within its functions."""
    steps = _instructions(code)
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME" and (package or not level.argval):
            parts = resolve_name("." * level.argval + step.argval, package).split(".")
            yield from (".".join(parts[: end + 1]) for end in range(len(parts)))
            yield from (".".join([*parts, member]) for member in members.argval or ())


def _hash(algorithm: type[Any]) -> str:
    hashed, todo = blake2b(digest_size=8), list[Any]([algorithm])
    # Holding each value keeps its id from being reused.
    seen: dict[int, tuple[int, Any]] = {}
    while todo:
        value = todo.pop()
        if type(value) in _PLAIN:
            hashed.update(f"{value!a},".encode())
        elif type(value) in (bytes, bytearray):
            hashed.update(blake2b(value).digest())
        elif id(value) in seen:
            hashed.update(f"seen {seen[id(value)][0]},".encode())
        else:
            # Whether equal constants are one object depends on how they were compiled.
            if type(value) not in (tuple, frozenset, CodeType):
                seen[id(value)] = len(seen), value
            parts = _parts(value, _top(algorithm.__module__))
            todo += [*parts, len(parts), type(value).__name__]
    return hashed.hexdigest()


def _parts(value: Any, home: str) -> list[Any]:
    """The values that determine this one. The package `home` is followed even if installed."""

    def is_own(module: str | None) -> bool:
        return _top(module) == home or not is_library(module)

    match value:
        case ModuleType():
            return [value.__name__, *(_members(value) if is_own(value.__name__) else ())]
        # `exec` puts a class in `builtins` if it is given no module name.
        case type() if is_own(value.__module__) or value.__module__ == "builtins":
            return [value.__name__, *value.__bases__, *_members(value)]
        # A wrapper has the module of the function that it wraps, and the globals of its own.
        case FunctionType() if is_own(value.__module__) or is_own(
            value.__globals__.get("__name__")
        ):
            code, known = value.__code__, value.__globals__
            loads = ("LOAD_GLOBAL", "LOAD_NAME")
            used = [known.get(it.argval) for it in _instructions(code) if it.opname in loads]
            used += map(_imported, filter(is_own, imports(code, known.get("__package__"))))
            defaults = value.__defaults__, value.__kwdefaults__
            return [code, defaults, value.__closure__, vars(value), *used]
        case type() | FunctionType():
            return [value.__module__, value.__qualname__]
        case CodeType():
            names = value.co_names, value.co_varnames
            return [value.co_code, value.co_consts, value.co_exceptiontable, names]
    try:
        return _state(value)
    except Exception:
        # An open file, a lock or a connection has no state that could be hashed.
        return []


def _state(value: Any) -> list[Any]:
    """What a value that is not code holds: mostly what pickling it would save."""
    kind = type(value)
    if kind in (tuple, list, set, frozenset):
        return list(value) if kind in (tuple, list) else sorted(value, key=repr)
    if kind in (dict, MappingProxyType):
        return list(value.items())
    if any(value is each for each in _GLOBAL_GENERATORS):
        return []
    match value:
        case CellType():
            return [value.cell_contents]
        case property():
            return [value.fget, value.fset]
        case cached_property():
            return [value.func]
        case staticmethod() | classmethod():
            return [value.__func__]
    if "__wrapped__" in getattr(value, "__dict__", ()):
        return [value.__wrapped__]
    # A pickled tensor holds its address.
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        return [value.detach().cpu().double().numpy()]
    reduce = copyreg.dispatch_table.get(kind)
    state = reduce(value) if reduce else value.__reduce_ex__(4)
    return [*state[:3], *(list(items or ()) for items in state[3:5]), state[5:]]


def _members(owner: Any) -> list[tuple[str, Any]]:
    """The attributes of a class or module, without the bookkeeping of Python and pydantic."""
    return [
        (name, value)
        for name, value in sorted(vars(owner).items())
        if not (name.startswith("__") and name.endswith("__"))
        or name == "__pydantic_fields__"
        or callable(value)
    ]


def _instructions(code: CodeType) -> list[dis.Instruction]:
    """The instructions of code, and of the functions and classes defined in it."""
    nested = (_instructions(each) for each in code.co_consts if isinstance(each, CodeType))
    own = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    return own + [each for some in nested for each in some]


def _imported(name: str) -> ModuleType | None:
    """The module, or None if there is none. If it fails to import, the trial will say so."""
    with suppress(Exception, SystemExit):
        return import_module(name)
    return None


def _top(module: str | None) -> str:
    return (module or "").partition(".")[0]
