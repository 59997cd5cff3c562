"""What is known of some words beyond their letters: how much more each cut must be believed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.ragged import offsets_of
from agdsl.engine.state.building import spelling_trie
from agdsl.engine.weighted.job import Bars

STEP = 1 / 8  # Of a log odds.


class Leanings(NamedTuple):
    lengths: NDArray[np.int32] = np.zeros(0, np.int32)
    terminals: NDArray[np.int32] = np.zeros(0, np.int32)  # The words, end to end.
    steps: NDArray[np.int8] = np.zeros(0, np.int8)  # Against a cut before each terminal.

    def indexed(self) -> Bars:
        offsets = offsets_of(self.lengths)
        trie, _ = spelling_trie(self.terminals, offsets)
        return Bars(trie=trie, offsets=offsets, odds=np.exp(self.steps * STEP))
