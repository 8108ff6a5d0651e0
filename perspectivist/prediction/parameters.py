"""A fitted model's nested dataclasses as flat arrays, under names that never change."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from types import NoneType
from typing import Any, get_args, get_type_hints

from scipy import sparse

from perspectivist.algorithms.chorus.effects import FittedEffects
from perspectivist.algorithms.chorus.ordered import Ordered

# A field is stored under its own name, unless it was renamed after a release stored it.
_STORED_NAMES: dict[tuple[type, str], str] = {
    (Ordered, "thresholds"): "ladder",
    (Ordered, "effects"): "knowledge",
    (FittedEffects, "probit"): "panel",
}
_PARTS_OF_SPARSE = ("data", "indices", "indptr", "shape")


def flattened(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each array of nested dataclasses, named by the path of stored fields to it."""
    if isinstance(value, sparse.csr_array):
        for part in _PARTS_OF_SPARSE:
            yield f"{name}.{part}", getattr(value, part)
    elif is_dataclass(value):
        for field in fields(value):
            yield from flattened(getattr(value, field.name), _path(name, type(value), field.name))
    elif value is not None:
        yield name, value


def rebuilt(kind: Any, arrays: Mapping[str, Any], name: str = "") -> Any:
    """The inverse of `flattened`. A part that may be None is so if it has no arrays."""
    if NoneType in get_args(kind):
        if not any(f"{stored}.".startswith(f"{name}.") for stored in arrays):
            return None
        return rebuilt(get_args(kind)[0], arrays, name)
    if kind is sparse.csr_array:
        data, indices, starts, shape = (arrays[f"{name}.{part}"] for part in _PARTS_OF_SPARSE)
        matrix = sparse.csr_array((data, indices, starts), shape=tuple(shape))
        matrix.check_format()
        return matrix
    if not hasattr(kind, "__dataclass_fields__"):
        return arrays[name]
    parts = {
        field: rebuilt(hint, arrays, _path(name, kind, field))
        for field, hint in get_type_hints(kind).items()
    }
    return kind(**parts)


def _path(parent: str, owner: type, field: str) -> str:
    return f"{parent}.{_STORED_NAMES.get((owner, field), field)}".lstrip(".")
