"""From a grammar, data and options to all that a run needs before its first sweep."""

import filecmp
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from agdsl.compiler.back.binarize import binarize
from agdsl.compiler.back.binarized import BinarizedGrammar
from agdsl.compiler.back.indexed import IndexedGrammar, index_grammar
from agdsl.compiler.back.sets import error_at, given_set_coverage, simple_sets
from agdsl.compiler.back.structure import Structure
from agdsl.compiler.front.expanded import AnySymbol, ExpandedGrammar, Substrings, SymbolTest
from agdsl.compiler.front.load import with_labels, with_outputs
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.items import NO_OUTPUT, Items
from agdsl.corpus.known.constraints import with_open_units
from agdsl.corpus.reading import cut_as, read_corpus
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.rows import Source
from agdsl.corpus.sources.treebank import Treebank
from agdsl.corpus.symbols.tokens import Tokenizer
from agdsl.corpus.tree_corpus import treebank_corpus
from agdsl.corpus.usage import Forms, forms_of
from agdsl.errors import DataError, OptionError
from agdsl.model.dictionary.adding import Account, addition
from agdsl.model.dictionary.counts import Sample
from agdsl.model.dictionary.entries import with_spellings
from agdsl.model.dictionary.extension import with_earlier_dictionary
from agdsl.model.dictionary.formats import read_entries
from agdsl.model.learned import Learned
from agdsl.options import Options, resolve_options
from agdsl.training.repeats import without_earlier_data
from agdsl.training.schedule import scheduled
from agdsl.training.supervision.annotated import with_annotations
from agdsl.training.supervision.withholding import Folds

FROM_DATA = AnySymbol | SymbolTest | Substrings  # The sets whose members it decides.


@dataclass(frozen=True)
class Setup:
    grammar: ExpandedGrammar
    binarized: BinarizedGrammar
    corpus: Corpus
    options: Options  # With the schedule settled.
    given: Mapping[str, Any]  # The options that the user gave.
    skipped: int = 0  # Items that were left out because the grammar cannot derive them.
    earlier_ends: tuple[int, ...] = ()  # Where the items of each data set from --from end.
    folds: Folds = Folds()  # Of the known items that chains withhold in the burn-in.
    earlier_forms: Forms = Forms()  # The words' counts from --from.  # noqa: RUF009
    warning: str = ""  # On known analyses that were left out. It is not stored.
    dictionary: Account | None = None  # Nor is this.

    @cached_property
    def indexed(self) -> IndexedGrammar:
        return index_grammar(self.binarized)

    @property
    def forms(self) -> Forms:
        """The counts of the words, where the items are distinct words."""
        own = forms_of(self.corpus) if self.corpus.options.distinct else Forms()
        return own.after(self.earlier_forms)

    @property
    def is_own_gold(self) -> bool:
        """Whether spaces that would be kept were removed, since they are the gold's answers."""
        is_lost = self.options.keep_spaces_at and not self.corpus.options.keep_spaces_at
        return bool(is_lost and not self.options.trees)


def set_up(
    grammar: ExpandedGrammar,
    data: Source,
    given: Mapping[str, Any],
    earlier: Setup | None = None,
    model: Learned | None = None,
) -> Setup:
    """Read and compile. The items of an `earlier` run come first, and it says how to read.

    So does an earlier `model`, which has no items.
    """
    old = earlier.corpus if earlier else None
    ends = (*earlier.earlier_ends, len(earlier.corpus.items)) if earlier else ()
    inherited = model.reading.as_options() if model else _reading_of(old)
    options = resolve_options({**inherited, **given}, grammar.settings, grammar.learns)
    scheduled(options, given, grammar.settings, symbols=0)  # Refuses before the data is read.
    check_sources(data, options)
    if grammar.labels is None and options.spans:
        with_outputs(grammar, options.spans)  # Refuses before the data is read.
    if grammar.labels == () and not (options.known or old):
        raise OptionError(f"{grammar.name} takes its labels from examples; give them with --known")
    reading = ReadOptions.of(options, grammar.input, grammar.tokens, grammar.token_pattern)
    reading = cut_as(model.reading, reading) if model else reading
    reading = cut_as(old.options, reading) if old else reading
    formats = options.format, earlier and earlier.options.format
    wants_morphs = "morphs" in given or "interlinear" in formats
    data, options, levels = with_annotations(grammar, data, options, reading, wants_morphs)
    if options.dictionary is not None:
        entries = read_entries(options.dictionary, options.dictionary_format, options.encoding)
        # Spellings are saved with the model, and an earlier run's vocabulary has its rare words.
        vocabulary = model.weighted.vocabulary if model and not old else ()
        reading = with_spellings(reading, entries[1], vocabulary)
    if isinstance(data, Treebank):
        corpus = treebank_corpus(data, reading)
    else:
        lenient, tokens_given = "min_count" not in given, options.tokens is not None
        takes_labels = grammar.labels is not None
        kept = model.stop_words if model and "stop_words" not in given else None
        corpus = read_corpus(
            data, reading, old, lenient, tokens_given, options.gold, takes_labels, levels, kept
        )
        corpus = without_earlier_data(corpus, ends) if ends else corpus
    grammar = _with_known_labels(grammar, corpus)
    if options.spans:
        grammar = with_outputs(grammar, options.spans)
    if before := earlier or model:
        grammar = with_earlier_dictionary(grammar, before.grammar)
    account = None
    if options.dictionary is not None:
        sample = Sample(corpus.vocabulary, corpus.items, users=corpus.item_users)
        extension, _, reading, account = addition(grammar, corpus.options, *entries, sample)
        grammar, corpus = extension.grammar, replace(corpus, options=reading)
    binarized, corpus = compile_for(grammar, corpus)
    options = scheduled(options, given, grammar.settings, len(corpus.items.symbols))
    setup = Setup(grammar, binarized, corpus, options, given, earlier_ends=ends, dictionary=account)
    if earlier:
        return replace(setup, earlier_forms=earlier.forms)
    if model:
        return replace(setup, earlier_forms=Forms.of_model(model.usage, model.options.keep_rare))
    return setup


def _with_known_labels(grammar: ExpandedGrammar, corpus: Corpus) -> ExpandedGrammar:
    labels = [label for label in corpus.known_labels if label]
    if grammar.labels == () and not labels:
        raise DataError(
            f"{corpus.options.known or corpus.name}: no analysis has a label, and {grammar.name}"
            ' takes its own from them; write {"text": "Ann Lee", "label": [[0, 3, "First"]]}'
        )
    return with_labels(grammar, labels) if labels else grammar


def compile_for(grammar: ExpandedGrammar, corpus: Corpus) -> tuple[BinarizedGrammar, Corpus]:
    binarized = binarize(grammar, corpus.tokenizer, corpus.vocabulary, corpus.items)
    return binarized, labelled(corpus, binarized)


def compile_sets(
    grammar: ExpandedGrammar, data: Source | None, given: Mapping[str, Any]
) -> tuple[BinarizedGrammar, Tokenizer]:
    """Compile with no run in view. Only `.`, patterns and `substrings` need the data."""
    if data is not None:
        setup = set_up(grammar, data, given)
        corpus = setup.corpus
        given_set_coverage(grammar, corpus.tokenizer, corpus.vocabulary, corpus.items)
        return setup.binarized, corpus.tokenizer
    for described, owner in simple_sets(grammar).items():
        if isinstance(described, FROM_DATA):
            message = f"'{owner.name}' holds a set whose members come from the data"
            raise error_at(owner, "needs-data", message, "give --data, to fill it")
    tokenizer = declared_reading(grammar, given).tokenizer
    nothing = Items(np.empty(0, np.int32), np.zeros(1, np.int64), np.empty(0, np.int32))
    return binarize(grammar, tokenizer, ("",), nothing), tokenizer


def declared_reading(grammar: ExpandedGrammar, given: Mapping[str, Any]) -> ReadOptions:
    options = resolve_options(given, grammar.settings)
    return ReadOptions.of(options, grammar.input, grammar.tokens, grammar.token_pattern)


def labelled(corpus: Corpus, grammar: BinarizedGrammar) -> Corpus:
    """The corpus with the labels of its known spans resolved to the grammar's symbols."""
    outputs = np.flatnonzero(grammar.symbol_output).tolist()
    corpus = corpus.with_labels({grammar.symbol_names[symbol]: symbol for symbol in outputs})
    if corpus.items.known is None or not len(corpus.known_spans):
        return corpus
    structure = Structure(grammar)
    named = np.unique(corpus.items.known.spans["symbol"]).tolist()
    named = [symbol for symbol in named if symbol != NO_OUTPUT]
    inner = {symbol: structure.below([symbol]).intersection(outputs) for symbol in named}
    return with_open_units(corpus, inner, structure.bare())


def without_items(setup: Setup, items: Any) -> Setup:
    """Sets such as `substrings` depend on the items, so the grammar is compiled again."""
    binarized, corpus = compile_for(setup.grammar, setup.corpus.without(items))
    return replace(setup, binarized=binarized, corpus=corpus, skipped=setup.skipped + len(items))


def _reading_of(corpus: Corpus | None) -> dict[str, Any]:
    return corpus.options.for_new_data().as_options() if corpus else {}


def check_sources(data: Source, options: Options) -> None:
    path = os.fspath(data) if isinstance(data, str | os.PathLike) else None
    if [path, options.gold, options.known, options.stop_words].count("-") > 1:
        raise OptionError("only one file can be standard input")
    if path and options.gold and options.keep_spaces:
        both_files = os.path.isfile(path) and os.path.isfile(options.gold)
        if both_files and filecmp.cmp(path, options.gold, shallow=False):
            raise OptionError(
                "keep-spaces would show the model the answers, since the data is the --gold file;"
                " give data without them, or --no-keep-spaces"
            )
