"""Checks on a model that was read from a file. A fault is a ValueError."""

import numpy as np

from agdsl.analysis.topics import Topics
from agdsl.compiler.back.binarized import ADAPTED, LEXICAL
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.corpus.usage import Usage
from agdsl.engine.weighted.leanings import Leanings
from agdsl.model.weighted_grammar import UNSEEN, WeightedGrammar
from agdsl.validation import is_vector, within


def _require(part: str, *holds: object) -> None:
    if not all(map(np.all, holds)):  # type: ignore[arg-type]
        raise ValueError(f"its {part} cannot be right")


def check_weighted(weighted: WeightedGrammar, grammar: ExpandedGrammar) -> None:
    rules, lexicon, totals = weighted.rules, weighted.lexicon, weighted.totals
    probabilities, sets = weighted.probabilities, weighted.open_sets
    _require("terminals", rules.terminals[-1] == UNSEEN)
    _require("rules", probabilities.shape == rules.rule_symbol.shape, probabilities >= 0)
    _require("rules", probabilities <= 1 + 1e-9)
    _require("totals", totals.shape == rules.symbol_kind.shape, totals > 0, np.isfinite(totals))

    sizes = {
        len(lexicon.symbols),
        len(lexicon.counts),
        len(lexicon.lengths),
        len(lexicon.span_counts),
    }
    _require("lexicon", len(sizes) == 1, lexicon.symbols >= 0, lexicon.lengths > 0)
    _require("lexicon", rules.symbol_kind[lexicon.symbols] == ADAPTED)
    _require("lexicon", np.bincount(lexicon.symbols, lexicon.counts, len(totals)) <= totals * 1.001)
    _require("yields", lexicon.lengths.sum(dtype=np.int64) == len(lexicon.terminals))
    _require("yields", lexicon.terminals >= 0, lexicon.terminals < len(rules.terminals))
    spans = lexicon.spans
    _require(
        "spans", lexicon.span_counts >= 0, lexicon.span_counts.sum(dtype=np.int64) == len(spans)
    )
    _require("spans", spans["symbol"] >= 0, rules.symbol_output[spans["symbol"]])
    ends = np.repeat(lexicon.lengths, lexicon.span_counts)
    _require("spans", spans["start"] >= 0, spans["start"] < spans["end"], spans["end"] <= ends)

    _require(
        "sets", sets.ndim == 1, sets["symbol"] >= 0, rules.symbol_kind[sets["symbol"]] == LEXICAL
    )
    _require("sets", sets["probability"] >= 0, sets["probability"] <= 1, sets["room"] > 0)
    for number, alternative in sets[["nonterminal", "alternative"]].tolist():
        body = grammar.nonterminals[number].alternatives[alternative].body
        _require("sets", not isinstance(body, tuple))

    counts, width = weighted.group_counts, rules.symbol_per_document[rules.rule_symbol].sum()
    _require("groups", not weighted.groups or counts.shape == (len(weighted.groups), width))
    _require("groups", counts >= 0, np.isfinite(counts))


def check_usage(usage: Usage) -> None:
    forms = usage.lines.count("\n") + bool(usage.lines)
    _require("word counts", usage.counts.shape == (forms,), usage.counts > 0)


def check_leanings(leanings: Leanings, weighted: WeightedGrammar) -> None:
    lengths, terminals, steps = leanings
    size = int(lengths.sum(dtype=np.int64))
    _require("leanings", is_vector(lengths, np.int32), lengths > 0, is_vector(steps, np.int8, size))
    known = within(terminals, 0, len(weighted.vocabulary))
    _require("leanings", is_vector(terminals, np.int32, size), known)


def check_topics(topics: Topics) -> None:
    for terms, counts in (
        (topics.words, topics.word_counts),
        (topics.phrases, topics.phrase_counts),
    ):
        _require("topics", counts.shape == (len(topics.names), len(terms)), counts >= 0)
