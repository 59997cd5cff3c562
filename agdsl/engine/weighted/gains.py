"""What the decoder gains by each of the given spans. It takes the derivation that gains the most.

A span gains its probability less the threshold. An innermost output, one with no others below it,
has the probability of its span under any such label, so that doubt about a label moves no
boundary; or else it gains half of what each of its two boundaries does.
"""

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.chart.cells import LOG_ZERO, diagonal, has_cell
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.vectors import LANES, splat, store
from agdsl.engine.state.trie import ROOT, find_node
from agdsl.engine.weighted.expectations import row_end
from agdsl.engine.weighted.job import Job, piece_in

LABEL_WEIGHT = 1 / 1024  # Of a label's own probability, which only settles ties.
SURE = 0.98  # A terminal that is this likely to lie in an innermost output is put in one.
_LIKELY = 0.5  # The same for a learned decoder, whose list leaves out more.
_COVERING_GAIN = 16.0
TALLY_ROWS = 4


@inner
def fill_gains(job: Job) -> None:
    """The gains take the place of the marginals. Spans that are not given are ruled out."""
    chart, grammar = job.chart, job.grammar
    program = grammar.programs[chart.program]
    for step in range(program.first_step, program.end_step):
        index = grammar.steps[step].symbol
        if grammar.symbols[index].output != NONE:
            for offset in range(chart.places[index].offset, row_end(job, index), LANES):
                store(job.marginals, offset, splat(LOG_ZERO))
    for lane in range(chart.width):
        _fill_lane(job, lane)


@inner
def _fill_lane(job: Job, lane: int) -> None:
    chart, grammar, tallies = job.chart, job.grammar, job.tallies
    piece, size = piece_in(job, lane), chart.length + 1
    origin = piece.start
    starts, ends, sure, by_length = 0, size, 2 * size, 3 * size
    for index in range(TALLY_ROWS * size):
        tallies[index] = 0.0
    for start in range(chart.length):
        job.first_given[start * chart.width + lane] = NONE
    for index in range(piece.first_given, piece.end_given):
        span = job.given[index]
        if span.start < origin or span.end > origin + chart.length:
            continue
        head = (span.start - origin) * chart.width + lane
        job.next_given[index], job.first_given[head] = job.first_given[head], index
        if not grammar.symbols[span.symbol].has_outputs:
            tallies[starts + span.start - origin] += span.count
            tallies[ends + span.end - origin] += span.count

    cover, wanted = 0.0, job.threshold * job.samples
    enough = (_LIKELY if job.doubtful else SURE) * job.samples
    first_bar = bar_of(job, origin, chart.length)
    for position in range(chart.length):
        starting, ending = tallies[starts + position], tallies[ends + position]
        cover += starting - ending
        tallies[sure + position + 1] = tallies[sure + position] + (cover >= enough)
        bar = wanted
        if first_bar != NONE:
            raised = job.threshold * job.bars.odds[first_bar + position]
            bar = job.samples * raised / (raised + 1 - job.threshold)
        tallies[starts + position] = (max(starting, ending) - bar) / 2 if position else 0.0

    for start in range(chart.length):
        first = job.first_given[start * chart.width + lane]
        _pool_labels(job, first, by_length, 1)
        index = first
        while index != NONE:
            span = job.given[index]
            length = span.end - span.start
            symbol, index = grammar.symbols[span.symbol], job.next_given[index]
            if length > symbol.longest or not has_cell(chart, span.symbol, start, length):
                continue
            cell = diagonal(chart, span.symbol, length) + start * chart.width + lane
            gain, own = job.marginals[cell], 1.0
            if not symbol.has_outputs:
                own = LABEL_WEIGHT
                if gain == LOG_ZERO:
                    gain = tallies[by_length + length] - wanted
                    if job.boundaries:
                        gain = tallies[starts + start] + tallies[starts + start + length]
                    covered = tallies[sure + start + length] - tallies[sure + start]
                    gain += _COVERING_GAIN * job.samples * covered
            elif gain == LOG_ZERO:
                gain = -wanted
            job.marginals[cell] = gain + own * span.count
        _pool_labels(job, first, by_length, -1)


@inlined
def bar_of(job: Job, start: int, length: int) -> int:
    """Where the bars of the word at this place start, or NONE."""
    bars = job.bars
    if not len(bars.odds):
        return NONE
    node = find_node(bars.trie, ROOT, job.chart.text.symbols, start, start + length, False)
    word = NONE if node == NONE else bars.trie.slots[node].value
    return NONE if word == NONE else bars.offsets[word]


@inlined
def _pool_labels(job: Job, index: int, row: int, sign: int) -> None:
    while index != NONE:
        span = job.given[index]
        if not job.grammar.symbols[span.symbol].has_outputs:
            job.tallies[row + span.end - span.start] += sign * span.count
        index = job.next_given[index]


@inlined
def given_count(job: Job, lane: int, symbol: int, start: int, length: int) -> int:
    """A span may be given several times. An output may derive itself, and so count twice."""
    index, count = job.first_given[start * job.chart.width + lane], 0
    while index != NONE:
        span = job.given[index]
        below = (
            job.grammar.symbols[span.symbol].has_outputs | job.grammar.symbols[symbol].has_outputs
        )
        alike = span.symbol == symbol or (job.any_label > 0 and not below)
        count += span.count * (alike and span.end - span.start == length)
        index = job.next_given[index]
    return min(count, job.samples)
