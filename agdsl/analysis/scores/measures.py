"""What every metric reports."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agdsl.analysis.scores.calibration import Bin
from agdsl.corpus.annotations.analysed import composed
from agdsl.errors import printable

_MOST_ERRORS = 50


class FScore(NamedTuple):
    """A share of nothing is undefined: NaN here, and null in JSON."""

    precision: float
    recall: float
    f: float

    @classmethod
    def of(cls, precision: float, recall: float) -> "FScore":
        total = precision + recall
        return cls(precision, recall, 2 * precision * recall / total if total else 0.0)

    @classmethod
    def of_counts(cls, right: int, predicted: int, gold: int) -> "FScore":
        shares = (right, predicted), (right, gold), (2 * right, predicted + gold)
        return cls(*(part / whole if whole else math.nan for part, whole in shares))


class Mistake(NamedTuple):
    gold: str
    predicted: str
    times: int


def commonest(mistakes: Counter[tuple[str, str]]) -> list[Mistake]:
    return [
        Mistake(composed(gold), composed(found), times)
        for (gold, found), times in mistakes.most_common(_MOST_ERRORS)
    ]


@dataclass(frozen=True)
class Scores:
    metric: str
    rows: int  # How many were scored.
    values: dict[str, float | FScore]
    note: str  # What was counted, in words.
    errors: list[Mistake]  # The commonest first.
    # Of a run's own spans, from the least probable.
    calibration: Sequence[Bin] = field(default=(), compare=False)

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def as_dict(self) -> dict[str, Any]:
        values = {
            name: dict(zip(value._fields, map(_defined, value), strict=True))
            if isinstance(value, FScore)
            else _defined(value)
            for name, value in self.values.items()
        }
        return {"metric": self.metric, "rows": self.rows, **values, "note": self.note}

    def __str__(self) -> str:
        width = max(map(len, self.values))
        lines = []
        for name, value in self.values.items():
            if isinstance(value, FScore):
                shown = "precision {}  recall {}  F {}".format(*map(_shown, value))
            else:
                shown = _shown(value)
            lines.append(f"{name:{width}}  {shown}")
        return "\n".join(map(printable, [*lines, self.note]))


def _defined(value: float) -> float | None:
    return None if math.isnan(value) else value


def _shown(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:.4f}"
