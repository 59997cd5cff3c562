"""The class move: Gibbs sampling of each single word's class in a mixture, as in LDA.

The tree keeps its shape, so the choice is redrawn in place. With n for counts, and alpha and beta
for priors, class k has the weight

    (n_wk + beta_k) f_k,  where  f_k = (n_dk + alpha_k) / (n_k + the sum of its betas).
"""

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.factoring import HELPERS
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.compiler.back.mixture import Mixture
from agdsl.engine.chart.choices import rule_if_any
from agdsl.engine.moves.class_draws import (
    CLASS_COUNTS,
    SITE,
    Classes,
    draw_dense,
    draw_sparse,
    draw_unusual,
)
from agdsl.engine.moves.workspace import Workspace
from agdsl.engine.runtime.kernel import inlined, kernel
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.runtime.structs import prefetch
from agdsl.engine.runtime.vectors import (
    LANES,
    splat,
    store,
)
from agdsl.engine.state.counts import count_rule, rule_probability, rule_slot
from agdsl.engine.state.pools import State

_WORK_BETWEEN_PAUSES = 500_000_000
_DENSE_BLOCKS = 8  # With no more, it is quicker to visit them all.
_AHEAD, _FETCHED = 4, 256  # How many words ahead counts are fetched, and for how many classes.


class ClassMove:
    def __init__(self, indexed: IndexedGrammar, mixture: Mixture, state: State) -> None:
        found, rules = mixture.classes, indexed.rules
        rows, columns = _rows(indexed, found["words"])
        classes, blocks = np.zeros(len(found), CLASS_COUNTS), columns.max() // LANES + 1
        classes["words"], classes["word_rule"] = found["words"], found["word_rule"]
        classes["distribution"] = indexed.symbols["distribution"][found["words"]]
        classes["total_prior"] = indexed.distribution_prior[classes["distribution"]]
        classes["column"], has_rule = columns, found["word_rule"] != NONE
        classes["gated"] = has_rule & (rules["distribution"][found["word_rule"]] != HELPERS)
        betas, class_at = np.zeros(blocks * LANES), np.zeros(blocks * LANES + 1, np.int32)
        betas[columns] = rules["prior"][rows.max() + columns] if rows.max() != NONE else 0
        class_at[columns] = np.arange(len(found))
        rows[rows + blocks * LANES > len(state.rule_counts)] = NONE
        mask_words = -(-blocks // 64) * (blocks > _DENSE_BLOCKS)
        self._listed = NONE
        self._classes = Classes(
            classes=classes,
            first_rule=mixture.first_rule,
            nested=has_rule[0],
            rows=rows,
            class_at=class_at,
            masks=np.zeros(mask_words * len(rows), np.int64),
            mask_words=mask_words,
            sites=np.zeros(len(state.text.symbols) + 1 + _AHEAD, SITE),
            site_offsets=np.zeros(len(state.text.offsets), np.int64),
            factors=np.zeros(blocks * LANES),
            running=np.zeros((blocks + 1) * LANES),
            visited=np.zeros(blocks + 1, np.int32),
            betas=betas,
            smoothing=np.zeros(LANES),
            excesses=np.zeros(1 + LANES),
        )

    def run(self, space: Workspace) -> None:
        space.tidy()
        state, classes, item = space.state, self._classes, 0
        if self._listed != space.tidyings:
            _list_words(state, classes)
            self._listed = space.tidyings
        if classes.mask_words:
            _mark_blocks(state, classes)
        while (item := _resample_classes(state, classes, item)) < space.parsed:
            space.poll()


def _rows(indexed: IndexedGrammar, words: NDArray[np.int32]) -> tuple[NDArray, NDArray]:
    """Where each typical terminal's rules for the classes start, and each class's place there."""
    firsts = indexed.literal_rules[0, : len(indexed.is_typical)]
    first, end = indexed.literal_rules[0, indexed.typical_terminal :][:2]
    symbols = indexed.rules["symbol"][first:end]
    if not np.isin(words, symbols).all():
        return np.full(len(firsts), NONE), np.arange(len(words))
    places = np.searchsorted(symbols, words)
    return np.where(indexed.is_typical, firsts + places.min(), NONE), places - places.min()


@kernel
def _list_words(state: State, classes: Classes) -> None:
    """It has no branch that depends on a node, since none could be predicted."""
    grammar, text, count = state.grammar, state.text, 0
    shared, own = grammar.literal_rules[0], grammar.literal_rules[grammar.literal_count + 1]
    shared_end = grammar.literal_rules[grammar.literal_count]
    own_end = grammar.literal_rules[2 * grammar.literal_count + 1]
    for item in range(len(text.documents)):
        position, last = text.offsets[item], text.offsets[item + 1] - 1
        for node in range(state.tree_offsets[item], state.tree_offsets[item + 1]):
            choice, length = state.nodes[node].choice, state.nodes[node].length
            word = classes.sites[count]
            word.node, word.terminal = node, text.symbols[min(position, last)]
            picked = choice - classes.first_rule
            count += (picked >= 0) & (picked < len(classes.classes)) & (length == 1)
            is_leaf = (choice < 0) | ((choice >= shared) & (choice < shared_end))
            position += length * (is_leaf | ((choice >= own) & (choice < own_end)))
        classes.site_offsets[item + 1] = count


@inlined
def _mark(classes: Classes, terminal: int, k: int) -> None:
    block = classes.classes[k].column // LANES
    classes.masks[terminal * classes.mask_words + (block >> 6)] |= 1 << (block & 63)


@kernel
def _mark_blocks(state: State, classes: Classes) -> None:
    for index in range(len(classes.masks)):
        classes.masks[index] = 0
    for index in range(classes.site_offsets[len(state.text.documents)]):
        word = classes.sites[index]
        _mark(classes, word.terminal, state.nodes[word.node].choice - classes.first_rule)


@inlined
def _refresh(
    state: State, classes: Classes, k: int, picks: int, nested: bool, sparse: bool
) -> None:
    """`picks` is the slot of the document's count of the first class."""
    own = classes.classes[k]
    factor = state.rule_counts[picks + k] + own.alpha
    factor /= state.distribution_counts[own.distribution] + own.total_prior
    if nested and own.gated:
        mass, total = rule_probability(state, own.word_rule, 0)
        factor *= mass / total
    if sparse:
        change = classes.betas[own.column] * (factor - classes.factors[own.column])
        classes.smoothing[own.column & (LANES - 1)] += change
    classes.factors[own.column] = factor


@inlined
def _count(
    state: State, classes: Classes, k: int, picks: int, change: int, nested: bool, sparse: bool
) -> None:
    own = classes.classes[k]
    state.rule_counts[picks + k] += change
    state.distribution_counts[own.distribution] += change
    if nested and own.gated:
        count_rule(state, own.word_rule, 0, change)
    elif nested:
        state.rule_counts[own.word_rule] += change
    _refresh(state, classes, k, picks, nested, sparse)


@inlined
def _fetch(state: State, classes: Classes, terminal: int) -> None:
    row, first = classes.rows[terminal], 0
    while first <= min(len(classes.factors), _FETCHED):
        prefetch(state.rule_counts, row + first)
        first += 2 * LANES


@inlined
def _resample_item(state: State, classes: Classes, item: int, nested: bool, sparse: bool) -> None:
    first_rule, sites = classes.first_rule, classes.sites
    picks = rule_slot(state, first_rule, state.text.documents[item])
    store(classes.smoothing, 0, splat(0.0))
    for k in range(len(classes.classes)):
        classes.factors[classes.classes[k].column] = 0.0
        _refresh(state, classes, k, picks, nested, sparse)
    for index in range(classes.site_offsets[item], classes.site_offsets[item + 1]):
        node, terminal, draw = sites[index].node, sites[index].terminal, uniform(state.random)
        _fetch(state, classes, sites[index + _AHEAD].terminal)
        picking, emitting = state.nodes[node], state.nodes[node + 1 + nested]
        state.rule_counts[emitting.choice] -= 1
        _count(state, classes, picking.choice - first_rule, picks, -1, nested, sparse)
        row = classes.rows[terminal]
        if row != NONE:
            if sparse:
                k = draw_sparse(state, classes, terminal, row, draw)
            else:
                k = draw_dense(state, classes, row, draw)
            rule = row + classes.classes[k].column
        else:
            k = draw_unusual(state, classes, terminal)
            rule = rule_if_any(state.grammar, classes.classes[k].words, terminal)
        _count(state, classes, k, picks, 1, nested, sparse)
        state.rule_counts[rule] += 1
        picking.choice, emitting.choice = first_rule + k, rule
        if nested:
            state.nodes[node + 1].choice = classes.classes[k].word_rule
        if sparse:
            _mark(classes, terminal, k)


@kernel
def _resample_classes(state: State, classes: Classes, first_item: int) -> int:
    """Redraw the classes in some items, in order. Returns the first item left."""
    size, parts, offsets = len(classes.classes), classes.mask_words, classes.site_offsets
    for k in range(size):
        classes.classes[k].alpha = state.grammar.rules[classes.first_rule + k].prior
    for item in range(first_item, len(state.text.documents)):
        if (offsets[item] - offsets[first_item]) * (100 + size) > _WORK_BETWEEN_PAUSES:
            return item
        if parts:  # Each call is compiled for its constants.
            _resample_item(state, classes, item, classes.nested != 0, True)
        elif classes.nested:
            _resample_item(state, classes, item, True, False)
        else:
            _resample_item(state, classes, item, False, False)
    return len(state.text.documents)
