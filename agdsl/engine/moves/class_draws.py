"""Three ways to draw a word's class by the weights (n_wk + beta_k) f_k of `classes.py`.

With many classes the sum of beta_k f_k is kept up to date, as in SparseLDA (Yao, Mimno and McCallum
2009), so a word visits only the classes that use it. Here they come in blocks of one vector, each
lane keeps a running sum, and a draw picks a lane and then a block.
"""

import numpy as np

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import record
from agdsl.engine.chart.choices import rule_if_any
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.runtime.structs import Array, Int, Struct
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
from agdsl.engine.state.pools import State

CLASS_COUNTS = record("words word_rule distribution gated column", "alpha total_prior")
SITE = record("node terminal")  # A single word, and the node that picks its class.


class Classes(Struct):
    classes = Array(CLASS_COUNTS)
    first_rule = Int()
    nested = Int()  # Whether a rule stands between a class and its words.
    # Per terminal, the first of its rules if it has one for each class, with the usual priors.
    rows = Array(np.int32)
    class_at = Array(np.int32)  # Per column of a row. Other symbols' columns have no weight.
    masks = Array(np.int64)  # Per terminal, a bit for each block in which it may have a count.
    mask_words = Int()
    sites = Array(SITE)
    site_offsets = Array(np.int64)  # Per item.

    factors = Array(np.float64)  # f, per column.
    betas = Array(np.float64)
    smoothing = Array(np.float64)  # Each lane's sum of beta f.
    running = Array(np.float64)  # The sums so far, after each visited block.
    visited = Array(np.int32)
    excesses = Array(np.float64)  # What is left of the target on reaching each lane.


@inlined
def draw_dense(state: State, classes: Classes, row: int, draw: float) -> int:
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
def draw_sparse(state: State, classes: Classes, terminal: int, row: int, draw: float) -> int:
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
def draw_unusual(state: State, classes: Classes, terminal: int) -> int:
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
