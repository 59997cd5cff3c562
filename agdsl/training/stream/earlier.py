"""A stream that goes on from a model starts with the evidence that the model must have had."""

from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.learned_decoder.decoder import output_levels
from agdsl.analysis.learned_decoder.level import Level
from agdsl.analysis.topics import TopicFamily
from agdsl.compiler.back.binarized import ADAPTED, NONE, BinarizedGrammar
from agdsl.compiler.back.dirichlet import Reals
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.compiler.back.renumber import renumber
from agdsl.corpus.ragged import offsets_of, ranges, sums_by
from agdsl.corpus.users import SEVERAL, Users
from agdsl.engine.weighted.job import INNER_SPAN
from agdsl.engine.weighted.lexicon import Lexicon
from agdsl.model.learned import Learned
from agdsl.model.listing import yield_texts
from agdsl.training.estimation.evidence import Evidence, Yields, is_shared_and_learned
from agdsl.training.estimation.weights import OUTPUT_DISCOUNT, voted_symbols

_LEAST_USES = 1000  # What probabilities stand for, in a distribution that does not show it.


def evidence_of(learned: Learned, indexed: IndexedGrammar, family: TopicFamily | None) -> Evidence:
    """What the model must have counted, in the numbers of a grammar that has all its terminals.

    Raises LookupError if that is another grammar.
    """
    model = learned.weighted
    old, new = model.rules, indexed.binarized
    numbers, counts = renumber(old, new), Evidence.empty(new)
    if (numbers.rules[old.rule_left != NONE] == NONE).any() or (numbers.symbols == NONE).any():
        raise LookupError("the model has a rule that this grammar lacks")
    adapted = old.symbol_kind == ADAPTED
    if (adapted != (new.symbol_kind[numbers.symbols] == ADAPTED)).any():
        raise LookupError("other nonterminals are adapted")
    carried = numbers.rules != NONE
    counts.rules[numbers.rules[carried]] = _rule_counts(old, model.probabilities)[carried]
    literals = np.append(numbers.terminals, new.rule_literal[numbers.rules[carried]])
    counts.literal_users[literals[literals != NONE]] = SEVERAL

    spans = model.lexicon.spans.copy()
    spans["symbol"] = numbers.symbols[spans["symbol"]]
    if not new.symbol_output[spans["symbol"]].all():
        raise LookupError("the model has other outputs")
    lexicon = model.lexicon._replace(
        symbols=numbers.symbols[model.lexicon.symbols],
        terminals=numbers.terminals[model.lexicon.terminals],
        spans=spans,
    )
    totals, voted = (
        sums_by(numbers.symbols, model.totals, len(indexed.symbols)),
        voted_symbols(indexed),
    )

    def yields(symbols: NDArray[np.bool_], discount: float) -> Yields:
        own = lexicon.select(np.flatnonzero(symbols[lexicon.symbols]))
        own.counts[:] += discount
        found = Yields.of(own, _many(len(own.symbols)), totals * symbols)
        least = sums_by(own.symbols, own.counts, len(totals))
        return found._replace(samples=2 * found.samples, totals=np.maximum(found.totals, least))

    outputs = yields(voted, OUTPUT_DISCOUNT)
    if family and learned.topics:
        of_topics = _topic_yields(learned, family, numbers.terminals)
        outputs = Yields.added([outputs.only(family.topic_of == NONE), of_topics])
    return counts._replace(tables=yields(np.ones_like(voted), 0.0), outputs=outputs)


def decoder_of(learned: Learned, indexed: IndexedGrammar) -> tuple[Level, ...]:
    """The model's learned decoder in this grammar's numbers, unless the outputs have changed."""
    old, new = learned.weighted.rules.symbol_names, indexed.binarized.symbol_names
    by_names = {tuple(new[s] for s in outputs): outputs for outputs in output_levels(indexed)}
    names = [tuple(old[s] for s in level.outputs) for level in learned.decoder]
    if not all(each in by_names for each in names):
        return ()
    pairs = zip(learned.decoder, names, strict=True)
    return tuple(replace(level, outputs=by_names[each]) for level, each in pairs)


def _topic_yields(learned: Learned, family: TopicFamily, terminals: NDArray[np.int32]) -> Yields:
    """The yields from which `topics_of` would count the model's topics."""
    topics, model = learned.topics, learned.weighted
    assert topics is not None
    words = {symbol: number for number, symbol in enumerate(model.vocabulary)}
    entries = {text: number for number, text in enumerate(yield_texts(model, learned.reading))}
    remembered = [phrase in entries for phrase in topics.phrases]
    chosen = [entries[phrase] for phrase in compress(topics.phrases, remembered)]
    phrases = model.lexicon.yields.select(np.array(chosen, np.intp))
    phrase_counts = topics.phrase_counts[:, np.flatnonzero(remembered)]
    in_phrases = phrase_counts.repeat(np.diff(phrases.offsets), axis=1)
    alone = np.zeros((len(topics.names), len(words)))
    alone[:, [words[word] for word in topics.words]] = topics.word_counts
    np.subtract.at(alone.T, phrases.symbols, in_phrases.T)

    spelled = terminals[np.append(np.arange(len(words)), phrases.symbols)]
    lengths = np.append(np.ones(len(words), np.int32), np.diff(phrases.offsets)).astype(np.int32)
    counts = np.hstack([alone, phrase_counts])
    owners, terms = np.nonzero(counts > 0)
    members = np.flatnonzero(family.topic_of != NONE)
    symbols = members[np.argsort(family.topic_of[members])].astype(np.int32)[owners]
    lexicon = Lexicon(
        symbols,
        counts[owners, terms],
        lengths[terms],
        spelled[ranges(offsets_of(lengths)[terms], lengths[terms])].astype(np.int32),
        np.zeros(len(terms), np.int32),
        np.zeros(0, INNER_SPAN),
    )
    totals = sums_by(symbols, lexicon.counts, len(family.topic_of))
    found = Yields.of(lexicon, _many(len(terms)), totals)
    return found._replace(samples=2 * found.samples)


def _rule_counts(grammar: BinarizedGrammar, probabilities: Reals) -> Reals:
    """A rule that was never used has prior / total for its probability, which shows the total."""
    totals = grammar.distribution_prior + _LEAST_USES
    ratios = np.divide(
        grammar.rule_prior, probabilities, np.zeros(len(probabilities)), where=probabilities > 0
    )
    np.maximum.at(totals, grammar.rule_distribution, np.minimum(ratios, 1e12))
    counts = probabilities * totals[grammar.rule_distribution] - grammar.rule_prior
    return counts.clip(0) * is_shared_and_learned(grammar)


def _many(count: int) -> Users:
    """A model holds only what it may hold."""
    return np.full(count, SEVERAL, np.int32)
