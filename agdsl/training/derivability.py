"""Finding the items that cannot be sampled, and saying why."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.distinct import distinct_items
from agdsl.engine.weighted.parser import WeightedParser
from agdsl.errors import DataError
from agdsl.model.failures import SKIP_HINT, check_chart_size, describe_failure
from agdsl.training.setup import Setup, without_items
from agdsl.training.threads import interruptibly


def find_underivable(setup: Setup) -> NDArray[np.intp]:
    check_chart_size(setup.indexed, setup.corpus)
    distinct = distinct_items(setup.corpus.items)
    items = replace(distinct.items, known=None)
    failed = interruptibly(lambda poll: WeightedParser(setup.indexed, poll=poll).underivable(items))
    return np.flatnonzero(np.isin(distinct.numbers, failed))


def screened(setup: Setup) -> Setup:
    """The setup with only derivable items, if the others may be skipped."""
    if setup.options.trees:  # Each item came with a derivation.
        return setup
    failed, corpus = find_underivable(setup), setup.corpus
    if not len(failed):
        return setup
    problem = describe_failure(setup.binarized, corpus, int(failed[0]))
    if np.isin(corpus.rows.items, failed).all():
        raise DataError(problem + ("\n  note: it derives no item at all" * (len(failed) > 1)))
    if setup.options.skip_unparsable:
        return without_items(setup, failed)
    if len(failed) > 1:
        problem += f"\n  note: {len(failed) - 1:,} more cannot be derived; `agc check` lists them"
    raise DataError(f"{problem}\n{SKIP_HINT}")


def unmet_spans(corpus: Corpus, item: int) -> DataError:
    """The grammar derives the item, but not with what is known of it."""
    if place := corpus.known_place(item):
        return DataError(f"{place}: the grammar cannot derive this known analysis")
    return DataError(
        f"{corpus.place(item)}: the grammar cannot derive this item unless an output span crosses"
        " a known boundary: a kept space, punctuation or a dropped word"
    )
