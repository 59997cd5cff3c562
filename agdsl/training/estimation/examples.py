"""A decoder's second fit, to what the model itself makes of the examples.

The first fit is to what the chains made of them unaided, which shows how far to trust the grammar.
That trust stays as it is. Only the weights of the symbols move, until the examples come out right.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from agdsl.analysis.learned_decoder.level import Level
from agdsl.corpus.known.constraints import without_answers
from agdsl.model.learned import Learned
from agdsl.model.model import Model
from agdsl.training.setup import Setup
from agdsl.training.supervision.teaching import Teaching, lessons
from agdsl.training.supervision.withholding import HeldOut


def with_examples_right(
    setup: Setup, learned: Learned, allowed: Callable[[Level], Level]
) -> Learned:
    """`allowed` takes from a level the weights that the model may not hold."""
    corpus, known = setup.corpus, np.flatnonzero(setup.corpus.known_lines)
    telling = [lesson.telling for lesson in lessons(setup.indexed, corpus.items.select(known))]
    examples = known[np.any(telling, axis=0)] if telling else known[:0]
    unaided = without_answers(corpus, examples)
    told = HeldOut(*Model(learned).spans_in(unaided, examples, jobs=1, decoded=False))
    levels = Teaching(setup, [told]).refitted(learned.decoder, allowed)
    return replace(learned, decoder=levels)
