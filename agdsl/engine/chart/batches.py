"""The order of the work: units are sorted into batches, and each batch is given room."""

from typing import Any

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.chart.cells import LONGEST_SHARED, WIDEST, Chart, lay_out
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.randomness import shuffle
from agdsl.engine.runtime.structs import Int, Struct, prefetch
from agdsl.engine.runtime.vectors import LANES
from agdsl.engine.state.plan import Plan
from agdsl.engine.state.pools import HELD, PINNED, State, yields_end

# Why a kernel has returned to Python.
READY, FINISHED, PAUSED, OUT_OF_ROOM = 0, 1, 2, 3

_WORK_BETWEEN_PAUSES = 200_000_000
_WIDE_CELLS = 512  # The longest diagonal of a batch that is wider than a vector.
_CACHED_TABLES = 10_000  # So many stay near the processor.


class Room(Struct):
    """The most that the next batch can need."""

    values = Int()
    nodes = Int()
    tables = Int()
    terminals = Int()
    yields = Int()
    tickets = Int()
    trie_nodes = Int()


@inlined
def _has_exit(plan: Plan, first: int, end: int) -> bool:
    found = False
    for place in range(first, end):
        found |= plan.units[plan.order[place]].exit != NONE
    return found


@inner
def add_batches(state: State, plan: Plan, first: int, end: int, length: int, wide: bool) -> None:
    """Cut order[first:end], units of one length, into batches, wider than a vector if `wide`.

    A unit's proposal sees nothing of the others in its batch, so a batch is kept to a quarter of
    its class: the only two lines of some length may well be the same line.
    """
    grammar, count = state.grammar, end - first
    widest = min(count // 4, max(LANES, min(count // 8, _WIDE_CELLS // length)))
    widest = (plan.forced_width or widest) if length <= LONGEST_SHARED else 1
    by_document = grammar.document_rules or grammar.document_restaurants
    widest = min(widest, LANES if by_document or not (wide or plan.forced_width) else WIDEST)
    while first < end:
        power = 0
        while 2 << power <= min(widest, end - first):
            power += 1
        while 1 << power > LANES and _has_exit(plan, first, first + (1 << power)):
            power -= 1
        plan.batches[plan.batch_count] = first * 16 + power
        plan.batch_count += 1
        first += 1 << power


@inlined
def _group(unit: Any) -> int:
    return 2 * unit.length + (unit.program != 0)


@inner
def plan_items(state: State, plan: Plan, only_unparsed: bool) -> None:
    """Batch units by length and program, at random. First parses take the batches at random too.

    Later passes go by length, since a run of like charts lets the processor predict their loops.
    """
    ends = plan.group_ends
    for group in range(len(ends)):
        ends[group] = 0
    for index in range(plan.unit_count):
        ends[_group(plan.units[index])] += not (only_unparsed and plan.units[index].nodes > 0)
    total = 0
    for group in range(len(ends)):
        total, ends[group] = total + ends[group], total
    for index in range(plan.unit_count):
        unit = plan.units[index]
        if not (only_unparsed and unit.nodes > 0):
            plan.order[ends[_group(unit)]] = index
            ends[_group(unit)] += 1
    plan.batch_count = plan.next_batch = 0
    plan.next_group = len(plan.groups)
    for group in range(1, len(ends)):
        if ends[group] > ends[group - 1]:
            shuffle(state.random, plan.order, ends[group - 1], ends[group])
            add_batches(state, plan, ends[group - 1], ends[group], group >> 1, not only_unparsed)
    plan.ordered = total
    if only_unparsed:
        shuffle(state.random, plan.batches, 0, plan.batch_count)


@inner
def _plan_next_labels(state: State, plan: Plan) -> None:
    """Batch the next group of tables: longest yields first, then parents before children.

    Relabelling opens and closes tables below, so a group is listed only on reaching it. Listing
    all tables at the start would bias the samples.

    A table with one customer is passed over, as its label is redrawn whenever that customer is.
    No move in a group changes the customers of the group's tables, so this choice is no bias.
    """
    grammar = state.grammar
    programs = len(grammar.programs)
    for table in range(plan.listed_tables, state.table_count):
        info = state.tables[table]
        program = grammar.symbols[info.symbol].program
        if program != NONE and info.customers > 0 and info.pinned != PINNED:
            group = len(plan.groups) - info.length * programs + program
            info.link, plan.groups[group] = plan.groups[group], table
    plan.listed_tables = state.table_count

    while plan.next_group < len(plan.groups) - 1 and plan.groups[plan.next_group] == NONE:
        plan.next_group += 1
    table, plan.groups[plan.next_group] = plan.groups[plan.next_group], NONE
    program = plan.next_group % programs
    plan.next_group += 1
    plan.unit_count = plan.batch_count = plan.next_batch = 0
    while table != NONE:
        info = state.tables[table]
        if info.customers > (info.pinned != HELD):
            unit = plan.units[plan.unit_count]
            unit.start, unit.length, unit.document = info.start, info.length, info.document
            unit.program, unit.root = program, grammar.programs[program].root
            unit.first_node, unit.nodes = info.first_node, info.nodes
            unit.item, unit.table, unit.exit, unit.tail, unit.guard = NONE, table, NONE, 0, 0
            plan.order[plan.unit_count] = plan.unit_count
            plan.unit_count += 1
        table = info.link
    plan.ordered = plan.unit_count
    if plan.unit_count:
        shuffle(state.random, plan.order, 0, plan.unit_count)
        add_batches(state, plan, 0, plan.unit_count, plan.units[0].length, True)


@inlined
def planned_unit(plan: Plan, lane: int) -> int:
    """The unit in a lane of the batch that `next_batch` has just loaded."""
    return plan.order[(plan.batches[plan.next_batch - 1] >> 4) + lane]


@inlined
def _prefetch_batches(state: State, chart: Chart, plan: Plan, following: int) -> None:
    """Units come in random order, so each would otherwise start with a wait for memory."""
    ahead = max(chart.width, LANES)
    for place in range(following, min(following + chart.width, plan.ordered - 2 * ahead)):
        prefetch(plan.units, plan.order[place + 2 * ahead])
        unit = plan.units[plan.order[place + ahead]]
        prefetch(state.nodes, unit.first_node)
        prefetch(state.nodes, unit.first_node + unit.nodes - 1)
        prefetch(chart.text.symbols, unit.start)
        unit = plan.units[plan.order[place]]
        for node in range(unit.nodes if state.table_count > _CACHED_TABLES else 0):
            prefetch(state.tables, max(0, ~state.nodes[unit.first_node + node].choice))


@inner
def has_room(state: State, chart: Chart, room: Room, draws: int) -> bool:
    """Lay out the chart, and work out the most that this many draws per lane can need."""
    grammar, length = state.grammar, chart.length
    room.values = lay_out(grammar, chart)
    nodes = draws * chart.width * 2 * length * grammar.unary_depth
    tables = min(nodes, draws * chart.width * length * grammar.adaptor_nesting)
    levels = min(grammar.adaptor_nesting, 2 * grammar.longest_yield, 2 * length)
    room.nodes = state.node_count + nodes
    room.tables, room.yields = state.table_count + tables, state.yield_count + tables
    depth = min(grammar.adaptor_nesting, min(grammar.longest_yield, length) * grammar.unary_depth)
    room.terminals = yields_end(state, state.table_count) + draws * chart.width * length * depth
    room.tickets = 5 * state.ticket_count + 16 * tables  # Every bag may move, and double.
    room.trie_nodes = state.yield_trie.size + min(draws, length) * chart.width * length * levels
    return room.values <= min(len(chart.values), len(chart.yield_ids)) and pools_fit(state, room)


@inlined
def pools_fit(state: State, room: Room) -> bool:
    return not (
        room.nodes > len(state.nodes)
        or room.tables > len(state.tables)
        or room.terminals > len(state.table_text.symbols)
        or room.yields > len(state.yields)
        or room.tickets > len(state.tickets)
        or 2 * room.trie_nodes >= len(state.yield_trie.slots)
    )


@inner
def next_batch(state: State, chart: Chart, plan: Plan, room: Room) -> int:
    """Load the next batch into the chart and return READY, or else say why not.

    Nothing has changed after PAUSED or OUT_OF_ROOM, so results never depend on where they fall.
    """
    while plan.next_batch == plan.batch_count:
        if plan.next_group == len(plan.groups):
            return FINISHED
        if len(plan.units) < state.table_count:
            return OUT_OF_ROOM
        _plan_next_labels(state, plan)
    if plan.work > _WORK_BETWEEN_PAUSES:
        plan.work = 0
        return PAUSED

    batch = plan.batches[plan.next_batch]
    chart.width, chart.program = 1 << (batch & 15), plan.units[plan.order[batch >> 4]].program
    for lane in range(chart.width):
        chart.units[lane] = plan.units[plan.order[(batch >> 4) + lane]]
    length = chart.length = chart.units[0].length

    if not has_room(state, chart, room, 1):
        return OUT_OF_ROOM
    _prefetch_batches(state, chart, plan, (batch >> 4) + chart.width)
    plan.next_batch += 1
    plan.work += (room.values + 8 * length * len(state.grammar.branches)) * (
        4 + min(length, 400) // 4
    )
    return READY
