"""Turns the arguments of the package into JSON for the native module, which checks their values."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from ._errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]
Value: TypeAlias = float | str
"""A number, or text for one: a formula of constants, or a level such as `"95%"` or `"2 sigma"`."""


def listed(items: Any) -> list[Any]:
    """The items as a list, in which one name, path or mapping is a list of one."""
    return [items] if isinstance(items, str | os.PathLike | Mapping) else list(items)


def given(keys: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that have a value. `None` leaves a key as the config has it."""
    return {key: value for key, value in keys.items() if value is not None}


def edits_to_json(edits: Mapping[str, Any]) -> str:
    """The changes to a config as JSON. The values in a mapping are formulas, and so become text."""
    changes = given(edits)
    for key, change in changes.items():
        if isinstance(change, Mapping):
            changes[key] = {
                name: value if isinstance(value, list) else str(value) for name, value in change.items()
            }
        elif isinstance(change, set | frozenset):
            changes[key] = list(change)
    return to_json(changes)


def to_json(value: Any) -> str:
    """A value as JSON, with one entry on a line, so that an error can show the entry at fault."""
    return json.dumps(_plain(value), ensure_ascii=False, indent=2)


def _plain(value: Any) -> Any:
    """A value made of the types that JSON has. A set is refused, since its order is arbitrary."""
    if isinstance(value, np.generic | np.ndarray):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | set | frozenset):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    message = f"cannot use a value of type {type(value).__name__}"
    raise InputError(f"{message}\n  help: give numbers, text, lists, arrays or dicts")
