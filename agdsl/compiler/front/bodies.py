"""Joins weighted right-hand sides, and keeps count so that a runaway is refused early."""

from agdsl.compiler.front.expanded import Literal
from agdsl.language import limits
from agdsl.language.source import Place, Runaway

Body = tuple[str | Literal, ...]
Bodies = dict[Body, float]  # With their weights. The empty body makes a part optional.

_HINT = "each optional part doubles the alternatives; give a run of them a name of its own"


class Joiner:
    def __init__(self) -> None:
        self._alternatives = self._symbols = 0

    def spend(self, place: Place, alternatives: int = 0, symbols: int = 0) -> None:
        self._alternatives += alternatives
        self._symbols += symbols
        if self._alternatives > limits.ALTERNATIVES:
            limit = f"{limits.ALTERNATIVES:,} alternatives"
        elif self._symbols > limits.SYMBOLS:
            limit = f"{limits.SYMBOLS:,} symbols"
        else:
            return
        raise Runaway("too-large", f"writing the rules out goes past the limit of {limit}", place)

    def concatenate(self, parts: list[Bodies], place: Place) -> Bodies:
        bodies: Bodies = {(): 1.0}
        plain: list[str | Literal] = []  # Parts with no choice, joined at once to stay linear.
        for part in parts:
            if len(part) == 1 and 1.0 in part.values():
                (body,) = part
                self.spend(place, symbols=len(body))
                plain += body
            else:
                bodies, plain = self._join(bodies, tuple(plain), part, place), []
        if bodies == {(): 1.0}:
            return {tuple(plain): 1.0}
        return self._join(bodies, tuple(plain), {(): 1.0}, place) if plain else bodies

    def runs(self, once: Bodies, least: int, most: int, place: Place) -> Bodies:
        run = self.concatenate([once] * least, place)
        bodies = dict(run)
        for _ in range(least, most):
            run = self._join(run, (), once, place)
            for body, weight in run.items():
                bodies[body] = bodies.get(body, 0.0) + weight
            _check_count(len(bodies), place)
        return bodies

    def _join(self, firsts: Bodies, middle: Body, lasts: Bodies, place: Place) -> Bodies:
        count = len(firsts) * len(lasts)
        _check_count(count, place)
        symbols = sum(map(len, firsts)) * len(lasts) + sum(map(len, lasts)) * len(firsts)
        self.spend(place, symbols=symbols + count * len(middle))
        joined: Bodies = {}
        for first, first_weight in firsts.items():
            for last, last_weight in lasts.items():
                body = first + middle + last
                joined[body] = joined.get(body, 0.0) + first_weight * last_weight
        return joined


def _check_count(alternatives: int, place: Place) -> None:
    if alternatives > limits.WRITTEN_OUT:
        message = f"written out, this is past the limit of {limits.WRITTEN_OUT:,} alternatives"
        raise Runaway("too-large", message, place, _HINT)
