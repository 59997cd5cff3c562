"""The data as read: items for the engine, and the rows that they came from."""

import difflib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agdsl.corpus.annotations.analysed import NO_LABEL
from agdsl.corpus.items import GAP, NO_OUTPUT, REQUIRED_SPAN, Items, Known
from agdsl.corpus.lazy import lazy
from agdsl.corpus.ragged import offsets_of, part_sums
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.symbols.characters import line_starts
from agdsl.corpus.symbols.pieces import numbering, numbers_of
from agdsl.corpus.symbols.tokens import Tokenizer
from agdsl.corpus.users import SEVERAL, Users, gathered
from agdsl.errors import DataError

MAX_ITEM = 1_000_000  # Symbols.

# A REQUIRED_SPAN before compiling: `label` indexes Corpus.known_labels.
KNOWN_SPAN = np.dtype([(name, "i4") for name in ("item", "label", "start", "end", "exact")])
# As `exact`: the grammar is not held to this span, which a dictionary's rule makes a unit.
KEPT_WHOLE = 2
Marks = Sequence[tuple[int, str]]
_UNKNOWN = -2
_NO_SPANS = np.zeros(0, KNOWN_SPAN)


@dataclass
class Rows:
    """The input as it came, and its tokens. The analysed ones are the symbols of a row's items.

    A token runs from its start to the next one's, less any white space.
    """

    text: str  # A line for each row. Of a word list it has the words, and of a table one column.
    starts: NDArray[np.int64]  # Of each token in `text`.
    analysed: NDArray[np.bool_]  # Per token.
    after_spaces: NDArray[np.int64]  # The tokens that a kept space parts from the one before.
    offsets: NDArray[np.int64]  # Of each row in the tokens.
    items: NDArray[np.int32]
    item_offsets: NDArray[np.int64]  # Of each row in `items`. Only text has several to a row.
    lines: Sequence[int]  # Where each row starts in its file.
    names: Sequence[str] = ()  # Each row's file, when the data is a folder.
    cells: Sequence[Mapping[str, Any]] = ()  # Each row of a table, whole.
    first: int = 0  # How many rows of a stream came before these.
    ids: Sequence[str] = ()  # Each row's cell in the --id-column.

    @lazy
    def text_offsets(self) -> NDArray[np.int64]:
        """Where each row starts in `text`, and where one more would."""
        return line_starts(self.text)

    def __len__(self) -> int:
        return len(self.offsets) - 1


@dataclass(slots=True)
class Corpus:
    name: str
    options: ReadOptions
    vocabulary: tuple[str, ...]  # Entry 0 is the gap.
    items: Items
    rows: Rows
    item_counts: NDArray[np.int64]  # A word list's counts, or how often a word is in a text.
    known_lines: NDArray[np.int32]  # Per item: its line in the file of known analyses, or 0.
    item_users: Users  # The rows that have each item. They are found only for training.
    known_spans: NDArray[np.void] = field(default_factory=lambda: _NO_SPANS)
    known_labels: tuple[str, ...] = ()
    stop_words: frozenset[str] = frozenset()
    groups: Mapping[str, int] = field(default_factory=dict)  # The document of each group.
    unseen: tuple[str, ...] = ()  # In new data, the symbols that follow the vocabulary's.
    dropped: Mapping[str, int] = field(default_factory=dict)  # Tokens, by what they were.
    known_note: str = ""  # On what was left out of the known analyses. It is not stored.
    # By a known item's `spelling`: the symbols before which it has another mark than `-`.
    known_marks: Mapping[str, Marks] = field(default_factory=dict)

    @property
    def tokenizer(self) -> Tokenizer:
        return self.options.tokenizer

    @property
    def edges(self) -> NDArray[np.int8]:
        known = self.items.known
        return np.zeros(len(self.items.symbols), np.int8) if known is None else known.edges

    @property
    def known_entries(self) -> NDArray[np.void]:
        """The known spans that are KEPT_WHOLE."""
        return self.known_spans.compress(self.known_spans["exact"] == KEPT_WHOLE)

    @property
    def document_count(self) -> int:
        return int(self.items.documents.max(initial=-1)) + 1

    def are_words(self, symbols: NDArray[np.integer]) -> NDArray[np.bool_]:
        """Which of these symbols are neither the gap nor a stop word."""
        words: NDArray[np.bool_] = symbols != GAP
        if self.tokenizer.keeps_stop_words:
            distinct, which = np.unique(symbols, return_inverse=True)
            seen = len(self.vocabulary)
            texts = [
                self.vocabulary[n] if n < seen else self.unseen[n - seen] for n in distinct.tolist()
            ]
            words &= ~np.array(list(map(self.tokenizer.is_stop_symbol, texts)), np.bool_)[which]
        return words

    def spelling(self, item: int) -> str:
        """An item's symbols, by which it is known under any number and in any vocabulary."""
        symbols = self.items.symbols[self.items.offsets[item] : self.items.offsets[item + 1]]
        seen = len(self.vocabulary)
        return " ".join(
            self.vocabulary[n] if n < seen else self.unseen[n - seen] for n in symbols.tolist()
        )

    def place(self, item: int) -> str:
        """Where an item first occurs, as `file:line`."""
        occurrences = np.flatnonzero(self.rows.items == item)
        if not len(occurrences):
            return self.known_place(item) or f"item {item + 1} of the earlier model's data"
        row = int(np.searchsorted(self.rows.item_offsets, occurrences[0], "right")) - 1
        return self.row_place(row)

    def row_place(self, row: int) -> str:
        if self.rows.names:
            return os.path.join(self.name, self.rows.names[row])
        return f"{self.name}:{self.rows.lines[row]}"

    def known_place(self, item: int) -> str | None:
        """Where an item's known analysis stands, if it has one."""
        line = self.known_lines[item]
        return f"{self.options.known or 'the earlier known analyses'}:{line}" if line else None

    def with_labels(self, outputs: Mapping[str, int]) -> "Corpus":
        """Require the known spans of the items, given the symbol of each output's name."""
        spans = self.known_spans[self.known_spans["exact"] != KEPT_WHOLE]
        if not len(spans):
            return self
        symbols = {name.replace(" ", ""): symbol for name, symbol in outputs.items()}
        every = {**symbols, **outputs, NO_LABEL: NO_OUTPUT}
        resolved = np.array([every.get(label, _UNKNOWN) for label in self.known_labels])
        required = np.zeros(len(spans), REQUIRED_SPAN)
        required["symbol"] = resolved[spans["label"]]
        for name in ("start", "end", "exact"):
            required[name] = spans[name]
        for span in spans[required["symbol"] == _UNKNOWN][:1]:
            label = self.known_labels[span["label"]]
            nearest = difflib.get_close_matches(label, symbols, 4, cutoff=0)
            raise DataError(
                f"{self.known_place(span['item'])}: {label!r} is not an output of the grammar"
                + (f"; the nearest are {', '.join(nearest)}" if nearest else "")
                + ". A slash that starts no label is written \\/"
            )
        offsets = offsets_of(np.bincount(spans["item"], minlength=len(self.items)))
        return replace(self, items=replace(self.items, known=Known(self.edges, offsets, required)))

    def in_vocabulary(self, vocabulary: tuple[str, ...]) -> "Corpus":
        """As new data for a model that has this vocabulary. Only the items' edges stay known."""
        numbers = numbering(*vocabulary)
        used, places = np.unique(self.items.symbols, return_inverse=True)
        symbols = numbers_of((self.vocabulary[n] for n in used.tolist()), numbers)[places]
        items = make_items(symbols, np.diff(self.items.offsets), self.items.documents, self.edges)
        unseen = tuple(numbers)[len(vocabulary) :]
        return replace(self, vocabulary=vocabulary, unseen=unseen, items=items)

    def with_users(self, keys: Users) -> "Corpus":
        """Given its rows' keys. A listed word with a count of 2 or more stands for several rows."""
        rows = self.rows
        users = gathered(keys.repeat(np.diff(rows.item_offsets)), rows.items, len(self.items))
        if self.options.input == "wordlist":
            users[self.item_counts > 1] = SEVERAL
        return replace(self, item_users=users)

    def with_repeats_joined(self, originals: NDArray[np.int32]) -> "Corpus":
        """Each item gives its rows and users to its original, and goes if that is another."""
        joined = replace(
            self,
            rows=replace(self.rows, items=originals[self.rows.items]),
            item_users=gathered(self.item_users, originals, len(originals)),
        )
        return joined.without(np.flatnonzero(originals != np.arange(len(originals))))

    def without(self, unwanted: ArrayLike) -> "Corpus":
        """This corpus less some items. Their rows stay, unanalysed."""
        items, rows, lengths = self.items, self.rows, np.diff(self.items.offsets)
        kept = np.ones(len(items), np.bool_)
        kept[np.asarray(unwanted, np.int64)] = False
        number = (np.cumsum(kept) - 1).astype(np.int32)
        kept_symbols = np.repeat(kept, lengths)
        old_documents, documents = np.unique(items.documents[kept], return_inverse=True)
        document_of = {old: new for new, old in enumerate(old_documents.tolist())}
        remaining = make_items(
            items.symbols[kept_symbols], lengths[kept], documents, self.edges[kept_symbols]
        )
        if (known := items.known) is not None and len(known.spans):
            counts = np.diff(known.span_offsets)
            spans = known.spans[np.repeat(kept, counts)]
            known = Known(known.edges[kept_symbols], offsets_of(counts[kept]), spans)
            remaining = replace(remaining, known=known)

        stays = kept[rows.items]
        analysed = rows.analysed.copy()
        analysed[rows.analysed] = np.repeat(stays, lengths[rows.items])
        known_spans = self.known_spans[kept[self.known_spans["item"]]]
        known_spans["item"] = number[known_spans["item"]]
        return replace(
            self,
            items=remaining,
            rows=replace(
                rows,
                analysed=analysed,
                items=number[rows.items[stays]],
                item_offsets=offsets_of(part_sums(stays, rows.item_offsets)),
            ),
            item_counts=self.item_counts[kept],
            known_lines=self.known_lines[kept],
            item_users=self.item_users[kept],
            known_spans=known_spans,
            groups={name: document_of[d] for name, d in self.groups.items() if d in document_of},
        )


def make_items(
    symbols: NDArray[np.int32], lengths: ArrayLike, documents: ArrayLike, edges: NDArray[np.int8]
) -> Items:
    """Items with no required spans yet."""
    offsets = offsets_of(lengths)
    known = None
    if np.count_nonzero(edges):
        known = Known(edges, np.zeros(len(offsets), np.int64), np.zeros(0, REQUIRED_SPAN))
    return Items(symbols, offsets, np.asarray(documents, np.int32), known)
