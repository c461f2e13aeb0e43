"""Turns the JSON of a record into objects with typed fields."""

import functools
import types
import typing
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Counts: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Words: TypeAlias = NDArray[np.str_]

_DTYPES: dict[Any, Any] = {Floats: np.float64, Counts: np.int64, Flags: np.bool_, Words: np.str_}
_fields: Callable[[type], dict[str, Any]] = functools.cache(typing.get_type_hints)


class _Part:
    """Takes from JSON the fields that its subclass declares."""

    def __init__(self, fields: dict[str, Any]) -> None:
        for name, kind in _fields(type(self)).items():
            setattr(self, name, _convert(kind, fields.get(name)))

    def __repr__(self) -> str:
        with np.printoptions(threshold=8, edgeitems=2):
            fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


def _convert(kind: Any, value: Any) -> Any:
    """The file leaves out what is empty, and has null for what is not finite."""
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if kind is Any:
        return value
    if kind in _DTYPES:
        return np.array(value or [], dtype=_DTYPES[kind])
    if origin in (types.UnionType, typing.Union):
        return None if value is None else _convert(inner[0], value)
    if origin is list:
        return [_convert(inner[0], item) for item in value or []]
    if origin is dict:
        return {key: _convert(inner[1], item) for key, item in (value or {}).items()}
    if value is None:
        return np.nan if kind is float else kind()
    return kind(value)
