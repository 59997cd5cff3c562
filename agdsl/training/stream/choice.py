"""Whether a run streams, when no method is named."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import regex

from agdsl.compiler.back.sets import simple_sets
from agdsl.compiler.front.expanded import ExpandedGrammar, Substrings
from agdsl.corpus.known.file import AnnotatedRows
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.rows import HeldRows, RowBlock, Source, row_blocks, source_name
from agdsl.corpus.symbols.scripts import text_word
from agdsl.corpus.users import SEVERAL
from agdsl.options import Options, asks_for, resolve_options
from agdsl.text import STDIN
from agdsl.training.setup import check_sources
from agdsl.training.trainers.methods import UNUSED_BY_STREAM

MOST_EXACT_SYMBOLS = 5_000_000


def choose_method(
    grammar: ExpandedGrammar, data: Source, given: Mapping[str, Any]
) -> tuple[bool, Source]:
    """Whether to stream; and the data, since looking at it may have used up a pipe."""
    options = resolve_options(given, grammar.settings, grammar.learns)
    if options.method != "mh" or "method" in given or "method" in grammar.settings:
        return options.method == "stream", data
    is_path = isinstance(data, str | os.PathLike)
    if options.converge or _needs_whole_data(grammar, given) or (is_path and _is_small_file(data)):
        return False, data
    check_sources(data, options)
    reading = plain_reading(grammar, options)
    blocks, held, symbols = iter(row_blocks(data, reading)), [], 0
    sampled = DistinctWords(reading) if reading.distinct else None
    for block in blocks:
        held.append(block)
        for row in (sampled(block) if sampled else block).rows:
            if isinstance(row, str):
                row = row.split() if reading.tokenizer.spaced else row.replace(" ", "")
            symbols += len(row)
        if symbols > MOST_EXACT_SYMBOLS:
            return True, _rest_of(data, chain(_drained(held), blocks))
    return False, _rest_of(data, held)


def _rest_of(data: Source, blocks: Iterable[RowBlock]) -> Source:
    return data if isinstance(data, AnnotatedRows) else HeldRows(source_name(data), blocks)


def plain_reading(grammar: ExpandedGrammar, options: Options) -> ReadOptions:
    """Enough to find the rows. It opens no file, since one may be a pipe."""
    options = replace(options, letters=None)
    return ReadOptions.of(options, grammar.input, grammar.tokens, grammar.token_pattern)


class DistinctWords:
    """Gives the words of each block that no earlier block had, one to a row."""

    def __init__(self, reading: ReadOptions) -> None:
        self._find = regex.compile(text_word(reading.letters)).findall
        self._reading, self._users = reading, dict[int, int]()  # By the hash of each word.

    def __call__(self, block: RowBlock) -> RowBlock:
        words, lines = [], []
        for row, line, user in zip(block.rows, block.lines, block.users.tolist(), strict=True):
            text = row if isinstance(row, str) else " ".join(row)
            for word in self._find(text) if self._reading.input == "text" else [row]:
                if (key := self._key(word)) not in self._users:
                    self._users[key] = user
                    words.append(word)
                    lines.append(line)
                elif self._users[key] != user:
                    self._users[key] = SEVERAL
        return RowBlock(words, lines)

    def with_users(self, words: RowBlock) -> RowBlock:
        """For words that it gave, once it has seen all the rows."""
        return words._replace(origins=[self._users[self._key(word)] for word in words.rows])

    def _key(self, word: object) -> int:
        return hash(str(word).lower() if self._reading.lowercase else str(word))


def _needs_whole_data(grammar: ExpandedGrammar, given: Mapping[str, Any]) -> bool:
    asked = any(asks_for(given, name) for name in (*UNUSED_BY_STREAM, "trees", "group", "from_"))
    return asked or any(isinstance(each, Substrings) for each in simple_sets(grammar))


def _is_small_file(path: Any) -> bool:
    """Even gzip seldom packs text into less than a hundredth."""
    return (
        path != STDIN and os.path.isfile(path) and os.stat(path).st_size < MOST_EXACT_SYMBOLS / 100
    )


def _drained(blocks: list[RowBlock]) -> Iterator[RowBlock]:
    while blocks:
        yield blocks.pop(0)
