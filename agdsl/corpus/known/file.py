"""Reading the file of known analyses against all the data. `constraints.py` applies them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import regex

from agdsl.corpus.annotations.analysed import AnalysedFile, composed, spelled
from agdsl.corpus.annotations.data import Data
from agdsl.corpus.annotations.file import AnnotationFile
from agdsl.corpus.annotations.plain import misspelling
from agdsl.corpus.annotations.table import read_annotations
from agdsl.corpus.annotations.trees import are_trees
from agdsl.corpus.building import without_tags
from agdsl.corpus.known.levels import Levels, as_word_list, with_words_of
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.rows import (
    HeldRows,
    RowBlock,
    Source,
    StoredRows,
    merged,
    row_blocks,
    source_name,
)
from agdsl.corpus.symbols.scripts import text_word
from agdsl.errors import DataError
from agdsl.garbage import collector_paused
from agdsl.text import name_of, read_lines


class KnownFile(NamedTuple):
    analyses: AnalysedFile  # Of the data's items, though the file may have whole sentences.
    is_interlinear: bool  # As the file had them.


class AnnotatedRows(HeldRows):
    """Rows with their known analyses. They may be a part of the rows that those were read for."""

    def __init__(self, name: str, block: RowBlock, known: KnownFile) -> None:
        super().__init__(name, [block])
        self.known = known


def held(source: Source, options: ReadOptions) -> StoredRows:
    """The rows in memory, where they can be read twice."""
    if isinstance(source, AnnotatedRows):
        return source
    return HeldRows(source_name(source), [merged(row_blocks(source, options))])


def annotated(
    source: Source, options: ReadOptions, takes_labels: bool, levels: Levels
) -> AnnotatedRows:
    """The rows with the analyses of `options.known`, unless they have theirs already."""
    rows = held(source, options)
    if isinstance(rows, AnnotatedRows):
        return rows
    known = read_known(rows, options, takes_labels, levels)
    return AnnotatedRows(rows.name, merged(rows.blocks()), known)


def row_texts(block: RowBlock, options: ReadOptions) -> Iterator[str]:
    for row in without_tags(block, options).rows:
        yield row if isinstance(row, str) else " ".join(row)


def data_of(rows: StoredRows, options: ReadOptions) -> Data:
    def texts() -> Iterable[str]:
        return chain.from_iterable(row_texts(block, options) for block in rows.blocks())

    return Data(texts, word_finder(options))


def word_finder(options: ReadOptions) -> Callable[[str], list[str]] | None:
    """None unless the items are the words of running text."""
    return regex.compile(text_word(options.letters)).findall if options.input == "text" else None


def items_of(rows: Iterable[str], options: ReadOptions) -> Iterable[str]:
    find_words = word_finder(options)
    return chain.from_iterable(map(find_words, rows)) if find_words else rows


def item_key(text: str, options: ReadOptions) -> str:
    """What an item and its analysis have alike, however each is spaced or folded."""
    return options.tokenizer.fold(composed(spelled(text)))


@collector_paused()
def read_known(
    rows: StoredRows, options: ReadOptions, takes_labels: bool, levels: Levels
) -> KnownFile:
    """`rows` are all the data's: they show which marks are letters, and what line N labels."""
    assert options.known
    file = AnnotationFile(
        name_of(options.known),
        read_lines(options.known, options.encoding),
        data_of(rows, options),
        format=options.known_format,
        tiers=options.tiers,
        tokens=options.tokens,
        lists_words=options.distinct,
        takes_labels=takes_labels,
        expects_interlinear=levels.interlinear and (levels.morphs or options.input == "text"),
    )
    if are_trees(file):
        raise DataError(
            f"{file.name}: these are bracketed trees, which --known does not take; to estimate a"
            " grammar from them, give them as the data, with --trees"
        )
    read = read_annotations(file)
    if read.misspelled:
        raise misspelling(read, file.lines)
    analyses = with_words_of(file.data, read) if options.input == "text" else read
    if options.distinct and any(row.words for row in analyses.rows):
        analyses = as_word_list(analyses, options)
    if not analyses.filled:
        cause = f"; {analyses.note}" if analyses.note else ""
        raise DataError(f"{file.name}: there are no analyses in this file{cause}")
    if options.input == "text":
        _require_words(analyses, options)
    if not (analyses.labelled or analyses.is_word_list or analyses.interlinear or file.format):
        _require_analyses(analyses, file)
    return KnownFile(analyses, read.interlinear)


def _require_words(analyses: AnalysedFile, options: ReadOptions) -> None:
    is_word = regex.compile(text_word(options.letters)).fullmatch
    for row in analyses.filled:
        if not is_word(composed(row.text)):
            raise DataError(
                f"{analyses.name}:{row.line}: for running text, list one word to a line, or whole"
                " rows of the text"
            )


def _require_analyses(analyses: AnalysedFile, file: AnnotationFile) -> None:
    """An analysis of an item that the data lacks is worth having, but not a line of junk."""
    rows, items = analyses.filled, file.data.items
    unmatched = [row for row in rows if row.text not in items]
    marks = regex.findall(r"[\p{P}\p{S}]", "".join({*"".join(row.text for row in unmatched)}))
    foreign = set(marks) - items.characters
    idle = [row for row in unmatched if len(row.cuts) == 2 or not foreign.isdisjoint(row.text)]
    if 2 * len(idle) > len(rows):
        line = idle[0].line
        raise DataError(
            f"{file.place(line)}: {file.lines[line - 1].strip()[:60]!r} matches no item"
            f" of the data and shows no analysis, like {len(idle):,} of the file's"
            f" {len(rows):,} lines; put a space at each boundary, as in 'walk ing'"
        )
