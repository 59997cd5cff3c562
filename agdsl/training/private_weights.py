"""A model's decoder keeps no weight for symbols that only one distinct item has."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from agdsl.analysis.learned_decoder.features import FAMILIES, SHAPE, SYMBOLS, YIELD
from agdsl.analysis.learned_decoder.lattice import row_width
from agdsl.analysis.learned_decoder.level import Level, listed_features, new_scene, show
from agdsl.analysis.learned_decoder.symbols import Text
from agdsl.engine.state.span import SPAN
from agdsl.training.privacy import item_users, with_counts
from agdsl.training.teaching import Teaching

_BLOCK_SYMBOLS = 5000


def shared_levels(teaching: Teaching, keep_rare: bool) -> tuple[Level, ...]:
    if keep_rare:
        return teaching.levels
    return tuple(_shared(teaching, level) for level in teaching.levels)


def _shared(teaching: Teaching, level: Level) -> Level:
    setup, weights = teaching.setup, level.weights
    items, of_items = setup.corpus.items, with_counts(item_users(setup.corpus, False), setup.corpus)
    scene = new_scene(level.outputs, level.classes, len(setup.indexed.symbols), teaching.of_words)
    spelled = np.isin(weights["key"] % FAMILIES, (YIELD, SHAPE, SYMBOLS))
    keys = np.unique(weights["key"][spelled])
    users = of_items.select(np.zeros(0, np.intp)).gathered(np.zeros(0, np.intp), len(keys))
    marks = items.offsets.searchsorted(np.arange(0, len(items.symbols), _BLOCK_SYMBOLS))
    for first, end in pairwise(np.unique(np.append(marks, len(items))).tolist()):
        if not len(doubted := np.flatnonzero(~users.shared)):
            break
        offsets = items.offsets[first : end + 1]
        show(scene, Text(items.symbols, teaching.attributes), offsets, np.zeros(0, SPAN), 1)
        features, sought = listed_features(scene), keys[doubted]
        # A sieve on some bits of the keys spares most of the search.
        sieve = np.zeros(1 << 20, np.bool_)
        sieve[sought >> 24 & len(sieve) - 1] = True
        features = features[sieve[features["key"] >> 24 & len(sieve) - 1]]
        places = sought.searchsorted(features["key"]) % len(sought)
        found = sought[places] == features["key"]
        rows = features["cell"][found] // row_width(scene.lattice.classes)
        owners = items.offsets.searchsorted(rows, "right") - 1
        users.add(doubted[places[found]], of_items.select(owners))
    return replace(level, weights=weights[~spelled | np.isin(weights["key"], keys[users.shared])])
