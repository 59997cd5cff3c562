"""The indexed grammar as text, for `agc compile`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarize import binarize
from agdsl.compiler.back.binarized import (
    ADAPTED,
    BRANCH,
    LEXICAL,
    NONE,
    UNLIMITED,
    BinarizedGrammar,
)
from agdsl.compiler.back.factoring import HELPERS
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.compiler.back.lengths import yield_lengths
from agdsl.compiler.back.rule_text import literal_text
from agdsl.compiler.back.sets import simple_sets
from agdsl.compiler.back.structure import AT_END, AT_START, WHOLE
from agdsl.compiler.front.expanded import (
    AnySymbol,
    Difference,
    ExpandedGrammar,
    Hyperparameter,
    Matching,
    Spellings,
    Substrings,
    SymbolTest,
    TerminalSet,
    Union,
)
from agdsl.corpus.items import Items
from agdsl.corpus.symbols.tokens import Tokenizer
from agdsl.errors import printable

SHOWN_LITERALS = 5
PLACEHOLDER = "…"
_LONGEST_PLACEHOLDER = 1000
_KINDS = {BRANCH: "branch", LEXICAL: "lexical", ADAPTED: "adapted"}
_ANCHORS = {AT_START: "starts the item", AT_END: "ends the item", WHOLE: "the whole item"}


def binarize_without_data(grammar: ExpandedGrammar, tokenizer: Tokenizer) -> BinarizedGrammar:
    """One placeholder symbol stands for all that the data could put in a set."""

    def opened(described: TerminalSet) -> TerminalSet:
        match described:
            case Matching() | Spellings():
                return AnySymbol()
            case Union(members):
                return Union(tuple(map(opened, members)))
            case Difference(kept, removed):
                closed = not isinstance(removed, AnySymbol | SymbolTest | Substrings)
                return Difference(opened(kept), removed) if closed else opened(kept)
        return described

    nonterminals = tuple(
        replace(
            owner,
            alternatives=tuple(
                each if isinstance(each.body, tuple) else replace(each, body=opened(each.body))
                for each in owner.alternatives
            ),
        )
        for owner in grammar.nonterminals
    )
    longest = [each.longest for each in simple_sets(grammar) if isinstance(each, Substrings)]
    length = min(max(longest, default=1), _LONGEST_PLACEHOLDER)
    items = Items(np.ones(length, np.int32), np.array([0, length]), np.zeros(1, np.int32))
    return binarize(
        replace(grammar, nonterminals=nonterminals), tokenizer, ("", PLACEHOLDER), items
    )


def listing(indexed: IndexedGrammar, tokenizer: Tokenizer, complete: bool = False) -> Iterator[str]:
    """Each symbol with what is known of it, then its rules with their priors or weights."""
    grammar = indexed.binarized
    names = grammar.symbol_names
    binary = int((grammar.rule_right != NONE).sum())
    lexical = int((grammar.rule_literal != NONE).sum())
    yield (
        f"start {printable(names[grammar.start])}; symbols {len(names):,}; rules: {binary:,}"
        f" binary, {len(grammar.rule_symbol) - binary - lexical:,} unary, {lexical:,} lexical"
    )
    order = np.argsort(grammar.rule_symbol, kind="stable")
    bounds = np.searchsorted(grammar.rule_symbol[order], np.arange(len(names) + 1))
    anchors = dict(indexed.steps[: indexed.programs[0]["end_step"]].tolist())
    lengths = list(map(_length, *(bound.tolist() for bound in yield_lengths(grammar))))
    for symbol, name in enumerate(names):
        facts = _facts(indexed, symbol, lengths[symbol], anchors.get(symbol, 0))
        rules = order[bounds[symbol] : bounds[symbol + 1]]
        yield ""
        yield printable(f"{name}: {', '.join(facts)}")
        if grammar.symbol_kind[symbol] == ADAPTED:
            yield printable(
                f"  => {names[grammar.symbol_base[symbol]]}  {_adaptor(grammar, symbol)}"
            )
            continue
        shortened = grammar.symbol_kind[symbol] == LEXICAL and not complete
        shown = rules[:SHOWN_LITERALS] if shortened else rules
        yield from map(printable, _rules(grammar, shown, tokenizer))
        if len(shown) < len(rules):
            yield f"  ... and {len(rules) - len(shown):,} more"


def _length(shortest: int, longest: int) -> str:
    if shortest > longest or shortest == UNLIMITED:
        return "in no tree"
    if shortest == longest:
        return f"length {shortest}"
    return f"length {shortest}..{longest if longest < UNLIMITED else ''}"


def _facts(indexed: IndexedGrammar, symbol: int, length: str, anchor: int) -> list[str]:
    grammar, entry = indexed.binarized, indexed.symbols[symbol]
    facts = {
        _KINDS[int(entry["kind"])]: True,
        length: True,
        _ANCHORS.get(anchor, ""): anchor,
        "windows cut here": entry["spine"] and anchor == AT_END,
        "per document": entry["per_document"],
        "output": grammar.symbol_output[symbol],
        "labels are resampled": entry["program"] != NONE,
        f"shares the row of {grammar.symbol_names[entry['row']]}": entry["row"] != symbol,
    }
    return [fact for fact, holds in facts.items() if holds]


def _adaptor(grammar: BinarizedGrammar, symbol: int) -> str:
    def text(hyperparameter: Hyperparameter, prior: str) -> str:
        if hyperparameter.value is not None:
            return f"={hyperparameter.value:g}"
        return "~{}({:g}, {:g})".format(prior, *hyperparameter.prior)

    adaptor = grammar.family_adaptors[grammar.symbol_family[symbol]]
    discount, concentration = text(adaptor.discount, "beta"), text(adaptor.concentration, "gamma")
    return f"discount{discount}, concentration{concentration}"


def _rules(
    grammar: BinarizedGrammar, rules: NDArray[np.int64], tokenizer: Tokenizer
) -> Iterator[str]:
    for rule in rules.tolist():
        children = (grammar.rule_left[rule], grammar.rule_right[rule])
        body = " ".join(grammar.symbol_names[child] for child in children if child != NONE)
        body = body or literal_text(grammar, int(grammar.rule_literal[rule]), tokenizer)
        distribution = grammar.rule_distribution[rule]
        kind = "prior" if grammar.distribution_learned[distribution] else "fixed"
        weight = "" if distribution == HELPERS else f"  {kind} {grammar.rule_prior[rule]:g}"
        yield f"  -> {body}{weight}"
