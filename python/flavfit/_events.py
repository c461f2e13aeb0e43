"""Gives the native module the columns of ROOT files, Parquet files, arrays and data frames."""

import hashlib
import importlib
import itertools
import json
import numbers
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from ._keys import Edits

# The tables in memory that a config is being read with, by the names that stand for their files.
_held_tables: dict[str, Any] = {}
_table_numbers = itertools.count(1)


class _Columns(NamedTuple):
    """A table of events, whose columns are read only when they are asked for."""

    names: list[str]
    read: Callable[[str], Any]


class _Column(NamedTuple):
    name: str
    doubles: bytes
    """A missing entry is NaN."""
    labels: list[str]
    """What the numbers of a column of text stand for."""


class Held:
    """Keeps tables in memory under names that stand for files, while a config is read."""

    def __enter__(self) -> Self:
        self._names: list[str] = []
        return self

    def __exit__(self, *_: object) -> None:
        for name in self._names:
            del _held_tables[name]

    def in_edits(self, edits: Edits) -> Edits:
        """The edits, with a name in place of each table under `events`."""
        events = edits.get("events")
        if not isinstance(events, Mapping):
            return edits
        return {**edits, "events": {name: self._file_names(table) for name, table in events.items()}}

    def in_config(self, config: Mapping[str, Any]) -> Mapping[str, Any]:
        """The config, with a name in place of each table that a measurement or a template holds."""
        changed = dict(config)
        for section, key in (("measurements", "events"), ("templates", "file")):
            if isinstance(entries := config.get(section), Mapping):
                changed[section] = {name: self._in_entry(entry, key) for name, entry in entries.items()}
        return changed

    def _in_entry(self, entry: Any, key: str) -> Any:
        """The entry, with a name in place of the table under `key`, or under the `file` of its long form."""
        if not isinstance(entry, Mapping) or entry.get(key) is None:
            return entry
        source = entry[key]
        is_long_form = isinstance(source, Mapping) and ("file" in source or "simulate" in source)
        return {**entry, key: self._in_entry(source, "file") if is_long_form else self._file_names(source)}

    def _file_names(self, source: Any) -> str | list[str]:
        """The name of one file or table, or those of a list of them. A list of numbers is a plain array."""
        if isinstance(source, list | tuple) and not any(isinstance(item, numbers.Number) for item in source):
            return [self._file_name(table) for table in source]
        return self._file_name(source)

    def _file_name(self, table: Any) -> str:
        """A path as text, or the name under which a table in memory is now held."""
        if isinstance(table, str | os.PathLike):
            return os.fsdecode(table)
        name = f"<events {next(_table_numbers)}>"
        self._names.append(name)
        _held_tables[name] = table
        return name


def read(path: str, request: str) -> tuple[list[_Column], list[str], str]:
    """The wanted columns as doubles, the names of all columns, and a digest of the events.

    The native module calls this, and makes an input error of any exception.
    """
    wanted = json.loads(request)
    is_root = path.lower().endswith(".root")
    if wanted["tree"] is not None and not is_root:
        raise ValueError("only a ROOT file has a `tree`")
    if path in _held_tables:
        table = _in_memory(_held_tables[path], wanted["needed"])
    elif is_root:
        table = _root_tree(path, wanted["tree"])
    else:
        table = _parquet_file(path)
    chosen = [name for name in table.names if name in wanted["needed"] or name in wanted["optional"]]
    columns = [_column(name, table.read(name), wanted["labels"].get(name)) for name in chosen]
    if len({len(column.doubles) for column in columns}) > 1:
        raise ValueError("its columns differ in length")
    digest = _digest_of_columns(columns) if path in _held_tables else _digest_of_file(path)
    return columns, table.names, digest


def _digest_of_columns(columns: list[_Column]) -> str:
    digest = hashlib.sha256()
    for column in columns:
        digest.update(column.name.encode())
        digest.update(column.doubles)
    return digest.hexdigest()


def _digest_of_file(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _column(name: str, entries: Any, named_labels: list[str] | None) -> _Column:
    """A column as doubles. Text reads as its index among the `named_labels`, which any others follow."""
    cells = _cells(name, entries)
    # A masked entry is a missing one, not the one that lies under the mask.
    is_missing = np.ma.getmaskarray(cells)
    cells = np.ma.getdata(cells)
    if cells.dtype.kind == "O" or (cells.dtype.kind == "f" and named_labels is not None):
        is_missing = is_missing | np.array([_is_null(cell) for cell in cells], dtype=bool)
    present = cells[~is_missing] if is_missing.any() else cells
    labels = {label: code for code, label in enumerate(named_labels or [])}
    if named_labels is not None:
        found, indices = np.unique(present.astype(str), return_inverse=True)
        present = np.array([labels.setdefault(str(label), len(labels)) for label in found])[indices]
    elif present.dtype.kind not in "biuf" and not all(
        isinstance(cell, numbers.Real | np.bool_) for cell in present
    ):
        raise ValueError(f"the column `{name}` must have one real number for each event, not {cells.dtype}")
    doubles = np.full(len(cells), np.nan)
    doubles[~is_missing] = present
    return _Column(name, doubles.tobytes(), list(labels))


def _cells(name: str, entries: Any) -> Any:
    """The entries of a column as an array of one axis, which may be masked."""
    jagged = ValueError(
        f"the column `{name}` must have one entry for each event, but is jagged or has several axes; "
        "choose one candidate of each event, or flatten it"
    )
    if type(entries).__module__.startswith("pyarrow") and hasattr(entries.type, "index_type"):
        # NumPy would read the missing entries of a dictionary as its first label.
        entries = entries.cast(entries.type.value_type)
    try:
        # Only its own method turns the missing entries of an Awkward array into a mask.
        cells = (
            entries.to_numpy() if type(entries).__module__.startswith("awkward") else np.asanyarray(entries)
        )
    except ValueError:
        raise jagged from None
    if cells.ndim != 1 or (
        cells.dtype.kind == "O" and any(isinstance(cell, list | np.ndarray) for cell in cells)
    ):
        raise jagged
    return cells


def _is_null(cell: Any) -> bool:
    """Whether a cell is `None`, NaN, or the `NA` of pandas, which is neither equal to itself nor unequal."""
    is_itself = cell == cell
    return cell is None or not (isinstance(is_itself, bool | np.bool_) and is_itself)


def _in_memory(table: Any, needed: list[str]) -> _Columns:
    """The columns of an Arrow table, a data frame, a dict, a structured array, or a plain array."""
    for names in (getattr(table, "column_names", None), getattr(table, "columns", None)):
        if names is not None:
            return _Columns([str(name) for name in names], lambda name: table[name])
    if isinstance(table, Mapping):
        return _Columns(list(table), lambda name: table[name])
    if fields := np.asarray(table).dtype.names:
        return _Columns(list(fields), lambda name: table[name])
    if len(needed) != 1:
        raise ValueError("a plain array holds one observable; give a dict of arrays or a data frame")
    return _Columns(needed, lambda _: table)


def _root_tree(path: str, tree: str | None) -> _Columns:
    """The branches of a tree of a ROOT file. The only tree needs no name."""
    # uproot gets an open file, so that it takes no part of the name for an address or an object.
    file = _import_extra("uproot", "root").open(open(path, "rb"))  # noqa: SIM115
    kinds = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")
    trees = list(dict.fromkeys(file.keys(filter_classname=kinds, cycle=False)))
    if tree is None and len(trees) == 1:
        (tree,) = trees
    if tree not in trees:
        raise ValueError(f"choose its `tree` from {', '.join(trees)}" if trees else "it has no tree")
    return _Columns(list(file[tree].keys()), lambda name: file[tree][name].array())


def _parquet_file(path: str) -> _Columns:
    file = _import_extra("pyarrow.parquet", "parquet").ParquetFile(path)
    return _Columns(file.schema_arrow.names, lambda name: file.read([name]).column(0))


def _import_extra(module: str, extra: str) -> Any:
    """Imports a module that only an extra of the package installs."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        raise ValueError(f"this needs {module}; run `pip install 'flavfit[{extra}]'`") from None
