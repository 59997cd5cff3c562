"""A table with a column of words, and perhaps one of counts. Tags and glosses are passed over."""

import re
from collections import Counter
from collections.abc import Sequence

from agdsl.counts import NUMBER
from agdsl.errors import DataError
from agdsl.language.files import literal_of
from agdsl.model.dictionary.formats.file import (
    COUNT,
    SAMPLE_LINES,
    DictionaryFile,
    Entry,
    unquoted,
)
from agdsl.model.dictionary.formats.jieba import parts_of
from agdsl.model.dictionary.formats.tools import credits_icu, is_icu

_WORD_COLUMNS = (
    "word",
    "entry",
    "headword",
    "lexeme",
    "lemma",
    "form",
    "morph",
    "morpheme",
    "term",
)
_COUNT_COLUMNS = ("count", "frequency", "freq", "n")
_ENDS_IN_COUNT = re.compile(rf"[^\s,;] +{NUMBER}$").search  # As `walk 1,200` does.
_HAS_COLON_AND_COUNT = re.compile(rf"[^\d:]+: ?{NUMBER}").fullmatch
_TAG = re.compile(r"[a-z]{1,2}|nr[12t]|nrfg|eng")  # A part of speech, as jieba writes it.
_IS_FIGURE = re.compile(rf"[-+]?{COUNT}(?: (?:{_TAG.pattern}))?").fullmatch


def _cells(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return [cell.strip() for cell in line.split(delimiter)]
    delimiter = re.escape(delimiter)
    quoted = r'"(?:[^"\\]|\\.|"")*"'
    cell = rf"(?:^|{delimiter}) *({quoted}(?= *(?:{delimiter}|$))|[^{delimiter}]*)"
    return [text.strip() for text in re.findall(cell, line)]


def delimiter_of(file: DictionaryFile) -> str | None:
    if any("\t" in line for line in file.lines.values()):
        return "\t"
    lines = [line for line in file.sample if not _ENDS_IN_COUNT(line)]
    if file.mostly(map(_HAS_COLON_AND_COUNT, lines)):
        return ":"
    for delimiter in ";,|":
        if file.mostly(len(_cells(line, delimiter)) > 1 for line in lines):
            return delimiter
    return None


def is_table(file: DictionaryFile) -> bool:
    return delimiter_of(file) is not None and not (credits_icu(file) and is_icu(file))


def may_be_phrases(file: DictionaryFile, delimiter: str) -> bool:
    """With no counts and no header, a comma may be a part of an entry."""
    rows = [_cells(line, delimiter) for line in file.sample]
    if delimiter == "\t" or all(len(list(filter(None, cells))) < 2 for cells in rows):
        return False
    return not _figure_columns(rows) and not _is_header(_names(rows[0]), ())


def _names(cells: Sequence[str]) -> list[str]:
    return [unquoted(cell).lower() for cell in cells]


def read_table(file: DictionaryFile) -> list[Entry]:
    delimiter = delimiter_of(file) or ","
    rows = {number: _cells(line, delimiter) for number, line in file.lines.items()}
    rows = {number: cells for number, cells in rows.items() if any(cells)}
    header = _names(next(iter(rows.values()), []))
    figures = _figure_columns(list(rows.values())[:SAMPLE_LINES])
    if _is_header(header, figures):
        del rows[min(rows)]
    else:
        header = []
    word, count = _columns(file, header, figures, list(rows.values()))
    if delimiter == "\t" and count is None and not header:
        _refuse_counts_beside_words(file, rows)
    entries = {}
    for number, cells in rows.items():
        text, cell = (cells[n] if n is not None and n < len(cells) else "" for n in (word, count))
        cell = unquoted(cell).partition(" ")[0] if _IS_FIGURE(cell) else unquoted(cell)
        if delimiter == "\t" and len(cells) == 1:  # A space may stand for the tab.
            line = parts_of(cells[0])
            if line.is_sure:
                text, cell = line.word, line.uses
            elif line.uses and count is not None:
                raise file.fault(
                    number, "has a space where others have a tab; use a tab, or quotes"
                )
        # A spreadsheet doubles a quote, and a list for `file()` puts a backslash before it.
        entries[number] = unquoted(text) if '""' in text else literal_of(text), cell
    return file.entries(entries)


def _refuse_counts_beside_words(file: DictionaryFile, rows: dict[int, list[str]]) -> None:
    """`fox 30<TAB>n` may be jieba's line. One `Area 51<TAB>PLACE` among others is an entry."""
    numbered = [n for n, cells in rows.items() if len(cells) > 1 and parts_of(cells[0]).uses]
    for number in numbered:
        if _TAG.fullmatch(rows[number][1]) or 2 * len(numbered) > len(rows):
            raise file.fault(
                number,
                "has a word that may end in a count; if so, give --dictionary-format jieba, and"
                " if not, put the word in quotes",
            )


def _figure_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    votes: Counter[int] = Counter()
    for number, cells in enumerate(rows):
        weight = 2 if number else 1  # The first row may be a header.
        for column, cell in enumerate(map(unquoted, cells)):
            if cell:
                votes[column] += weight if _IS_FIGURE(cell) else -weight
    return sorted(column for column, vote in votes.items() if vote > 0)


def _is_header(first: Sequence[str], figures: Sequence[int]) -> bool:
    if 0 in figures and len(first) > 1 and not first[0]:  # The index of pandas or R has no name.
        return True
    if figures:
        return any(first[n] and not _IS_FIGURE(first[n]) for n in figures if n < len(first))
    return len(first) > 1 and not set(first).isdisjoint(_WORD_COLUMNS)


def _columns(
    file: DictionaryFile, header: list[str], figures: list[int], rows: Sequence[Sequence[str]]
) -> tuple[int, int | None]:
    """That of the words, and that of the counts."""
    first = rows[0] if rows else []
    texts = [column for column, cell in enumerate(first) if cell and column not in figures]
    word = next((header.index(name) for name in _WORD_COLUMNS if name in header), None)
    word = next(iter(texts), 0) if word is None else word
    if named := [header.index(name) for name in _COUNT_COLUMNS if name in header]:
        return word, named[0]
    counts = [n for n in figures if n != word and not _numbers_the_rows(rows, n, header)]
    if len(counts) > 1:
        raise DataError(
            f"{file.name}: {len(counts)} columns hold numbers; give the table a header, in which"
            " that of the words is named `word` and that of the counts `count`"
        )
    for n in counts if header else ():
        if any(unquoted(row[n]) == "0" for row in rows if n < len(row)):
            raise DataError(
                f"{file.name}: a count of 0 forbids a word, but this column of numbers may not be"
                " counts; name it `count`, or delete it"
            )
    return word, next(iter(counts), None)


def _numbers_the_rows(rows: Sequence[Sequence[str]], column: int, header: list[str]) -> bool:
    if header[column : column + 1] in (["id"], ["rank"], [""]):
        return True
    cells = [row[column] for row in rows if column < len(row)]
    return len(cells) > 2 and any(
        cells == [str(first + n) for n in range(len(cells))] for first in (0, 1)
    )
