"""The chain's samples against the posterior enumerated by brute force.

A state is every item's tree, hidden nodes included, with the yield and size of every table, and
the half of its prior in which each learned hyperparameter lies.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from agdsl.compiler.back.indexed import index_grammar
from agdsl.corpus.items import CUT, JOINED, UNCROSSED
from agdsl.engine.chain import Chain
from agdsl.engine.moves import types
from agdsl.engine.moves.labels import LabelMove
from agdsl.engine.moves.tables import TableMove
from agdsl.engine.moves.tree import TreeMove
from tests.support.compiling import Compiled, known_arrays, plain_tree, table_yields
from tests.support.posterior import Constraint, State, normalised, prior_of, summed, total_variation

TOLERANCE = 0.02
PY = "adapt(discount=0.3, concentration=0.7)"
CRP = "adapt(discount=0, concentration=0.5)"
OPEN = "adapt(discount=0.5, concentration=20)"
WORDS = f"S -> W+ ; {PY} W -> C+ ; C -> ."
TOPICS = "index k = 1..2 ; output T ; "


@dataclass
class Case:
    rules: str  # Statements, separated by " ; ".
    lines: str
    documents: list | None = None
    known: dict = field(default_factory=dict)
    window: int | None = None
    lanes: int = 0
    init: str = "batch"
    type_moves: int = 0
    slowness: int = 1  # A chain that moves seldom needs so many times the usual sweeps.
    unordered: bool = False  # Compare only how many trees have each shape, for fewer states.


CASES = {
    "a line repeats a word": Case(WORDS, "abab"),
    "three repeats": Case(f'S -> W+ ; {CRP} W -> "ab" | "a" | "b"', "ababab", init="incremental"),
    "two lines": Case(WORDS, "aab ab"),
    "nested adaptors": Case(f"S -> P+ ; {PY} P -> W+ ; {CRP} W -> C+ ; C -> .", "aa aa"),
    "nested in one line": Case(
        f'S -> P+ ; {PY} P -> W+ ; {CRP} W -> "a" | "aa"', "aaa", slowness=3
    ),
    "unary adaptors": Case(f'S -> A ; {PY} A -> B | "a" ; {PY} B -> "a" | "b"', "a a a b"),
    "labels with several parses": Case(
        f'{CRP} S -> X X ; prior(0.3) X -> "a" | "aa" @2 | X "b" | "ab"', "aaa aaa aab"
    ),
    "a label with dependent parts": Case(
        'adapt(discount=0, concentration=0.001) S -> X X X ; prior(0.1) X -> A | B @3 ; A -> "a" ; '
        'B -> "a"',
        "aaa aaa aaa",
        slowness=4,
    ),
    "nothing adapted": Case('prior(0.2) S -> S S | A | B ; A -> . ; B -> "a"', "aab a"),
    "fixed rules": Case(f'fixed S -> W @3 | W S ; {PY} fixed W -> "a" | "aa" @2', "aaa aa"),
    "shared pairs": Case(
        "index k = 1..4 ; S -> X[k] ; prior(0.3) X[k] -> X[1] X[2] | X[2] X[1] | . ", "ab"
    ),
    "learned discount": Case(
        "S -> W ; adapt(discount~beta(1, 2), concentration=0.4) W -> .", "a a a a b"
    ),
    "learned concentration": Case(
        "S -> W+ ; adapt(discount=0, concentration~gamma(1, 2)) W -> C+ ; C -> .", "aa aa"
    ),
    "default priors": Case("S -> W ; adapt W -> .", "a a a a b"),
    "a family learns together": Case(
        TOPICS + 'S -> T[1] T[2] ; adapt(concentration~gamma(2, 1)) T[k] -> "a"', "aa aa aa"
    ),
    "windows": Case(
        f'S -> W+ ; {PY} W -> "a" | "b" | "ab" | "ba" | "aba"', "ababa", window=2, slowness=4
    ),
    "windows of one": Case(f'S -> W+ ; {PY} W -> "a" | "aa"', "aaa", window=1, slowness=20),
    "windows with a limit": Case(f"S -> W+ ; {CRP} limit(2) W -> C+ ; C -> .", "aaaaa", window=2),
    "windows over states": Case(
        'prior(0.3) A -> X A | X B | X ; prior(0.3) B -> Y A | Y B | "a" ; X -> "a" ; '
        'Y -> "a" | "aa"',
        "aaaa",
        window=2,
    ),
    "windows below a header": Case(
        f'S -> W L | L ; L -> W W | W L ; {CRP} W -> "ab" | "a" | "b" | "ba"', "ababa", window=2
    ),
    "windows under a limit": Case(
        'S -> A S | L ; limit(3) L -> A L | A ; A -> "a" | "aa"', "aaaaa", window=2
    ),
    "left recursion": Case(f"S -> S W | W ; {PY} W -> W2 ; W2 -> W2 C | C ; C -> .", "abab"),
    "centre recursion": Case(f'S -> "a" S "a" | W | W W ; {PY} W -> "a" | "aa" | "aaa"', "aaaaa"),
    "an adaptor derives itself": Case(f'{PY} W -> W W | "a"', "aaaa"),
    "an adaptor ends in itself": Case(f'{PY} W -> C W | C | "ab" ; C -> .', "aab ab b"),
    "adaptors derive each other": Case(f'{PY} A -> B "a" | "a" | "aa" ; {CRP} B -> A', "aaa aa"),
    "long literals": Case(
        f'S -> W "ab" | "a" W W | W W ; {PY} W -> "ab" | "b" | "abab" | "a" | "bab"', "abab ab"
    ),
    "substrings": Case("S -> M | M M ; prior(0.05) M -> substrings(1, 3)", "aba ab ba"),
    "gaps": Case(f"S -> (W | Gap)+ ; {PY} W -> C+ ; C -> .", "aa_aa"),
    "topics": Case(
        TOPICS + "D[doc] -> C[doc]+ ; prior(0.4) C[doc] -> T[k] ; prior(0.3) T[k] -> .", "aab ab"
    ),
    "topics in windows": Case(
        TOPICS + "D[doc] -> C[doc]+ ; prior(0.4) C[doc] -> T[k] ; prior(0.3) T[k] -> .",
        "aabab",
        window=2,
    ),
    "topical phrases": Case(
        TOPICS + f"D[doc] -> C[doc]+ ; C[doc] -> T[k] ; {PY} T[k] -> X[k]+ ; X[k] -> .", "ab ab"
    ),
    "groups": Case(
        TOPICS + "prior(0.2) D[doc] -> T[k] ; prior(0.5) T[k] -> .", "a b a b", [0, 1, 0, 0]
    ),
    "sets in documents": Case(
        'S -> W[doc]+ ; prior(0.2) W[doc] -> . | "ab" | W[doc] "b"', "ab ab ab", [0, 1, 0]
    ),
    "a vocabulary for each group": Case(
        f"S -> V[doc] ; {PY} V[doc] -> W ; {CRP} W -> .", "a a a a", [0, 1, 0, 1]
    ),
    "labels in groups": Case(
        f'{CRP} V[doc] -> X[doc]+ ; prior(0.3) X[doc] -> "a" | "aa"', "aa aa aa aa", [0, 1, 1, 1]
    ),
    "groups learn together": Case("adapt V[doc] -> .", "a a a a a", [0, 0, 1, 1, 1]),
    "known edges": Case(
        WORDS, "aaa aaa", known={0: Constraint({1: UNCROSSED}), 1: Constraint({1: JOINED})}
    ),
    "a known cut": Case(
        f'output W ; S -> (W | "a")+ ; {PY} W -> "a" | "aa"', "aaa", known={0: Constraint({1: CUT})}
    ),
    "known edges in windows": Case(
        WORDS, "aabab", known={0: Constraint({1: CUT, 4: JOINED})}, window=2
    ),
    "known edges inside a shared label": Case(
        f'output W ; {OPEN} P -> W+ ; {OPEN} W -> "a" | "ab" | "b" | "ba"',
        "aba aba",
        known={0: Constraint({1: UNCROSSED})},
    ),
    "required spans": Case(
        f'output A, B ; {CRP} S -> X+ ; X -> A | B ; A -> "a" | "aa" ; B -> "a" | "aa"',
        "aa aa",
        known={0: Constraint(spans=(("A", 0, 1, 1),))},
        slowness=5,
    ),
    "a covering span": Case(
        f'output A, B ; S -> (A | B)+ ; {PY} A -> "a" | "aa" | "aaa" ; B -> "a" | "aa"',
        "aaa",
        known={0: Constraint(spans=(("A", 1, 2, 0),))},
    ),
    "a rare known label": Case(
        "output A ; S -> X+ ; fixed X -> A @0.0001 | B ; prior(0.3) A -> C+ ; B -> C ; C -> .",
        "aaaa",
        known={0: Constraint(spans=(("A", 0, 1, 0), ("A", 2, 4, 0)))},
    ),
    "known cuts inside shared labels": Case(
        f'output W ; S -> P+ ; {PY} P -> W | "a" | W W | W "a" ; W -> "a" | "aa"',
        "aa aa",
        known={0: Constraint({1: CUT})},
        slowness=2,
    ),
    "known spans in windows over labels": Case(
        f'output A, B ; S -> P+ ; {PY} P -> A | B | A B ; A -> "a" ; B -> "a"',
        "aaaa",
        known={0: Constraint({2: CUT}, (("A", 0, 1, 1), ("A", 2, 3, 0), ("B", 3, 4, 0)))},
        window=2,
        slowness=2,
    ),
    "a lone table under a pinned label": Case(
        f'output W ; {CRP} P -> W ; {PY} W -> A | B @2 ; A -> "a" ; B -> "a"',
        "a a",
        known={0: Constraint(spans=(("W", 0, 1, 1),))},
    ),
    "windows in left recursion": Case(f'S -> S W | W ; {PY} W -> "a" | "aa"', "aaaa", window=2),
    "windows in mutual left recursion": Case(
        'prior(0.5) A -> B X | A X | X X ; B -> A "a" | "a" ; X -> "a" | "aa"', "aaaaa", window=2
    ),
    "windows in a list between marks": Case(
        f'S -> "b" W+ "b" ; {PY} W -> "a" | "aa"', "baaaab", window=2
    ),
    "windows in two lists": Case(
        'S -> L B+ ; L -> L A | A ; A -> "a" | "aa" ; B -> "a" | "aa"', "aaaaa", window=2
    ),
    "windows in a list that labels share": Case(
        f'output S ; S -> W+ ; {PY} W -> "a" | "b" W+', "abaa", window=2, slowness=15
    ),
    "a chart in logs": Case(
        f'S -> T W+ ; fixed T -> "t" @1e-255 | "z" ; {PY} W -> C+ ; C -> "a" | "b"',
        "tabab",
        slowness=4,
    ),
    "two lanes": Case(WORDS, "aa aa ab", lanes=2),
    "four lanes": Case(f'S -> W+ ; {CRP} W -> "a" | "b" | "ab"', "ab ab ab ab", lanes=4),
    "eight lanes": Case(
        'prior(0.05) S -> A | B ; prior(0.05) A -> . ; prior(0.05) B -> "a"',
        "a a a a b b a b",
        lanes=8,
    ),
    "eight lanes with an adaptor": Case(
        f"S -> A | B ; {CRP} A -> . ; B -> .", "a a a a a a a b", lanes=8, unordered=True
    ),
    "more lanes than a vector has": Case(
        f'S -> X+ ; prior(0.3) X -> A | B ; {PY} A -> "a" | "aa" ; B -> "b" | "aa"',
        "aa ab" + " bb" * 13 + " aa",
        lanes=16,
    ),
    "four lanes of labels": Case(
        f"{CRP} W -> A | B ; prior(0.05) A -> . ; prior(0.05) B -> .",
        "a b c d a b c d",
        lanes=4,
        unordered=True,
    ),
    "lanes of labels": Case(
        f'{PY} W -> X+ ; prior(0.3) X -> "a" | "b" | "ab" | "ba"', "ab ba ab ba", lanes=4
    ),
    "lanes of windows": Case(
        f'S -> W+ ; {CRP} W -> "a" | "b" | "ab"', "abab abab", window=2, lanes=4
    ),
    "lanes of documents": Case(
        TOPICS + "D[doc] -> C[doc]+ ; prior(0.4) C[doc] -> T[k] ; prior(0.3) T[k] -> .",
        "ab aa",
        lanes=2,
    ),
}


def state_of(compiled, snapshot):
    grammar, yields = compiled.binarized, table_yields(compiled.binarized, snapshot)

    def label(table):
        start, end = snapshot.label_offsets[table : table + 2]
        return snapshot.table_symbol[table], snapshot.labels["choice"][start:end]

    items = np.split(snapshot.trees["choice"], snapshot.tree_offsets[1:-1])
    tables = [
        (
            grammar.symbol_names[symbol],
            int(snapshot.table_document[table]) if grammar.symbol_per_document[symbol] else -1,
            yields[table],
            int(snapshot.table_customers[table]),
        )
        for table, symbol in enumerate(snapshot.table_symbol)
    ]
    return State(tuple(plain_tree(grammar, each, label) for each in items), tuple(sorted(tables)))


def shape(tree):
    return "." if isinstance(tree, str) else f"({tree[0]} {' '.join(map(shape, tree[1:]))})"


def sample_size(posterior, case):
    """Fixed before sampling: independent draws would be off by about 0.4 of the tolerance."""
    noise = sum(math.sqrt(p * (1 - p) / (2 * math.pi)) for p in normalised(posterior).values())
    return int(case.slowness * max(12_000, min(60_000, (noise / (0.4 * TOLERANCE)) ** 2)))


def distance(case, edit_moves=None):
    """Total variation from the posterior. On the way, checks the chain's log probability."""
    compiled = Compiled(case.rules.replace(" ; ", "\n"), case.lines.split(), case.documents)
    seatings = list(compiled.model().states(case.documents, case.known))
    joints = defaultdict(list)
    for state, probability in seatings:
        joints[state].append(probability)
    medians = [
        (name, family, prior_of(getattr(adaptor, name), name == "discount").median())
        for family, adaptor in enumerate(compiled.binarized.family_adaptors)
        for name in ("discount", "concentration")
        if getattr(adaptor, name).value is None
    ]
    items = replace(
        compiled.items, known=known_arrays(compiled, case.known) if case.known else None
    )
    indexed = index_grammar(compiled.binarized)
    chain = Chain(indexed, items, 1, case.window, lanes=case.lanes, type_moves=case.type_moves)
    if edit_moves:
        edit_moves(chain.moves)
    chain.initialise(case.init)

    def merged(pairs):
        order = (lambda trees: tuple(sorted(map(shape, trees)))) if case.unordered else tuple
        return summed((state._replace(trees=order(state.trees)), mass) for state, mass in pairs)

    posterior, states, counts, live = merged(seatings), {}, Counter(), chain.state
    for _ in range(sample_size(posterior, case)):
        chain.sweep()
        key = live.nodes[: live.node_count].tobytes()
        if key not in states:
            state = states[key] = state_of(compiled, chain.snapshot())
            if not medians:
                probability = math.exp(chain.log_probability())
                assert any(math.isclose(probability, each) for each in joints[state]), state
        counts[key, tuple(getattr(live, name)[at] > half for name, at, half in medians)] += 1
    sampled = merged((states[key]._replace(high=high), n) for (key, high), n in counts.items())
    return total_variation(sampled, posterior)


@pytest.mark.parametrize("name", CASES)
def test_samples_follow_the_posterior(name):
    assert distance(CASES[name]) <= TOLERANCE


STICKY = "adapt(discount=0, concentration=0.02)"
TYPE_CASES = {
    "in items": Case(f'S -> W+ ; {STICKY} W -> "ab" | "a" @40 | "b" @40', "ab ab ab ab"),
    "in one line": Case(WORDS, "ababa"),
    "beside other words": Case(f'S -> W+ ; {PY} W -> "a" | "b" | "ab" | "ba" | "aba"', "aba aba"),
    "in labels": Case(f'S -> P+ ; {OPEN} P -> W+ ; {CRP} W -> "a" | "b" | "ab"', "ab ab"),
    "beside known spans": Case(
        f'output W ; S -> P ; {OPEN} P -> W+ ; {OPEN} W -> "a" | "b" | "ab"',
        "ab ab ab",
        known={0: Constraint({1: CUT})},
    ),
    "over labels": Case(f'S -> P+ ; {CRP} P -> W+ ; {OPEN} W -> "a" | "b" | "ab"', "ab ab"),
    "with several tables to a yield": Case(
        'S -> W+ ; adapt(discount=0.8, concentration=1) W -> "ab" | "a" @3 | "b" @3', "ab ab ab a"
    ),
}


@pytest.mark.parametrize("name", TYPE_CASES)
def test_type_moves_follow_the_posterior(name, monkeypatch):
    monkeypatch.setattr(types, "PLACES_PER_ATTEMPT", 0.02)  # So that they outweigh the others.
    assert distance(replace(TYPE_CASES[name], type_moves=1)) <= TOLERANCE


TABLE_CASES = {
    "with one label": Case("S -> W ; adapt(discount=0.5, concentration=0.01) W -> .", "a " * 6),
    "with different labels": Case(f'S -> W ; {PY} W -> A | B @2 ; A -> "a" ; B -> "a"', "a a a a"),
    "inside labels": Case(f'S -> P ; {OPEN} P -> W W ; {PY} W -> "a"', "aa aa aa"),
    "beside known spans": Case(
        f'output A, B ; S -> W ; {PY} W -> A | B ; A -> "a" ; B -> "a"',
        "a a a a a",
        known={0: Constraint(spans=(("A", 0, 1, 1),)), 1: Constraint(spans=(("A", 0, 1, 1),))},
    ),
    "under a pinned label": Case(
        f'output A, B ; S -> P ; {OPEN} P -> W ; {PY} W -> A | B ; A -> "a" ; B -> "a"',
        "a a a",
        known={0: Constraint(spans=(("A", 0, 1, 1),))},
    ),
}


@pytest.mark.parametrize("name", TABLE_CASES)
def test_table_moves_follow_the_posterior(name):
    assert distance(TABLE_CASES[name], lambda moves: moves.append(TableMove())) <= TOLERANCE


def test_a_table_move_changes_large_tables_at_once():
    compiled = Compiled("S -> W\nadapt(discount=0, concentration=0.2) W -> .", ["a"] * 2000)
    chain = Chain(index_grammar(compiled.binarized), compiled.items, 1, type_moves=1)
    chain.initialise("incremental")
    largest = []
    for _ in range(100):
        chain.sweep()
        largest.append(chain.snapshot().table_customers.max())
    assert np.abs(np.diff(largest)).max() > 500


def keep_labels(moves):
    moves[:] = [move for move in moves if not isinstance(move, LabelMove)]


class Retry(TreeMove):
    """Tries again after a rejection, which is not Metropolis-Hastings."""

    def run(self, space):
        for _ in range(20):
            accepted = space.work.accepted
            super().run(space)
            space.tidy()
            if space.work.accepted > accepted:
                return


def retry_rejections(moves):
    moves[0] = Retry(*moves[0])


@pytest.mark.parametrize(
    ("name", "damage"),
    [("three repeats", retry_rejections), ("a label with dependent parts", keep_labels)],
)
def test_a_damaged_sampler_is_caught(name, damage):
    assert distance(CASES[name], damage) > 3 * TOLERANCE
