import numpy as np
import pytest

from agdsl.errors import OptionError
from agdsl.options import check_options, check_setting, resolve_options


def test_given_beats_the_grammar_which_beats_the_default():
    settings = {"sweeps": 7, "burn-in": 3, "lowercase": "true"}
    options = resolve_options({"sweeps": 9, "burn_in": None, "lowercase": False}, settings)
    assert (options.sweeps, options.burn_in, options.lowercase, options.chains) == (9, 3, False, 4)


def test_values_become_plain(tmp_path):
    given = {"seed": np.int64(3), "sweeps": 1e3, "out": tmp_path, "spans": ["A", "B"], "from": "m"}
    checked = check_options(given)
    assert checked == {
        "seed": 3,
        "sweeps": 1000,
        "out": str(tmp_path),
        "spans": "A,B",
        "from_": "m",
    }
    assert type(checked["seed"]) is type(checked["sweeps"]) is int


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sweps": 1}, "did you mean 'sweeps'"),
        ({"sweeps": 0}, "from 1 to"),
        ({"sweeps": 1.5}, "whole number"),
        ({"sweeps": True}, "whole number"),
        ({"threshold": float("nan")}, "a number"),
        ({"init": "fast"}, "batch, incremental or clustered"),
        ({"lowercase": "no"}, "true or false"),
        ({"out": ""}, "a path"),
    ],
)
def test_wrong_options(given, message):
    with pytest.raises(OptionError, match=message):
        check_options(given)


@pytest.mark.parametrize("name", ["out", "samples", "scheduler", "from", "known", "stop-words"])
def test_a_grammar_cannot_name_a_path_or_an_address(name):
    with pytest.raises(OptionError, match="a grammar"):
        check_setting(name, "somewhere")
