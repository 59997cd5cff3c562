"""What training found, in the forms that users ask for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from agdsl.analysis.analyses import Analyses
from agdsl.analysis.labelled_table import LabelledTable
from agdsl.analysis.row_trees import RowTrees
from agdsl.analysis.scores import Scores
from agdsl.analysis.topic_scores import coherence, perplexity
from agdsl.analysis.topics import TopicFamily, Topics, find_topic_family, require_topics
from agdsl.compiler.back.binarized import ADAPTED
from agdsl.compiler.back.rule_text import written_rules
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.compiler.front.load import with_outputs
from agdsl.engine.state.span import SPAN
from agdsl.errors import OptionError
from agdsl.model.dictionary.enforcing import Enforcer, without_forbidden
from agdsl.options import TABLE_FORMATS, Options, check_options
from agdsl.render.tables import Table
from agdsl.training.chains import ChainState
from agdsl.training.diagnostics.convergence import Convergence
from agdsl.training.run.tables import lexicon_table, listed_rules, rule_table
from agdsl.training.run.trained import Trained
from agdsl.training.setup import Setup
from agdsl.training.trainers.methods import trainer_for
from agdsl.training.trainers.trainer import Trainer


class TrainingResult(Trained):
    """A finished training run, with its data.

    Analyses pool the kept samples of all chains. Trees, the lexicon and the rules are those of
    the best chain's last sample, and pooled results use that chain's index values. A plain PCFG's
    rules are averaged over that chain's kept samples. With no sampling, all is the best chain's.
    """

    def __init__(
        self, setup: Setup, states: Sequence[ChainState], scores: Scores | None = None
    ) -> None:
        super().__init__(setup, states)
        self.frame: Any = None  # The data, if it was a data frame.
        self.scores = scores  # Against `gold`, if it was given.

    def __repr__(self) -> str:
        return (
            f"<Run of {self.grammar.name} on {self.setup.corpus.name}:"
            f" {len(self.states)} chains of {self.options.sweeps:,} sweeps>"
        )

    @property
    def grammar(self) -> ExpandedGrammar:
        return self.setup.grammar

    @property
    def options(self) -> Options:
        """The run's options, with the sweeps and burn-in that it used."""
        return self.setup.options

    @property
    def trainer(self) -> Trainer:
        return trainer_for(self.setup.options)

    @cached_property
    def analyses(self) -> Analyses:
        """For each row of the training data, its analysis."""
        return self.pooled_analyses

    @cached_property
    def pooled_analyses(self) -> Analyses:
        return Enforcer(self.setup.corpus.options, self.setup.indexed)(self.derived_analyses)

    @cached_property
    def derived_analyses(self) -> Analyses:
        """Those with the least expected error, before a dictionary keeps or forbids any word."""
        spans, samples = self.trainer.chosen_spans(self)
        return Analyses(self.setup.corpus, spans, self.setup.binarized.symbol_names, samples)

    @cached_property
    def trees(self) -> RowTrees:
        """For each row of the training data, its tree."""
        nodes, offsets = self.chain(self.best_chain).trees()
        return RowTrees(self.setup.binarized, self.setup.corpus, nodes, offsets)

    @cached_property
    def convergence(self) -> Convergence:
        """R-hat, effective sample size, how far the chains' analyses agree, and what to do."""
        return self.trainer.assess(self)

    @property
    def stability(self) -> float | None:
        """How far two halves of the chains, each pooled by itself, agree: an F-score of spans.

        None if there is one chain, or nothing is pooled.
        """
        return self.convergence.stability

    @cached_property
    def rules(self) -> Table:
        """Each rule's count and probability and, in a Bayesian PCFG, its credible interval."""
        return rule_table(self.setup, self.estimate, written_rules(self.setup.binarized))

    @cached_property
    def listed_rules(self) -> Table:
        """Those of rules.tsv and the report."""
        return rule_table(
            self.setup, self.estimate, listed_rules(self.setup.binarized, self.estimate)
        )

    def lexicon(self, spans: str | Sequence[str] | None = None) -> Table:
        """The yields of adapted or output nonterminals, by default of all the adapted ones."""
        grammar = self.setup.binarized
        adapted = grammar.symbol_kind == ADAPTED
        symbols = np.flatnonzero(adapted).tolist()
        if spans is not None:
            numbers = {name: number for number, name in enumerate(grammar.symbol_names)}
            symbols = [numbers[name] for name in with_outputs(self.grammar, spans).outputs]
        for symbol in symbols:
            if not adapted[symbol] and not grammar.symbol_output[symbol]:
                raise OptionError(
                    f"'{grammar.symbol_names[symbol]}' is neither adapted nor an output of the run,"
                    " so its yields were not kept"
                )
        others = np.zeros(0, SPAN)
        if not adapted[symbols].all():
            others = self.analyses.spans[~adapted[self.analyses.spans["symbol"]]]
        table = lexicon_table(self.setup, self.states[self.best_chain].snapshot, others, symbols)
        return without_forbidden(table, self.setup.corpus.options)

    @property
    def listed_outputs(self) -> tuple[str, ...]:
        """The outputs whose yields `lexicon` has."""
        return self.grammar.outputs

    @cached_property
    def topic_family(self) -> TopicFamily | None:
        """None unless the outputs are a family over documents."""
        return find_topic_family(
            self.grammar, self.setup.binarized, self.setup.corpus.options.input
        )

    @cached_property
    def topics(self) -> Topics:
        """Each topic's words and phrases, and each document's topics, as arrays."""
        return require_topics(self.topic_family, self.grammar).count(
            self.setup.corpus, *self.trainer.span_counts(self)
        )

    @cached_property
    def coherence(self) -> float:
        """The mean NPMI of each topic's top ten words, by the documents that they share."""
        return coherence(self.setup.corpus, self.topics.top_words())

    @cached_property
    def perplexity(self) -> float:
        """On half of each document's words, with the whole document held out of the topics."""
        family = require_topics(self.topic_family, self.grammar)
        return perplexity(self.setup.corpus, family, self.topics, *self.trainer.span_counts(self))

    @property
    def documents(self) -> Table:
        """For each row of the training data, its main topic and topic proportions."""
        return require_topics(self.topic_family, self.grammar).document_table(
            self.setup.corpus, self.topics.document_counts
        )

    def text(self, format: str | None = None, separator: str | None = None) -> Iterator[Any]:
        """What `agc run` prints, as blocks of whole lines, or of bytes for Parquet."""
        options = replace(self.options, **check_options({"format": format, "separator": separator}))
        if (format := self._format(options)) == "trees":
            return self.trees.text()
        if format in TABLE_FORMATS:
            return self._labelled_table().printed(format)
        return self.analyses.text(format, options.separator)

    def table(self) -> Any:
        """The training data with a column for each label: a frame if it was one, or a Table."""
        return self._labelled_table().beside(self.frame)

    def _labelled_table(self) -> LabelledTable:
        return LabelledTable([self.analyses], self.grammar.outputs, self.options.column)

    def _format(self, options: Options) -> str:
        return options.format or self.grammar.usual_format
