"""What a study runs: each grammar and value of its parameters, on each part of each data set."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from agdsl.api.loading import loaded
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.rows import Source, merged, row_blocks, source_name
from agdsl.errors import DataError, OptionError
from agdsl.text import PathLike

HELD_OUT_SHARE, MOST_HELD_OUT, LEAST_ROWS = 0.1, 5000, 10


@dataclass(frozen=True, eq=False)
class Data:
    name: str
    rows: list[Any]  # As `fit` takes them. Blank ones keep their places.
    gold: str | None

    @cached_property
    def _order(self) -> list[int]:
        """One shuffle serves every setting and seed, so that all are tested on the same rows."""
        filled = [number for number, row in enumerate(self.rows) if _is_filled(row)]
        if len(filled) < LEAST_ROWS:
            raise DataError(
                f"{self.name}: a comparison holds rows out, so it needs {LEAST_ROWS} or more,"
                f" and this has {len(filled)}"
            )
        return np.random.default_rng(0).permutation(filled).tolist()  # type: ignore[no-any-return]

    @cached_property
    def _held(self) -> int:
        return min(round(HELD_OUT_SHARE * len(self._order)), MOST_HELD_OUT)

    @property
    def most(self) -> int:
        """How many rows there are to train on."""
        return len(self._order) - self._held

    @property
    def held_out(self) -> list[Any]:
        return [self.rows[number] for number in sorted(self._order[: self._held])]

    def training(self, size: int) -> list[Any]:
        """A smaller size's rows are among a larger one's."""
        return [self.rows[n] for n in sorted(self._order[self._held : self._held + size])]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.rows, default=str).encode()).hexdigest()


def _is_filled(row: Any) -> bool:
    text = next(iter(row.values())) if isinstance(row, dict) else row
    return bool("".join(text).strip())


def read_data(source: Source, gold: PathLike | None, given: Mapping[str, Any], name: str) -> Data:
    column, group = given.get("column"), given.get("group")
    reading = ReadOptions(encoding=given.get("encoding"), column=column, group=group)
    block = merged(row_blocks(source, reading))
    rows: list[Any] = list(block.rows)
    if column:
        groups = [{group: value} for value in block.groups] if group else [{}] * len(rows)
        rows = [{column: row} | own for row, own in zip(rows, groups, strict=True)]
    is_file = isinstance(source, str | os.PathLike)
    return Data(source_name(source) if is_file else name, rows, os.fspath(gold) if gold else None)


@dataclass(frozen=True, eq=False)
class Setting:
    grammar: ExpandedGrammar
    params: Mapping[str, Any]
    data: Data
    size: int

    def __str__(self) -> str:
        params = "".join(f" -p {name}={value}" for name, value in self.params.items())
        return f"{self.grammar.name}{params} on {self.size:,} rows of {self.data.name}"


def settings_of(
    grammars: Sequence[ExpandedGrammar | PathLike],
    params: Mapping[str, Sequence[Any]],
    data_sets: Sequence[Data],
    sizes: Sequence[int],
) -> list[Setting]:
    variants = list(_variants(grammars, params))
    for data, size in product(data_sets, sizes):
        if isinstance(size, bool) or not isinstance(size, int) or not 0 < size <= data.most:
            raise OptionError(
                f"--sizes must be whole numbers from 1 to {data.most:,}, the rows of {data.name}"
                f" that are not held out; not {size!r}"
            )
    return [
        Setting(grammar, values, data, size)
        for data in data_sets
        for grammar, values in variants
        for size in sizes or [data.most]
    ]


def _variants(
    grammars: Sequence[ExpandedGrammar | PathLike], params: Mapping[str, Sequence[Any]]
) -> Iterator[tuple[ExpandedGrammar, dict[str, Any]]]:
    """A parameter goes to the grammars that have it."""
    plain = [loaded(grammar, None) for grammar in grammars]
    for name in params:
        if not any(name in grammar.parameters for grammar in plain):
            offered = ", ".join(sorted({each for g in plain for each in g.parameters})) or "none"
            raise OptionError(f"no grammar here has the parameter {name!r}; they have {offered}")
    for source, grammar in zip(grammars, plain, strict=True):
        names = [name for name in params if name in grammar.parameters]
        for values in product(*(params[name] for name in names)):
            chosen = dict(zip(names, values, strict=True))
            yield loaded(source, chosen) if chosen else grammar, chosen
