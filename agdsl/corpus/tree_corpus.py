"""A treebank as the data: a row for each tree."""

from dataclasses import replace
from functools import cache

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.reading import read_corpus
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.treebank import Treebank
from agdsl.corpus.symbols.escapes import unescaped
from agdsl.errors import DataError
from agdsl.garbage import collector_paused


@collector_paused()
def treebank_corpus(bank: Treebank, options: ReadOptions) -> Corpus:
    """One row and one item for each tree, of all its leaves."""
    reading = replace(options, input="lines", keep_spaces=False, keep_spaces_at=None)
    spell = cache(lambda leaf: reading.tokenizer.spell(unescaped(leaf)))
    rows = [[symbol for leaf in leaves for symbol in spell(leaf)] for leaves in bank.leaves]
    for row, line in zip(rows, bank.lines, strict=True):
        if not row:
            raise DataError(f"{bank.name}:{line}: this tree's leaves hold no symbol")
    corpus = read_corpus(rows, reading)
    # A model of a word list is given word lists to parse.
    reading = replace(reading, input="wordlist") if options.input == "wordlist" else reading
    rows_at_lines = replace(corpus.rows, lines=bank.lines)
    return replace(corpus, name=bank.name, options=reading, rows=rows_at_lines)
