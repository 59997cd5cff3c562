"""A model with other outputs than those that it was trained with."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.learned_decoder.decoder import output_levels
from agdsl.compiler.back.indexed import index_grammar
from agdsl.compiler.back.structure import Structure
from agdsl.compiler.front.load import with_outputs
from agdsl.corpus.items import FREE, REQUIRED_SPAN, UNCROSSED, Known
from agdsl.engine.weighted.job import INNER_SPAN
from agdsl.engine.weighted.lexicon import Lexicon
from agdsl.engine.weighted.parser import WeightedParser, rule_table
from agdsl.model.documents import Documents
from agdsl.model.learned import Learned
from agdsl.model.weighted_grammar import WeightedGrammar


def with_spans(learned: Learned, spans: str) -> Learned:
    """A learned decoder stays for each level of outputs that does."""
    grammar, old = with_outputs(learned.grammar, spans), learned.weighted
    outputs = np.isin(old.rules.symbol_names, grammar.outputs)
    bare = replace(
        old,
        rules=replace(old.rules, symbol_output=outputs),
        lexicon=_only(old.lexicon, outputs & False),
    )
    has_outputs, lexicon = bare.indexed.symbols["has_outputs"] == 1, old.lexicon
    if old.rules.symbol_output[outputs].all():
        lexicon = _only(lexicon, outputs)
    else:
        owners = np.unique(lexicon.symbols[has_outputs[lexicon.symbols]]).tolist()
        parts = [
            _derived(bare, lexicon.select(np.flatnonzero(lexicon.symbols == s))) for s in owners
        ]
        rest = bare.lexicon.select(np.flatnonzero(~has_outputs[lexicon.symbols]))
        lexicon = Lexicon.joined([rest, *parts])
    levels = [level.tolist() for level in output_levels(bare.indexed)]
    return replace(
        learned,
        grammar=grammar,
        weighted=replace(bare, lexicon=lexicon),
        options=replace(learned.options, spans=spans),
        decoder=tuple(level for level in learned.decoder if level.outputs.tolist() in levels),
    )


def _only(lexicon: Lexicon, outputs: NDArray[np.bool_]) -> Lexicon:
    """With the spans of these symbols alone."""
    kept = outputs[lexicon.spans["symbol"]]
    owners = np.arange(len(lexicon.symbols)).repeat(lexicon.span_counts)
    counts = np.bincount(owners[kept], minlength=len(lexicon.symbols)).astype(np.int32)
    return lexicon._replace(span_counts=counts, spans=lexicon.spans[kept])


def _derived(weighted: WeightedGrammar, entries: Lexicon) -> Lexicon:
    """One symbol's entries, each with the spans of its best label that keeps its old units."""
    items, rules = entries.yields, weighted.rules
    indexed = index_grammar(replace(rules, start=int(rules.symbol_base[entries.symbols[0]])))
    parser = WeightedParser(indexed, weighted.lexicon.indexed(weighted.totals))
    parser.weigh(rule_table(weighted.probabilities))
    documents = None
    if rules.symbol_per_document.any():
        own = Documents(weighted, parser)
        documents = own.weights(np.zeros((1, rules.symbol_per_document[rules.rule_symbol].sum())))

    origins, size = items.offsets[:-1].repeat(entries.span_counts), len(items.symbols) + 1
    starts, ends = (entries.spans[edge] + origins for edge in ("start", "end"))
    inside = (np.bincount(starts + 1, None, size) - np.bincount(ends, None, size)).cumsum() > 0
    edges = np.full(size, FREE, np.int8)
    edges[starts] = edges[ends] = UNCROSSED
    edges[inside] = FREE
    known = Known(edges[:-1], np.zeros(len(items) + 1, np.int64), np.zeros(0, REQUIRED_SPAN))
    # A new output that stands between the symbol and its old units crosses their edges.
    structure = Structure(rules)
    between = structure.below([indexed.binarized.start]) & structure.above(
        np.unique(entries.spans["symbol"]).tolist()
    )
    free = rules.symbol_output[list(between)].any()
    best = parser.best_trees(items if free else replace(items, known=known), documents)

    owners = items.owners(best.spans)
    spans = np.zeros(len(owners), INNER_SPAN)
    spans["symbol"] = best.spans["symbol"]
    for edge in ("start", "end"):
        spans[edge] = best.spans[edge] - items.offsets[owners]
    counts = np.bincount(owners, minlength=len(items)).astype(np.int32)
    derived = entries._replace(span_counts=counts, spans=spans)
    return derived.select(np.flatnonzero(best.scores > -np.inf))
