"""Checks on a grammar that was read from a file: kernels index its arrays without bounds checks."""

import sys

import numpy as np

from agdsl.compiler.back.binarized import (
    ADAPTED,
    BRANCH,
    LEXICAL,
    NONE,
    UNLIMITED,
    BinarizedGrammar,
)
from agdsl.compiler.back.sets import simple_sets
from agdsl.compiler.front.expanded import Adaptor, ExpandedGrammar, Listed
from agdsl.errors import ModelError
from agdsl.graphs import satisfied
from agdsl.validation import Validator, divides, is_vector, within

_require = Validator(ModelError, "the saved grammar is damaged: {}")

ARRAY_TYPES: dict[str, type] = {
    "symbol_kind": np.int32,
    "symbol_visible": np.bool_,
    "symbol_output": np.bool_,
    "symbol_per_document": np.bool_,
    "symbol_limit": np.int32,
    "symbol_base": np.int32,
    "symbol_family": np.int32,
    "rule_symbol": np.int32,
    "rule_left": np.int32,
    "rule_right": np.int32,
    "rule_literal": np.int32,
    "rule_distribution": np.int32,
    "rule_prior": np.float64,
    "distribution_symbol": np.int32,
    "distribution_learned": np.bool_,
    "distribution_prior": np.float64,
    "literal_offsets": np.int64,
    "literal_terminals": np.int32,
}


def validate(grammar: BinarizedGrammar) -> None:
    """Raise ModelError unless the grammar keeps every promise of its type."""
    _check_shapes(grammar)
    _check_literals(grammar)
    _check_symbols(grammar)
    _check_rules(grammar)
    _check_distributions(grammar)
    _check_unary_cycles(grammar)


def validate_expanded(grammar: ExpandedGrammar) -> None:
    """Raise ModelError unless the grammar can be given to `binarize`."""
    names = {each.name for each in grammar.nonterminals}
    _require(len(names) == len(grammar.nonterminals), "a nonterminal is defined twice")
    used = {grammar.start, *grammar.outputs}
    for each in grammar.nonterminals:
        weights = [alternative.weight for alternative in each.alternatives]
        _require(_positive(each.prior, *weights), "a weight is out of range")
        _require(each.limit is None or each.limit > 0, "a limit is out of range")
        if each.adaptor is not None:
            _check_adaptor(each.adaptor)
        bodies = [one.body for one in each.alternatives if isinstance(one.body, tuple)]
        _require(all(bodies), "an alternative is empty")
        used.update(part for body in bodies for part in body if isinstance(part, str))
    for listed in (each for each in simple_sets(grammar) if isinstance(each, Listed)):
        fits = len(listed.counts) in (0, len(listed.texts)) and _positive(*listed.counts)
        _require(fits, "the counts of a list are out of range")
    _require(used <= names, "a nonterminal is not defined")


def _positive(*values: float) -> bool:
    return all(0 < value <= sys.float_info.max for value in values)


def _check_adaptor(adaptor: Adaptor) -> None:
    discount, concentration = adaptor.discount.value, adaptor.concentration.value
    _require(discount is None or 0 <= discount < 1, "a discount is out of range")
    _require(
        concentration is None
        or (-(discount or 0) < concentration <= sys.float_info.max)
        or (concentration == 0 and discount is None),
        "a concentration is out of range",
    )
    priors = (*adaptor.discount.prior, *adaptor.concentration.prior)
    _require(_positive(*priors), "a hyperparameter's prior is out of range")


def _check_shapes(grammar: BinarizedGrammar) -> None:
    sizes = {"symbol": len(grammar.symbol_names)}
    for name, dtype in ARRAY_TYPES.items():
        array, group = getattr(grammar, name), name.partition("_")[0]
        _require(is_vector(array, dtype), f"{name} has the wrong type")
        if group != "literal":
            _require(sizes.setdefault(group, len(array)) == len(array), f"{name} has a wrong size")
    for names in (grammar.symbol_names, grammar.terminals, grammar.family_names):
        _require(len(set(names)) == len(names), "a name occurs twice")
    _require(len(grammar.family_names) == len(grammar.family_adaptors), "a family has no adaptor")


def _check_literals(grammar: BinarizedGrammar) -> None:
    count, offsets, flat = (
        len(grammar.terminals),
        grammar.literal_offsets,
        grammar.literal_terminals,
    )
    _require(grammar.terminals[:1] == ("",), "the first terminal is not the gap")
    _require(within(flat, 0, count), "a terminal is out of range")
    _require(
        np.array_equal(offsets[: count + 1], np.arange(count + 1))
        and np.array_equal(flat[:count], np.arange(count))
        and divides(offsets, len(flat))
        and (np.diff(offsets[count:]) > 1).all(),
        "the literals are out of order",
    )


def _check_symbols(grammar: BinarizedGrammar) -> None:
    count, kind = len(grammar.symbol_names), grammar.symbol_kind
    _require(0 <= grammar.start < count, "the start symbol is out of range")
    _require(np.isin(kind, (BRANCH, LEXICAL, ADAPTED)), "a symbol is of no kind")
    _require(within(grammar.symbol_limit, 1, UNLIMITED + 1), "a limit is out of range")
    adapted = kind == ADAPTED
    bases, families = grammar.symbol_base[adapted], grammar.symbol_family[adapted]
    _require(
        (grammar.symbol_base[~adapted] == NONE) & (grammar.symbol_family[~adapted] == NONE),
        "a symbol that is not adapted has a base or a family",
    )
    _require(within(bases, 0, count), "a base is out of range")
    _require(
        np.array_equal(np.unique(families), np.arange(len(grammar.family_names))),
        "a family is out of range",
    )
    per_document = grammar.symbol_per_document
    _require(
        (kind[bases] != ADAPTED) & (per_document[bases] == per_document[adapted]),
        "a base does not suit its symbol",
    )
    for adaptor in grammar.family_adaptors:
        _check_adaptor(adaptor)


def _check_rules(grammar: BinarizedGrammar) -> None:
    count = len(grammar.symbol_names)
    symbol, left, right = grammar.rule_symbol, grammar.rule_left, grammar.rule_right
    literal = grammar.rule_literal
    _require(
        within(symbol, 0, count)
        & within(left, NONE, count)
        & within(right, NONE, count)
        & within(literal, NONE, len(grammar.literal_offsets) - 1),
        "a part of a rule is out of range",
    )
    lexical = literal != NONE
    _require(
        (grammar.symbol_kind[symbol] == np.where(lexical, LEXICAL, BRANCH))
        & np.where(lexical, (left == NONE) & (right == NONE), left != NONE),
        "a rule does not suit the kind of its symbol",
    )
    block_steps = np.diff(2 * grammar.symbol_per_document[symbol] + lexical)
    key_steps = np.diff(literal.astype(np.int64) << 32 | symbol)
    _require(
        np.where(block_steps == 0, key_steps >= lexical[1:], block_steps > 0),
        "the rules are out of order",
    )


def _check_distributions(grammar: BinarizedGrammar) -> None:
    owners, distribution = grammar.distribution_symbol, grammar.rule_distribution
    _require(
        owners[:1].tolist() == [NONE] and not grammar.distribution_learned[0],
        "the distribution of helper rules is missing",
    )
    _require(within(owners[1:], 0, len(grammar.symbol_names)), "a nonterminal is out of range")
    _require(within(distribution, 0, len(owners)), "a distribution is out of range")
    per_document = np.append(False, grammar.symbol_per_document[owners[1:]])
    _require(per_document[1:] >= per_document[:-1], "the distributions are out of order")
    helper = distribution == 0
    _require(
        helper | (per_document[distribution] == grammar.symbol_per_document[grammar.rule_symbol]),
        "a rule and its distribution differ on [doc]",
    )
    for priors in (grammar.rule_prior, grammar.distribution_prior):
        _require(np.isfinite(priors) & (priors > 0), "a prior is out of range")
    _require(grammar.rule_prior[helper] == 1, "a helper rule has a weight")
    _require(grammar.distribution_prior[0] == 1, "the helper rules have a weight")


def _check_unary_cycles(grammar: BinarizedGrammar) -> None:
    unary = (grammar.rule_left != NONE) & (grammar.rule_right == NONE)
    adapted = np.flatnonzero(grammar.symbol_kind == ADAPTED)
    parents = np.concatenate([grammar.rule_symbol[unary], adapted]).tolist()
    children = np.concatenate([grammar.rule_left[unary], grammar.symbol_base[adapted]]).tolist()
    needs: dict[int, list[list[int]]] = {symbol: [[]] for symbol in [*parents, *children]}
    for parent, child in zip(parents, children, strict=True):
        needs[parent][0].append(child)
    _require(len(satisfied(needs)) == len(needs), "its unary rules form a cycle")
