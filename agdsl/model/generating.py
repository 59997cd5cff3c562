"""Items drawn from a grammar's prior or from a trained model."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import ADAPTED, NONE, UNLIMITED, BinarizedGrammar
from agdsl.compiler.back.factoring import HELPERS
from agdsl.corpus.corpus import MAX_ITEM
from agdsl.corpus.ragged import offsets_of
from agdsl.engine.weighted.generation import (
    EXPANSION,
    REMEMBERS_EXPANSIONS,
    REMEMBERS_YIELDS,
    SOURCE,
    Process,
    draw_items,
)
from agdsl.errors import GrammarError
from agdsl.model.weighted_grammar import WeightedGrammar

MOST_NODES = MAX_ITEM // 10  # That a tree may have on average.
_BLOCK_ITEMS = 20_000


def new_process(weighted: WeightedGrammar, trained: bool, name: str) -> Process:
    """A `trained` grammar's lexicon stays as it is.

    Otherwise the adaptors start empty and fill up, under their hyperparameters' prior means.
    What belongs to a document starts from the prior for each item, and is learned within it.
    """
    grammar, probabilities, lexicon = weighted.rules, weighted.probabilities, weighted.lexicon
    count = len(grammar.symbol_names)
    sources = np.zeros(count, SOURCE)
    sources["limit"] = np.minimum(grammar.symbol_limit, MAX_ITEM)
    sources["per_document"] = grammar.symbol_per_document

    per_document = grammar.symbol_per_document[grammar.rule_symbol]
    weights = np.where(per_document, grammar.rule_prior, probabilities)
    # The helper rule to a nonterminal's literals weighs what they do together.
    to_literals = (grammar.rule_distribution == HELPERS) & (grammar.rule_left != NONE)
    to_literals &= grammar.rule_right == NONE
    masses = np.bincount(grammar.rule_symbol, weights, count)
    weights[to_literals] = masses[grammar.rule_left[to_literals]]
    urns = grammar.rule_symbol[
        per_document & grammar.distribution_learned[grammar.rule_distribution]
    ]
    sources["memory"][urns] = REMEMBERS_EXPANSIONS
    sources["concentration"] = np.bincount(grammar.rule_symbol, weights, count)

    adapted = np.flatnonzero(grammar.symbol_kind == ADAPTED)
    discount, concentration = _hyperparameters(grammar)
    sources["discount"][adapted] = discount[grammar.symbol_family[adapted]]
    sources["concentration"][adapted] = concentration[grammar.symbol_family[adapted]]
    filling = adapted[grammar.symbol_per_document[adapted]] if trained else adapted
    sources["memory"][filling] = REMEMBERS_YIELDS

    literals, edges = grammar.rule_literal, np.append(grammar.literal_offsets, 0)
    spelled = (literals != NONE) & (literals != len(weighted.vocabulary) if trained else True)
    bounds = len(grammar.literal_terminals) + offsets_of(lexicon.lengths)
    rules = grammar.rule_symbol, weights, grammar.rule_left, grammar.rule_right
    remembered = lexicon.symbols, lexicon.counts / weighted.totals[lexicon.symbols], NONE, NONE
    parts: list[tuple] = [
        (*rules, edges[literals], edges[literals + spelled]),
        (*remembered, bounds[:-1], bounds[1:]),
    ]
    terminals = np.append(grammar.literal_terminals, lexicon.terminals)
    opening = lexicon.opening(weighted.totals)
    parts.append((adapted, opening[adapted], grammar.symbol_base[adapted], NONE, 0, 0))

    owners, weights, *columns = map(
        np.concatenate, zip(*(np.broadcast_arrays(*part) for part in parts), strict=True)
    )
    order = np.flatnonzero(weights > 0)
    order = order[np.argsort(owners[order], kind="stable")]
    owners, weights = owners[order], weights[order]
    weights = weights / np.bincount(owners, weights)[owners]
    bounds = offsets_of(np.bincount(owners, minlength=count))
    sources["first"], sources["end"] = bounds[:-1], bounds[1:]
    expansions = np.zeros(len(order), EXPANSION)
    for field, column in zip(("left", "right", "start", "end"), columns, strict=True):
        expansions[field] = column[order]
    running = np.append(0, np.cumsum(weights))
    expansions["cumulative"] = running[1:] - running[bounds[owners]]
    _check_termination(grammar, owners, weights, expansions, name)
    return Process(sources, expansions, terminals, grammar.start)


def _hyperparameters(grammar: BinarizedGrammar) -> tuple[NDArray, NDArray]:
    discounts, concentrations = [], []
    for adaptor in grammar.family_adaptors:
        (alpha, beta), held = adaptor.discount.prior, adaptor.discount.value
        discounts.append(alpha / (alpha + beta) if held is None else held)
        (shape, scale), held = adaptor.concentration.prior, adaptor.concentration.value
        concentrations.append(shape * scale if held is None else held)
    return np.array(discounts), np.array(concentrations)


def _check_termination(
    grammar: BinarizedGrammar,
    owners: NDArray,
    probabilities: NDArray,
    expansions: NDArray,
    name: str,
) -> None:
    """A tree's expected size is finite just when each group of symbols that derive one another
    has a positive solution of size = 1 + M size, where M holds the expected numbers of children.
    """
    from scipy import sparse
    from scipy.sparse import csgraph, linalg

    count = len(grammar.symbol_names)
    parents, children = np.tile(owners, 2), np.append(expansions["left"], expansions["right"])
    unbounded = (children != NONE) & (grammar.symbol_limit[parents] == UNLIMITED)
    edges = np.tile(probabilities, 2)[unbounded], (parents[unbounded], children[unbounded])
    expected = sparse.csr_matrix(edges, shape=(count, count))
    reached = csgraph.breadth_first_order(expected, grammar.start, return_predecessors=False)
    _, groups = csgraph.connected_components(expected, connection="strong")
    recursive = (np.bincount(groups)[groups] > 1) | (expected.diagonal() > 0)
    for group in np.unique(groups[reached[recursive[reached]]]):
        members = np.flatnonzero(groups == group)
        system = sparse.identity(len(members)) - expected[members][:, members]
        try:
            sizes = linalg.splu(system.tocsc()).solve(np.ones(len(members)))
        except RuntimeError:  # Singular: on average each node has exactly one more below it.
            sizes = np.array([np.inf])
        if not 0 < sizes.min() <= sizes.max() < MOST_NODES:
            raise GrammarError(
                f"{name} does not terminate: '{grammar.symbol_names[members[0]]}' derives"
                " itself so often that its trees' average size is infinite, or past the limit of"
                f" {MOST_NODES:,} nodes; lower the weights of its recursive rules, or give it a"
                " limit(N)"
            )


def generate_items(
    process: Process, count: int, seed: int
) -> Iterator[tuple[NDArray[np.int32], NDArray[np.int64]]]:
    """Blocks of items, as symbols and offsets. They end early if nearly every try fails."""
    sources, random = process.sources, np.random.default_rng(seed)
    independent = not (sources["memory"] * (1 - sources["per_document"])).any()
    while count:
        wanted = min(count, _BLOCK_ITEMS) if independent else count
        symbols, offsets = draw_items(*process, wanted, random)
        yield symbols, offsets
        count = count - wanted if len(offsets) > wanted else 0
