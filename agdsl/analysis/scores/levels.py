"""Scores of words and of morphs, against interlinear gold."""

from agdsl.analysis.scores.measures import Scores
from agdsl.analysis.scores.pairing import Pairs
from agdsl.analysis.scores.segments import score_segments
from agdsl.corpus.annotations.analysed import AnalysedRow

_MEASURES = ("token", "boundary", "lexicon")


def score_levels(pairs: Pairs) -> Scores:
    """Analyses with only one level are held against both."""
    words = [(_words(found), _words(wanted)) for found, wanted in pairs]
    levels = {"word": score_segments(words)}
    if morphs := [pair for pair in map(_without_unsplit, pairs) if pair[1].text]:
        levels["morph"] = score_segments(morphs)
    values = {
        f"{level}_{measure}": scores[measure]
        for level, scores in levels.items()
        for measure in _MEASURES
    }
    note = f"{len(pairs):,} rows; a line's two edges are not counted as boundaries"
    flat = all(a.cuts == b.cuts for (a, _), (b, _) in zip(pairs, words, strict=True))
    if flat and any(len(found.cuts) > 2 for found, _ in pairs):
        note += "; the analyses have one level, which is scored against each"
    return Scores("segments", len(pairs), values, note, levels["word"].errors)


def _words(row: AnalysedRow) -> AnalysedRow:
    """Cut at its words: those that it names, or else its outermost spans."""
    inside = {cut for _, start, end in row.spans for cut in range(start + 1, end)}
    return row._replace(cuts=row.words or [cut for cut in row.cuts if cut not in inside])


def _without_unsplit(pair: tuple[AnalysedRow, AnalysedRow]) -> tuple[AnalysedRow, AnalysedRow]:
    """The words whose morphs gold lacks are cut out. A cut stays if both their edges had one."""
    found, wanted = pair

    def without(row: AnalysedRow, start: int, end: int) -> AnalysedRow:
        text = row.text[:start] + row.text[end:]
        cuts = {cut - (end - start) * (cut > end) for cut in row.cuts if not start <= cut <= end}
        cuts |= {0, len(text), start * (start in row.cuts and end in row.cuts)}
        return AnalysedRow(row.line, text, sorted(cuts))

    for start, end in reversed(wanted.unsplit):
        found, wanted = without(found, start, end), without(wanted, start, end)
    return found, wanted
