"""Going on from a finished run with more known analyses, in a fraction of its sweeps.

The chains keep their states, but for the corrected items. What the run had made of those is what
the grammar says of them unaided, so the decoder can be fitted with no new burn-in.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE
from agdsl.corpus.known.corrections import corrected
from agdsl.errors import DataError
from agdsl.model.levels import levels_of
from agdsl.threads import Poll, interruptibly
from agdsl.training.chains import ChainState
from agdsl.training.derivability import screened, with_possible_answers
from agdsl.training.run.file import SavedRun
from agdsl.training.run.trained import Trained
from agdsl.training.schedule import scheduled
from agdsl.training.setup import Setup, compile_for
from agdsl.training.supervision.known_weight import with_known_weighed
from agdsl.training.supervision.withholding import Folds, reparsed
from agdsl.training.warm_start import warm_starts

_SHARE, _FEWEST_SWEEPS = 0.2, 3


def with_corrections(run: Trained, given: Mapping[str, Any]) -> tuple[SavedRun, NDArray[np.intp]]:
    """The run before its first new sweep, and the items that `given["known"]` analyses."""
    old, grammar = run.setup, run.setup.grammar
    levels = levels_of(grammar, (), old.options)
    described = {name: given.get(name) for name in ("known", "known_format")}
    described["tiers"] = given.get("tiers", old.corpus.options.tiers or old.options.tiers)
    corpus, items = corrected(old.corpus, described, grammar.labels is not None, levels)
    for label in sorted({*corpus.known_labels} - {"", *grammar.labels}) if grammar.labels else ():
        raise DataError(
            f"{given['known']}: the run has no label {label!r}; for a new label, start a new run"
            " with all the examples"
        )
    size, taught = len(old.corpus.items), len(run.teaching.items) > 0
    whole = scheduled(old.options, old.given, grammar.settings, len(corpus.items.symbols)).sweeps
    sweeps = given.get("sweeps") or max(_FEWEST_SWEEPS, math.ceil(_SHARE * whole))
    weight = old.options.known_weight if taught else old.given.get("known_weight")
    options = replace(
        old.options, sweeps=sweeps, burn_in=(sweeps + 1) // 4, thin=1, known_weight=weight
    )
    options = replace(options, converge=False, max_sweeps=None)
    binarized, corpus = compile_for(grammar, corpus)
    setup = replace(old, binarized=binarized, corpus=corpus, options=options, folds=Folds())
    if len(corpus.items) > size:
        setup = screened(replace(setup, options=replace(options, skip_unparsable=False)))
    held = items[items < size]
    setup, items = with_possible_answers(setup, items)
    tried = np.intersect1d(items, held[old.corpus.known_lines[held] == 0])
    setup = with_known_weighed(
        replace(setup, options=options), np.append(tried, items[items >= size]), tried
    )
    states = [
        replace(
            state,
            held_out=state.held_out.and_counts(
                corpus.items, tried, state.snapshot.span_counts, int(state.snapshot.kept[0])
            ),
        )
        for state in run.states
    ]
    starts = [
        interruptibly(partial(_holding, setup, held, start))
        for start in warm_starts(setup, old.binarized, states)
        if start
    ]
    return SavedRun(setup, starts), items


def _holding(setup: Setup, held: NDArray[np.intp], start: ChainState, poll: Poll) -> ChainState:
    """The chain with these items parsed afresh. It parses the items that it lacks by itself."""
    trees = np.arange(len(start.snapshot.tree_offsets) - 1)
    items = setup.corpus.items.select(trees)
    trees[held] = NONE
    return replace(start, snapshot=reparsed(setup.indexed, items, start.snapshot, trees, poll))
