"""What became of the data: what was read and dropped, and whether enough is left."""

from collections import Counter

import numpy as np
import regex

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.items import GAP
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.symbols.scripts import UNSEGMENTED
from agdsl.corpus.symbols.stop_words import found_stop_words
from agdsl.corpus.symbols.tokens import lowered, without_spaces
from agdsl.errors import DataError

_SAMPLE_CHARACTERS, _FEWEST_UNSEGMENTED, _SHOWN_MARKS = 20_000, 50, 8
_UNSEGMENTED = regex.compile(UNSEGMENTED).findall


class TooLittleLeft(DataError):
    pass


def refuse_unsegmented(name: str, text: str, options: ReadOptions) -> None:
    if options.tokenizer.documents and not options.token_pattern and not text.isascii():
        sample = text[:_SAMPLE_CHARACTERS]
        runs = _UNSEGMENTED(sample)
        if sum(map(len, runs)) > max(len(sample) / 3, _FEWEST_UNSEGMENTED):
            raise DataError(
                f"{name}: this text has no spaces between its words, as in {runs[0][:20]!r}."
                " Segment it first, for instance with `agc run wordseg/text`"
            )


def require_most_kept(corpus: Corpus) -> None:
    filled, emptied = _filled_and_emptied(corpus)
    if not filled:
        raise DataError(f"{corpus.name}: there is nothing to analyse: it is empty")
    if 2 * emptied > filled and (corpus.options.input != "text" or emptied == filled):
        scope = "there is nothing to analyse"
        if emptied < filled:
            scope = f"{emptied:,} of its {filled:,} rows have nothing to analyse"
        raise TooLittleLeft(
            f"{corpus.name}: {scope}: no words, or only stop words and words rarer than"
            f" --min-count {corpus.options.min_count}" + _dropped(corpus, " (dropped: {})")
        )


def account(corpus: Corpus) -> str:
    """A line on what was read and what was dropped."""
    rows, options = corpus.rows, corpus.options
    filled, emptied = _filled_and_emptied(corpus)
    read = f"Read {_counted(len(rows), 'file' if rows.names else 'row')}"
    if filled < len(rows):
        read += f" ({len(rows) - filled:,} blank)"
    if options.column is not None:
        read += f" of column {options.column!r}"
    if corpus.groups:
        read += f" in {_counted(len(corpus.groups), 'group')}"
    if options.tokens == "phones":
        read += " of phones between spaces"
    if options.language is not None:
        read += f" in language {options.language}"
    if options.distinct:
        distinct = len(np.unique(rows.items))
        read += f": {_counted(len(rows.items), 'word')}, {distinct:,} distinct"
    parts = [read, _dropped(corpus, "dropped {}"), _found_stop_words(corpus)]
    if options.stop_words and corpus.stop_words and "stop word" not in corpus.dropped:
        parts.append(f"none of the {_counted(len(corpus.stop_words), 'stop word')} was dropped")
    if options.letters and not corpus.tokenizer.spaced:
        used = set(map(lowered, options.letters)).intersection(map(lowered, corpus.vocabulary))
        parts.append(f"{len(used):,} of {_counted(len(options.letters), 'letter')} occur")
    if gaps := int(np.count_nonzero(corpus.items.symbols == GAP)):
        parts.append(f"{_counted(gaps, 'rare symbol')} became Gap")
    if options.input == "text":
        parts.append(_outside_words(corpus))
    elif emptied:
        parts.append(f"{_counted(emptied, 'row')} had nothing to analyse")
    return "; ".join(filter(None, parts)) + "."


def stream_account(sample: Corpus) -> str:
    """What a stream's sample settled for all its documents. It is empty for other data."""
    if not sample.tokenizer.documents or sample.options.stop_words:
        return ""
    parts = [f"Reading in language {sample.options.language or 'en'}", _found_stop_words(sample)]
    return "; ".join(filter(None, parts)) + "."


def _found_stop_words(corpus: Corpus) -> str:
    found = found_stop_words(corpus.options, corpus.stop_words)
    if not found:
        return ""
    return (
        f"took {' '.join(found)} for stop words too, since they are so common"
        " (--stop-words names a list that is used as it is)"
    )


def _filled_and_emptied(corpus: Corpus) -> tuple[int, int]:
    filled = np.count_nonzero(np.diff(corpus.rows.offsets))
    return int(filled), int(filled - np.count_nonzero(np.diff(corpus.rows.item_offsets)))


def _dropped(corpus: Corpus, template: str) -> str:
    counts = ", ".join(_counted(count, kind) for kind, count in corpus.dropped.items())
    return template.format(counts) if counts else ""


def _outside_words(corpus: Corpus) -> str:
    rows = corpus.rows
    marks = Counter(map(rows.text.__getitem__, rows.starts[~rows.analysed].tolist()))
    marks = Counter({mark: count for mark, count in marks.items() if without_spaces(mark)})
    if not marks:
        return ""
    commonest = " ".join(mark for mark, _ in marks.most_common(_SHOWN_MARKS))
    return (
        f"left {marks.total():,} marks and numbers outside words, led by {commonest}"
        " (--letters names any that are letters)"
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
