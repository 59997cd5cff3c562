"""Applying trained chains to new data, a chunk at a time."""

import math
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain as concatenated
from typing import Any, Generic, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.analyses import Analyses
from agdsl.analysis.decoding import Decoder
from agdsl.analysis.row_trees import RowTrees
from agdsl.compiler.back.binarize import binarize
from agdsl.compiler.back.sets import Signature, unseen_signatures
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.items import Items
from agdsl.engine.chain import Chain, InvalidSnapshot, Snapshot
from agdsl.errors import DataError, ModelError
from agdsl.options import Options
from agdsl.render.boxes import notebook_html
from agdsl.training.alignment import Alignment
from agdsl.training.chains import ChainState
from agdsl.training.derivability import SKIP_HINT, check_chart_size, describe_failure
from agdsl.training.setup import Setup, labelled
from agdsl.training.threads import usable_cores
from agdsl.training.trained import Trained
from agdsl.training.warm_start import carried

DRAWS = 32  # Trees per item, over all chains.

Row = TypeVar("Row")


class Parsed(Sequence[Row], Generic[Row]):
    """The rows of several chunks, as one sequence."""

    def __init__(self, chunks: Sequence[Sequence[Row]]) -> None:
        self.chunks = chunks
        self._starts = np.cumsum([0, *map(len, chunks)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return [self[number] for number in range(len(self))[row]]
        row = range(len(self))[row]
        chunk = int(np.searchsorted(self._starts, row, "right")) - 1
        return self.chunks[chunk][row - int(self._starts[chunk])]

    def __iter__(self) -> Iterator[Row]:
        return concatenated.from_iterable(self.chunks)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        shown = [repr(str(row)[:60]) for row in self[:3]] + ["..."] * (len(self) > 3)
        return f"<{len(self):,} rows: {', '.join(shown)}>"

    def _repr_html_(self) -> str | None:
        are_analyses = self.chunks and isinstance(self.chunks[0], Analyses)
        return notebook_html(cast(Any, self)) if are_analyses else None


class Predictor:
    """Live copies of trained chains, in a grammar that has room for the unseen symbols so far.

    Unseen symbols that belong to the same sets are alike to the model, so one terminal stands
    for them all, and the grammar is compiled again only for a new kind of symbol.
    """

    def __init__(
        self,
        setup: Setup,
        snapshots: Sequence[Snapshot],
        alignments: Sequence[Alignment],
        best: int,
    ) -> None:
        self._trained, self._snapshots = setup, snapshots
        self._alignments, self._best = alignments, best
        self._draws = math.ceil(DRAWS / len(snapshots))
        self._stand_ins: dict[Signature, str] = {}
        self._chains: list[Chain] = []
        self._decoders: dict[tuple[float, str], Decoder] = {}
        self._lock = threading.Lock()  # A chain is its own scratch space.

    def analyses(self, chunk: Corpus, options: Options) -> tuple[Analyses, int]:
        """The chunk's analyses, and how many items were skipped."""
        parsed, counts = self.span_counts(chunk, options)
        grammar, key = self._setup.binarized, (options.threshold, options.decode)
        decoder = self._decoders.get(key) or self._decoders.setdefault(key, Decoder(grammar, *key))
        samples = self._draws * len(counts)
        spans = decoder.choose(counts, parsed.items.offsets, samples)
        skipped = len(chunk.items) - len(parsed.items)
        return Analyses(parsed, spans, grammar.symbol_names, samples), skipped

    def span_counts(self, chunk: Corpus, options: Options) -> tuple[Corpus, list[NDArray[np.void]]]:
        """The chunk less its skipped items, and each chain's aligned counts for it."""
        with self._lock:
            items = self._items(chunk)
            counts = self._span_counts(items, options)
            first = np.searchsorted(counts[self._best]["start"], items.offsets)
            failed = self._failures(chunk, items, np.flatnonzero(np.diff(first) == 0), options)
            if len(failed):
                chunk = chunk.without(failed)
                counts = self._span_counts(self._items(chunk), options)
        return chunk, counts

    def trees(self, chunk: Corpus, options: Options) -> tuple[RowTrees, int]:
        """One draw from the best chain for each item, and how many items were skipped."""
        with self._lock:
            items = self._items(chunk)
            nodes, offsets = self._chains[self._best].predict_trees(items)
            failed = self._failures(chunk, items, np.flatnonzero(np.diff(offsets) == 0), options)
            remaining = chunk.without(failed), nodes, np.delete(offsets, failed)
            return RowTrees(self._setup.binarized, *remaining), len(failed)

    def _span_counts(self, items: Items, options: Options) -> list[NDArray[np.void]]:
        def draw(chain: Chain, alignment: Alignment) -> NDArray[np.void]:
            return alignment.apply(chain.predict(items, self._draws))

        with ThreadPoolExecutor(options.jobs or usable_cores()) as pool:
            return list(pool.map(draw, self._chains, self._alignments))

    def _failures(
        self, chunk: Corpus, items: Items, suspects: NDArray[np.intp], options: Options
    ) -> NDArray[np.intp]:
        """Those of the suspects that have no parse."""
        if not len(suspects):
            return suspects
        others = np.setdiff1d(np.arange(len(items)), suspects)
        suspected = replace(chunk, items=items).without(others).items
        failed = suspects[self._chains[self._best].item_log_probabilities(suspected) == -np.inf]
        if len(failed) and not options.skip_unparsable:
            item, grammar = int(failed[0]), self._setup.binarized
            own = slice(*items.offsets[item : item + 2])
            terminals, names = items.symbols[own].tolist(), list(grammar.terminals)
            for terminal, symbol in zip(terminals, chunk.items.symbols[own], strict=True):
                names[terminal] = chunk.vocabulary[symbol]  # And not its stand-in.
            grammar = replace(grammar, terminals=tuple(names))
            raise DataError(f"{describe_failure(grammar, chunk, item, terminals)}\n{SKIP_HINT}")
        return failed

    def _items(self, chunk: Corpus) -> Items:
        """The chunk's items in the live grammar's terminals."""
        trained, kinds = self._trained, len(self._stand_ins)
        seen = len(trained.corpus.vocabulary)
        unseen = chunk.vocabulary[seen:]
        signatures = unseen_signatures(trained.grammar, trained.binarized.terminals, unseen)
        stand_ins = dict(self._stand_ins)
        names = list(map(stand_ins.setdefault, signatures, unseen))
        if len(stand_ins) > kinds or not self._chains:
            try:
                self._restore(stand_ins)
            except (LookupError, InvalidSnapshot) as error:
                raise ModelError(f"the model does not fit its own grammar: {error}") from None
        check_chart_size(self._setup.indexed, chunk)
        added = self._setup.binarized.terminals[seen:]
        numbers = {name: number for number, name in enumerate(added, seen)} if names else {}
        terminals = np.append(np.arange(seen), [numbers[name] for name in names]).astype(np.int32)
        return replace(chunk.items, symbols=terminals[chunk.items.symbols])

    def _restore(self, stand_ins: dict[Signature, str]) -> None:
        setup, snapshots, corpus = self._trained, self._snapshots, self._trained.corpus
        self._chains = []
        if stand_ins:
            data = corpus.tokenizer, corpus.vocabulary, corpus.items
            binarized = binarize(setup.grammar, *data, unseen=list(stand_ins.values()))
            snapshots = carried(snapshots, setup.binarized, binarized)
            setup = replace(setup, binarized=binarized, corpus=labelled(corpus, binarized))
        trained = Trained(setup, [ChainState(snapshot, np.empty(0)) for snapshot in snapshots])
        chains = list(map(trained.chain, range(len(snapshots))))
        self._decoders = {}
        self._setup, self._stand_ins, self._chains = setup, stand_ins, chains
