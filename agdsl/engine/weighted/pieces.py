"""The order of the weighted parser's work: items are cut into pieces, and those into batches."""

import math

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.vectors import LANES
from agdsl.engine.weighted.job import DECODE, LIST_SPANS, RECOGNISE, WEIGH_SPANS, Job, piece_in

_WIDEST_DIAGONAL = 128  # Beyond this, a batch's chart would leave the processor's cache.


@inner
def plan_pieces(job: Job) -> None:
    """Spans alone are wanted piece by piece: a cut changes an item's score, but no posterior."""
    text, last = job.chart.text, len(job.separators) - 1
    cutting = (
        last >= 0 and not len(text.edges) and (job.task == LIST_SPANS or job.task >= RECOGNISE)
    )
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

    places = job.first_given  # It is free until a batch is loaded.
    for length in range(longest + 2):
        places[length] = 0
    for index in range(count):
        places[job.pieces[index].length + 1] += 1
    for length in range(longest):
        places[length + 1] += places[length]
    for index in range(count):
        job.order[places[job.pieces[index].length]] = index
        places[job.pieces[index].length] += 1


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
