r"""Glossed text in backslash tiers, as Toolbox writes it: `\t` has the text and `\m` its morphs."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from agdsl.corpus.annotations.analysed import AnalysedFile, AnalysedRow, spelled
from agdsl.corpus.annotations.file import AnnotationFile
from agdsl.corpus.annotations.leipzig import outer_punctuation, prepared, row_of, settled_as
from agdsl.corpus.symbols.tokens import normalise
from agdsl.errors import DataError
from agdsl.options import tier_names

_TIER = re.compile(r"\s*\\(\w[\w@.-]*)(?:\s+(.*))?")
_USUAL = {"t": "m", "tx": "mb"}  # Each text tier, and the morph tier that goes with it.
_SPACED_MARK = re.compile(r"(?<=\w|')\s+([-=~])(?=\S)|(?<=\S)([-=~])\s+(?=\S)|\s+([-=~])\s+")
_HOW_TO_NAME = "--tiers text=NAME,morphs=NAME"


class Tier(NamedTuple):
    line: int
    name: str
    text: str


def fits(file: AnnotationFile) -> bool:
    if file.markup:
        return file.markup.kind == "tiers"
    names = [tier.name for tier in _tiers(file.first)]
    is_only_line = len(file.first) == 1 and any(map(str.isalpha, names))
    wanted = {*_USUAL, "_sh", *tier_names(file.tiers).values()}
    return is_only_line or not wanted.isdisjoint(names)


def read(file: AnnotationFile) -> AnalysedFile:
    tiers = _tiers(list(map(normalise, file.lines)))
    if not tiers:
        raise DataError(rf"{file.name}: no line starts with the name of a tier, such as \t")
    rows = _rows(file, tiers, *_chosen_names(file, tiers))
    return AnalysedFile(file.name, rows, interlinear=True, note=_unsplit_note(file, rows))


def _tiers(lines: Sequence[str]) -> list[Tier]:
    """A line with no name goes on with the one before, up to a blank line."""
    tiers, is_open = [], False
    for number, line in enumerate(lines, 1):
        if match := _TIER.fullmatch(line):
            tiers.append(Tier(number, match[1], match[2] or ""))
            is_open = True
        elif not line.strip():
            is_open = False
        elif is_open:
            tiers[-1] = tiers[-1]._replace(text=f"{tiers[-1].text} {line}")
    return tiers


def _chosen_names(file: AnnotationFile, tiers: Sequence[Tier]) -> tuple[list[str], list[str]]:
    """Those of the text tiers, and those of the morph tiers."""
    present, named = list(dict.fromkeys(tier.name for tier in tiers)), tier_names(file.tiers)

    def refusal(problem: str, advice: str = _HOW_TO_NAME) -> DataError:
        listed = " ".join(f"\\{name}" for name in present[:30])
        return DataError(
            f"{file.place(tiers[0].line)}: {problem}; the tiers are {listed}. Name those of the"
            f" text and of its morphs with {advice}"
        )

    if len(named) == 2 and set(named.values()).isdisjoint(present):
        named = {}  # One option serves the known analyses and the gold, and was for the other.
    for name in named.values():
        if name not in (*present, "none"):
            raise refusal(f"there is no tier \\{name}")
    morphs = [name for name in _USUAL.values() if name in present]
    morphs = [named["morphs"]] if "morphs" in named else morphs
    texts = [name for name in _USUAL if name in present]
    # Beside \tx and \mb, a \t tier is something else, such as a translation.
    texts = [name for name in texts if _USUAL[name] in morphs] or texts
    texts = [named["text"]] if "text" in named else texts
    if not texts:
        raise refusal(r"there is no text tier \t or \tx")
    if not morphs:
        for name in present:
            if name not in texts and _may_hold_morphs(tiers, texts, name):
                problem = rf"there is no morph tier \m or \mb, but \{name} may be one"
                raise refusal(problem, f"--tiers text={texts[0]},morphs={name}, or morphs=none")
    return texts, morphs


def _may_hold_morphs(tiers: Sequence[Tier], texts: Collection[str], name: str) -> bool:
    """Whether it cuts some word of the text, as a gloss or a translation would not."""
    pairs = pairwise(tier for tier in tiers if tier.name == name or tier.name in texts)
    rows = (_row(0, a.text, b.text) for a, b in pairs if a.name in texts and b.name == name)
    return any(len(row.cuts) > len(row.words) for row in rows)


def _rows(
    file: AnnotationFile, tiers: Sequence[Tier], texts: Sequence[str], morphs: Sequence[str]
) -> list[AnalysedRow]:
    records: list[tuple[int, str, str]] = []
    for line, name, text in tiers:
        if name in texts:
            records.append((line, text, ""))
        elif name in morphs:
            if not records or records[-1][2]:
                raise DataError(
                    f"{file.place(line)}: this \\{name} tier has no \\{texts[0]} tier before it"
                )
            records[-1] = (*records[-1][:2], text)
    return [_row(*record) for record in records]


def _row(line: int, text: str, morph_tier: str) -> AnalysedRow:
    words, analyses = list(filter(None, map(spelled, text.split()))), morph_tier.split()
    if len(analyses) != len(words):  # Toolbox writes `x- tok`.
        analyses = _SPACED_MARK.sub(lambda mark: mark[0].strip(), morph_tier).split()
    edges, cuts, marks, unsplit = [0], [0], [], []
    for place, word in enumerate(words):
        # Where the tiers are out of step, any analysis of the sentence may be the word's.
        offered = [analyses[place]] if len(analyses) == len(words) else analyses
        found = next(filter(None, (_cut_as(word, each) for each in offered)), None)
        start, end = edges[-1], edges[-1] + len(word)
        if found:
            shift, morphs = start + found[0], found[1]
            cuts += [shift + cut for cut in morphs.cuts[1:-1]]
            marks += [(shift + at, mark) for at, mark in morphs.marks]
        else:
            unsplit.append((start, end))
        edges.append(end)
        cuts.append(end)
    return AnalysedRow(line, "".join(words), cuts, words=edges, unsplit=unsplit, marks=marks or ())


def _cut_as(word: str, analysis: str) -> tuple[int, AnalysedRow] | None:
    """Where in the word the morphs start, if they spell it but for case and outer punctuation."""
    written = prepared(analysis)
    if settled := settled_as(written, word, cuts_around=True):
        return 0, row_of(0, settled)
    before, core, _ = outer_punctuation(word)
    if core != word and (settled := settled_as(written, core, cuts_around=True)):
        return len(before), row_of(0, settled)
    return None


def _unsplit_note(file: AnnotationFile, rows: Sequence[AnalysedRow]) -> str:
    """Empty if every word has its morphs."""
    lines = [row.line for row in rows for _ in row.unsplit]
    if not lines:
        return ""
    words = sum(len(row.words) - 1 for row in rows)
    return (
        f"the morphs of {len(lines):,} of {words:,} words are left out, since they do not spell"
        f" the word (first at {file.place(lines[0])})"
    )
