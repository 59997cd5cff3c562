"""From a stream's counts to a weighted grammar, and from a model back to counts."""

from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.topics import TopicFamily, Topics
from agdsl.compiler.back.binarized import ADAPTED, NONE, BinarizedGrammar
from agdsl.compiler.back.dirichlet import Distributions, Reals, with_priors
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.compiler.back.renumber import renumber
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.items import GAP
from agdsl.corpus.ragged import offsets_of, part_sums, ranges, sums_by
from agdsl.engine.weighted.job import INNER_SPAN
from agdsl.engine.weighted.lexicon import Lexicon
from agdsl.model.learned import Learned
from agdsl.model.listing import yield_texts
from agdsl.model.weighted_grammar import COUNT_STEP, WeightedGrammar
from agdsl.training.forgetting import forget
from agdsl.training.pooling import voted_symbols, with_lexicon
from agdsl.training.privacy import Users
from agdsl.training.remembered import Remembered
from agdsl.training.setup import Setup
from agdsl.training.stream.counts import Counts, Yields

_OUTPUT_DISCOUNT = 0.5
_LEAST_USES = (
    1000  # What a model's probabilities stand for, in a distribution that does not show it.
)


def lexicon_of(indexed: IndexedGrammar, counts: Counts, keep_rare: bool) -> tuple[Lexicon, Reals]:
    """With each symbol's total. An innermost output has the counts of the analyses."""
    voted = voted_symbols(indexed)

    def kept(yields: Yields, symbols: NDArray[np.bool_], discount: float) -> Lexicon:
        # What only one of several batches has is more often wrong than right.
        agreed = yields.batches > (yields.batches.max(initial=0) > 2)
        own = np.floor((yields.lexicon.counts - discount) / COUNT_STEP) * COUNT_STEP
        wanted = symbols[yields.lexicon.symbols] & (own > 0)
        wanted &= keep_rare | (agreed & yields.users.shared)
        return yields.lexicon._replace(counts=own).select(np.flatnonzero(wanted))

    parts = kept(counts.tables, ~voted, 0.0), kept(counts.outputs, voted, _OUTPUT_DISCOUNT)
    totals = np.where(voted, counts.outputs.totals, counts.tables.totals)
    return Lexicon.joined(parts), np.where(totals > 0, totals, 1.0)


def weighted_grammar(
    setup: Setup, counts: Counts, keep_rare: bool, keep_literals: bool
) -> WeightedGrammar:
    grammar = with_learned_priors(setup.binarized, counts.priors)
    used = sums_by(grammar.rule_distribution, counts.rules, len(grammar.distribution_prior))
    literals = counts.literal_users.shared | keep_literals
    kept = forget(
        replace(setup, binarized=grammar),
        Distributions(grammar).mean(counts.rules),
        1 / (grammar.distribution_prior + used),
        literals[: len(grammar.terminals)],
        literals,
    )
    return with_lexicon(kept, *lexicon_of(setup.indexed, counts, keep_rare))


def with_learned_priors(grammar: BinarizedGrammar, priors: Reals) -> BinarizedGrammar:
    return with_priors(grammar, priors) if len(priors) else grammar


def topics_of(family: TopicFamily, corpus: Corpus, counts: Counts) -> Topics:
    """`corpus` is the sample, which has the whole vocabulary."""
    lexicon = counts.outputs.lexicon
    texts, topics = corpus.tokenizer.shown(corpus.vocabulary), family.topic_of[lexicon.symbols]
    uses, size = lexicon.counts * (topics != NONE), len(family.names)
    word_counts = np.zeros((size, len(texts)))
    places = topics.repeat(lexicon.lengths), lexicon.terminals
    np.add.at(word_counts, places, uses.repeat(lexicon.lengths))
    words = np.flatnonzero(corpus.are_words(np.arange(len(texts))))

    offsets = offsets_of(lexicon.lengths)
    whole = part_sums(lexicon.terminals == GAP, offsets) == 0
    longer = np.flatnonzero(whole & (lexicon.lengths > 1) & (uses > 1))
    spelled = [
        corpus.tokenizer.joiner.join(texts[t] for t in lexicon.terminals[start:end].tolist())
        for start, end in zip(offsets[longer], offsets[longer + 1], strict=True)
    ]
    phrases, columns = np.unique(np.array(spelled, object), return_inverse=True)
    phrase_counts = np.zeros((size, len(phrases)))
    np.add.at(phrase_counts, (topics[longer], columns), uses[longer])
    terms = [texts[word] for word in words.tolist()], word_counts[:, words]
    return Topics(family.names, *terms, phrases.tolist(), phrase_counts, np.zeros((0, size)))


def counts_of(learned: Learned, indexed: IndexedGrammar, family: TopicFamily | None) -> Counts:
    """What the model must have counted, in the numbers of a grammar that has all its terminals.

    Raises LookupError if that is another grammar.
    """
    model = learned.weighted
    old, new = model.rules, indexed.binarized
    numbers, counts = renumber(old, new), Counts.empty(new)
    if (numbers.rules[old.rule_left != NONE] == NONE).any() or (numbers.symbols == NONE).any():
        raise LookupError("the model has a rule that this grammar lacks")
    adapted = old.symbol_kind == ADAPTED
    if (adapted != (new.symbol_kind[numbers.symbols] == ADAPTED)).any():
        raise LookupError("other nonterminals are adapted")
    carried = numbers.rules != NONE
    counts.rules[numbers.rules[carried]] = _rule_counts(old, model.probabilities)[carried]
    literals = np.append(numbers.terminals, new.rule_literal[numbers.rules[carried]])
    literals = literals[literals != NONE]
    counts.literal_users.add(literals, _many(len(literals)))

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
        found = Yields.of(Remembered(own, _many(len(own.symbols))), totals * symbols)
        least = sums_by(own.symbols, own.counts, len(totals))
        return found._replace(batches=2 * found.batches, totals=np.maximum(found.totals, least))

    outputs = yields(voted, _OUTPUT_DISCOUNT)
    if family and learned.topics:
        of_topics = _topic_yields(learned, family, numbers.terminals)
        outputs = Yields.added([outputs.only(family.topic_of == NONE), of_topics])
    return counts._replace(tables=yields(~voted, 0.0), outputs=outputs)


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
    found = Yields.of(Remembered(lexicon, _many(len(terms))), totals)
    return found._replace(batches=2 * found.batches)


def _rule_counts(grammar: BinarizedGrammar, probabilities: Reals) -> Reals:
    """A rule that was never used has prior / total for its probability, which shows the total."""
    totals = grammar.distribution_prior + _LEAST_USES
    ratios = np.divide(
        grammar.rule_prior, probabilities, np.zeros(len(probabilities)), where=probabilities > 0
    )
    np.maximum.at(totals, grammar.rule_distribution, np.minimum(ratios, 1e12))
    counts = probabilities * totals[grammar.rule_distribution] - grammar.rule_prior
    return counts.clip(0) * is_shared_and_learned(grammar)


def is_shared_and_learned(grammar: BinarizedGrammar) -> NDArray[np.bool_]:
    """Per rule."""
    learned = grammar.distribution_learned[grammar.rule_distribution]
    return learned & ~grammar.symbol_per_document[grammar.rule_symbol]


def _many(count: int) -> Users:
    """A model holds only what it may hold."""
    return Users(np.zeros(count, np.int32), np.ones(count, np.int32))
