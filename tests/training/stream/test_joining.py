import numpy as np
import pytest

from agdsl.compiler.back.indexed import index_grammar
from agdsl.engine.state.span import SPAN
from agdsl.training.stream.joining import joined_spans
from tests.support.compiling import Compiled
from tests.support.runs import WORDS

# `the` and `a` are too common apart, `o k` occurs once, and `up down` only across lines.
LINES = ["neur al", "neur al", "x 1", "x 1", "the a", "the a", "o k", "up", "down", "up", "down"]
LINES += ["the", "a"] * 6


@pytest.mark.parametrize(
    ("grammar", "wanted"),
    [
        (WORDS, {"neural", "x1"}),
        (WORDS.replace("adapt", "adapt limit(5)"), {"x1"}),
        (WORDS.replace("Word -> Char+\nChar -> .", 'Word -> /[a-z]/+ | "1"'), {"neural"}),
    ],
)
def test_common_neighbours_are_joined_if_the_grammar_derives_them(grammar, wanted):
    compiled, words = Compiled(grammar, LINES), " ".join(LINES).split()
    spans = np.zeros(len(words), SPAN)
    spans["symbol"] = compiled.binarized.symbol_names.index("Word")
    spans["end"] = np.cumsum(list(map(len, words)))
    spans["start"][1:] = spans["end"][:-1]
    joined = joined_spans(index_grammar(compiled.binarized), compiled.items, spans)
    found = ["".join(words)[span["start"] : span["end"]] for span in joined]
    assert sorted(found) == sorted([*wanted, *wanted])
