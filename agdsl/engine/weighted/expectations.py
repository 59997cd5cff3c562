"""Read a chart's marginals: the expected counts of rules, and the probabilities of output spans."""

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.chart.cells import anchored_cells, diagonal, has_cell
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.vectors import LANES, splat, store
from agdsl.engine.state.span import CERTAIN
from agdsl.engine.weighted.job import Job, add_span, piece_in, rule_place
from agdsl.engine.weighted.outside import seed_marginal

_NEGLIGIBLE = 1e-3


@inlined
def _count_rule(job: Job, rule: int, document: int, count: float) -> None:
    table, index = rule_place(job, rule, document)
    if rule != NONE and len(table.counts):
        table.counts[index] += count


@inlined
def count_use(job: Job, symbol: int, document: int, count: float) -> None:
    """A symbol that shares its child's row is never visited, so its parents count its one rule."""
    grammar = job.grammar
    while symbol != NONE and grammar.symbols[symbol].row != symbol:
        branch = grammar.branches[grammar.symbols[symbol].first_branch]
        _count_rule(job, branch.rule, document, count)
        symbol = branch.left


@inner
def count_rules(job: Job) -> None:
    chart, grammar = job.chart, job.grammar
    documents = chart.width if grammar.document_rules else 1
    for index in range(len(grammar.branches)):
        branch = grammar.branches[index]
        for lane in range(documents):
            count, document = 0.0, chart.units[lane].document
            for other in range(lane, LANES, documents):
                count += job.branch_counts[index * LANES + other]
            _count_rule(job, branch.rule, document, count)
            count_use(job, branch.left, document, count)
            count_use(job, branch.right, document, count)
    for index in range(job.seed_count):
        seed = job.seeds[index]
        if seed.source >= 0:
            document = chart.units[seed.start & (chart.width - 1)].document
            _count_rule(job, seed.source, document, seed_marginal(job, index))


@inner
def clear_marginals(job: Job, everywhere: bool) -> None:
    """Only the rows of outputs and of what lies above them are read, unless `everywhere`."""
    chart, grammar = job.chart, job.grammar
    program = grammar.programs[chart.program]
    for step in range(program.first_step, program.end_step):
        index = grammar.steps[step].symbol
        symbol = grammar.symbols[index]
        if symbol.row == index and (everywhere or symbol.has_outputs or symbol.output != NONE):
            for offset in range(chart.places[index].offset, row_end(job, index), LANES):
                store(job.marginals, offset, splat(0.0))
    for branch in range(len(grammar.branches) if everywhere else 0):
        store(job.branch_counts, branch * LANES, splat(0.0))


@inlined
def row_end(job: Job, symbol: int) -> int:
    chart = job.chart
    spans = min(job.grammar.symbols[symbol].longest, chart.length) + 1
    anchored = chart.places[symbol].diagonals > 0
    return chart.places[symbol].offset + (spans * LANES if anchored else chart.diagonals[spans])


@inner
def credit_labels(job: Job) -> None:
    """The output spans of a remembered yield's label are there whenever the yield is."""
    chart = job.chart
    for index in range(job.seed_count):  # First, since one yield's cell may be another's span.
        job.seeds[index].weight = seed_marginal(job, index)
    for index in range(job.seed_count):
        seed = job.seeds[index]
        entry = job.remembered.entries[~seed.source]
        for inner_span in range(entry.first_span, entry.end_span if seed.weight else 0):
            span = job.remembered.spans[inner_span]
            cell = diagonal(chart, span.symbol, span.end - span.start)
            cell += seed.start + span.start * chart.width
            if 0 <= cell < len(job.marginals):  # A damaged model may have a span out of place.
                job.marginals[cell] += seed.weight


@inlined
def _count_of(probability: float) -> int:
    return max(1, int(min(probability, 1.0) * CERTAIN + 0.5))


@inner
def list_likely_spans(job: Job, lane: int) -> None:
    """All output spans but some whose probabilities sum to under 1/2, so a derivation is left."""
    chart, grammar, origin = job.chart, job.grammar, job.chart.units[lane].start
    program, first_span, least = grammar.programs[chart.program], job.span_count, _NEGLIGIBLE
    while True:
        job.span_count, left_out = first_span, 0.0
        for step in range(program.first_step, program.end_step):
            index, anchor = grammar.steps[step].symbol, grammar.steps[step].anchor
            symbol = grammar.symbols[index]
            longest = min(symbol.longest, chart.length) if symbol.output != NONE else 0
            for length in range(max(1, symbol.shortest), longest + 1):
                first, end = anchored_cells(chart, anchor, length)
                target, start = diagonal(chart, index, length), origin + first // chart.width
                for cell in range(target + first + lane, target + end, chart.width):
                    probability = job.marginals[cell]
                    if probability > least:
                        add_span(job, start, start + length, index, 0, _count_of(probability))
                    else:
                        left_out += probability
                    start += 1
        if left_out < 0.5:
            return
        least /= 10


@inner
def weigh_given_spans(job: Job, lane: int) -> None:
    chart, piece = job.chart, piece_in(job, lane)
    for index in range(piece.first_given, piece.end_given):
        span = job.given[index]
        start, length = span.start - piece.start, span.end - span.start
        copy, probability = span.symbol, 0.0
        while copy != NONE:
            if has_cell(chart, copy, start, length):
                cell = diagonal(chart, copy, length) + start * chart.width + lane
                probability += job.marginals[cell]
            copy = job.grammar.symbols[copy].next_copy
        span.count = _count_of(probability)
