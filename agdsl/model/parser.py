"""Applying a weighted grammar to chunks of data. Nothing is drawn, and nothing changes."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from agdsl.analysis.analyses import Analyses
from agdsl.analysis.decoding import Decoder
from agdsl.analysis.learned_decoder.decoder import LearnedDecoder
from agdsl.analysis.learned_decoder.level import Level
from agdsl.analysis.learned_decoder.looks import looks_of
from agdsl.analysis.learned_decoder.symbols import Text, attributes
from agdsl.analysis.row_trees import RowTrees
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.items import Items
from agdsl.corpus.settings import ReadOptions
from agdsl.engine.state.span import CERTAIN
from agdsl.engine.weighted.job import RuleTable
from agdsl.engine.weighted.leanings import Leanings
from agdsl.engine.weighted.parser import Derivations, Spans, WeightedParser, rule_table
from agdsl.errors import DataError
from agdsl.model.dictionary.enforcing import Enforcer
from agdsl.model.documents import Documents
from agdsl.model.failures import SKIP_HINT, check_chart_size, describe_failure, longest_safe_item
from agdsl.model.scored import Scored
from agdsl.model.unseen import UnseenSymbols
from agdsl.model.weighted_grammar import WeightedGrammar
from agdsl.options import Options, usable_cores
from agdsl.threads import in_order

Result = TypeVar("Result")
_THREAD_SYMBOLS = 20_000  # Fewer are not worth a thread.


class Parser:
    """Each result comes with the chunk, less the items that were skipped for having no parse."""

    def __init__(
        self,
        grammar: ExpandedGrammar,
        weighted: WeightedGrammar,
        reading: ReadOptions,
        levels: Sequence[Level] = (),
        leanings: Leanings | None = None,
    ) -> None:
        self._rules, self._indexed, tokenizer = weighted.rules, weighted.indexed, reading.tokenizer
        self._enforcer = Enforcer(reading, self._indexed)
        remembered = weighted.lexicon.indexed(weighted.totals)
        self._engine = WeightedParser(self._indexed, remembered, leanings=leanings)
        self._engine.weigh(rule_table(weighted.probabilities))
        self._unseen = UnseenSymbols(grammar, weighted, tokenizer, self._engine)
        has_documents = self._indexed.rules["per_document"].any()
        self._documents = Documents(weighted, self._engine) if has_documents else None
        self._safe_length = longest_safe_item(self._indexed)
        self._learned = None
        if levels:
            self._learned = LearnedDecoder(levels, self._indexed, tokenizer.of_words)
            self._attributes = attributes(weighted.vocabulary)
            self._sees_looks = bool(tokenizer.of_words and grammar.labels)

    def likely_spans(self, chunk: Corpus, options: Options) -> tuple[Corpus, Spans]:
        """Output spans and their probabilities, out of CERTAIN."""
        return self._solve(
            chunk, options, lambda _, *given: self._engine.likely_spans(*given), np.concatenate
        )

    def analyses(self, chunk: Corpus, options: Options, best_tree: bool) -> Analyses:
        """Those with the least expected error, or else the spans of the most probable trees."""
        engine = self._engine

        def decoded(
            chunk: Corpus, items: Items, documents: RuleTable | None
        ) -> tuple[Spans, Sequence[int]]:
            if best_tree:
                best = engine.best_trees(items, documents, probabilities=True)
                return best.spans, _failed(best)
            if self._learned is None:
                boundaries = options.decode == "boundaries"
                return engine.analyse(items, documents, options.threshold, boundaries)
            spans, failed = engine.likely_spans(items, documents)
            text = self._text(chunk)
            decoder = Decoder(engine, options.threshold, options.decode, self._learned, text)
            return spans if failed else decoder.choose(items, spans, CERTAIN), failed

        parsed, spans = self._solve(chunk, options, decoded, np.concatenate)
        return self._enforcer(Analyses(parsed, spans, self._rules.symbol_names, CERTAIN))

    def trees(self, chunk: Corpus, options: Options) -> RowTrees:
        def best(
            _: Corpus, items: Items, documents: RuleTable | None
        ) -> tuple[Derivations, Sequence[int]]:
            derivations = self._engine.best_trees(items, documents)
            return derivations, _failed(derivations)

        parsed, found = self._solve(chunk, options, best, None)
        return RowTrees(self._rules, parsed, found.nodes, found.offsets)

    def scores(self, chunk: Corpus, best: bool) -> Scored:
        """Of all trees, or of the `best`. An item's own words add nothing to the shared counts."""
        items, documents, trees = self._items(chunk), self._documents, None
        if best:
            weights = documents.weights(documents.trained_counts(chunk)) if documents else None
            found = self._engine.best_trees(items, weights)
            scores, failed = found.scores, _failed(found)
            parsed = chunk.without(failed) if failed else chunk
            trees = RowTrees(self._rules, parsed, found.nodes, np.delete(found.offsets, failed))
        elif documents:
            scores = documents.scores(items, documents.trained_counts(chunk))
        else:
            scores = self._engine.scores(items)
        return Scored.of(chunk, scores + self._unseen.log_spellings(chunk), trees)

    def _text(self, chunk: Corpus) -> Text:
        text = Text(chunk.items.symbols, self._attributes)
        if self._sees_looks:
            text = text._replace(looks=looks_of(chunk))
        if chunk.unseen:
            text = text._replace(unseen=attributes(chunk.unseen))
        return text if chunk.items.known is None else text._replace(edges=chunk.edges)

    def _items(self, chunk: Corpus) -> Items:
        if len(chunk.items.symbols) > self._safe_length:
            check_chart_size(self._indexed, chunk)
        return self._unseen.items(chunk)

    def _solve(
        self,
        chunk: Corpus,
        options: Options,
        solve: Callable[[Corpus, Items, RuleTable | None], tuple[Result, Sequence[int]]],
        join: Callable[[list[Result]], Result] | None,
    ) -> tuple[Corpus, Result]:
        """`solve` also says which items have no parse. With `join`, threads may share the work."""
        items, documents = self._items(chunk), self._documents

        def part(items: Items) -> tuple[Result, Sequence[int]]:
            if documents is None:
                return solve(chunk, items, None)
            return solve(chunk, items, documents.inferred(items, documents.trained_counts(chunk)))

        threads = len(items.symbols) // _THREAD_SYMBOLS
        if threads > 1 and join and items.known is None and not chunk.groups:
            threads = min(threads, options.jobs or usable_cores())
            edges = items.offsets.searchsorted(np.linspace(0, len(items.symbols), threads + 1))
            shares = map(items.part, edges[:-1], edges[1:])
            parts = list(in_order(lambda share, poll: part(share), shares, threads))
            result = join([found for found, _ in parts])
            failed: Sequence[int] = [
                first + item for first, (_, own) in zip(edges, parts, strict=False) for item in own
            ]
        else:
            result, failed = part(items)
        if not failed:
            return chunk, result
        if not options.skip_unparsable:
            raise DataError(f"{self._cause(chunk, items, failed[0])}\n{SKIP_HINT}")
        return self._solve(chunk.without(failed), options, solve, join)

    def _cause(self, chunk: Corpus, items: Items, item: int) -> str:
        if len(self._engine.underivable(items.select(np.array([item])))):
            return describe_failure(self._unseen.grammar_with(chunk.unseen), chunk, item)
        return (
            f"{chunk.place(item)}: this item has probability 0, since every parse of it has a rule"
            " that training never used; with --method vb or mh, the prior keeps all rules possible"
        )


def _failed(derivations: Derivations) -> list[int]:
    failed: list[int] = np.flatnonzero(derivations.scores == -np.inf).tolist()
    return failed
