import numpy as np
import pytest

from agdsl.compiler.back.indexed import index_grammar
from agdsl.compiler.back.universal import derive_everything
from tests.support.compiling import Compiled


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("adapt W -> .+", True),
        ("adapt limit(3) W -> .+", True),
        ('W -> . | "a" "b" | . . .*', True),
        ("W -> .{2,}", True),
        ("W -> /[ab]/+", False),
        ('W -> . | .+ "a"', False),
        ("W -> (. .)+", False),
        ("W -> . | .{3,}", False),
    ],
)
def test_an_output_that_derives_every_run(rule, expected):
    rules = Compiled(f"output W\nS -> W+\n{rule}", ["abc", "ca"]).binarized
    assert derive_everything(index_grammar(rules), np.flatnonzero(rules.symbol_output)) == expected
