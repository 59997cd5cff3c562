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


def components(
    starts: Iterable[Node], following: Callable[[Node], Iterable[Node]]
) -> list[set[Node]]:
    """The groups of nodes that lead to one another, each after all that it leads to (Kosaraju)."""
    finished: list[Node] = []
    leading: dict[Node, list[Node]] = {}
    entered: set[Node] = set()
    waiting = [(node, False) for node in starts]
    while waiting:
        node, leaving = waiting.pop()
        if leaving:
            finished.append(node)
        elif node not in entered:
            entered.add(node)
            waiting.append((node, True))
            for other in following(node):
                leading.setdefault(other, []).append(node)
                waiting.append((other, False))
    groups = []
    for node in reversed(finished):
        if node in entered:
            groups.append(set(reached([node], lambda n: entered.intersection(leading.get(n, ())))))
            entered.difference_update(groups[-1])
    return groups[::-1]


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
