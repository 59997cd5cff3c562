"""The order of the weighted parser's work: items are cut into pieces, and those into batches."""

import math

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.vectors import LANES
from agdsl.engine.state.span import CERTAIN
from agdsl.engine.weighted.gains import bar_of
from agdsl.engine.weighted.job import (
    DECODE,
    LIST_SPANS,
    RECOGNISE,
    WEIGH_SPANS,
    Job,
    add_span,
    piece_in,
)

_WIDEST_DIAGONAL = 128  # Beyond this, a batch's chart would leave the processor's cache.


@inner
def plan_pieces(job: Job) -> None:
    """Spans alone are wanted piece by piece: a cut changes an item's score, but no posterior.

    Where an item is cut depends on its symbols alone, so the spans that one task lists piece by
    piece are in the order that the next task takes them in.
    """
    text, last = job.chart.text, len(job.separators) - 1
    cutting = last >= 0 and (job.task == LIST_SPANS or job.task >= RECOGNISE)
    givens = len(job.given) if job.task == DECODE or job.task == WEIGH_SPANS else 0
    count = given = longest = 0
    for item in range(len(text.offsets) - 1):
        start, item_end = text.offsets[item], text.offsets[item + 1]
        while start < item_end:
            end = start + 1 if cutting else item_end
            while end < item_end and not job.separators[min(text.symbols[end - 1], last)]:
                end += 1
            piece = job.pieces[count]
            piece.item, piece.start, piece.length, piece.first_given = (
                item,
                start,
                end - start,
                given,
            )
            while given < givens and job.given[given].start < end:
                given += 1
            piece.end_given, count, longest = given, count + 1, max(longest, end - start)
            start = end
    job.piece_count, job.done, job.span_count, job.node_count = count, 0, 0, 0
    for index in range(count):
        job.pieces[index].spans = 0
        if job.task == DECODE and job.exact:
            _take_if_evident(job, index)

    places = job.first_given  # It is free until a batch is loaded.
    for length in range(longest + 2):
        places[length] = 0
    for index in range(count):
        piece = job.pieces[index]
        places[(0 if piece.spans else piece.length) + 1] += 1
    job.done = places[1]
    for length in range(longest):
        places[length + 1] += places[length]
    for index in range(count):
        length = 0 if job.pieces[index].spans else job.pieces[index].length
        job.order[places[length]] = index
        places[length] += 1


@inner
def _take_if_evident(job: Job, index: int) -> None:
    """Spans that tile a piece are its analysis if all the doubt in it could tip no threshold.

    Since that doubt and the spans left out are each under 1/2, some derivation has just these.
    """
    piece, doubt, covered, count = job.pieces[index], 0, 0, 0
    for given in range(piece.first_given, piece.end_given):
        span = job.given[given]
        doubt += min(span.count, CERTAIN - span.count)
        doubt += CERTAIN * job.grammar.symbols[span.symbol].has_outputs
        if 2 * span.count > CERTAIN:
            job.first_given[span.start - piece.start] = given
            covered, count = covered + span.end - span.start, count + 1
    if (
        doubt >= min(job.threshold, 1 - job.threshold) * CERTAIN
        or covered != piece.length
        or job.span_count + count > len(job.spans)
        or bar_of(job, piece.start, piece.length) != NONE
    ):
        return
    piece.first_span, piece.spans, piece.score, place = job.span_count, count, 0.0, 0
    while place < piece.length:
        # Only a damaged model's spans could overlap, and leave a place with none.
        given = min(max(job.first_given[place], piece.first_given), piece.end_given - 1)
        span = job.given[given]
        if span.start != piece.start + place:
            job.span_count, piece.spans = piece.first_span, 0
            return
        add_span(job, span.start, span.end, job.grammar.symbols[span.symbol].origin, 0, span.count)
        place = span.end - piece.start


@inlined
def load_batch(job: Job) -> None:
    chart, length, width = job.chart, piece_in(job, 0).length, LANES
    while width > 1 and (
        width * length > _WIDEST_DIAGONAL
        or job.done + width > job.piece_count
        or piece_in(job, width - 1).length != length
    ):
        width >>= 1
    chart.length, chart.width = length, width
    for lane in range(width):
        unit, piece = chart.units[lane], piece_in(job, lane)
        unit.item, unit.start, unit.length = piece.item, piece.start, length
        unit.root, unit.exit = job.grammar.programs[chart.program].root, NONE
        unit.document = chart.text.documents[piece.item] if len(job.documents.weights) else 0


@inner
def gather_results(job: Job) -> None:
    job.failures = count = 0
    for index in range(job.piece_count):
        piece = job.pieces[index]
        earlier = index > 0 and job.pieces[index - 1].item == piece.item
        job.scores[piece.item] = piece.score + (job.scores[piece.item] if earlier else 0.0)
        job.failures += piece.score == -math.inf
        for span in range(piece.first_span, piece.first_span + piece.spans):
            job.ordered_spans[count] = job.spans[span]
            count += 1
