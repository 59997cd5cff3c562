"""Output spans, as chains count them and as decoding chooses them."""

import numpy as np

# `start` and `end` index Items.symbols. `depth` is how many output spans enclose this one,
# and `count` is the number of samples that hold it.
SPAN = np.dtype(
    [("start", "i8"), ("end", "i8"), ("symbol", "i4"), ("depth", "i4"), ("count", "i4")]
)
CERTAIN = 10**9  # An exact probability is kept as a count out of this many.
