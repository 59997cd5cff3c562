"""Every test runs with array bounds checked, so that a stray index is an error and not luck."""

import os

os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")  # Numba reads it when it is first imported.


def pytest_addoption(parser):
    parser.addoption(
        "--minutes", type=float, default=0, help="Try new cases of tests/promises for so long."
    )
    parser.addoption("--first-seed", type=int, default=0, help="Where those cases start.")
