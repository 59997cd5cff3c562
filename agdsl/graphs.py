"""Reachability, for every pass that follows rules."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def reached(starts: Iterable[Node], following: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """The starts and all that they lead to, each once, the nearest first."""
    order = list(dict.fromkeys(starts))
    seen = set(order)
    for node in order:
        for other in following(node):
            if other not in seen:
                seen.add(other)
                order.append(other)
    return order
