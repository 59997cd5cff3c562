"""Fitting the learned decoder to a run's known analyses, and cross-validating it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.decoding import Decoder
from agdsl.analysis.learned_decoder.agreement import agreement
from agdsl.analysis.learned_decoder.decoder import LearnedDecoder, output_levels
from agdsl.analysis.learned_decoder.examples import Answers, answers_for, classes_of
from agdsl.analysis.learned_decoder.fitting import Examples, Reals
from agdsl.analysis.learned_decoder.level import Level, new_scene, show
from agdsl.analysis.learned_decoder.looks import looks_of
from agdsl.analysis.learned_decoder.symbols import Text, attributes
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.corpus.items import CUT, UNCROSSED, Items
from agdsl.corpus.known.constraints import has_given_edges
from agdsl.corpus.ragged import offsets_of, ranges
from agdsl.engine.state.span import CERTAIN
from agdsl.engine.weighted.parser import Spans, WeightedParser
from agdsl.training.setup import Setup
from agdsl.training.supervision.withholding import HeldOut, spellings

FEWEST_EXAMPLES = 5
THRESHOLD = 0.45  # For probabilities that are calibrated, F is best a little below a half.
_MOST_SYMBOLS = 100_000  # Of the examples that the decoder is fitted to.
_FOLDS, _ENOUGH_SCORED = 5, 10_000  # Symbols.


class Lesson(NamedTuple):
    """What some known items say of one level of outputs."""

    outputs: NDArray[np.int32]
    classes: NDArray[np.int32]
    answers: Answers
    telling: NDArray[np.bool_]  # Per item.


class CrossValidation(NamedTuple):
    measure: str
    score: float
    unaided: float  # Of the grammar, without the decoder.
    items: int

    def __str__(self) -> str:
        return (
            f"Cross-validated on {self.items:,} known analyses: {self.measure} {self.score:.3f}"
            f" ({self.unaided:.3f} without the learned decoder)."
        )


def lessons(indexed: IndexedGrammar, items: Items) -> list[Lesson]:
    """From the innermost level. Unlabelled cuts are taken to be that level's."""
    found = []
    for height, outputs in enumerate(output_levels(indexed) if items.known and len(items) else ()):
        assert items.known is not None
        classes = classes_of(items, outputs)
        answers = answers_for(items, outputs, classes, innermost=height == 0)
        told = height == 0 or np.isin(items.known.spans["symbol"], outputs).any()
        telling = answers.telling(items.offsets) & told
        telling &= telling.sum() >= FEWEST_EXAMPLES
        if not telling.any():
            classes, answers = 0 * classes, answers_for(items, outputs, 0 * classes, height == 0)
        found.append(Lesson(outputs, classes, answers, telling))
    # A level with no examples stays below one that has some, to offer it spans of every label.
    while found and not found[-1].telling.any():
        found.pop()
    return found


def threshold_for(setup: Setup, has_decoder: bool) -> float:
    """A grammar's own threshold makes up for its bias, which the decoder learns."""
    return THRESHOLD if has_decoder and "threshold" not in setup.given else setup.options.threshold


def pooled(items: Items, held: Sequence[HeldOut]) -> HeldOut:
    """The items that chains have held out, and the mean of those chains' probabilities."""
    chains = np.bincount(np.concatenate([each.items for each in held]), minlength=len(items))
    spans = np.concatenate([each.spans for each in held])
    spans["count"] //= chains[items.owners(spans)]
    return HeldOut(np.flatnonzero(chains), spans)


def _distinct_examples(items: Items, chosen: NDArray[np.intp]) -> NDArray[np.intp]:
    """One of each spelling, and a random part of them if they are very many."""
    chosen = chosen[np.unique(spellings(items, chosen), return_index=True)[1]]
    lengths = np.diff(items.offsets)[chosen]
    if lengths.sum() > _MOST_SYMBOLS:
        order = np.random.default_rng(0).permutation(len(chosen))
        fitting = max(FEWEST_EXAMPLES, np.cumsum(lengths[order]).searchsorted(_MOST_SYMBOLS))
        chosen = np.sort(chosen[order[:fitting]])
    return chosen


def spans_of(offsets: NDArray[np.int64], chosen: NDArray[np.intp], spans: Spans) -> Spans:
    """Those of the chosen items, by start, as they would lie if the other items were not there."""
    spans = spans[np.argsort(spans["start"], kind="stable")]
    first, end = (spans["start"].searchsorted(offsets[chosen + step]) for step in (0, 1))
    shifts = offsets_of(np.diff(offsets)[chosen])[:-1] - offsets[chosen]
    spans = spans[ranges(first, end - first)]
    for edge in ("start", "end"):
        spans[edge] += shifts.repeat(end - first)
    return spans


class Teaching:
    """The known items of a run, with what the grammar made of them unaided."""

    def __init__(self, setup: Setup, held: Sequence[HeldOut]) -> None:
        self.setup, self.held_out = setup, pooled(setup.corpus.items, held)
        self._chosen = _distinct_examples(setup.corpus.items, self.held_out.items)
        self.spans = spans_of(setup.corpus.items.offsets, self._chosen, self.held_out.spans)
        self.items = setup.corpus.items.select(self._chosen)
        if len(self.items) and (known := self.items.known) and not has_given_edges(setup.corpus):
            known.edges[known.edges == UNCROSSED] = CUT
        self.lessons = lessons(setup.indexed, self.items)
        self.of_words = setup.corpus.tokenizer.of_words

    @property
    def scored(self) -> Lesson:
        """The innermost level that the answers tell of."""
        return next(lesson for lesson in self.lessons if lesson.telling.any())

    @property
    def threshold(self) -> float:
        return threshold_for(self.setup, bool(self.lessons))

    @cached_property
    def attributes(self) -> NDArray[np.int64]:
        return attributes(self.setup.corpus.vocabulary)

    def _text(self, items: Items, chosen: NDArray[np.intp] | None) -> Text:
        """Of these items, which are the `chosen` ones of the corpus, or all."""
        corpus, text = self.setup.corpus, Text(items.symbols, self.attributes)
        if not (self.of_words and self.setup.grammar.labels):
            return text
        looks = looks_of(corpus)
        if chosen is not None:
            looks = looks[ranges(corpus.items.offsets[chosen], np.diff(items.offsets))]
        return text._replace(looks=looks)

    @cached_property
    def _examples(self) -> list[Examples]:
        setup, items, bias = self.setup, self.items, 0.0
        if setup.options.decode == "boundaries":
            own = min(max(float(setup.grammar.settings.get("threshold", 0.5)), 0.01), 0.99)
            bias = math.log(THRESHOLD / (1 - THRESHOLD) * (1 - own) / own)
        found = []
        for outputs, classes, answers, _ in self.lessons:
            scene = new_scene(outputs, classes, len(setup.indexed.symbols), self.of_words)
            show(scene, self._text(items, self._chosen), items.offsets, self.spans, CERTAIN)
            found.append(Examples(scene, answers, bias))
        return found

    def _fitted(self, chosen: NDArray[np.bool_]) -> tuple[Level, ...]:
        levels = []
        for lesson, examples in zip(self.lessons, self._examples, strict=True):
            parameters: Reals = examples.fit(chosen & lesson.telling)
            levels.append(Level(lesson.outputs, lesson.classes, *examples.tables(parameters)))
        return tuple(levels)

    @cached_property
    def levels(self) -> tuple[Level, ...]:
        return self._fitted(np.ones(len(self.items), np.bool_))

    def refitted(
        self, levels: Sequence[Level], allowed: Callable[[Level], Level]
    ) -> tuple[Level, ...]:
        """Levels of another fit, moved until they give these answers. See `Examples.refit`."""
        found = list(levels)
        for number, (level, lesson) in enumerate(zip(levels, self.lessons, strict=False)):
            if np.array_equal(level.classes, lesson.classes):
                examples = self._examples[number]
                movable = allowed(replace(level, weights=examples.weights)).weights["key"]
                found[number] = examples.refit(level, movable, lesson.telling)
        return tuple(found)

    def run_decoder(
        self, parser: WeightedParser, items: Items, chosen: NDArray[np.intp] | None
    ) -> Decoder:
        """For the `chosen` items of the corpus, or all. Known ones keep their analyses."""
        is_known = self.setup.corpus.known_lines > 0
        settled = (is_known if chosen is None else is_known[chosen]).repeat(np.diff(items.offsets))
        text = self._text(items, chosen)._replace(settled=settled)
        return self._decoder(parser, items, text, self.levels)

    def _decoder(
        self, parser: WeightedParser, items: Items, text: Text, levels: Sequence[Level]
    ) -> Decoder:
        if items.known is not None:
            text = text._replace(edges=items.known.edges)
        learned = LearnedDecoder(levels, self.setup.indexed, self.of_words)
        return Decoder(parser, self.threshold, self.setup.options.decode, learned, text)

    def score(self, spans: Spans, chosen: NDArray[np.intp]) -> tuple[str, float]:
        """Of the chosen items' analyses."""
        outputs, classes, answers, _ = self.scored
        offsets, lengths = self.items.offsets, np.diff(self.items.offsets)[chosen]
        spans = spans_of(offsets, chosen, spans[np.isin(spans["symbol"], outputs)])
        kinds, by_word = (
            classes[outputs.searchsorted(spans["symbol"])],
            self.setup.corpus.options.distinct,
        )
        answers = answers.select(ranges(offsets[chosen], lengths))
        return agreement(spans, kinds, answers, offsets_of(lengths), by_word)

    def unaided(self, parser: WeightedParser) -> Spans:
        decoder = Decoder(parser, self.setup.options.threshold, self.setup.options.decode)
        return decoder.choose(self.items, self.spans, CERTAIN)

    def cross_validation(self) -> CrossValidation | None:
        """Each item is analysed by a decoder that was fitted to other items; None if too few."""
        if not self.lessons:
            return None
        parser = WeightedParser(self.setup.indexed)
        items, telling = self.items, self.scored.telling
        text = self._text(items, self._chosen)
        folds = np.random.default_rng(0).permutation(len(items)) % _FOLDS
        scored, found = np.zeros(len(items), np.bool_), []
        for fold in range(_FOLDS):
            if np.diff(items.offsets)[scored].sum() < _ENOUGH_SCORED:
                decoder = self._decoder(parser, items, text, self._fitted(folds != fold))
                spans = decoder.choose(items, self.spans, CERTAIN)
                found.append(spans[folds[items.owners(spans)] == fold])
                scored |= telling & (folds == fold)
        chosen = np.flatnonzero(scored)
        _, unaided = self.score(self.unaided(parser), chosen)
        return CrossValidation(*self.score(np.concatenate(found), chosen), unaided, len(chosen))
