import json
import random
from dataclasses import fields, replace

import numpy as np
import pytest

from agdsl.compiler.back.binarize import binarize
from agdsl.errors import AgdslError, ModelError
from agdsl.store.grammar_checks import ARRAY_TYPES, validate
from agdsl.store.grammars import pack_binarized, pack_expanded, unpack_binarized, unpack_expanded
from tests.support.compiling import Compiled

TEXT = """# Everything.
param n = 2  # how many
set sweeps = 5
index k = 1..n
S -> (T[k] | D[doc] | Gap)+ "ab"
adapt(discount=0.5) limit(3) T[k] -> . except V | substrings(1, 2) | T[k] V
adapt fixed D[doc] -> /a/ | V V V @2
V -> symbols("ae") | "xy"
Unused -> "u"
"""


@pytest.fixture(scope="module")
def compiled():
    return Compiled(TEXT, ["abab", "bab"])


def through_json(value):
    return json.loads(json.dumps(value))


def test_grammars_read_back_whole(compiled):
    assert compiled.grammar.warnings
    assert unpack_expanded(through_json(pack_expanded(compiled.grammar))) == compiled.grammar
    header, arrays = pack_binarized(compiled.binarized)
    back = unpack_binarized(through_json(header), arrays)
    for field in fields(back):
        assert np.array_equal(getattr(back, field.name), getattr(compiled.binarized, field.name))


@pytest.mark.parametrize("name", ARRAY_TYPES)
def test_a_damaged_array_is_refused(compiled, name):
    header, arrays = pack_binarized(compiled.binarized)
    array = arrays.pop(name)
    damaged = [array[:-1], array.astype(np.uint16), array[None], array[0]]
    for position in range(len(array) * (array.dtype != bool)):
        for value in [np.nan, 0, np.inf] if array.dtype.kind == "f" else [-2, 2**30 + 1]:
            damaged.append(array.copy())
            damaged[-1][position] = value
    for each in [arrays, *(arrays | {name: each} for each in damaged)]:
        with pytest.raises(ModelError, match="damaged"):
            unpack_binarized(header, each)


def test_disorder_and_unary_cycles_are_refused(compiled):
    grammar = compiled.binarized
    flipped = {name: getattr(grammar, name)[::-1] for name in ARRAY_TYPES if "rule_" in name}
    with pytest.raises(ModelError, match="out of order"):
        validate(replace(grammar, **flipped))
    unary = (grammar.rule_left >= 0) & (grammar.rule_right < 0)
    left = np.where(unary, grammar.rule_symbol, grammar.rule_left)
    with pytest.raises(ModelError, match="cycle"):
        validate(replace(grammar, rule_left=left))


def test_a_damaged_header_gives_no_traceback(compiled):
    rng, refused = random.Random(0), 0
    for _ in range(400):
        packed = through_json(pack_expanded(compiled.grammar))
        row = rng.choice(packed["objects"])
        junk = [None, -1, 0, 1e999, 10**400, "", "(", [], ["Nope"], {}, {"object": 3}, True]
        row[rng.randrange(len(row))] = rng.choice(junk)
        try:
            grammar = unpack_expanded(packed)
            binarize(grammar, compiled.tokenizer, compiled.vocabulary, compiled.items)
        except AgdslError:
            refused += 1
    assert refused > 200
