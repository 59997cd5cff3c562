"""What every metric reports."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

_MOST_ERRORS = 50


class FScore(NamedTuple):
    precision: float
    recall: float
    f: float

    @classmethod
    def of(cls, precision: float, recall: float) -> "FScore":
        total = precision + recall
        return cls(precision, recall, 2 * precision * recall / total if total else 0.0)

    @classmethod
    def of_counts(cls, right: int, predicted: int, gold: int) -> "FScore":
        if predicted == gold == 0:
            return cls(1.0, 1.0, 1.0)
        return cls.of(right / max(predicted, 1), right / max(gold, 1))


class Mistake(NamedTuple):
    gold: str
    predicted: str
    times: int


def commonest(mistakes: Counter[tuple[str, str]]) -> list[Mistake]:
    return [Mistake(*pair, times) for pair, times in mistakes.most_common(_MOST_ERRORS)]


@dataclass(frozen=True)
class Scores:
    metric: str
    rows: int  # How many were scored.
    values: dict[str, float | FScore]
    note: str  # What was counted, in words.
    errors: list[Mistake]  # The commonest first.

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def as_dict(self) -> dict[str, Any]:
        values = {
            name: value._asdict() if isinstance(value, FScore) else value
            for name, value in self.values.items()
        }
        return {"metric": self.metric, "rows": self.rows, **values, "note": self.note}

    def __str__(self) -> str:
        width = max(map(len, self.values))
        lines = []
        for name, value in self.values.items():
            if isinstance(value, FScore):
                shown = (
                    f"precision {value.precision:.4f}  recall {value.recall:.4f}  F {value.f:.4f}"
                )
            else:
                shown = f"{value:.4f}"
            lines.append(f"{name:{width}}  {shown}")
        return "\n".join([*lines, self.note])
