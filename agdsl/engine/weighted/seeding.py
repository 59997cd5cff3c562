"""Put the weights into a chart: those of the branches, the literals and the remembered yields."""

import math

from agdsl.compiler.back.binarized import ADAPTED, BRANCH, NONE
from agdsl.corpus.items import UNCROSSED
from agdsl.engine.chart.cells import LOG_BEST, LOG_ZERO, PROBABILITY, diagonal, encoded, zero
from agdsl.engine.chart.paths import extend_paths, start_paths
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.vectors import LANES, splat, store
from agdsl.engine.weighted.job import COUNT_RULES, RECOGNISE, Job, rule_place


@inner
def seed_chart(job: Job) -> None:
    chart, grammar = job.chart, job.grammar
    program = grammar.programs[chart.program]
    for lane in range(chart.width):
        start = chart.units[lane].start
        for position in range(chart.length):
            chart.terminals[position * chart.width + lane] = chart.text.symbols[start + position]
    _weigh_symbols(job)
    job.seed_count = 0
    if program.longest_literal:
        _seed_terminals(job)
    for remembered in range(1 if job.task >= RECOGNISE else 2):
        longest = job.remembered.longest if remembered else program.longest_literal
        trie = job.remembered.trie if remembered else grammar.literals
        count = start_paths(chart, False) if longest > 1 - remembered else 0
        length = 0
        while count and length < min(longest, chart.length):
            length += 1
            count, matched = extend_paths(trie, chart, count, length)
            lift = _lift(job, length)
            for index in range(matched):
                match = chart.matches[index]
                if remembered:
                    _seed_entries(job, match.node, match.cell, length, lift)
                else:
                    _seed_literal(job, match.node, match.cell, length, lift)


@inlined
def _lift(job: Job, length: int) -> float:
    return math.ldexp(1.0, job.lift * length) if job.chart.semiring == PROBABILITY else 1.0


@inlined
def _rule_weight(job: Job, rule: int, lane: int) -> float:
    if job.task >= RECOGNISE:
        return 0.0
    if rule == NONE:
        return encoded(job.chart, 1.0)
    table, index = rule_place(job, rule, job.chart.units[lane].document)
    if job.chart.semiring == PROBABILITY:
        return table.weights[index]
    return max(table.log_weights[index], LOG_ZERO)


@inner
def _weigh_symbols(job: Job) -> None:
    chart, grammar = job.chart, job.grammar
    program = grammar.programs[chart.program]
    for step in range(program.first_step, program.end_step):
        index = grammar.steps[step].symbol
        symbol = grammar.symbols[index]
        for branch in range(symbol.first_branch, symbol.end_branch):
            rule = grammar.branches[branch].rule
            store(chart.branch_weights, branch * LANES, splat(_rule_weight(job, rule, 0)))
            for lane in range(1, LANES if symbol.per_document else 1):
                weight = _rule_weight(job, rule, lane & (chart.width - 1))
                chart.branch_weights[branch * LANES + lane] = weight
        if symbol.kind == ADAPTED:
            opening = (
                0.0 if job.task >= RECOGNISE else encoded(chart, job.remembered.opening[index])
            )
            store(chart.symbol_weights, index * LANES, splat(opening))
        if symbol.kind != BRANCH:
            # Where only an output's span matters, the gains alone say whether it may be there.
            gained = job.spans_alone > 0
            gained &= symbol.output != NONE and not symbol.has_outputs
            value = splat(0.0 if gained else zero(chart))
            end = diagonal(chart, index, min(symbol.longest, chart.length) + 1)
            for offset in range(diagonal(chart, index, 0), end, LANES):
                store(chart.values, offset, value)


@inlined
def _seed(
    job: Job, symbol: int, start: int, length: int, weight: float, source: int, noted: bool
) -> None:
    """Add a weight to a cell, if the chart has it. The outside pass credits `noted` seeds."""
    chart = job.chart
    row = chart.places[symbol].offset
    if row == NONE or length > job.grammar.symbols[symbol].longest:
        return
    cell = row + chart.diagonals[length] + start
    before = chart.values[cell]
    if chart.semiring == PROBABILITY:
        chart.values[cell] = before + weight
    elif chart.semiring == LOG_BEST or before == LOG_ZERO:
        chart.values[cell] = max(before, weight)
    else:
        chart.values[cell] = max(before, weight) + math.log1p(math.exp(-abs(before - weight)))
    if noted:
        if job.seed_count < len(job.seeds):
            seed = job.seeds[job.seed_count]
            seed.cell, seed.weight, seed.source, seed.start = cell, weight, source, start
        job.seed_count += 1


@inner
def _seed_terminals(job: Job) -> None:
    chart, lift = job.chart, _lift(job, 1)
    for start in range(chart.length * chart.width):
        terminal = chart.terminals[start]
        if terminal < job.known_terminals:
            _seed_literal(job, terminal, start, 1, lift)
            continue
        index = terminal - job.known_terminals
        while index != NONE:
            entry = job.unseen[index]
            weight = 0.0 if job.task >= RECOGNISE else encoded(chart, entry.weight * lift)
            if entry.symbol != NONE:
                _seed(job, entry.symbol, start, 1, weight, NONE, False)
            index = entry.next


@inlined
def _seed_literal(job: Job, literal: int, start: int, length: int, lift: float) -> None:
    grammar, lane = job.grammar, start & (job.chart.width - 1)
    for scope in range(2 if grammar.document_rules else 1):
        bounds = scope * (grammar.literal_count + 1) + literal
        noted = job.task == COUNT_RULES and (scope == 1 or len(job.shared.counts) > 0)
        for rule in range(grammar.literal_rules[bounds], grammar.literal_rules[bounds + 1]):
            weight = _rule_weight(job, rule, lane) * lift
            _seed(job, grammar.rules[rule].symbol, start, length, weight, rule, noted)


@inlined
def _seed_entries(job: Job, index: int, start: int, length: int, lift: float) -> None:
    chart = job.chart
    while index != NONE:
        entry = job.remembered.entries[index]
        holds_outputs = entry.end_span > entry.first_span
        if not (holds_outputs and len(chart.text.edges) and _crosses(job, index, start)):
            weight = encoded(chart, entry.weight * lift)
            _seed(job, entry.symbol, start, length, weight, ~index, holds_outputs)
        index = entry.next


@inner
def _crosses(job: Job, index: int, start: int) -> bool:
    """Whether a span of the entry's label would cross a known edge."""
    chart, entry = job.chart, job.remembered.entries[index]
    origin = chart.units[start & (chart.width - 1)].start + start // chart.width
    for inner_span in range(entry.first_span, entry.end_span):
        span = job.remembered.spans[inner_span]
        for position in range(origin + span.start + 1, origin + span.end):
            if chart.text.edges[position] == UNCROSSED:
                return True
    return False
