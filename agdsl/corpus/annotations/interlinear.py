r"""Words with their morphs: `x-tok r-ixoqiil`, or the `\t` and `\m` tiers of glossed text."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import regex

from agdsl.corpus.analysed import AnalysedFile, AnalysedRow, composed, edges_of, spelled
from agdsl.corpus.scripts import text_word
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.tokens import normalise
from agdsl.errors import DataError

_TIER = re.compile(r"\s*\\(\w+)(?:\s+(.*))?")
_TEXT_TIERS, _MORPH_TIERS = ("t", "tx"), ("m", "mb")
_MARK = re.compile(r"(?<=\S)(?<!\\)[-=](?=\S)")  # At the edge of a word, it is a letter.
_ESCAPE = re.compile(r"\\([-=\\])")
_SPACED_MARK = re.compile(r"(?<=\w|')\s+([-=])(?=\S)|(?<=\S)([-=])\s+(?=\S)|\s+([-=])\s+")
_OUTER_PUNCTUATION = regex.compile(r"^[^\w'’]+|[^\w'’]+$")
_NULLS = ("∅", "Ø", "ø", "0")
_SAMPLE_ROWS = 200
_LEAST_MARKED = 0.1  # Of the words. Ordinary text has fewer hyphens.


class Levels(NamedTuple):
    """Those that a grammar's outputs show."""

    morphs: bool = False  # If not, they are words.
    label: str | None = None  # That of the words, if they all have one and morphs inside.
    interlinear: bool = False  # They are printed so, with a space only between words.


def has_tiers(lines: Sequence[str]) -> bool:
    return any(name in _TEXT_TIERS for _, name, _ in _tiers(lines[:_SAMPLE_ROWS]))


def is_interlinear(lines: Sequence[str], texts: Collection[str] | None = None) -> bool:
    """The `texts` are what the lines may spell, and show whether a hyphen is a letter."""
    if has_tiers(lines):
        return True
    rows = [line.split() for line in islice(filter(str.strip, lines), _SAMPLE_ROWS)]
    marked = [row for row in rows if any(map(_MARK.search, row))]
    bare = [["".join(_morphs(word)) for word in row] for row in marked]
    # In `walking walk-ing`, a word comes before its analysis.
    lists = sum(len(row) < 2 or spelled(row[0]) == spelled("".join(row[1:])) for row in bare)
    is_table = any("\t" in line.strip() for line in lines[:_SAMPLE_ROWS])
    if is_table or lists >= 0.9 * len(marked) or regex.search(r"\w[,;/]\w", " ".join(marked[0])):
        return False
    as_marks, as_letters = (
        sum(spelled("".join(row)).lower() in (texts or ()) for row in side)
        for side in (bare, marked)
    )
    if as_marks or as_letters:
        return as_marks >= as_letters
    words = [word for row in rows for word in row]
    hyphenated = sum("-" in text for text in texts or ())
    common = sum(bool(_MARK.search(word)) for word in words) >= _LEAST_MARKED * len(words)
    return common and hyphenated <= _LEAST_MARKED * len(texts or ())


def read_interlinear(name: str, lines: Sequence[str]) -> AnalysedFile:
    lines = list(map(normalise, lines))
    if has_tiers(lines):
        rows = [_glossed_row(*record) for record in _records(name, lines)]
    else:
        rows = [_row(n, list(map(_morphs, line.split()))) for n, line in enumerate(lines, 1)]
    return AnalysedFile(name, rows, interlinear=True, note=_unsplit_note(name, rows))


def _morphs(word: str) -> list[str]:
    parts = _MARK.split(word.replace("\\\\", "\0"))
    return [_ESCAPE.sub(r"\1", part).replace("\0", "\\") for part in parts]


def _row(line: int, words: Sequence[Sequence[str]], unsplit: Collection[int] = ()) -> AnalysedRow:
    """The morphs of the `unsplit` words are not known."""
    morphs, edges = [morph for word in words for morph in word], edges_of(map("".join, words))
    return AnalysedRow(
        line,
        "".join(map(spelled, morphs)),
        sorted(set(edges_of(morphs))),
        words=sorted(set(edges)),
        unsplit=[(edges[word], edges[word + 1]) for word in unsplit],
    )


def _tiers(lines: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """The line, the name and the text of each. A line with no name goes on with the one before."""
    starts = [(n, match) for n, line in enumerate(lines) if (match := _TIER.fullmatch(line))]
    for (start, match), end in zip(starts, [*(n for n, _ in starts[1:]), len(lines)], strict=False):
        yield start + 1, match[1], " ".join([match[2] or "", *lines[start + 1 : end]])


def _records(name: str, lines: Sequence[str]) -> list[tuple[int, str, str]]:
    records: list[tuple[int, str, str]] = []
    for line, tier, text in _tiers(lines):
        if tier in _TEXT_TIERS:
            records.append((line, text, ""))
        elif tier in _MORPH_TIERS:
            if not records or records[-1][2]:
                raise DataError(f"{name}:{line}: this \\{tier} tier has no \\t tier before it")
            records[-1] = (*records[-1][:2], text)
    return records


def _glossed_row(line: int, text: str, morph_tier: str) -> AnalysedRow:
    words, analyses = text.split(), morph_tier.split()
    if len(analyses) != len(words):  # Toolbox writes `x- tok`.
        analyses = _SPACED_MARK.sub(lambda mark: mark[0].strip(), morph_tier).split()
    found = []
    for place, word in enumerate(words):
        # Where the tiers are out of step, any analysis of the sentence may be the word's.
        offered = [analyses[place]] if len(analyses) == len(words) else analyses
        found.append(next(filter(None, (_cut_as(word, _morphs(each)) for each in offered)), None))
    unsplit = [place for place, morphs in enumerate(found) if not morphs]
    return _row(line, [m or [word] for m, word in zip(found, words, strict=True)], unsplit)


def _cut_as(word: str, morphs: list[str]) -> list[str] | None:
    """The word in these morphs, if they spell it but for its case and outer punctuation."""
    word = spelled(word)
    for parts in (morphs, [morph for morph in morphs if morph not in _NULLS]):
        joined = spelled("".join(parts)).lower()
        if joined in (word.lower(), _OUTER_PUNCTUATION.sub("", word).lower()) and joined:
            inner = [word.lower().find(joined) + edge for edge in edges_of(parts)[1:-1]]
            return [word[start:end] for start, end in pairwise([0, *inner, len(word)])]
    return None


def at_levels(file: AnalysedFile, levels: Levels) -> AnalysedFile:
    """With the cuts and the spans that such outputs would have, and each sentence once."""

    def shown(row: AnalysedRow) -> AnalysedRow:
        if not levels.morphs:
            return row._replace(cuts=row.words, unsplit=())
        label = levels.label
        return row._replace(spans=[(label, *word) for word in pairwise(row.words)] if label else ())

    repeats: dict[str, list[AnalysedRow]] = defaultdict(list)
    for row in file.filled:
        repeats[row.text].append(shown(row))
    rows = [first._replace(alternatives=others) for first, *others in repeats.values()]
    return file._replace(rows=rows, note=file.note * levels.morphs)


def as_word_list(file: AnalysedFile, options: ReadOptions | None = None) -> AnalysedFile:
    """Each word whose morphs are known, once. Running text leaves out its punctuation."""
    pattern = text_word(options.letters) if options and options.input == "text" else r"\S+"
    found: dict[str, dict[tuple[int, ...], int]] = defaultdict(dict)
    for row in file.filled:
        for start, end in sorted(set(pairwise(row.words)).difference(row.unsplit)):
            word = composed(row.text[start:end])
            for match in regex.finditer(pattern, word):
                first, text = start + len(spelled(word[: match.start()])), spelled(match[0])
                inner = [cut - first for cut in row.cuts if first < cut < first + len(text)]
                found[text].setdefault((0, *inner, len(text)), row.line)
    rows = []
    for text, analyses in found.items():
        usual, *others = (AnalysedRow(line, text, cuts) for cuts, line in analyses.items())
        rows.append(usual._replace(alternatives=others))
    return file._replace(rows=rows, is_word_list=True, interlinear=False)


def _unsplit_note(name: str, rows: Sequence[AnalysedRow]) -> str:
    """Empty if every word has its morphs."""
    lines = [row.line for row in rows for _ in row.unsplit]
    if not lines:
        return ""
    words = sum(len(row.words) - 1 for row in rows)
    return (
        f"the morphs of {len(lines):,} of {words:,} words are left out, since they do not spell"
        f" the word (first at {name}:{lines[0]})"
    )
