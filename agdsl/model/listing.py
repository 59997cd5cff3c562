"""A model's lexicon and rules, as tables."""

from collections.abc import Sequence

import numpy as np

from agdsl.compiler.back.binarized import ADAPTED
from agdsl.compiler.back.rule_text import rule_texts, written_rules
from agdsl.compiler.front.load import with_outputs
from agdsl.corpus.ragged import offsets_of
from agdsl.corpus.settings import ReadOptions
from agdsl.errors import OptionError
from agdsl.model.dictionary.enforcing import without_forbidden
from agdsl.model.learned import Learned
from agdsl.model.weighted_grammar import WeightedGrammar
from agdsl.render.tables import Table
from agdsl.render.trees import GAP_TEXT


def yield_texts(weighted: WeightedGrammar, reading: ReadOptions) -> list[str]:
    """The yield of each entry of the lexicon, as people should see it."""
    terminals, lexicon = weighted.rules.terminals, weighted.lexicon
    shown = reading.tokenizer.shown(terminals)
    spelled = np.array([GAP_TEXT, *shown[1:]], object)[lexicon.terminals].tolist()
    between, ends = reading.tokenizer.joiner, offsets_of(lexicon.lengths).tolist()
    return [between.join(spelled[start:end]) for start, end in zip(ends, ends[1:], strict=False)]


def lexicon_table(learned: Learned, spans: str | Sequence[str] | None) -> Table:
    weighted = learned.weighted
    names, lexicon = weighted.rules.symbol_names, weighted.lexicon
    wanted = weighted.rules.symbol_kind == ADAPTED
    if spans is not None:
        named = np.isin(names, with_outputs(learned.grammar, spans).outputs)
        for symbol in np.flatnonzero(named & ~wanted):
            raise OptionError(
                f"'{names[symbol]}' is not adapted in {learned.grammar.name}, so the model"
                " remembers none of its yields; the folder of a run that did not stream has those"
                " of every output"
            )
        wanted = named
    kept = np.flatnonzero(wanted[lexicon.symbols])
    texts, yields = np.unique(
        np.array(yield_texts(weighted, learned.reading), object)[kept], return_inverse=True
    )
    keys, rows = np.unique(
        lexicon.symbols[kept].astype(np.int64) << 32 | yields, return_inverse=True
    )
    counts, symbols = np.bincount(rows, lexicon.counts[kept]), keys >> 32
    columns = {
        "nonterminal": np.array(names, object)[symbols],
        "yield": texts[keys & 0xFFFFFFFF],
        "count": np.ceil(counts).astype(np.int64),
        "probability": counts / weighted.totals[symbols],
    }
    return without_forbidden(Table(columns)[np.lexsort((-counts, symbols))], learned.reading)


def rule_table(learned: Learned) -> Table:
    grammar = learned.weighted.rules
    rules = written_rules(grammar)
    texts = rule_texts(grammar, rules, learned.reading.tokenizer)
    return Table({"rule": texts, "probability": learned.weighted.probabilities[rules]})
