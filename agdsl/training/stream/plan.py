"""A streamed run before its first batch: the data on disk, the vocabulary and the rounds."""

import math
import tempfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.topics import TopicFamily, find_topic_family
from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.corpus.known.file import AnnotatedRows
from agdsl.corpus.reading import Reader, cut_as
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.rows import HeldRows, RowBlock, Source, row_blocks, source_name
from agdsl.corpus.users import SEVERAL
from agdsl.errors import DataError
from agdsl.model.learned import Learned
from agdsl.options import TABLE_FORMATS, resolve_options
from agdsl.store.archive import nameless_file, writing
from agdsl.training.estimation.weights import voted_symbols
from agdsl.training.schedule import scheduled
from agdsl.training.setup import Setup, check_sources, compile_for, set_up
from agdsl.training.stream.batch import BatchJob
from agdsl.training.stream.choice import DistinctWords, plain_reading
from agdsl.training.stream.joining import needs_joining
from agdsl.training.stream.known import known_items
from agdsl.training.stream.spool import PIECE_CHARACTERS, Spool
from agdsl.training.supervision.annotated import known_for, with_known_rows

BATCH_SYMBOLS = 150_000
MOST_TERMINALS = 100_000
_MOST_ROUND = 32  # Batches, unless there are more --chains.
_SAMPLE_PIECES = 200
_SHORTER = 4  # The first round's chains make this many times fewer sweeps than an exact run's.
_SHORTER_IF_JOINED = 20
_JOININGS, _FEWEST_JOINED, _MOST_JOINED = 4, 4, 12  # Rounds, and the batches in each.
_FEWEST_SWEEPS_FOR_DOCUMENTS = 10  # A document's own rules start afresh in each batch.


class Round(NamedTuple):
    batches: range
    sweeps: int  # Of each batch. With 0, the batches are parsed and their outputs counted anew.
    joins: bool = False  # Such a parse also counts pairs of neighbours: see joining.py.
    restarts: bool = False  # All its chains sample the first batch, and only the best counts.


@dataclass(frozen=True)
class Plan:
    setup: Setup  # Its corpus is a sample of the rows, in the vocabulary of all.
    data: Spool
    symbols: int  # Those that are sampled.
    has_all_terminals: bool
    from_model: bool

    @cached_property
    def sampled(self) -> Spool:
        """The rows that batches are made of."""
        return _sampled_rows(self.data, self.setup.corpus.options, self.setup.options.out)

    @property
    def reading(self) -> ReadOptions:
        return self.setup.corpus.options

    @cached_property
    def topic_family(self) -> TopicFamily | None:
        return find_topic_family(self.setup.grammar, self.setup.binarized, self.reading.input)

    @cached_property
    def job(self) -> BatchJob:
        setup, corpus, counted = self.setup, self.setup.corpus, voted_symbols(self.setup.indexed)
        if self.topic_family:
            counted = counted | (self.topic_family.topic_of != NONE)
        # Under a least count, a symbol that the vocabulary lacks is dropped.
        reader = Reader(replace(self.reading, min_count=2), corpus.vocabulary, corpus.stop_words)
        known = known_items(corpus)
        skips = setup.options.skip_unparsable or not self.has_all_terminals
        return BatchJob(setup.indexed, reader, corpus.name, setup.options, counted, known, skips)

    @property
    def batches_in_a_pass(self) -> int:
        return max(1, min(round(self.symbols / BATCH_SYMBOLS), len(self.sampled)))

    @cached_property
    def rounds(self) -> list[Round]:
        """They depend on no clock and no number of workers, so neither does the result."""
        setup, count = self.setup, self.batches_in_a_pass
        options, has_documents = setup.options, setup.binarized.symbol_per_document.any()
        # Chains that start apart can be pooled only if they mean the same by each label.
        has_indexes = any(each.indexes for each in setup.grammar.nonterminals)
        pools = voted_symbols(setup.indexed).any() and not (has_indexes or has_documents)
        joins = pools and not self.from_model and count >= _FEWEST_JOINED and needs_joining(setup)
        sweeps = options.sweeps
        if not {"sweeps", "budget", "min_sweeps"} & set(setup.given):
            sweeps = max(1, sweeps // (_SHORTER_IF_JOINED if joins else _SHORTER))
        done = 0 if self.from_model else options.chains if pools else 1
        rounds = [Round(range(options.chains), sweeps, restarts=not pools)] * (done > 0)
        if pools and done:
            joining = Round(range(min(count, _MOST_JOINED)), 0, joins=True)
            rounds += [joining] * (_JOININGS if joins else 0)
            rounds.append(Round(range(min(done, count)), 0))
        fewest = _FEWEST_SWEEPS_FOR_DOCUMENTS if has_documents else 1
        later = min(sweeps, max(fewest, sweeps * options.chains // (2 * count)))
        while done < count:
            size = min(max(done, 1), max(_MOST_ROUND, options.chains))
            rounds.append(Round(range(done, min(done + size, count)), later))
            done += size
        return rounds

    def sample_rows(self, characters: int) -> RowBlock:
        """About so much of the data, from all through it, in its own order."""
        pieces = _shuffled(self.data, self.setup.options.seed, 0)
        return self.data.read(np.sort(pieces[: math.ceil(characters / PIECE_CHARACTERS)]))

    def pieces(self, batch: int) -> NDArray[np.intp]:
        """Each pass deals out all the pieces anew, so every batch is like the whole of the data."""
        turn, place = divmod(batch, self.batches_in_a_pass)
        order = _shuffled(self.sampled, self.setup.options.seed, turn)
        return np.sort(order[place :: self.batches_in_a_pass])


def make_plan(
    grammar: ExpandedGrammar, data: Source, given: Mapping[str, Any], earlier: Learned | None
) -> Plan:
    """It reads all the data once, and writes only nameless files."""
    inherited = earlier.reading.as_options() if earlier else {}
    inherited = {name: value for name, value in inherited.items() if value is not None}
    options = resolve_options(inherited | dict(given), grammar.settings)
    check_sources(data, options)
    scheduled(options, given, grammar.settings, symbols=0)  # Refuses before the data is read.
    reading = plain_reading(grammar, options)
    blocks = row_blocks(data, reading)
    if options.format not in TABLE_FORMATS:  # A table's other columns may be private.
        blocks = (block._replace(cells=()) for block in blocks)
    spool = _spooled(source_name(data), blocks, options.out)
    sampled = _sampled_rows(spool, reading, options.out)
    sample = sampled.read(np.sort(_shuffled(sampled, options.seed, 0)[:_SAMPLE_PIECES]))
    is_one_row = len(set(sample.origins)) == 1 and SEVERAL not in sample.origins
    if reading.input == "text" and is_one_row and not earlier:
        raise DataError(
            f"{spool.name}: a stream learns from what rows share, and this text is one row; break"
            " it into lines, or give --method mh"
        )
    rows = HeldRows(spool.name, [sample])
    if options.known:  # Only all the rows show how to read the file.
        lettered = ReadOptions.of(options, grammar.input, grammar.tokens, grammar.token_pattern)
        lettered = cut_as(earlier.reading, lettered) if earlier else lettered
        if isinstance(data, AnnotatedRows):
            known = data.known
        else:
            known = known_for(grammar, spool, given, lettered)
        rows = AnnotatedRows(spool.name, with_known_rows(sample, sampled, known, lettered), known)
    setup = set_up(grammar, rows, given, model=earlier)
    reading = setup.corpus.options
    plan = Plan(setup, spool, 0, True, earlier is not None)
    if not reading.letters:
        vars(plan)["sampled"] = sampled
    return _with_vocabulary(plan, earlier.weighted.vocabulary if earlier else ())


def _with_vocabulary(plan: Plan, inherited: tuple[str, ...]) -> Plan:
    setup, corpus = plan.setup, plan.setup.corpus
    reader = Reader(replace(plan.reading, min_count=1), corpus.vocabulary, corpus.stop_words)
    counts, symbols, complete = Counter[str](), 0, True
    for chunk in reader.chunks(plan.sampled):
        uses = np.bincount(
            chunk.items.symbols, minlength=len(corpus.vocabulary) + len(chunk.unseen)
        )
        counts.update(dict(zip(chunk.unseen, uses[len(corpus.vocabulary) :].tolist(), strict=True)))
        symbols += len(chunk.items.symbols)
        if len(counts) > 4 * MOST_TERMINALS:
            counts, complete = Counter(dict(counts.most_common(2 * MOST_TERMINALS))), False
    common = [name for name, n in counts.most_common() if n >= max(1, plan.reading.min_count)]
    vocabulary = dict.fromkeys((*corpus.vocabulary, *inherited))
    room = max(0, MOST_TERMINALS - len(vocabulary))
    vocabulary |= dict.fromkeys(common[:room])
    binarized, corpus = compile_for(setup.grammar, replace(corpus, vocabulary=tuple(vocabulary)))
    batch = symbols / max(1, math.floor(symbols / BATCH_SYMBOLS + 0.5))
    options = resolve_options(setup.given, setup.grammar.settings)
    sweeps = scheduled(options, setup.given, setup.grammar.settings, int(batch)).sweeps
    options = replace(setup.options, method="stream", sweeps=sweeps, burn_in=0, thin=1)
    options = replace(options, converge=False, max_sweeps=None)
    setup = replace(setup, binarized=binarized, corpus=corpus, options=options)
    whole = replace(
        plan, setup=setup, symbols=symbols, has_all_terminals=complete and len(common) <= room
    )
    vars(whole)["sampled"] = plan.sampled
    return whole


def _sampled_rows(data: Spool, reading: ReadOptions, out: str | None) -> Spool:
    if not reading.distinct:
        return data
    distinct = DistinctWords(reading)
    words = _spooled(data.name, map(distinct, data.blocks()), out)
    return _spooled(data.name, map(distinct.with_users, words.blocks()), out)


def _spooled(name: str, blocks: Any, out: str | None) -> Spool:
    """On the disk of the run's folder if there is one, since the temporary folder may be small."""
    near = (Path(out).absolute(), *Path(out).absolute().parents) if out else ()
    folder = next(filter(Path.is_dir, near), Path(tempfile.gettempdir()))
    with writing(folder):
        return Spool.written(name, blocks, nameless_file(folder))


def _shuffled(spool: Spool, seed: int, turn: int) -> NDArray[np.intp]:
    return np.random.default_rng((seed, turn)).permutation(len(spool))
