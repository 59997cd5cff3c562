"""The one migration: what a format 1 archive holds, in today's format."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Header = dict[str, Any]
Arrays = dict[str, NDArray[Any]]


_ESTIMATE_SAMPLES = 10**9  # What format 1's estimators claimed to have kept.


def kind_of(header: Header) -> str | None:
    """What an archive holds. A format 1 model is a whole run."""
    owner, _, kind = str(header.get("format")).partition(" ")
    if owner != "agdsl":
        return None
    return "run" if kind == "model" and header.get("format_version") == 1 else kind


def migrate(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    if header["format_version"] == 1 and kind_of(header) == "run":
        # Only the last data is known apart from all that came before it.
        items, rows = len(arrays["corpus.offsets"]) - 1, arrays["corpus.row_items"]
        header = header | {"earlier_ends": [end for end in [int(rows.min(initial=items))] if end]}
        arrays = migrate_chains(arrays, arrays["corpus.symbols"])
        # Its lists have no counts.
        rows = [[*row, []] if row[0] == "Listed" else row for row in header["grammar"]["objects"]]
        header["grammar"] = header["grammar"] | {"objects": rows}
    return header, arrays


def migrate_chains(arrays: Arrays, terminals: NDArray[np.int32]) -> Arrays:
    """In format 1 a table points at a place in the items' `terminals` where its yield stands."""
    migrated = dict(arrays)
    for chain in [name.removesuffix("table_start") for name in arrays if "table_start" in name]:
        starts, lengths = migrated.pop(f"{chain}table_start"), arrays[f"{chain}table_length"]
        if (starts < 0).any() or (starts.astype(np.int64) + lengths > len(terminals)).any():
            raise ValueError("its tables do not fit the data")
        shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        migrated[f"{chain}table_yields"] = terminals[np.arange(len(shifts)) + shifts]
        if (arrays[f"{chain}kept"] == _ESTIMATE_SAMPLES).all():
            migrated[f"{chain}kept"] = np.zeros(1, np.int64)
            migrated[f"{chain}span_counts"] = arrays[f"{chain}span_counts"][:0]
    return migrated
