"""The class move: Gibbs sampling of each single word's class in a mixture, as in LDA.

The tree keeps its shape, so the choice is redrawn in place. With n for counts, and alpha and beta
for priors, class k has the weight

    (n_wk + beta_k) f_k,  where  f_k = (n_dk + alpha_k) / (n_k + the sum of its betas).

As in SparseLDA (Yao, Mimno and McCallum 2009), the sum of beta_k f_k is kept up to date, so a word
visits only the classes that use it. Here they come in blocks of one vector, each lane keeps a
running sum, and a draw picks a lane and then a block.
"""

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.factoring import HELPERS
from agdsl.compiler.back.indexed import IndexedGrammar, record
from agdsl.compiler.back.mixture import Mixture
from agdsl.engine.chart.choices import rule_if_any
from agdsl.engine.moves.workspace import Workspace
from agdsl.engine.runtime.kernel import inlined, inner, kernel
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.runtime.structs import Array, Int, Struct, prefetch
from agdsl.engine.runtime.vectors import (
    LANES,
    count_up_to,
    last_lane,
    load,
    load_integers,
    lowest_bit,
    multiply_add,
    running_sum,
    splat,
    store,
)
from agdsl.engine.state.counts import count_rule, rule_probability, rule_slot
from agdsl.engine.state.pools import State

_WORK_BETWEEN_PAUSES = 500_000_000
_DENSE_BLOCKS = 8  # With no more, it is quicker to visit them all.
_AHEAD, _FETCHED = 4, 256  # How many words ahead counts are fetched, and for how many classes.

_CLASS = record("words word_rule distribution gated column", "alpha total_prior")
_SITE = record("node terminal")  # A single word, and the node that picks its class.


class Classes(Struct):
    classes = Array(_CLASS)
    first_rule = Int()
    nested = Int()  # Whether a rule stands between a class and its words.
    # Per terminal, the first of its rules if it has one for each class, with the usual priors.
    rows = Array(np.int32)
    class_at = Array(np.int32)  # Per column of a row. Other symbols' columns have no weight.
    masks = Array(np.int64)  # Per terminal, a bit for each block in which it may have a count.
    mask_words = Int()
    sites = Array(_SITE)
    site_offsets = Array(np.int64)  # Per item.

    factors = Array(np.float64)  # f, per column.
    betas = Array(np.float64)
    smoothing = Array(np.float64)  # Each lane's sum of beta f.
    running = Array(np.float64)  # The sums so far, after each visited block.
    visited = Array(np.int32)
    excesses = Array(np.float64)  # What is left of the target on reaching each lane.


class ClassMove:
    def __init__(self, indexed: IndexedGrammar, mixture: Mixture, state: State) -> None:
        found, rules = mixture.classes, indexed.rules
        rows, columns = _rows(indexed, found["words"])
        classes, blocks = np.zeros(len(found), _CLASS), columns.max() // LANES + 1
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
            sites=np.zeros(len(state.text.symbols) + 1 + _AHEAD, _SITE),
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
def _draw_dense(state: State, classes: Classes, row: int, draw: float) -> int:
    """For few classes. Each draw waits for the last, so the chain of steps is kept short."""
    total, first, column = splat(0.0), 0, 0
    while first < len(classes.factors):
        masses = load_integers(state.rule_counts, row + first) + load(classes.betas, first)
        sums = running_sum(masses * load(classes.factors, first))
        store(classes.running, first, total + sums)
        total, first = total + last_lane(sums), first + LANES
    target = total * splat(draw)
    while first:
        first -= LANES
        column += count_up_to(load(classes.running, first), target)
    return classes.class_at[column]


@inlined
def _draw_sparse(state: State, classes: Classes, terminal: int, row: int, draw: float) -> int:
    running, factors, counts = classes.running, classes.factors, state.rule_counts
    sums, visits, parts = splat(0.0), 0, classes.mask_words
    for part in range(parts):
        mask = classes.masks[terminal * parts + part]
        while mask:
            first, mask = (64 * part + lowest_bit(mask)) * LANES, mask & (mask - 1)
            sums = multiply_add(load_integers(counts, row + first), load(factors, first), sums)
            store(running, visits * LANES, sums)
            classes.visited[visits] = first
            visits += 1
    sums = running_sum(sums + load(classes.smoothing, 0))
    targets = last_lane(sums) * splat(draw)
    lane = count_up_to(sums, targets) & (LANES - 1)
    store(classes.excesses, 0, targets)
    store(classes.excesses, 1, targets - sums)
    target, visit = classes.excesses[lane], 0
    for passed in range(visits):
        visit += running[passed * LANES + lane] <= target
    if visit < visits:
        return classes.class_at[classes.visited[visit] + lane]
    target -= running[(visits - 1) * LANES + lane]
    while lane + LANES < len(factors):
        target -= classes.betas[lane] * factors[lane]
        if target < 0:
            break
        lane += LANES
    return classes.class_at[lane]


@inner
def _draw_unusual(state: State, classes: Classes, terminal: int) -> int:
    """For a terminal with priors or classes of its own. Each class in turn may take the lead."""
    total, chosen = 0.0, NONE
    for k in range(len(classes.classes)):
        rule = rule_if_any(state.grammar, classes.classes[k].words, terminal)
        if rule != NONE:
            weight = state.rule_counts[rule] + state.grammar.rules[rule].prior
            weight *= classes.factors[classes.classes[k].column]
            total += weight
            chosen = k if uniform(state.random) * total <= weight else chosen
    return chosen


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
                k = _draw_sparse(state, classes, terminal, row, draw)
            else:
                k = _draw_dense(state, classes, row, draw)
            rule = row + classes.classes[k].column
        else:
            k = _draw_unusual(state, classes, terminal)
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
