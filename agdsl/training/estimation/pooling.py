"""What the chains of a finished run found, pooled."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.dirichlet import Reals
from agdsl.corpus.items import CUT, FREE, JOINED, NO_OUTPUT, REQUIRED_SPAN, Items, Known
from agdsl.corpus.ragged import offsets_of
from agdsl.engine.chain import Snapshot
from agdsl.engine.weighted.leanings import Leanings
from agdsl.threads import carry_on
from agdsl.training.diagnostics.stability import span_identities
from agdsl.training.estimation.evidence import Evidence, Sampled, Yields, sample_evidence
from agdsl.training.estimation.findings import Findings
from agdsl.training.estimation.weights import voted_symbols
from agdsl.training.run.result import TrainingResult
from agdsl.training.setup import Setup
from agdsl.training.supervision.withholding import reparsed


def pooled_findings(result: TrainingResult) -> Findings:
    setup, corpus = result.setup, result.setup.corpus
    samples = [_agreeing_sample(result)] if result.prints_as_parsed else _aligned_samples(result)
    is_best_alone = len(samples) == 1 and not result.prints_as_parsed
    sampled, users = Sampled.unchanged(setup.indexed), corpus.item_users
    parts = [sample_evidence(setup.binarized, sampled, s, corpus.items, users) for s in samples]
    evidence = Evidence.added(parts).scaled(1 / len(parts))
    voted = voted_symbols(setup.indexed)
    if len(samples) > 1 and voted.any():
        outputs = Yields.of_spans(corpus.items, users, result.derived_analyses.spans, voted)
        evidence = evidence._replace(outputs=outputs)
    chooser = result.teaching if result.teaching.lessons else result.span_decoder
    return Findings(
        evidence,
        chooser.threshold,
        estimate=result.estimate if is_best_alone else None,
        decoder=result.teaching.levels,
        forms=setup.forms,
        groups=_group_counts(setup, samples),
        best_tree=not result.trainer.draws_samples,
        topics=result.topics if result.topic_family else None,
        leanings=result.leanings if result.trainer.draws_samples else Leanings(),
    )


def _aligned_samples(result: TrainingResult) -> list[Snapshot]:
    """The chains' last samples. Only outputs can be aligned, so other families leave the best."""
    grammar, outputs = result.grammar, set(result.grammar.outputs)
    indexes = {index for each in grammar.nonterminals for index, _ in each.indexes}
    aligned = {i for each in grammar.nonterminals if each.name in outputs for i, _ in each.indexes}
    if not outputs or indexes - aligned or not result.trainer.draws_samples:
        return [result.states[result.best_chain].snapshot]
    pairs = zip(result.states, result.alignments, strict=True)
    return [each.rename(state.snapshot, result.setup.binarized) for state, each in pairs]


def _agreeing_sample(result: TrainingResult) -> Snapshot:
    """The best chain's last sample, with each item redrawn that departs from the pooled analyses.

    An average of the chains would favour any long field that one or two of them have.
    """
    items, spans = result.setup.corpus.items, result.derived_analyses.spans
    chain = result.chain(result.best_chain)
    differing = np.setxor1d(span_identities(spans), span_identities(chain.spans()))
    trees = np.arange(len(items))
    trees[items.owners(differing)] = NONE
    return reparsed(result.setup.indexed, _held_to(items, spans), chain.snapshot(), trees, carry_on)


def _held_to(items: Items, spans: NDArray[np.void]) -> Items:
    """The items, required to have these output spans and no others."""
    size = len(items.symbols) + 1
    starting, ending = (np.bincount(spans[edge], minlength=size) for edge in ("start", "end"))
    bare = np.flatnonzero(np.cumsum(starting - ending)[:-1] == 0)
    outside = np.zeros(len(bare), spans.dtype)
    outside["start"], outside["end"], outside["symbol"] = bare, bare + 1, NO_OUTPUT
    spans = np.append(spans, outside)
    spans = spans[np.argsort(spans["start"], kind="stable")]
    owners, required = items.owners(spans), np.zeros(len(spans), REQUIRED_SPAN)
    required["symbol"], required["exact"] = spans["symbol"], spans["symbol"] != NO_OUTPUT
    for edge in ("start", "end"):
        required[edge] = spans[edge] - items.offsets[owners]
    edges = np.where(starting + ending > 0, CUT, JOINED).astype(np.int8)
    edges[items.offsets] = FREE
    span_offsets = offsets_of(np.bincount(owners, minlength=len(items)))
    return replace(items, known=Known(edges[:-1], span_offsets, required))


def _group_counts(setup: Setup, samples: list[Snapshot]) -> dict[str, Reals]:
    """Each group's mean counts of the `[doc]` rules, which are the grammar's last."""
    corpus, grammar = setup.corpus, setup.binarized
    width = np.count_nonzero(grammar.symbol_per_document[grammar.rule_symbol])
    if not width or not corpus.groups:
        return {}
    counts = np.zeros((corpus.document_count, width))
    for sample in samples:
        documents = np.append(
            np.repeat(corpus.items.documents, np.diff(sample.tree_offsets)),
            np.repeat(sample.table_document, np.diff(sample.label_offsets)),
        )
        choices = np.append(sample.trees["choice"], sample.labels["choice"])
        columns = choices - (len(grammar.rule_symbol) - width)
        np.add.at(counts, (documents[columns >= 0], columns[columns >= 0]), 1 / len(samples))
    return {name: counts[document] for name, document in corpus.groups.items()}
