"""Read one derivation off a filled chart, from the top: the best, or a draw."""

from agdsl.compiler.back.binarized import ADAPTED, BRANCH, NONE
from agdsl.engine.chart.cells import LOG_ZERO, cell
from agdsl.engine.chart.choices import best_branch, choose_branch, lexical_rule, literal_at
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.weighted.gains import given_count
from agdsl.engine.weighted.job import DECODE, DRAW_TREES, Job, add_span


@inlined
def _add_node(job: Job, choice: int, length: int) -> None:
    if job.node_count < len(job.nodes):
        job.nodes[job.node_count].choice, job.nodes[job.node_count].length = choice, length
    job.node_count += 1


@inner
def descend(job: Job, lane: int) -> bool:
    """Add a derivation's output spans to their pool and, unless decoding, its nodes to theirs.

    An adapted node is ~symbol. A remembered yield has lost its tree, and gets its base's best.
    """
    chart, grammar, origin = job.chart, job.grammar, job.chart.units[lane].start
    index, start, length, depth, waiting = chart.units[lane].root, 0, chart.length, 0, 0
    decoding = job.task == DECODE
    while True:
        symbol, below, split, choice = grammar.symbols[index], NONE, length, NONE
        if symbol.output != NONE:
            count = given_count(job, lane, index, start, length) if decoding else 1
            add_span(job, origin + start, origin + start + length, symbol.origin, depth, count)
            depth += 1
        if decoding and not symbol.has_outputs:
            pass
        elif symbol.kind == ADAPTED:
            choice, below = ~symbol.origin, symbol.base
            if not cell(chart, below, lane, start, length) > LOG_ZERO / 2:
                return False  # Only a damaged model remembers what its rules cannot derive.
        elif symbol.kind == BRANCH:
            if job.task == DRAW_TREES:
                draw = uniform(job.random)
                branch, split = choose_branch(grammar, chart, index, lane, start, length, draw)
            else:
                branch, split = best_branch(grammar, chart, index, lane, start, length)
            info = grammar.branches[branch]
            choice, below = info.rule, info.left
            if split < length:
                frame = job.pending[waiting]
                frame.symbol, frame.start, frame.length = info.right, start + split, length - split
                frame.depth, waiting = depth, waiting + 1
        else:
            literal = literal_at(grammar, chart.text.symbols, origin + start, length)
            if length == 1:  # The last terminal has the rules of all unseen ones.
                literal = min(literal, job.known_terminals - 1)
            choice = lexical_rule(grammar, index, literal)
        if not decoding and (choice != NONE or symbol.kind != BRANCH):
            _add_node(job, choice, length)
        if below != NONE:
            index, length = below, split
        elif waiting:
            waiting -= 1
            frame = job.pending[waiting]
            index, start, length, depth = frame.symbol, frame.start, frame.length, frame.depth
        else:
            return True
