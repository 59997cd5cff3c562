"""Finding the items that cannot be sampled, and saying why."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.compiler.back.stuck import stuck_at
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.distinct import distinct_items
from agdsl.corpus.items import CUT, JOINED, NO_OUTPUT, UNCROSSED, Items, Known
from agdsl.corpus.known.constraints import IMPOSSIBLE_SHARE, without_answers
from agdsl.engine.chain import Chain, Underivable, charted_grammar
from agdsl.engine.weighted.parser import WeightedParser
from agdsl.errors import DataError, printable
from agdsl.model.dictionary.enforcing import Enforcer
from agdsl.model.dictionary.known_entries import require_entries_at_spaces, with_entries_released
from agdsl.model.failures import SKIP_HINT, check_chart_size, describe_failure
from agdsl.threads import interruptibly
from agdsl.training.setup import Setup, labelled, without_items

_NAMED_LINES = 20
_EDGE_DEMANDS = {
    UNCROSSED: "no output span may cross",
    CUT: "an output span must start or end",
    JOINED: "no output span may start or end",
}


def find_underivable(setup: Setup) -> NDArray[np.intp]:
    check_chart_size(setup.indexed, setup.corpus)
    distinct = distinct_items(setup.corpus.items)
    items = replace(distinct.items, known=None)
    grammar = charted_grammar(setup.indexed, items, None)
    failed = interruptibly(lambda poll: WeightedParser(grammar, poll=poll).underivable(items))
    return np.flatnonzero(np.isin(distinct.numbers, failed))


def screened(setup: Setup) -> Setup:
    """The setup with only derivable items, if the others may be skipped."""
    if setup.options.trees:  # Each item came with a derivation.
        return setup
    failed, corpus = find_underivable(setup), setup.corpus
    if not len(failed):
        return setup
    problem = describe_failure(setup.binarized, corpus, int(failed[0]))
    if np.isin(corpus.rows.items, failed).all():
        raise DataError(problem + ("\n  note: it derives no item at all" * (len(failed) > 1)))
    if setup.options.skip_unparsable:
        return without_items(setup, failed)
    if len(failed) > 1:
        problem += f"\n  note: {len(failed) - 1:,} more cannot be derived; `agc check` lists them"
    raise DataError(f"{problem}\n{SKIP_HINT}")


def with_possible_answers(setup: Setup, known: NDArray[np.intp]) -> tuple[Setup, NDArray[np.intp]]:
    """The setup, and those of these known items whose analyses the grammar derives.

    Annotated text always has a few that it does not. More than that are a fault.
    """
    setup = with_known_entries(setup, known)
    corpus, failed = setup.corpus, _with_impossible_answers(setup, known)
    if not len(failed):
        return setup, known
    fault = unmet_spans(setup.indexed, corpus, int(failed[0]))
    lines, every = (np.unique(corpus.known_lines[each]) for each in (failed, known))
    if len(lines) > IMPOSSIBLE_SHARE * len(every):
        raise fault
    named = ", ".join(map(str, lines[:_NAMED_LINES])) + ", ..." * (len(lines) > _NAMED_LINES)
    warning = f"warning: {fault}\n  note: so these lines are left out: {named}"
    corpus = labelled(without_answers(corpus, failed), setup.binarized)
    return replace(setup, corpus=corpus, warning=warning), np.setdiff1d(known, failed)


def with_known_entries(setup: Setup, known: NDArray[np.intp]) -> Setup:
    """Where the grammar cannot derive these known items, whole entries are the dictionary's."""
    corpus = setup.corpus
    require_entries_at_spaces(corpus, known)
    if not (len(known) and corpus.options.rules.whole):
        return setup
    items = _with_impossible_answers(setup, known)
    if corpus.tokenizer.of_words:  # Held to a bare `Mary_Ann`, it would make that a Last.
        items = np.union1d(items, np.setdiff1d(known, corpus.known_spans["item"]))
    corpus = with_entries_released(corpus, items, Enforcer(corpus.options, setup.indexed).labels)
    return replace(setup, corpus=labelled(corpus, setup.binarized))


def _with_impossible_answers(setup: Setup, known: NDArray[np.intp]) -> NDArray[np.intp]:
    if not len(known):
        return known
    items = setup.corpus.items.select(known)
    try:
        interruptibly(lambda poll: Chain(setup.indexed, items, poll=poll).initialise("batch"))
    except Underivable as error:
        return known[list(error.args)]
    return known[:0]


def unmet_spans(indexed: IndexedGrammar, corpus: Corpus, item: int) -> DataError:
    """The grammar derives the item, but not with what is known of it."""
    grammar, known = indexed.binarized, corpus.items.known
    assert known is not None
    within = slice(*corpus.items.offsets[item : item + 2])
    terminals, edges = corpus.items.symbols[within], known.edges[within]
    spans = known.spans[slice(*known.span_offsets[item : item + 2])]
    # Each is a place, a wording, and the number of a span or else NONE for the edge at that place.
    demands = [
        (p, _EDGE_DEMANDS[edge], NONE) for p, edge in enumerate(edges.tolist()) if p and edge
    ]
    for number, (symbol, start, end, exact) in enumerate(spans.tolist()):
        extent = f"symbols {start + 1:,} to {end:,}" if end - start > 1 else "it"
        relation, name = "be" if exact else "lie in", grammar.symbol_names[symbol]
        demand = "have no label" if symbol == NO_OUTPUT else f"{relation} a span of {name}"
        demands.append((start, f"{extent} must {demand}", number))
    demands.sort(key=lambda demand: demand[0])

    def fails(last: int) -> bool:
        places = [place for place, _, span in demands[: last + 1] if span == NONE]
        some_edges = np.zeros_like(edges)
        some_edges[places] = edges[places]
        some_spans = spans[[span for _, _, span in demands[: last + 1] if span != NONE]]
        some = Known(some_edges, np.array([0, len(some_spans)]), some_spans)
        alone = Items(terminals, np.array([0, len(terminals)]), np.zeros(1, np.int32), some)
        try:
            Chain(indexed, alone).initialise("batch")
        except Underivable:
            return True
        return False

    position, demand, _ = demands[bisect_left(range(len(demands) - 1), True, key=fails)]
    cause = printable(f"{stuck_at(grammar, terminals.tolist(), position)} where {demand}")
    if place := corpus.known_place(item):
        return DataError(f"{place}: the grammar cannot derive this known analysis: {cause}")
    return DataError(
        f"{corpus.place(item)}: the grammar cannot derive this item unless an output span crosses"
        f" a known boundary (a kept space, punctuation or a dropped word): {cause}"
    )
