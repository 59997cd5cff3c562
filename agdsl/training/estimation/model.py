"""The model of a finished run: what it learned, with no item, tree or path of its own."""

import os
from dataclasses import replace
from itertools import pairwise

import numpy as np

from agdsl.analysis.topics import Topics
from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.sets import simple_sets
from agdsl.compiler.front.expanded import ExpandedGrammar, Listed, Spellings
from agdsl.corpus.ragged import offsets_of, ranges
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.symbols.tokens import lowered, normalise
from agdsl.corpus.usage import Usage
from agdsl.engine.weighted.leanings import Leanings
from agdsl.errors import SourceSpan
from agdsl.model.learned import Learned
from agdsl.model.listing import yield_texts
from agdsl.model.weighted_grammar import WeightedGrammar
from agdsl.options import OPTIONS, STOP_WORD_LISTS, Options
from agdsl.training.estimation import privacy
from agdsl.training.estimation.examples import with_examples_right
from agdsl.training.estimation.findings import Findings
from agdsl.training.estimation.weights import weighted_grammar
from agdsl.training.setup import Setup

_PLACES = ("column", "group", "id_column", "encoding", "scheduler", "jobs", "force", "quiet")
_FILE_FORMATS = ("known_format", "gold_format", "dictionary_format", "tiers")


def learned_from(setup: Setup, findings: Findings, keep_rare: bool) -> Learned:
    """The one way from any trainer's findings to a model."""
    learned = _learned(setup, findings if keep_rare else privacy.shared(findings, setup), keep_rare)
    if setup.grammar.labels is None or not findings.decoder:
        return learned
    return with_examples_right(
        setup, learned, lambda level: level if keep_rare else privacy.shared_weights(level, setup)
    )


def _learned(setup: Setup, findings: Findings, keep_rare: bool) -> Learned:
    weighted, usage = weighted_grammar(setup, findings), findings.forms.usage
    options, corpus = setup.options, setup.corpus
    reading = corpus.options.for_new_data(keep_spaces_at=_usual_spaces(setup))
    if reading.stop_words not in (None, *STOP_WORD_LISTS):
        reading = replace(reading, stop_words="a list")
    paths = [name for name, option in OPTIONS.items() if option.kind is os.PathLike]
    # How the run printed its own rows says nothing about new ones.
    unset = (*paths, *_PLACES, *_FILE_FORMATS, "format", "separator")
    kept = {name: getattr(options, name) for name in OPTIONS if name not in unset}
    if options.format == "interlinear":  # It alone tells the two levels of outputs apart.
        kept["format"] = options.format
    kept |= {"stop_words": reading.stop_words, "threshold": findings.threshold}
    return Learned(
        _without_paths(setup.grammar),
        weighted,
        reading,
        corpus.stop_words,
        replace(Options(**kept), keep_rare=keep_rare),
        findings.best_tree,
        findings.topics and _kept_topics(findings.topics, weighted, corpus.options),
        findings.decoder or findings.earlier_decoder,
        usage,
        _kept_leanings(findings.leanings, corpus.vocabulary, weighted, usage),
    )


def _usual_spaces(setup: Setup) -> str | None:
    """New data keeps the spaces that the run's own could not, as they were the gold's answers."""
    return setup.options.keep_spaces_at if setup.is_own_gold else None


def _without_paths(grammar: ExpandedGrammar) -> ExpandedGrammar:
    is_file = os.path.isabs(grammar.name) or grammar.name.endswith((".ag", ".lt", ".gz"))
    is_file |= grammar.name in grammar.sources
    files = {
        each.parameter for each in simple_sets(grammar) if isinstance(each, Listed | Spellings)
    }

    def placed(origin: SourceSpan) -> SourceSpan:
        return replace(origin, path=os.path.basename(origin.path), text="")

    return replace(
        grammar,
        name=os.path.basename(grammar.name) if is_file else grammar.name,
        nonterminals=tuple(replace(n, origin=placed(n.origin)) for n in grammar.nonterminals),
        parameters={name: each for name, each in grammar.parameters.items() if name not in files},
        description="",
        sources={},
        warnings=(),
    )


def _kept_leanings(
    leanings: Leanings, vocabulary: tuple[str, ...], weighted: WeightedGrammar, usage: Usage
) -> Leanings:
    """Those of the words that the model keeps, in its terminals and in alphabetical order."""
    lengths, terminals, steps = leanings
    if not len(lengths):
        return Leanings()
    numbers = {symbol: number for number, symbol in enumerate(weighted.vocabulary)}
    renumbered = np.array([numbers.get(symbol, NONE) for symbol in vocabulary], np.int32)
    spelled, offsets = [vocabulary[t] for t in terminals.tolist()], offsets_of(lengths)
    shared = set(lowered(normalise(usage.lines)).split())
    words = sorted(
        (word, number)
        for number, (start, end) in enumerate(pairwise(offsets.tolist()))
        if lowered(word := "".join(spelled[start:end])) in shared
        and all(map(numbers.__contains__, spelled[start:end]))
    )
    kept = np.array([number for _, number in words], np.intp)
    places = ranges(offsets[kept], lengths[kept])
    return Leanings(lengths[kept], renumbered[terminals[places]], steps[places])


def _kept_topics(topics: Topics, weighted: WeightedGrammar, reading: ReadOptions) -> Topics:
    """With the words and the phrases that the model has, in their alphabetical order."""
    known = {*weighted.vocabulary, *yield_texts(weighted, reading)}

    def kept(terms: list[str], counts: np.ndarray) -> tuple[list[str], np.ndarray]:
        chosen = sorted((term, number) for number, term in enumerate(terms) if term in known)
        return [term for term, _ in chosen], counts[:, [n for _, n in chosen]].round(2)

    words, phrases = (
        kept(topics.words, topics.word_counts),
        kept(topics.phrases, topics.phrase_counts),
    )
    return Topics(topics.names, *words, *phrases, np.zeros((0, len(topics.names))))
