"""Matching index values between chains: topic 3 of one may be topic 7 of another."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE, BinarizedGrammar
from agdsl.compiler.back.dirichlet import document_choices
from agdsl.compiler.back.factoring import HELPERS
from agdsl.compiler.back.renumber import renumber
from agdsl.compiler.front.expanded import ExpandedGrammar, Nonterminal
from agdsl.engine.chain import Snapshot

Renaming = Mapping[str, Mapping[str, str]]  # For each index, the new name of some of its values.

_MOST_CLASSES = 8  # How many kinds of value one index is searched for.


@dataclass(frozen=True)
class Alignment:
    """What one chain's index values and symbols are called in the pooled result."""

    values: Renaming
    symbols: NDArray[np.int32]

    def apply(self, spans: NDArray[np.void]) -> NDArray[np.void]:
        if not self.values:
            return spans
        renamed = spans.copy()
        renamed["symbol"] = self.symbols[spans["symbol"]]
        return renamed

    def rename(self, sample: Snapshot, grammar: BinarizedGrammar) -> Snapshot:
        """The sample's trees and tables, under the pooled result's index values."""
        if not self.values:
            return sample
        names, symbols = grammar.symbol_names, self.symbols.copy()
        numbers = {name: number for number, name in enumerate(names)}
        for symbol, name in enumerate(names):
            owner, mark, part = name.rpartition("@")
            if owner in numbers and part in ("base", "literals"):
                symbols[symbol] = numbers[names[symbols[numbers[owner]]] + mark + part]
        helpers = (grammar.rule_distribution == HELPERS) & (grammar.rule_right != NONE)
        columns = grammar.rule_symbol, grammar.rule_left, grammar.rule_right
        rows = sorted(zip(*(column[helpers].tolist() for column in columns), strict=True))
        pairs = {(left, right): symbol for symbol, left, right in rows}
        for symbol, left, right in rows:  # A pair's children have lower numbers.
            symbols[symbol] = pairs.get((symbols[left], symbols[right]), symbol)
        renamed = renumber(replace(grammar, symbol_names=tuple(names[s] for s in symbols)), grammar)
        if len(sample.priors):
            sample = sample._replace(
                priors=sample.priors[np.argsort(renamed.rules[document_choices(grammar)])]
            )
        return sample._replace(
            trees=renamed.nodes(sample.trees),
            labels=renamed.nodes(sample.labels),
            table_symbol=symbols[sample.table_symbol],
        )


class Symmetry(NamedTuple):
    """Values that can be permuted, in all these indexes at once, without changing the model."""

    indexes: tuple[str, ...]
    values: tuple[str, ...]


def align_chains(
    grammar: ExpandedGrammar,
    binarized: BinarizedGrammar,
    chains: Sequence[NDArray[np.void]],
    known_labels: Collection[str] = (),
) -> list[Alignment]:
    """Match each chain's span counts to those of the chains before it. The first is unchanged."""
    symbol_of = {name: symbol for symbol, name in enumerate(binarized.symbol_names)}
    members = {
        symbol_of[member.name]: member
        for member in grammar.nonterminals
        if member.indexes and member.name in symbol_of
    }
    renamings: list[dict[str, dict[str, str]]] = [{} for _ in chains]
    for symmetry in find_symmetries(grammar, known_labels) if len(chains) > 1 else ():
        value_of = np.full(len(symbol_of), -1)
        number = {value: n for n, value in enumerate(symmetry.values)}
        for symbol, member in members.items():
            own = [value for index, value in member.indexes if index in symmetry.indexes]
            value_of[symbol] = number.get(own[0], -1) if own else -1
        orders = _match(chains, value_of, len(number))
        for renaming, order in zip(renamings, orders, strict=True):
            changes = {
                symmetry.values[a]: symmetry.values[b] for a, b in enumerate(order) if a != b
            }
            for index in symmetry.indexes if changes else ():
                renaming.setdefault(index, {}).update(changes)

    by_label = {_label(member, {}): symbol for symbol, member in members.items()}
    alignments = []
    for renaming in renamings:
        symbols = np.arange(len(symbol_of), dtype=np.int32)
        for symbol, member in members.items() if renaming else ():
            symbols[symbol] = by_label.get(_label(member, renaming), symbol)
        alignments.append(Alignment(renaming, symbols))
    return alignments


def _match(
    chains: Sequence[NDArray[np.void]], value_of: NDArray[np.int64], size: int
) -> list[list[int]]:
    """For each chain, the permutation under which most of its spans agree with earlier chains'."""
    from scipy.sparse import csr_array

    shape = (1 + max(int(spans["start"].max(initial=0)) for spans in chains), size)
    reference, orders = None, []
    for spans in chains:
        values = value_of[spans["symbol"]]
        spans, values = spans[values >= 0], values[values >= 0]
        counts = csr_array((spans["count"].astype(np.float64), (spans["start"], values)), shape)
        order = np.arange(size)
        if reference is not None:
            order = _best_permutation(csr_array(counts.T @ reference))
        counts = counts[:, np.argsort(order)]
        reference = counts if reference is None else reference + counts
        orders.append(order.tolist())
    return orders


def _best_permutation(overlaps: Any) -> NDArray[np.intp]:
    """Most values overlap with few others. Each gets a spare partner, and then one left over."""
    from scipy import sparse
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    size = overlaps.shape[0]
    overlaps.data += 1
    graph = sparse.hstack([sparse.csr_matrix(overlaps), sparse.identity(size)], format="csr")
    order = min_weight_full_bipartite_matching(graph, maximize=True)[1]
    order[order >= size] = np.setdiff1d(np.arange(size), order)
    return order


def find_symmetries(grammar: ExpandedGrammar, known_labels: Collection[str] = ()) -> list[Symmetry]:
    """The interchangeable values of the outputs' indexes. A known label pins its values."""
    names = set(grammar.outputs)
    outputs = [member for member in grammar.nonterminals if member.name in names]
    values: defaultdict[str, dict[str, None]] = defaultdict(dict)
    pinned: set[tuple[str, str]] = set()
    for member in outputs:
        for index, value in member.indexes:
            values[index][value] = None
        if member.name in known_labels or member.name.replace(" ", "") in known_labels:
            pinned.update(member.indexes)
    if not values:
        return []
    shape = _Shape(grammar)
    symmetries: list[Symmetry] = []
    # Indexes over one range may have to change together, as `j` and `k` do in `Pair[j,k]`.
    lone = [(index,) for index in values]
    pairs = [(a, b) for a, b in combinations(values, 2) if values[a].keys() == values[b].keys()]
    for indexes in [*lone, *pairs]:
        if not any(set(indexes) & set(found.indexes) for found in symmetries):
            free = [v for v in values[indexes[0]] if not any((i, v) in pinned for i in indexes)]
            classes = shape.classes(indexes, free)
            symmetries += [Symmetry(indexes, tuple(found)) for found in classes if len(found) > 1]
    return symmetries


class _Shape:
    """A grammar's structure, in which only the outputs have names."""

    def __init__(self, grammar: ExpandedGrammar) -> None:
        self.members, self.outputs = grammar.nonterminals, set(grammar.outputs)
        number = {member.name: n for n, member in enumerate(self.members)}
        self.start = number[grammar.start]
        self.own = [
            hash((m.per_document, m.fixed, m.prior, m.limit, m.adaptor)) for m in self.members
        ]
        # Each alternative is a hash of all but its nonterminals, and those.
        self.rules: list[list[tuple[int, list[int]]]] = []
        for member in self.members:
            rules = []
            for alternative in member.alternatives:
                body = alternative.body
                parts = body if isinstance(body, tuple) else (body,)
                rest = tuple(None if isinstance(part, str) else part for part in parts)
                children = [number[part] for part in parts if isinstance(part, str)]
                rules.append((hash((alternative.weight, rest)), children))
            self.rules.append(rules)
        self.unchanged = self._colours({})

    def classes(self, indexes: tuple[str, ...], values: list[str]) -> list[list[str]]:
        def allows(cycle: list[str]) -> bool:
            changes = dict(zip(cycle, cycle[1:] + cycle[:1], strict=True))
            return self._colours(dict.fromkeys(indexes, changes)) == self.unchanged

        if allows(values[:2]) and allows(values):  # These two generate every permutation.
            return [values]
        classes: list[list[str]] = []
        for value in values:
            home = next((c for c in classes[:_MOST_CLASSES] if allows([c[0], value])), None)
            if home is None:
                classes.append([value])
            else:
                home.append(value)
        return classes

    def _colours(self, renaming: Renaming) -> tuple[int, Counter[int]]:
        """A fingerprint of the grammar with its outputs renamed, by colour refinement."""
        colours = [
            hash((own, _label(member, renaming) if member.name in self.outputs else None))
            for member, own in zip(self.members, self.own, strict=True)
        ]
        while True:
            distinct = len(set(colours))
            uses: list[list[int]] = [[] for _ in colours]
            for parent, rules in enumerate(self.rules):
                for rest, children in rules:
                    rule = hash((colours[parent], rest, *map(colours.__getitem__, children)))
                    for place, member in enumerate((parent, *children)):
                        uses[member].append(rule + place)
            colours = [hash((own, *sorted(used))) for own, used in zip(colours, uses, strict=True)]
            if len(set(colours)) == distinct:
                return colours[self.start], Counter(colours)


def _label(member: Nonterminal, renaming: Renaming) -> tuple[Any, ...]:
    if not member.indexes:
        return (member.name,)
    values = (renaming.get(index, {}).get(value, value) for index, value in member.indexes)
    return member.family, *values
