"""Generated items as text."""

from collections.abc import Iterator

import numpy as np

from agdsl.compiler.back.binarized import BinarizedGrammar
from agdsl.corpus.symbols.tokens import Tokenizer
from agdsl.engine.weighted.generation import Process
from agdsl.errors import GrammarError, OptionError
from agdsl.model.generating import generate_items
from agdsl.render.trees import GAP_TEXT

MOST_ITEMS = 100_000_000


def generated_text(
    process: Process,
    grammar: BinarizedGrammar,
    tokenizer: Tokenizer,
    count: int,
    seed: int,
    name: str,
) -> Iterator[str]:
    """Blocks of lines, each an item as a data file would hold it."""
    if (
        isinstance(count, bool)
        or not isinstance(count, int | np.integer)
        or not 0 <= count <= MOST_ITEMS
    ):
        raise OptionError(f"n must be a whole number from 0 to {MOST_ITEMS:,}, not {count!r}")
    shown = tokenizer.shown(grammar.terminals[1:])
    between = " " * tokenizer.spaced
    spellings = np.array([[s + between, s + "\n"] for s in (GAP_TEXT, *shown)], object)
    for symbols, offsets in generate_items(process, int(count), seed):
        ends_item = np.zeros(len(symbols), np.intp)
        ends_item[offsets[1:] - 1] = 1
        yield "".join(spellings[symbols, ends_item].tolist())
        count -= len(offsets) - 1
    if count:
        raise GrammarError(
            f"{name} almost never finishes an item: millions of steps in a row ran into a"
            " limit(N), an empty set or a symbol that the model lacks"
        )
