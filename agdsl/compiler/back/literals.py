"""Numbering terminals and literals, and finding runs of terminals in the data."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.items import GAP, Items

TERMINAL_BYTES = np.dtype(np.int32).itemsize


class LiteralTable:
    """Hands out codes: a terminal's is its number, and the kth longer literal's is ~k.

    Longer literals get their numbers in `finish`, when the terminals have all been met.
    """

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.terminals = {symbol: number for number, symbol in enumerate(vocabulary)}
        self._runs: dict[bytes, int] = {}

    def terminal(self, symbol: str) -> int:
        return self.terminals.setdefault(symbol, len(self.terminals))

    def code(self, symbols: Sequence[str]) -> int:
        if len(symbols) == 1:
            return self.terminal(symbols[0])
        run = np.array([self.terminal(symbol) for symbol in symbols], np.int32)
        return self._runs.setdefault(run.tobytes(), ~len(self._runs))

    def rows_by_length(self, literals: Iterable[Sequence[str]]) -> Iterator[NDArray[np.int32]]:
        """The literals as terminals, in one matrix for each length."""
        by_length: dict[int, list[str]] = {}
        for symbols in literals:
            by_length.setdefault(len(symbols), []).extend(symbols)
        by_length.pop(0, None)
        for length, flat in sorted(by_length.items()):
            numbers = {symbol: self.terminal(symbol) for symbol in dict.fromkeys(flat)}
            yield np.fromiter(map(numbers.get, flat), np.int32, len(flat)).reshape(-1, length)

    def codes(self, rows: NDArray[np.int32]) -> NDArray[np.int64]:
        if rows.shape[1] == 1:
            return rows[:, 0].astype(np.int64)
        runs = self._runs
        keys = packed_rows(rows).tolist()
        return np.array([runs.setdefault(key, ~len(runs)) for key in keys], np.int64)

    def finish(
        self, codes: NDArray[np.int64]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int32]]:
        """Each code's literal, then the offsets and terminals of the literals that are used."""
        count = len(self.terminals)
        is_run = codes < 0
        used = np.zeros(len(self._runs), np.bool_)
        used[~codes[is_run]] = True
        literals = codes.copy()
        literals[is_run] = count + np.cumsum(used)[~codes[is_run]] - 1
        lengths = np.fromiter(map(len, self._runs), np.int64, len(used)) // TERMINAL_BYTES
        runs = np.frombuffer(b"".join(self._runs), np.int32)[np.repeat(used, lengths)]
        offsets = np.concatenate([np.arange(count + 1), count + np.cumsum(lengths[used])])
        return literals, offsets, np.concatenate([np.arange(count, dtype=np.int32), runs])


def packed_rows(rows: NDArray[np.int32]) -> NDArray[np.void]:
    """Each row as one value, which can be sorted and hashed."""
    rows = np.ascontiguousarray(rows, np.int32)
    return rows.view(f"V{TERMINAL_BYTES * rows.shape[1]}")[:, 0]


def distinct_runs(items: Items, shortest: int, longest: int) -> Iterator[NDArray[np.int32]]:
    """The distinct runs that lie within an item and hold no gap, in one matrix for each length."""
    symbols = items.symbols
    ends = np.repeat(items.offsets[1:], np.diff(items.offsets))
    starts = np.arange(len(symbols))
    prefixes = np.zeros(len(symbols), np.int64)
    for length in range(1, longest + 1):
        last = starts + length - 1
        fits = (last < ends[starts]) & (symbols.take(last, mode="clip") != GAP)
        starts = starts[fits]
        if not len(starts):
            return
        keys = prefixes[fits] << 32 | symbols[last[fits]]
        _, first, prefixes = np.unique(keys, return_index=True, return_inverse=True)
        if length >= shortest:
            yield np.lib.stride_tricks.sliding_window_view(symbols, length)[starts[first]]


def count_occurring(matrices: Sequence[NDArray[np.int32]], items: Items) -> int:
    """How many rows occur within an item. Rows are distinct, and matrices come shortest first.

    Walks the trie of the rows from every position at once, one level at a time.
    """
    symbols = items.symbols
    ends = np.repeat(items.offsets[1:], np.diff(items.offsets))
    starts = np.arange(len(symbols))
    data_nodes = np.zeros(len(symbols), np.int64)
    pending = [(rows, np.zeros(len(rows), np.int64)) for rows in matrices]
    found = depth = 0
    while pending and len(starts):
        row_keys = [nodes << 32 | rows[:, depth] for rows, nodes in pending]
        level = np.unique(np.concatenate(row_keys))
        fits = starts + depth < ends[starts]
        starts = starts[fits]
        keys = data_nodes[fits] << 32 | symbols[starts + depth]
        data_nodes = np.searchsorted(level, keys)
        matched = level.take(data_nodes, mode="clip") == keys
        starts, data_nodes = starts[matched], data_nodes[matched]
        pending = [
            (rows, np.searchsorted(level, keys))
            for (rows, _), keys in zip(pending, row_keys, strict=True)
        ]
        depth += 1
        if pending[0][0].shape[1] == depth:
            found += int(np.isin(pending.pop(0)[1], data_nodes).sum())
    return found
