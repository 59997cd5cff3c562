import pytest

from agdsl.errors import OptionError
from agdsl.options import resolve_options
from agdsl.training.schedule import kept_sweeps, scheduled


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
    ],
)
def test_sweeps_burn_in_and_thinning(given, settings, symbols, expected):
    options = schedule(given, settings, symbols)
    assert (options.sweeps, options.burn_in, options.thin) == expected


def test_kept_sweeps():
    assert list(kept_sweeps(schedule({"sweeps": 10, "burn_in": 4, "thin": 3}, {}, 1))) == [7, 10]


@pytest.mark.parametrize("given", [{"sweeps": 5, "burn_in": 5}, {"sweeps": 5, "thin": 4}])
def test_a_schedule_must_keep_a_sample(given):
    with pytest.raises(OptionError, match="no sample would be kept"):
        schedule(given, {}, 1)
