"""The one migration: what a format 1 archive holds, in today's format."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Header = dict[str, Any]
Arrays = dict[str, NDArray[Any]]


def migrate(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    if header["format_version"] == 1 and header["format"] == "agdsl model":
        arrays = with_table_yields(arrays, arrays["corpus.symbols"])
    return header, arrays


def with_table_yields(arrays: Arrays, terminals: NDArray[np.int32]) -> Arrays:
    """In format 1 a table points at a place in the items' `terminals` where its yield stands."""
    migrated = dict(arrays)
    for chain in [name.removesuffix("table_start") for name in arrays if "table_start" in name]:
        starts, lengths = migrated.pop(f"{chain}table_start"), arrays[f"{chain}table_length"]
        if (starts < 0).any() or (starts.astype(np.int64) + lengths > len(terminals)).any():
            raise ValueError("its tables do not fit the data")
        shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        migrated[f"{chain}table_yields"] = terminals[np.arange(len(shifts)) + shifts]
    return migrated
