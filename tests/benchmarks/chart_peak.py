"""The chart kernel's multiply-adds a second, beside the most that the core can do.

python -m tests.benchmarks.chart_peak
"""

import time

import numba
import numpy as np

import agdsl
from agdsl.engine.runtime.vectors import LANES, any_above, multiply_add, splat
from tests.benchmarks.common import print_machine

LENGTH, ITEMS = 60, 4000


@numba.njit
def in_registers(rounds, factor):
    a, b, c, d, e = splat(0.1), splat(0.2), splat(0.3), splat(0.4), splat(0.5)
    f, g, h, i, j = splat(0.6), splat(0.7), splat(0.8), splat(0.9), splat(1.1)
    x = splat(factor)
    for _ in range(rounds):
        a, b, c = multiply_add(a, x, x), multiply_add(b, x, x), multiply_add(c, x, x)
        d, e, f = multiply_add(d, x, x), multiply_add(e, x, x), multiply_add(f, x, x)
        g, h = multiply_add(g, x, x), multiply_add(h, x, x)
        i, j = multiply_add(i, x, x), multiply_add(j, x, x)
    return any_above(a + b + c + d + e + f + g + h + i + j, x)


def rate(multiply_adds, function, *arguments):
    function(*arguments)
    started = time.process_time()
    function(*arguments)
    return multiply_adds / (time.process_time() - started) / 1e9


def main():
    print_machine()
    peak = rate(10**8 * 10 * LANES, in_registers, 10**8, 0.5)
    lines = ["".join(row) for row in np.random.default_rng(0).choice(["a", "b"], (ITEMS, LENGTH))]
    splits = ITEMS * (LENGTH**3 - LENGTH) // 6
    chart = rate(splits, agdsl.score, agdsl.loads("S -> S S | ."), lines)
    print(f"Billions of multiply-adds a second: {peak:.0f} in registers, {chart:.1f} in the chart")
    print(f"of `S -> S S` on {LENGTH} symbols, which is {chart / peak:.0%} of the peak.")


if __name__ == "__main__":
    main()
