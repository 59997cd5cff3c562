"""Word lists: `word`, `count word` or `word count`, one layout throughout."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from agdsl.corpus.tokens import normalise
from agdsl.errors import DataError

MAX_WORD_LINE = 1000  # Characters.

_SAMPLE_LINES = 200  # How many lines decide the layout.
_NUMBER = r"\d+(?:[.,'’]\d+|[\xa0\u202f]\d{3})*(?:[eE][-+]?\d+)?"
_COUNT = rf'(?:{_NUMBER}|"{_NUMBER}")'
_IS_NUMERIC = re.compile(rf"(?:{_COUNT}(?!\d)|[\s,;])*+").fullmatch
_IS_HEADING = re.compile(
    r"(?:word|word[ _-]?form|word[ _-]?list|form|token|type|lemma|term|item|text|headword)s?"
    r"|entry|wort|wörter|mots?|palabras?|palavras?|parola|woord|слово|kelime|词|単語",
    re.IGNORECASE,
).fullmatch
_IS_TOTAL = re.compile(
    r"(?:Grand ?)?(?:Total|TOTAL)s?:?|Gesamt|Summe|Totale|Итого|合计|合計"
).fullmatch


class _Layout(NamedTuple):
    name: str
    pattern: re.Pattern[str]  # Its one group is the word.


_PADDED = _Layout("word", re.compile(r"[,;]*([^\s,;]+)[,;]*"))  # A spreadsheet's empty columns.


def _counted_layouts(spaces: bool) -> list[_Layout]:
    layouts = []
    for separator in (";", " ", ","):  # Commas last, since a count may hold them.
        between = r"\s+" if separator == " " else rf"\s*{separator}\s*"
        banned = (r"\t" if spaces else r"\s") + separator.strip()
        word = rf'("(?:[^"\s]|"")+"|[^{banned}]+?)'
        padding = rf"[\s{separator}]*"
        layouts += [
            _Layout(
                f"count{separator}word", re.compile(padding + _COUNT + between + word + padding)
            ),
            _Layout(
                f"word{separator}count", re.compile(padding + word + between + _COUNT + padding)
            ),
        ]
    return layouts


class WordList:
    """Takes the words from a list's lines, a block at a time."""

    def __init__(self, name: str, spaces: bool, may_have_header: bool) -> None:
        """With `spaces`, a word may hold spaces, as between its phones."""
        self.name = name
        self.may_have_header = may_have_header
        self.counted = _counted_layouts(spaces)
        self.alone = _Layout("word", re.compile(r"([^\t]+)" if spaces else r"(\S+)"))
        self.layout: _Layout | None = None

    def words(self, lines: Sequence[str], numbers: Sequence[int]) -> list[str]:
        numbered = [(n, normalise(line).strip()) for n, line in zip(numbers, lines, strict=True)]
        for number, line in numbered:
            if len(line) > MAX_WORD_LINE:
                raise DataError(
                    f"{self.name}:{number}: a word list's line may have {MAX_WORD_LINE:,}"
                    " characters at most; use --input text for running text"
                )
        if self.layout is None:
            filled = [entry for entry in numbered if _filled(entry[1])][:_SAMPLE_LINES]
            if not filled:
                return [line for _, line in numbered]
            self.layout = self._choose_layout([line for _, line in filled])
            if self.may_have_header and len(filled) > 1:
                self._refuse_header(self.layout, *filled[0])
        words = []
        for number, line in numbered:
            word = self._word(self.layout, line)
            if word is None and _filled(line):
                raise DataError(
                    f"{self.name}:{number}: {line[:60]!r} breaks the layout `{self.layout.name}`;"
                    " a word list has one layout throughout: `word`, `count word` or `word count`."
                    " Use --column for a table with a header, or --input text for running text"
                )
            words.append(word or "")
        return words

    def counts(self, lines: Sequence[object], words: Sequence[str]) -> list[float]:
        if not self.has_counts:
            return [0.0] * len(lines)
        assert self.layout is not None
        end = 0 if self.layout.name.startswith("count") else -1
        numbers = [re.findall(_NUMBER, str(line)) or ["0"] for line in lines]
        return [float(re.sub(r"\D", "", found[end])[:15]) for found in numbers]

    @property
    def has_counts(self) -> bool:
        return self.layout in self.counted

    def _word(self, layout: _Layout, line: str) -> str | None:
        match = layout.pattern.fullmatch(line)
        if match is None or (layout.name == "word" and self._counted_layout(line)):
            return None
        return _unquoted(match[1])

    def _counted_layout(self, line: str) -> _Layout | None:
        """The one that a line clearly has. `12 1990` could have either."""
        if line.isalpha() or _IS_NUMERIC(line):
            return None
        for layout in self.counted:
            # In `walk, 12` the comma is between the columns, not at the end of the word.
            if (match := layout.pattern.fullmatch(line)) and match[1] == match[1].strip(",;"):
                return layout
        return None

    def _choose_layout(self, lines: list[str]) -> _Layout:
        votes = Counter(
            self._counted_layout(line) or (self.alone if line == line.strip(",;") else _PADDED)
            for line in lines
            if not _IS_NUMERIC(line)
        )
        if votes:
            return votes.most_common(1)[0][0]
        return next((kind for kind in self.counted if kind.pattern.fullmatch(lines[0])), self.alone)

    def _refuse_header(self, layout: _Layout, number: int, line: str) -> None:
        place, word = f"{self.name}:{number}", self._word(layout, line)
        columns = layout.name == "word" and re.search(r"[^\d,;][,;]+[^,;]", line)
        if word is None or columns:
            raise DataError(
                f"{place}: {line[:60]!r} does not have the layout `{layout.name}`. If it is a"
                " header, name the column of the words with --column, or delete the line"
            )
        if layout.name == "word" and _IS_HEADING(word):
            raise DataError(
                f"{place}: {word!r} looks like a header. If it is, pass --column {word};"
                " if it is a word, move it down the list"
            )


def refuse_total(place: str, last_word: str) -> None:
    if _IS_TOTAL(last_word.strip()):
        raise DataError(
            f"{place}: {last_word.strip()!r} looks like a spreadsheet's row of totals. If it is,"
            " delete it; if it is a word, move it up the list"
        )


def _filled(line: str) -> bool:
    return bool(line.strip(',; \t"'))


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 2 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if quoted else cell
