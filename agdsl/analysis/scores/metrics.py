"""How each metric pairs rows, and scores them."""

from agdsl.analysis.scores.labels import score_clusters, score_roles
from agdsl.analysis.scores.measures import Scores
from agdsl.analysis.scores.pairing import Pairs, pair_by_position, pair_by_symbols, pair_by_word
from agdsl.analysis.scores.segments import score_bpr, score_segments
from agdsl.corpus.analysed import AnalysedFile
from agdsl.errors import DataError


def pair_rows(found: AnalysedFile, wanted: AnalysedFile, metric: str) -> Pairs:
    for file in (wanted, found):
        if not file.filled:
            raise DataError(f"{file.name}: there is nothing to score: it is empty")
    if metric == "bpr" or (metric == "segments" and wanted.is_word_list):
        return pair_by_word(found, wanted)
    if metric == "segments" or (metric == "roles" and any(row.labelled for row in wanted.rows)):
        return pair_by_symbols(found, wanted)
    return pair_by_position(found, wanted)


def score_pairs(pairs: Pairs, metric: str, predicted_name: str, gold_name: str) -> Scores:
    if metric == "roles":
        return score_roles(pairs, predicted_name, gold_name)
    return {"segments": score_segments, "bpr": score_bpr, "clusters": score_clusters}[metric](pairs)
