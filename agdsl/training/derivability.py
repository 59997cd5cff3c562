"""Finding the items that cannot be sampled, and saying why."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import BinarizedGrammar
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.compiler.back.stuck import explain_failure
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.distinct import distinct_items
from agdsl.engine.parsing import chart_bytes, underivable_items
from agdsl.errors import DataError, printable
from agdsl.training.setup import Setup, without_items
from agdsl.training.threads import interruptibly

MAX_CHART_BYTES = 2_000_000_000  # For one item, in each running chain.
SKIP_HINT = "  hint: --skip-unparsable prints such items unanalysed and goes on"
_SHOWN_CHARACTERS = 50


def check_chart_size(grammar: IndexedGrammar, corpus: Corpus) -> None:
    lengths = np.diff(corpus.items.offsets)
    longest = int(lengths.max(initial=0))
    if (size := chart_bytes(grammar, longest)) > MAX_CHART_BYTES:
        raise DataError(
            f"{corpus.place(int(lengths.argmax()))}: this item of {longest:,} symbols needs a chart"
            f" of {size / 1e9:,.1f} GB, past the limit of {MAX_CHART_BYTES / 1e9:.0f} GB\n"
            "  hint: cut the data into shorter lines, or bound the grammar's nonterminals, as in"
            " `limit(30) Word -> Char+`"
        )


def find_underivable(setup: Setup) -> NDArray[np.intp]:
    check_chart_size(setup.indexed, setup.corpus)
    distinct = distinct_items(setup.corpus.items)
    failed = interruptibly(lambda poll: underivable_items(setup.indexed, distinct.items, poll))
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


def describe_failure(
    grammar: BinarizedGrammar, corpus: Corpus, item: int, terminals: Sequence[int] = ()
) -> str:
    """`terminals` are the item in the grammar's numbers, if those are not the corpus's."""
    symbols = corpus.items.symbols[slice(*corpus.items.offsets[item : item + 2])].tolist()
    between = " " if corpus.options.tokens == "words" else ""
    shown = symbols[: _SHOWN_CHARACTERS + 1]
    text = between.join(corpus.vocabulary[symbol] or "<Gap>" for symbol in shown)
    text = text[:_SHOWN_CHARACTERS] + "..." * (len(text) > _SHOWN_CHARACTERS)
    cause = explain_failure(grammar, terminals or symbols)
    return printable(f"{corpus.place(item)}: the grammar cannot derive '{text}': {cause}")


def unmet_spans(corpus: Corpus, item: int) -> DataError:
    """The grammar derives the item, but not with what is known of it."""
    if place := corpus.known_place(item):
        return DataError(f"{place}: the grammar cannot derive this known analysis")
    return DataError(
        f"{corpus.place(item)}: the grammar cannot derive this item unless an output span crosses"
        " a known boundary: a kept space, punctuation or a dropped word"
    )
