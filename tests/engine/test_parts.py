"""The engine's small parts against naive versions."""

import random

import numpy as np
import pytest

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.runtime.kernel import kernel
from agdsl.engine.runtime.randomness import Random, shuffle
from agdsl.engine.runtime.structs import Array, Struct
from agdsl.engine.runtime.vectors import LANES, exponential, load, store
from agdsl.engine.state.trie import ROOT, Trie, find_node, grown


class Values(Struct):
    reals = Array(np.float64)
    integers = Array(np.int32)


@kernel
def exponentiate(values):
    for first in range(0, len(values.reals), LANES):
        store(values.reals, first, exponential(load(values.reals, first)))


@kernel
def shuffle_all(source, values):
    shuffle(source, values.integers, 0, len(values.integers))


@kernel
def look_up(trie, root, values, add):
    return find_node(trie, root, values.integers, 0, len(values.integers), add)


def test_the_vector_exponential_is_as_good_as_numpy_s():
    powers = -np.append(0, np.geomspace(1e-9, 700, 799))
    values = Values(reals=powers.copy())
    exponentiate(values)
    assert values.reals == pytest.approx(np.exp(powers), rel=1e-13, abs=0)


def test_every_order_is_equally_likely():
    source, orders = Random(state=1), []
    for _ in range(6000):
        values = Values(integers=[0, 1, 2])
        shuffle_all(source, values)
        orders.append(values.integers)
    _, counts = np.unique(orders, axis=0, return_counts=True)
    assert counts == pytest.approx([1000] * 6, abs=100)


def test_a_growing_trie_is_a_dictionary():
    draw, trie, expected = random.Random(0), Trie(), {}
    trie.clear(0)

    def key():
        return ROOT - draw.randrange(2), *draw.choices([0, 1, 32, 33, 999], k=draw.randint(1, 5))

    for value in range(600):
        if 2 * (trie.size + 5) >= len(trie.slots):
            trie = grown(trie, trie.size + 5)
        root, *terminals = added = key()
        trie.slots["value"][look_up(trie, root, Values(integers=terminals), True)] = value
        expected[added] = value
    for root, *terminals in [*expected, *(key() for _ in range(600))]:
        node = look_up(trie, root, Values(integers=terminals), False)
        found = NONE if node == NONE else trie.slots["value"][node]
        assert found == expected.get((root, *terminals), NONE)
