import pytest

import agdsl
from agdsl.errors import OptionError
from agdsl.options import resolve_options
from agdsl.training.schedule import kept_sweeps, scheduled

COSTLY = {"sweeps": 60, "budget": 1e7, "min-sweeps": 30}


def schedule(given, settings, symbols):
    return scheduled(resolve_options(given, settings), given, settings, symbols)


@pytest.mark.parametrize(
    ("given", "settings", "symbols", "expected"),
    [
        ({}, {"sweeps": 800, "budget": 1e6}, 10, (800, 400, 1)),
        ({}, {"sweeps": 800, "budget": 1e6}, 10_000, (100, 50, 1)),
        ({}, {"sweeps": 800, "budget": 1e6, "min-sweeps": 30}, 10**9, (30, 15, 1)),
        ({}, {"sweeps": 800}, 10**9, (800, 400, 1)),
        ({}, {}, 10**9, (50, 25, 1)),
        ({"budget": 1e6}, {"sweeps": 800}, 10_000, (100, 50, 1)),
        ({"sweeps": 5000}, {"sweeps": 800, "budget": 1e6}, 10**9, (5000, 2500, 1)),
        ({"sweeps": 4}, {"burn-in": 100, "thin": 10}, 10, (4, 2, 2)),
        ({"sweeps": 1}, {}, 10, (1, 0, 1)),
        ({"burn_in": 200}, {}, 10**9, (400, 200, 1)),
        ({}, {"burn-in": 200}, 10**9, (400, 200, 1)),
        ({"budget": 1e12}, COSTLY, 10**5, (1000, 500, 1)),
        ({"budget": 1e6}, COSTLY, 10**5, (10, 5, 1)),
        ({"budget": 1e6, "min_sweeps": 20}, COSTLY, 10**5, (20, 10, 1)),
        ({"min_sweeps": 3000}, COSTLY, 10**5, (3000, 1500, 1)),
        ({"min_sweeps": 100}, {"sweeps": 60}, 10, (100, 50, 1)),
        ({"thin": 40}, COSTLY, 10**5, (80, 40, 40)),
    ],
)
def test_sweeps_burn_in_and_thinning(given, settings, symbols, expected):
    options = schedule(given, settings, symbols)
    assert (options.sweeps, options.burn_in, options.thin) == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("", (60, 30)),
        ("set sweeps = 2000", (2000, 1000)),
        ("set budget = 5e7", (500, 250)),
        ("set budget = 1e6", (10, 5)),
        ("set min-sweeps = 200", (200, 100)),
        ("set burn-in = 150", (300, 150)),
    ],
)
def test_an_importer_wins_over_related_settings(settings, expected):
    grammar = agdsl.loads(f"import wordseg.colloc3-syllable (*)\n{settings}")
    options = schedule({}, grammar.settings, 10**5)
    assert (options.sweeps, options.burn_in) == expected


def test_kept_sweeps():
    assert list(kept_sweeps(schedule({"sweeps": 10, "burn_in": 4, "thin": 3}, {}, 1))) == [7, 10]


@pytest.mark.parametrize("given", [{"sweeps": 5, "burn_in": 5}, {"sweeps": 5, "thin": 4}])
def test_a_schedule_must_keep_a_sample(given):
    with pytest.raises(OptionError, match="no sample would be kept"):
        schedule(given, {}, 1)
