"""A corpus as plain values and arrays, for a saved model."""

from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.annotations.leipzig import MARKS
from agdsl.corpus.corpus import KEPT_WHOLE, KNOWN_SPAN, MAX_ITEM, Corpus, Marks, Rows, make_items
from agdsl.corpus.dictionary_rules import DictionaryRules
from agdsl.corpus.items import JOINED
from agdsl.corpus.ragged import part_sums
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.table_rows import packed, unpacked
from agdsl.errors import ModelError, OptionError
from agdsl.options import check_options
from agdsl.store.migration import with_item_users
from agdsl.validation import Validator, divides, is_vector, within

_require = Validator(ModelError, "the model's data is damaged: its {} cannot be right")

_ROW_ARRAYS = {
    "analysed": np.bool_,
    "after_spaces": np.int64,
    "offsets": np.int64,
    "items": np.int32,
    "item_offsets": np.int64,
}


def corpus_to_arrays(
    corpus: Corpus, with_cells: bool = False
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """A header that JSON can hold, and arrays. A table's other columns may be private."""
    header = {
        "name": corpus.name,
        "options": read_options_to_json(corpus.options),
        "vocabulary": list(corpus.vocabulary),
        "row_ids": list(corpus.rows.ids),
        "row_cells": packed(corpus.rows.cells if with_cells else ()),
        "row_names": list(corpus.rows.names),
        "known_labels": list(corpus.known_labels),
        "known_marks": dict(corpus.known_marks),
        "stop_words": sorted(corpus.stop_words),
        "groups": dict(corpus.groups),
        "dropped": dict(corpus.dropped),
    }
    arrays: dict[str, NDArray[Any]] = {
        "symbols": corpus.items.symbols,
        "offsets": corpus.items.offsets,
        "documents": corpus.items.documents,
        "edges": corpus.edges,
        "item_counts": corpus.item_counts,
        "known_lines": corpus.known_lines,
        "item_users": corpus.item_users,
        "known_spans": corpus.known_spans,
        "row_text": np.frombuffer(corpus.rows.text.encode(), np.uint8),
        "row_steps": np.diff(corpus.rows.starts, prepend=0).astype(np.int32),  # They pack well.
        "row_lines": np.array(corpus.rows.lines, np.int64),
    }
    return header, arrays | {f"row_{name}": getattr(corpus.rows, name) for name in _ROW_ARRAYS}


def corpus_from_arrays(header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Corpus:
    """The corpus again, with every number checked. Its labels are to be resolved anew."""
    try:
        return _checked_corpus(header, arrays)
    except (KeyError, TypeError, AttributeError, UnicodeError, OptionError) as error:
        raise ModelError(f"the model's data is damaged: {error}") from None


def _checked_corpus(header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Corpus:
    def array(name: str, dtype: Any, length: int | None = None) -> NDArray[Any]:
        found = arrays[name]
        _require(is_vector(found, dtype, length), name)
        return found

    def strings(name: str) -> tuple[str, ...]:
        found = header[name]
        _require(isinstance(found, list) and all(isinstance(text, str) for text in found), name)
        return tuple(found)

    vocabulary, labels = strings("vocabulary"), strings("known_labels")
    _require(vocabulary[:1] == ("",) and len(set(vocabulary)) == len(vocabulary), "vocabulary")
    symbols, offsets = array("symbols", np.int32), array("offsets", np.int64)
    _require(within(symbols, 0, len(vocabulary)), "symbols")
    lengths = np.diff(offsets)
    _require(divides(offsets, len(symbols)) and within(lengths - 1, 0, MAX_ITEM), "offsets")
    documents = array("documents", np.int32, len(lengths))
    _require(within(documents, 0, len(lengths)), "documents")
    edges = array("edges", np.int8, len(symbols))
    _require(within(edges, 0, JOINED + 1), "edges")
    groups = dict(header["groups"].items())
    _require(all(type(d) is int and 0 <= d < len(lengths) for d in groups.values()), "groups")

    spans = array("known_spans", KNOWN_SPAN)
    _require(
        within(spans["item"], 0, len(lengths))
        and (np.diff(spans["item"]) >= 0).all()
        and within(spans["label"], 0, len(labels))
        and within(spans["exact"], 0, KEPT_WHOLE + 1)
        and within(spans["start"], 0, spans["end"])
        and (spans["end"] <= lengths[spans["item"]]).all(),
        "known_spans",
    )
    table = header.get("row_cells", [])
    _require(all(list(map(type, row)) == [str] * len(table[0]) for row in table), "row_cells")
    row_arrays: Any = {name: array(f"row_{name}", dtype) for name, dtype in _ROW_ARRAYS.items()}
    rows = Rows(
        text=array("row_text", np.uint8).tobytes().decode(),
        starts=array("row_steps", np.int32).cumsum(dtype=np.int64),
        lines=array("row_lines", np.int64).tolist(),
        names=strings("row_names"),
        cells=unpacked(table),
        ids=strings("row_ids") if "row_ids" in header else (),
        **row_arrays,
    )
    _require(_rows_fit(rows, lengths), "rows")
    dropped = {kind: int(count) for kind, count in header["dropped"].items()}
    has_users = "item_users" in arrays  # Formats 1 and 2 lack them.
    corpus = Corpus(
        str(header["name"]),
        read_options_from_json(header["options"]),
        vocabulary,
        make_items(symbols, lengths, documents, edges),
        rows,
        array("item_counts", np.int64, len(lengths)),
        array("known_lines", np.int32, len(lengths)),
        array("item_users", np.int32, len(lengths)) if has_users else np.zeros(0, np.int32),
        spans,
        labels,
        frozenset(strings("stop_words")),
        groups,
        dropped=dropped,
        known_marks={item: _marks(each) for item, each in header.get("known_marks", {}).items()},
    )
    return corpus if has_users else with_item_users(corpus)


def _marks(saved: Any) -> Marks:
    _require(all(len(pair) == 2 for pair in saved), "known_marks")
    marks = [(position, mark) for position, mark in saved]
    _require(all(type(at) is int and 0 < at < MAX_ITEM for at, _ in marks), "known_marks")
    _require(all(mark in tuple(MARKS) for _, mark in marks), "known_marks")
    return marks


def read_options_to_json(options: ReadOptions) -> dict[str, Any]:
    rules = {name: list(part) for name, part in vars(options.rules).items()}
    plain = replace(options, rules=DictionaryRules())
    return asdict(plain) | {"letters": list(options.letters), "rules": rules}


def read_options_from_json(saved: Mapping[str, Any]) -> ReadOptions:
    given = {entry.name: saved.get(entry.name, entry.default) for entry in fields(ReadOptions)}
    pattern, letters = given.pop("token_pattern"), given.pop("letters")
    _require(pattern is None or isinstance(pattern, str), "token_pattern")
    _require(all(isinstance(letter, str) and letter for letter in letters), "letters")
    del given["rules"]
    rules = _dictionary_rules(saved.get("rules", {}))
    return ReadOptions(
        token_pattern=pattern, letters=tuple(letters), rules=rules, **check_options(given)
    )


def _dictionary_rules(saved: Mapping[str, Any]) -> DictionaryRules:
    rules = DictionaryRules(**{name: tuple(part) for name, part in saved.items()})
    texts = (*rules.spellings, *rules.outputs, *rules.whole, *rules.forbidden)
    _require(all(isinstance(text, str) and text for text in texts), "dictionary")
    _require(all(type(cut) is int and 0 < cut < MAX_ITEM for cut in rules.cuts), "dictionary")
    _require(len(rules.cuts) == len(rules.forbidden), "dictionary")
    return rules


def _rows_fit(rows: Rows, item_lengths: NDArray[np.int64]) -> bool:
    return (
        len(rows.starts) == len(rows.analysed)
        and len(rows.offsets) == len(rows.item_offsets) == len(rows.lines) + 1
        and {len(rows.names), len(rows.ids), len(rows.cells)} <= {0, len(rows.lines)}
        and len(rows.text_offsets) == len(rows.offsets)
        and "\0" not in rows.text
        and within(rows.starts, 0, len(rows.text))
        and within(np.diff(rows.starts), 0, len(rows.text))
        and np.array_equal(rows.starts.searchsorted(rows.text_offsets), rows.offsets)
        and within(rows.after_spaces, 0, len(rows.starts))
        and within(rows.items, 0, len(item_lengths))
        and divides(rows.item_offsets, len(rows.items))
        and np.array_equal(
            part_sums(rows.analysed, rows.offsets),
            part_sums(item_lengths[rows.items], rows.item_offsets),
        )
    )
