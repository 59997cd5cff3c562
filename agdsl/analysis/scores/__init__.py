"""Scoring analyses against gold."""

from agdsl.analysis.scores.evaluation import evaluate
from agdsl.analysis.scores.gold import Gold, read_gold
from agdsl.analysis.scores.measures import FScore, Mistake, Scores

__all__ = ["FScore", "Gold", "Mistake", "Scores", "evaluate", "read_gold"]
