"""A fitted algorithm's arrays, in a form that NumPy stores without pickle."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perspectivist.errors import PerspectivistError, quote

Arrays = Mapping[str, NDArray[Any]]

_NUMBERS, _STRINGS = "numbers.", "strings."


def encoded(arrays: object) -> dict[str, NDArray[Any]]:
    """What `to_arrays` returned, as arrays of numbers alone.

    Strings become the bytes of a JSON list: NumPy's own would all take the room of the longest.

    Raises:
        PerspectivistError: If it is anything but named arrays of numbers or of strings.
    """
    if not isinstance(arrays, Mapping) or not all(isinstance(name, str) for name in arrays):
        raise PerspectivistError("to_arrays() must return a dict of arrays, by their names.")
    stored = {}
    for name, value in arrays.items():
        cells = _as_array(value)
        if cells.dtype.kind in "biuf":
            stored[_NUMBERS + name] = cells
        elif all(isinstance(cell, str) for cell in cells.flat):
            stored[_STRINGS + name] = np.frombuffer(json.dumps(cells.tolist()).encode(), np.uint8)
        else:
            raise PerspectivistError(
                f"to_arrays() gave {quote(name)}, which is no array of numbers or of strings. "
                "Nothing is pickled, so take it apart into such arrays."
            )
    return stored


def decoded(stored: Arrays) -> dict[str, NDArray[Any]]:
    """The inverse of `encoded`."""
    arrays = {}
    for name, cells in stored.items():
        if name.startswith(_STRINGS):
            arrays[name.removeprefix(_STRINGS)] = np.array(json.loads(cells.tobytes()), object)
        else:
            arrays[name.removeprefix(_NUMBERS)] = np.array(cells)
    return arrays


def _as_array(value: Any) -> NDArray[Any]:
    if not isinstance(value, list | tuple):
        return np.asarray(value)
    # NumPy would refuse a ragged list, and turn a number among strings into a string.
    cells = np.array(value, object)
    are_numbers = all(isinstance(cell, int | float | np.number | np.bool_) for cell in cells.flat)
    return np.asarray(value) if are_numbers else cells
