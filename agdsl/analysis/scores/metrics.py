"""How each metric pairs rows, and scores them."""

from collections.abc import Iterable
from dataclasses import replace

from agdsl.analysis.scores.calibration import calibration
from agdsl.analysis.scores.labels import score_clusters, score_roles
from agdsl.analysis.scores.levels import score_levels
from agdsl.analysis.scores.measures import Scores
from agdsl.analysis.scores.pairing import (
    Pairs,
    pair_by_position,
    pair_by_record,
    pair_by_text,
    pair_by_word,
)
from agdsl.analysis.scores.segments import score_bpr, score_segments
from agdsl.corpus.annotations.analysed import AnalysedFile, AnalysedRow
from agdsl.corpus.known.levels import as_word_list
from agdsl.errors import DataError

_NAMED_LINES = 20


def score_files(
    found: AnalysedFile, wanted: AnalysedFile, metric: str, known: Iterable[AnalysedRow] = ()
) -> Scores:
    """The `known` rows of `found` are left out."""
    if wanted.interlinear and (found.is_word_list or metric == "bpr"):
        wanted = as_word_list(wanted)
        found = as_word_list(found) if found.interlinear else found
    pairs, misspelled = _pair_rows(found, wanted, metric)
    given = {(row.line, row.text) for row in known}
    scored = [pair for pair in pairs if (pair[0].line, pair[0].text) not in given]
    if not scored:
        raise DataError(f"{wanted.name}: nothing is left to score: every item is --known")
    if metric in ("roles", "clusters"):
        scores = (score_roles if metric == "roles" else score_clusters)(scored, found, wanted)
    elif wanted.interlinear:
        scores = score_levels(scored)
    elif metric == "bpr":
        counts = zip(found.rows, found.counts, strict=False)
        scores = score_bpr(scored, wanted.name, {row.text: count for row, count in counts})
    else:
        scores = score_segments(scored)
    notes = list(filter(None, [scores.note, wanted.note]))
    if count := len(pairs) - len(scored):
        notes.append(f"{count:,} known {'row is' if count == 1 else 'rows are'} left out")
    for file, lines in ((found, found.misspelled), (wanted, [*wanted.misspelled, *misspelled])):
        if count := len(lines):
            what = "row does not spell its" if count == 1 else "rows do not spell their"
            named = ", ".join(map(str, lines[:_NAMED_LINES])) + ", ..." * (count > _NAMED_LINES)
            notes.append(
                f"{count:,} {what} text, and {'is' if count == 1 else 'are'} left out"
                f" ({file.name}:{named})"
            )
    bins = calibration(scored, wanted, metric == "roles") if metric != "clusters" else []
    return replace(scores, note="; ".join(notes), calibration=bins)


def _pair_rows(found: AnalysedFile, wanted: AnalysedFile, metric: str) -> tuple[Pairs, list[int]]:
    """The pairs, and the lines of gold that spell another text than their partners."""
    for file in (wanted, found):
        if not file.filled:
            raise DataError(f"{file.name}: there is nothing to score: it is empty")
    if metric == "bpr" or (metric == "segments" and wanted.is_word_list):
        return pair_by_word(found, wanted), []
    if wanted.complete:
        return pair_by_record(found, wanted)
    if metric == "segments" or (metric == "roles" and wanted.labelled):
        return pair_by_text(found, wanted)
    return pair_by_position(found, wanted), []
