"""What follows from what, for every pass that walks over rules."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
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


def satisfied(needs: Mapping[Node, Iterable[Sequence[Node]]]) -> set[Node]:
    """The nodes that have a way whose parts are all satisfied. An empty way always is."""
    waiting_on: dict[Node, list[tuple[Node, list[int]]]] = {}
    ready = []
    for node, ways in needs.items():
        for way in ways:
            missing = [len(way)]
            for part in way:
                waiting_on.setdefault(part, []).append((node, missing))
            if not way:
                ready.append(node)

    def completed_by(part: Node) -> Iterable[Node]:
        for node, missing in waiting_on.get(part, ()):
            missing[0] -= 1
            if not missing[0]:
                yield node

    return set(reached(ready, completed_by))
