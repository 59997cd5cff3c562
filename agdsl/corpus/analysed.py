"""Reading analyses back, in the formats `plain`, `labelled` and `jsonl`."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import regex

from agdsl.corpus.columns import json_object
from agdsl.corpus.tokens import normalise, without_spaces
from agdsl.errors import DataError

_SAMPLE_ROWS = 200  # How many rows decide a file's format.
_IS_JSON = regex.compile(r'\s*\{\s*"\w+"\s*:').match
_UNIT = regex.compile(r"(?:\\.?|\S)+")
_LABELLED_UNIT = regex.compile(r"((?:\\.?|[^/])+)((?:/[^/]+)*)")
_SYMBOL = regex.compile(r"(?:\\.?|[^_])+")
_ESCAPE = regex.compile(r"\\([\\/_ ])")
_LABEL = r"(?<=[^\s\\](?:\\\\)*|\\\\)/{}[\w.#'-]*(?:[\[<]\S*[\]>])?(?=\s|$|, )"
_HAS_LABEL = regex.compile(_LABEL.format(r"[\p{L}--\p{Ll}]"), regex.V1).search
_MAY_HAVE_LABEL = regex.compile(_LABEL.format(r"\p{L}")).search


class Unit(NamedTuple):
    symbols: tuple[str, ...]  # Under `tokens chars`, text may stand for several.
    labels: tuple[str, ...] = ()  # Outermost first.

    @property
    def text(self) -> str:
        return "".join(self.symbols).replace(" ", "")


class AnalysedRow(NamedTuple):
    line: int
    analyses: list[list[Unit]]  # A word list may give alternatives.
    labelled: bool = False  # Its format has labels, even if it has none.
    # From `jsonl` only, with spans as (label, start, end).
    symbols: Sequence[str] | None = None
    spans: Sequence[tuple[str, int, int]] = ()

    @property
    def units(self) -> list[Unit]:
        return self.analyses[0]

    @property
    def text(self) -> str:
        symbols = [symbol for unit in self.analyses[0] for symbol in unit.symbols]
        return normalise("".join(symbols).replace(" ", ""))


class AnalysedFile(NamedTuple):
    name: str
    rows: list[AnalysedRow]  # Blank ones too.
    is_word_list: bool = False

    @property
    def filled(self) -> list[AnalysedRow]:
        return [row for row in self.rows if row.analyses[0]]


def parse_analyses(
    name: str,
    lines: Sequence[str],
    words: bool,
    labelled: bool | None = None,
    word_list: bool | None = None,
) -> AnalysedFile:
    """With `words`, `_` joins symbols. What is None, the rows themselves show."""
    lines = [normalise(line) for line in lines]
    sample = [line.strip() for line in lines[: 10 * _SAMPLE_ROWS] if line.strip()][:_SAMPLE_ROWS]
    if labelled is None and sample and _IS_JSON(sample[0]):
        rows = [_json_row(line, name, n, words) for n, line in enumerate(lines, 1)]
        return AnalysedFile(name, rows)
    if labelled is None:
        labelled = 2 * sum(bool(_MAY_HAVE_LABEL(line)) for line in sample) > len(sample)
    units = _unit_reader(words, labelled)
    separator = _head_separator(sample, units) if word_list is None else "\t" * word_list or None
    if separator is None:
        rows = [AnalysedRow(n, [units(line)], labelled) for n, line in enumerate(lines, 1)]
        return AnalysedFile(name, rows)
    rows = []
    for number, line in enumerate(lines, 1):
        if not line.strip(separator + " "):
            rows.append(AnalysedRow(number, [[]], labelled))
        elif analyses := _word_analyses(line, separator, units):
            rows.append(AnalysedRow(number, analyses, labelled))
        else:
            hint = "; if this line is a header, delete it" if line.strip() == sample[0] else ""
            if "@@" in line:
                hint = "; if it was written with --separator, give that again"
            raise DataError(
                f"{name}:{number}: {line.strip()[:80]!r} is not a word, then units that spell"
                f" it, as in 'walking{separator.replace(chr(9), '<TAB>')}walk ing'{hint}"
            )
    if not words and all(len(row.units) <= 1 for row in rows):
        _refuse_swapped_columns(name, lines, separator)
    return AnalysedFile(name, rows, is_word_list=True)


def _refuse_swapped_columns(name: str, lines: Sequence[str], separator: str) -> None:
    """`walk ing<TAB>walking` would read as a word that is not cut."""
    for number, line in enumerate(lines, 1):
        if len(line.strip().partition(separator)[0].split()) > 1:
            raise DataError(
                f"{name}:{number}: in {line.strip()[:80]!r} the units come before the word;"
                " put the column of the words first"
            )


def has_labels(lines: Sequence[str]) -> bool:
    """Whether any unit ends as if in a nonterminal's name."""
    return any("/" in line and not _IS_JSON(line) and _HAS_LABEL(line) for line in lines)


def _unit_reader(words: bool, labelled: bool) -> Callable[[str], list[Unit]]:
    units: dict[str, Unit] = {}  # Most units recur, and rows can share them.

    def unit(written: str) -> Unit:
        text, labels = written, ""
        if labelled and (match := _LABELLED_UNIT.fullmatch(written)):
            text, labels = match.groups()
        symbols = (_SYMBOL.findall(text) if words else None) or [text]
        if (words or labelled) and "\\" in text:
            symbols = [_ESCAPE.sub(r"\1", symbol) for symbol in symbols]
        units[written] = Unit(tuple(symbols), tuple(labels.split("/")[1:]))
        return units[written]

    def read(text: str) -> list[Unit]:
        parts = _UNIT.findall(text) if words and "\\ " in text else text.split()
        return [units.get(part) or unit(part) for part in parts]

    return read


def _head_separator(sample: list[str], units: Callable[[str], list[Unit]]) -> str | None:
    """What follows the word in a word list's rows; None if the rows are not a word list's."""
    for separator in "\t,; ":
        spelled = [found for line in sample if (found := _word_analyses(line, separator, units))]
        # `bye bye` alone is an utterance.
        sure = separator != " " or any(len(analyses[0]) > 1 for analyses in spelled)
        if sure and spelled and 2 * len(spelled) >= len(sample):
            return separator
    return "\t" if sample and all(line.count("\t") == 1 for line in sample) else None


def _word_analyses(
    line: str, separator: str, units: Callable[[str], list[Unit]]
) -> list[list[Unit]] | None:
    head, _, rest = line.strip().partition(separator)
    cell = rest.partition(separator)[0] if separator != " " else rest  # Without later columns.
    readings = [(head, rest), (head, cell)]
    if rest.startswith('"') and rest.count('"') > 1:  # As a spreadsheet quotes its cells.
        readings.insert(0, (head.strip('"'), rest[1:].partition('"')[0]))
    for written, text in readings:
        word = without_spaces(written)
        # A comma may also be a morph, so the whole is tried first.
        for texts in ([text], regex.split(r",\s*", text)):
            analyses = [units(text) for text in texts]
            if word and all(AnalysedRow(0, [found]).text == word for found in analyses):
                return analyses
    return None


def _json_row(line: str, name: str, number: int, words: bool) -> AnalysedRow:
    if not line.strip():
        return AnalysedRow(number, [[]])
    place = f"{name}:{number}"
    record = json_object(line, place)
    symbols = record.get("symbols")
    if not isinstance(symbols, list) or not all(isinstance(s, str) and s for s in symbols):
        raise DataError(f'{place}: a row needs "symbols", a list of strings')
    symbols = [normalise(symbol) for symbol in symbols]
    written = record.get("spans", [])
    spans = [_json_span(span, len(symbols), place) for span in _listed(written)]
    spans.sort(key=lambda span: (span[1], -span[2]))
    cuts = sorted({0, len(symbols), *(edge for span in spans for edge in span[1:])})
    units, following = [], spans[::-1]
    enclosing: list[tuple[str, int, int]] = []
    for start, end in zip(cuts, cuts[1:], strict=False):
        enclosing = [span for span in enclosing if span[2] > start]
        while following and following[-1][1] == start:
            if enclosing and following[-1][2] > enclosing[-1][2]:
                raise DataError(f"{place}: the spans {enclosing[-1]} and {following[-1]} cross")
            enclosing.append(following.pop())
        if shown := tuple(symbol for symbol in symbols[start:end] if not symbol.isspace()):
            labels = tuple(span[0] for span in enclosing)
            units.append(Unit(shown if words else ("".join(shown),), labels))
    return AnalysedRow(number, [units], True, symbols, spans)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _json_span(span: Any, length: int, place: str) -> tuple[str, int, int]:
    match span:
        case [str(label), int(start), int(end), *_] if 0 <= start < end <= length:
            return label.replace(" ", ""), start, end
    raise DataError(
        f'{place}: a span is ["Label", start, end] with 0 <= start < end <= {length},'
        f" not {span!r:.60}"
    )
