"""The weighted parser's kernel: fill the chart of each batch of items, and read it."""

import math

from agdsl.engine.chart.batches import FINISHED, OUT_OF_ROOM, PAUSED
from agdsl.engine.chart.cells import LOG_BEST, LOG_PROBABILITY, PROBABILITY, diagonal, lay_out
from agdsl.engine.chart.inside import fill_inside, log_inside
from agdsl.engine.runtime.kernel import inlined, inner, kernel
from agdsl.engine.weighted.descent import descend
from agdsl.engine.weighted.expectations import (
    clear_marginals,
    count_rules,
    count_use,
    credit_labels,
    list_likely_spans,
    weigh_given_spans,
)
from agdsl.engine.weighted.gains import fill_gains
from agdsl.engine.weighted.job import (
    BEST_TREE,
    COUNT_RULES,
    DECODE,
    DRAW_TREES,
    LIST_SPANS,
    RECOGNISE,
    SCORE,
    WEIGH_SPANS,
    Job,
    piece_in,
)
from agdsl.engine.weighted.outside import fill_marginals
from agdsl.engine.weighted.pieces import gather_results, load_batch, plan_pieces
from agdsl.engine.weighted.seeding import seed_chart

_SAFE_LOG = 460.0  # While an item's lifted log probability is within this, no part underflows.
_WORK_BETWEEN_PAUSES = 200_000_000


@kernel
def run_job(job: Job) -> int:
    """Go on until all is done, it is time to pause, or the batch needs more room."""
    chart, work = job.chart, 0
    if not job.piece_count:
        plan_pieces(job)
    while job.done < job.piece_count:
        if work > _WORK_BETWEEN_PAUSES:
            return PAUSED
        load_batch(job)
        job.chart_size = lay_out(job.grammar, chart)
        if job.chart_size > len(chart.values):
            return OUT_OF_ROOM
        _fill_chart(job)
        if job.seed_count > len(job.seeds):
            return OUT_OF_ROOM
        if job.task == COUNT_RULES or job.task == LIST_SPANS or job.task == WEIGH_SPANS:
            _fill_outside(job)
        spans, nodes, random = job.span_count, job.node_count, job.random.state
        for lane in range(chart.width):
            _read_lane(job, lane)
        if job.span_count > len(job.spans) or job.node_count > len(job.nodes):
            job.wanted_spans, job.wanted_nodes = job.span_count, job.node_count
            job.span_count, job.node_count, job.random.state = spans, nodes, random
            return OUT_OF_ROOM
        job.done += chart.width
        work += job.chart_size * (4 + min(chart.length, 400) // 4)
    gather_results(job)
    return FINISHED


@inner
def _fill_chart(job: Job) -> None:
    """In probabilities if they stay in range. If not, the logs show how far to lift the next."""
    chart = job.chart
    chart.semiring = LOG_BEST if job.task == BEST_TREE or job.task >= RECOGNISE else PROBABILITY
    if job.task == DECODE:
        fill_gains(job)
    while True:
        seed_chart(job)
        fill_inside(job.grammar, chart)
        in_range = True
        for lane in range(chart.width):
            score = log_inside(job.grammar, chart, lane)
            if chart.semiring == PROBABILITY:
                in_range &= abs(score) < _SAFE_LOG
                score = _unlifted(job, lane) if in_range else score
            elif chart.semiring == LOG_PROBABILITY and score > -math.inf:
                job.lift = min(60, max(0, int(0.5 - score / (chart.length * math.log(2)))))
            piece_in(job, lane).score = score
        if in_range:
            return
        chart.semiring = LOG_PROBABILITY


@inlined
def _unlifted(job: Job, lane: int) -> float:
    """The item's log probability, to the last bit the same whatever the lift."""
    chart = job.chart
    value = chart.values[diagonal(chart, chart.units[lane].root, chart.length) + lane]
    fraction, power = math.frexp(value)
    return math.log(fraction) + (power - job.lift * chart.length) * math.log(2)


@inlined
def _copies(job: Job, item: int) -> int:
    return job.copies[item] if len(job.copies) else 1


@inner
def _fill_outside(job: Job) -> None:
    chart, counting = job.chart, job.task == COUNT_RULES
    clear_marginals(job, counting)
    for lane in range(chart.width):
        unit = chart.units[lane]
        if piece_in(job, lane).score > -math.inf:
            copies = 1.0 * _copies(job, unit.item)
            job.marginals[diagonal(chart, unit.root, chart.length) + lane] = copies
            if counting:
                count_use(job, unit.root, unit.document, copies)
    fill_marginals(job)
    if counting:
        count_rules(job)
    else:
        credit_labels(job)


@inner
def _read_lane(job: Job, lane: int) -> None:
    piece = piece_in(job, lane)
    piece.first_span, piece.first_node = job.span_count, job.node_count
    if piece.score == -math.inf or job.task in (SCORE, COUNT_RULES, RECOGNISE):
        pass
    elif job.task == LIST_SPANS:
        list_likely_spans(job, lane)
    elif job.task == WEIGH_SPANS:
        weigh_given_spans(job, lane)
    else:
        for _ in range(_copies(job, piece.item) if job.task == DRAW_TREES else 1):
            if not descend(job, lane):
                piece.score = -math.inf
                job.span_count, job.node_count = piece.first_span, piece.first_node
    piece.spans, piece.nodes = job.span_count - piece.first_span, job.node_count - piece.first_node
