"""Why an item cannot be parsed."""

import numpy as np

from agdsl.compiler.back.binarized import BRANCH, BinarizedGrammar
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.compiler.back.stuck import explain_failure
from agdsl.corpus.corpus import MAX_ITEM, Corpus
from agdsl.engine.runtime.vectors import LANES
from agdsl.errors import DataError, printable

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


def longest_safe_item(grammar: IndexedGrammar) -> int:
    """No item up to this length needs its chart's size checked."""
    length = MAX_ITEM
    while length and chart_bytes(grammar, length) > MAX_CHART_BYTES:
        length //= 8
    return length


def chart_bytes(indexed: IndexedGrammar, length: int) -> int:
    """About how much memory the chart of one item takes."""
    program = indexed.programs[0]
    steps = indexed.steps[program["first_step"] : program["end_step"]]
    symbols = indexed.symbols[steps["symbol"]]
    spans = np.minimum(symbols["longest"], length).astype(float)
    anchored = (symbols["kind"] == BRANCH) & (steps["anchor"] != 0)
    values = spans * (LANES + np.where(anchored, 0, length - (spans + 1) / 2))
    return int(8 * values[symbols["row"] == steps["symbol"]].sum())


def describe_failure(grammar: BinarizedGrammar, corpus: Corpus, item: int) -> str:
    symbols = corpus.items.symbols[slice(*corpus.items.offsets[item : item + 2])].tolist()
    between = " " * corpus.tokenizer.spaced
    shown = symbols[: _SHOWN_CHARACTERS + 1]
    text = between.join(grammar.terminals[symbol] or "<Gap>" for symbol in shown)
    text = text[:_SHOWN_CHARACTERS] + "..." * (len(text) > _SHOWN_CHARACTERS)
    cause = explain_failure(grammar, symbols)
    return printable(f"{corpus.place(item)}: the grammar cannot derive '{text}': {cause}")
