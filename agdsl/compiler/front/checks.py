"""Checks that the expanded rules make a model."""

from collections.abc import Iterable, Iterator

from agdsl.compiler.front.expanded import Nonterminal
from agdsl.compiler.front.repetition import Expansion, children
from agdsl.compiler.front.terms import shorten, template_notes
from agdsl.graphs import reached, satisfied
from agdsl.language.source import ProblemLog

# For each nonterminal, its ways to succeed, each of which needs some nonterminals to succeed.
Needs = dict[str, list[list[str]]]


def check_expansion(expansion: Expansion, problems: ProblemLog) -> None:
    def error(code: str, message: str, name: str, hint: str) -> None:
        notes = template_notes(expansion.owners[name])
        problems.error(code, message, expansion.places[name], hint, notes)

    nonterminals = expansion.nonterminals
    visible = {name for name, each in nonterminals.items() if not each.hidden}
    ways = {name: list(_ways(each)) for name, each in nonterminals.items()}
    barren = set()
    for cycle in _causes(ways):
        name = next((name for name in cycle if name in visible), cycle[0])
        barren.update(cycle)
        hint = "its alternatives are all empty, or have an index out of range"
        if ways[name]:
            hint = f"its rules never end ({_path(cycle, name)}); add an alternative that does"
        error("derives-nothing", f"'{name}' derives nothing", name, hint)

    unary = {name: [list(_unary_children(each))] for name, each in nonterminals.items()}
    for cycle in _causes(unary):
        if barren.isdisjoint(cycle):
            name = next((name for name in cycle if name in visible), cycle[0])
            hint = "every way round must consume a symbol; mind that X+ and `X Y?` hold a bare X"
            error("unary-cycle", f"unary rules form a cycle: {_path(cycle, name)}", name, hint)

    for name, below in _above_documents(nonterminals).items():
        if nonterminals[name].adaptor:
            message = f"'{name}' is adapted and derives {below}, but has no [doc] itself"
            hint = "its cached subtrees would pass between documents; add doc to its indexes"
            error("missing-doc", message, name, hint)

    adapted: dict[str, Nonterminal] = {}
    for name, each in nonterminals.items():
        if each.adaptor and adapted.setdefault(each.family, each).adaptor != each.adaptor:
            message = f"'{name}' and '{adapted[each.family].name}' differ in their `adapt`"
            error("bad-modifier", message, name, "a family's members share their hyperparameters")


def reachable(nonterminals: dict[str, Nonterminal], start: str) -> tuple[Nonterminal, ...]:
    used = set(reached([start], lambda name: children(nonterminals[name])))
    return tuple(each for name, each in nonterminals.items() if name in used)


def _ways(nonterminal: Nonterminal) -> Iterable[list[str]]:
    ways = []
    for alternative in nonterminal.alternatives:
        body = alternative.body if isinstance(alternative.body, tuple) else ()
        ways.append([part for part in body if isinstance(part, str)])
        if not ways[-1]:
            return [[]]
    return ways


def _unary_children(nonterminal: Nonterminal) -> Iterator[str]:
    for body in (alternative.body for alternative in nonterminal.alternatives):
        if isinstance(body, tuple) and len(body) == 1 and isinstance(body[0], str):
            yield body[0]


def _causes(needs: Needs) -> Iterator[list[str]]:
    """The cycles and dead ends that keep nonterminals from succeeding, without their victims."""
    succeeded = satisfied(needs)
    seen = set(succeeded)
    for name in needs:
        path: list[str] = []
        while name not in seen:
            seen.add(name)
            path.append(name)
            failed = (child for way in needs[name] for child in way if child not in succeeded)
            name = next(failed, name)
        if name in path:
            yield path[path.index(name) :]


def _path(cycle: list[str], first: str) -> str:
    start = cycle.index(first)
    return shorten(" -> ".join([*cycle[start:], *cycle[: start + 1]]), 200)


def _above_documents(nonterminals: dict[str, Nonterminal]) -> dict[str, str]:
    """Each shared nonterminal that derives a per-document one, and that one."""
    waiting = [(name, name) for name, each in nonterminals.items() if each.per_document]
    parents: dict[str, list[str]] = {}
    for name, each in nonterminals.items() if waiting else ():
        for child in () if each.per_document else children(each):
            parents.setdefault(child, []).append(name)
    above: dict[str, str] = {}
    while waiting:
        name, below = waiting.pop()
        for parent in parents.pop(name, ()):
            above.setdefault(parent, below)
            waiting.append((parent, below))
    return above
