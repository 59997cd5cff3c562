"""The last states of a run's chains, and what every trainer reads from them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.decoding import Decoder
from agdsl.corpus.items import Items
from agdsl.engine.chain import Chain
from agdsl.engine.weighted.leanings import Leanings
from agdsl.engine.weighted.parser import WeightedParser
from agdsl.render.tables import Table
from agdsl.training.chains import ChainState
from agdsl.training.estimation.alignment import Alignment, align_chains
from agdsl.training.estimation.estimate import Estimate
from agdsl.training.estimation.threshold import is_automatic, threshold_for
from agdsl.training.estimation.word_counts import has_counts, leanings_of
from agdsl.training.run.tables import trace_table
from agdsl.training.setup import Setup
from agdsl.training.supervision.teaching import CrossValidation, Teaching

_SHOWN_CHAINS = 8


class Trained:
    def __init__(self, setup: Setup, states: Sequence[ChainState]) -> None:
        self.setup, self.states = setup, states

    @cached_property
    def best_chain(self) -> int:
        """The number of the chain whose last sample is the most probable."""
        return int(np.argmax([state.log_probability for state in self.states]))

    @cached_property
    def alignments(self) -> list[Alignment]:
        """For each chain, what the best chain calls its index values."""
        setup, best = self.setup, self.best_chain
        counts = [state.snapshot.span_counts for state in self.states]
        counts.insert(0, counts.pop(best))
        alignments = align_chains(setup.grammar, setup.binarized, counts, setup.corpus.known_labels)
        alignments.insert(best, alignments.pop(0))
        return alignments

    def chain(self, number: int) -> Chain:
        """A live copy of a chain, as it was after its last sweep."""
        setup, options = self.setup, self.setup.options
        chain = Chain(setup.indexed, setup.corpus.items, (options.seed, number), options.window)
        chain.restore(self.states[number].snapshot)
        return chain

    @cached_property
    def trace(self) -> Table:
        """One row for each chain and sweep."""
        return trace_table(self.setup.binarized.family_names, self.states)

    @cached_property
    def estimate(self) -> Estimate:
        """The best chain's rule probabilities, as arrays."""
        grammar, method = self.setup.binarized, self.setup.options.method
        state, documents = self.states[self.best_chain], self.setup.corpus.document_count
        if not state.statistics.size:
            return Estimate.from_counts(grammar, method, self.chain(self.best_chain).rule_counts())
        kept = int(state.snapshot.kept[0])
        return Estimate.from_statistics(grammar, method, state.statistics, documents, kept)

    @cached_property
    def span_decoder(self) -> Decoder:
        setup, threshold = self.setup, self.setup.options.threshold
        if is_automatic(setup):
            threshold = threshold_for(setup, *self.votes())
        return Decoder(WeightedParser(setup.indexed), threshold, setup.options.decode)

    def decoder(self, chosen: NDArray[np.intp] | None = None) -> tuple[Decoder, Items]:
        """What turns votes into the run's analyses, for the `chosen` items or all; and those."""
        items = self.setup.corpus.items
        items = items if chosen is None else items.select(chosen)
        parser = WeightedParser(self.setup.indexed, leanings=self.leanings)
        if self.teaching.lessons:
            return self.teaching.run_decoder(parser, items, chosen), items
        return replace(self.span_decoder, parser=parser), items

    def votes(self) -> tuple[Iterable[NDArray[np.void]], int]:
        """Each chain's counts of spans, and how many samples they are of in all."""
        snapshots = [state.snapshot for state in self.states]
        counts = map(Alignment.apply, self.alignments, (each.span_counts for each in snapshots))
        return counts, sum(int(snapshot.kept[0]) for snapshot in snapshots)

    @cached_property
    def leanings(self) -> Leanings:
        """What the words' counts say of their cuts. Known analyses, if they teach, say more."""
        corpus, weighs_cuts = self.setup.corpus, self.setup.options.decode == "boundaries"
        if not weighs_cuts or not has_counts(corpus) or self.teaching.levels:
            return Leanings()
        return leanings_of(corpus, self.span_decoder.pool(corpus.items, *self.votes()))

    @cached_property
    def teaching(self) -> Teaching:
        held = [state.held_out for state in self.states]
        if any(len(each.items) for each in held):
            pairs = zip(held, self.alignments, strict=True)
            held = [each._replace(spans=names.apply(each.spans)) for each, names in pairs]
        return Teaching(self.setup, held)

    @cached_property
    def cross_validation(self) -> CrossValidation | None:
        """The score on the known analyses, each left out in turn; None if they are too few."""
        return self.teaching.cross_validation()

    @property
    def prints_as_parsed(self) -> bool:
        """A grammar whose labels come from examples prints its model's analyses of other rows."""
        return self.setup.grammar.labels is not None and self.setup.corpus.items.known is not None

    @property
    def probability_kind(self) -> str:
        """What a sampled run's probabilities are, in words that follow "they are"."""
        if self.teaching.lessons:
            return "the learned decoder's"
        return "the saved model's" if self.prints_as_parsed else "votes"

    def last_objectives(self, decimals: int) -> str:
        ends = [f"{state.log_probability:,.{decimals}f}" for state in self.states[:_SHOWN_CHAINS]]
        return "  ".join(ends) + "  ..." * (len(self.states) > _SHOWN_CHAINS)
