"""How many times each known item counts, and which of them the chains withhold.

A weight of w means that the item was seen w times: the copies are items like any other, so the
sampler stays exact. Short trial chains, each with half of the answers, choose it.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import ADAPTED, NONE
from agdsl.corpus.known.constraints import has_given_edges, with_copies
from agdsl.engine.chain import Chain
from agdsl.engine.weighted.parser import WeightedParser
from agdsl.options import usable_cores
from agdsl.threads import Poll, in_order, interruptibly
from agdsl.training.derivability import with_possible_answers
from agdsl.training.setup import Setup
from agdsl.training.supervision.teaching import FEWEST_EXAMPLES, Teaching, lessons
from agdsl.training.supervision.withholding import Folds, HeldOut, spellings

_MOST_FOLDS = 4
_ANCHORS = 4
_MOST_WEIGHT = 100
_TRIAL_SHARE = 0.2  # Of the run's sweeps.
_FEWEST_TRIAL_SWEEPS = 2
_CLEAR_GAIN = 0.01  # What a greater weight must add to the score.


def with_known(setup: Setup) -> Setup:
    """A new run's setup with its copies and folds. Items of an earlier run stay as they are."""
    new = np.flatnonzero(setup.corpus.known_lines)
    new = new[new >= max(setup.earlier_ends, default=0)]
    setup, new = with_possible_answers(setup, new)
    return with_known_weighed(setup, new, new[:0])


def with_known_weighed(setup: Setup, new: NDArray[np.intp], tried: NDArray[np.intp]) -> Setup:
    """For the `new` known items. Those that were `tried` unaided need not be withheld."""
    if not len(new):
        return setup
    corpus, options, examples = setup.corpus, setup.options, _examples(setup, new)
    weight = options.known_weight or interruptibly(partial(_best_weight, setup, new, examples))
    examples[np.isin(new, tried)] = NONE
    # Unlabelled answers at weight 1 hardly move the grammar, so all chains can withhold them all.
    needed = weight > 1 or len(corpus.known_spans) > len(corpus.known_entries)
    setup = _weighed(
        setup, new, examples, weight, min(max(options.chains, 2), _MOST_FOLDS) if needed else 1
    )
    return setup if (setup.options.burn_in or 0) > 0 else replace(setup, folds=Folds())


def _examples(setup: Setup, new: NDArray[np.intp]) -> NDArray[np.int64]:
    """For each new known item, the number of the example that it is, or NONE."""
    items, known = setup.corpus.items, np.flatnonzero(setup.corpus.known_lines)
    is_new, numbers = np.isin(known, new), spellings(items, known)
    earlier, numbers = numbers[~is_new], numbers[is_new]
    telling = np.zeros(len(known), np.bool_)
    for lesson in lessons(setup.indexed, items.select(known)):
        telling |= lesson.telling
    wanted = telling[is_new] & ~np.isin(numbers, [*earlier, *numbers[_anchors(setup, new)]])
    distinct, examples = np.unique(numbers[wanted], return_inverse=True)
    numbers[:] = NONE
    if len(distinct) + len(set(earlier.tolist())) >= FEWEST_EXAMPLES:
        numbers[wanted] = examples
    return numbers


def _anchors(setup: Setup, new: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Only known items tell a family's members apart, so every chain needs some for each."""
    grammar, spans = setup.grammar, setup.corpus.known_spans
    members = {each.name.replace(" ", "") for each in grammar.nonterminals if each.indexes}
    anchors: list[int] = []
    for number, label in enumerate(setup.corpus.known_labels if grammar.labels is None else ()):
        if label.replace(" ", "") in members:
            anchors += np.unique(spans["item"][spans["label"] == number])[:_ANCHORS].tolist()
    return np.isin(new, anchors)


def _weighed(
    setup: Setup, new: NDArray[np.intp], examples: NDArray[np.int64], weight: int, folds: int
) -> Setup:
    """Unless the sweeps were given, the copies are paid for by making fewer."""
    items, options = setup.corpus.items, replace(setup.options, known_weight=weight)
    corpus = with_copies(setup.corpus, new, weight - 1)
    if not {"sweeps", "burn_in", "thin"} & set(setup.given):
        share = max(len(items.symbols) / len(corpus.items.symbols), 0.5)
        burn_in = int(share * (options.burn_in or 0))
        sweeps = max(math.ceil(share * options.sweeps), burn_in + options.thin)
        options = replace(options, sweeps=sweeps, burn_in=burn_in)
    setup = replace(setup, corpus=corpus, options=options)
    if (examples == NONE).all():
        return setup
    own = np.where(examples == NONE, NONE, examples % folds)
    of_items = np.full(len(items), NONE)
    of_items[new] = own
    of_items = np.append(of_items, np.tile(own, weight - 1)).astype(np.int8)
    return replace(setup, folds=Folds(of_items, folds, len(items), has_given_edges(corpus)))


def _candidates(setup: Setup, new: NDArray[np.intp]) -> list[int]:
    """Up to the weight at which the known items are as much as all the others."""
    symbols, lengths = setup.indexed.symbols, np.diff(setup.corpus.items.offsets)
    if (symbols["has_outputs"][symbols["kind"] == ADAPTED] == 1).any():
        return [1]  # Copies would share the table that holds their outputs, and teach nothing.
    most = min(_MOST_WEIGHT, max(1, int(lengths.sum() / lengths[new].sum()) - 1))
    return sorted({1, round(math.sqrt(most)), most})


def _best_weight(
    setup: Setup, new: NDArray[np.intp], examples: NDArray[np.int64], poll: Poll
) -> int:
    weights = _candidates(setup, new)
    if len(weights) == 1 or examples.max() + 1 < FEWEST_EXAMPLES:
        return 1
    share = _TRIAL_SHARE * setup.options.chains / (2 * len(weights))
    trials = [_weighed(setup, new, examples, weight, 2) for weight in weights]
    tasks = [(trial, fold) for trial in trials for fold in (0, 1)]
    jobs = setup.options.jobs or usable_cores()
    held = list(in_order(lambda task, own: _tried(*task, share, own), tasks, jobs, poll))
    best, best_score, parser = 1, -math.inf, WeightedParser(setup.indexed)
    for weight, trial, *folds in zip(weights, trials, held[::2], held[1::2], strict=True):
        teaching = Teaching(trial, folds)
        if teaching.lessons:
            scored = np.flatnonzero(teaching.scored.telling)
            _, score = teaching.score(teaching.unaided(parser), scored)
            if score > best_score + _CLEAR_GAIN:
                best, best_score = weight, score
    return best


def _tried(trial: Setup, fold: int, share: float, poll: Poll) -> HeldOut:
    options, items = trial.options, trial.folds.items_for(fold, trial.corpus.items)
    chain = Chain(trial.indexed, items, (options.seed, fold), options.window, poll)
    chain.initialise(options.init)
    sweeps = max(_FEWEST_TRIAL_SWEEPS, round(share * options.sweeps))
    for sweep in range(sweeps):
        poll()
        chain.sweep()
        if 2 * sweep >= sweeps:
            chain.keep_sample()
    return HeldOut().and_counts(items, trial.folds.scored(fold), chain.span_counts(), chain.kept)
