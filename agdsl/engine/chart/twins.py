"""Seed the spans of one terminal once for each distinct terminal of a batch.

With an alphabet, they are more than half of all that the trie finds.
"""

from agdsl.compiler.back.binarized import BRANCH, NONE
from agdsl.engine.chart.cells import RECENT, Chart
from agdsl.engine.runtime.kernel import inner
from agdsl.engine.state.pools import Grammar
from agdsl.engine.state.trie import ROOT, Trie, slot_of

_FEWEST_CELLS = 3  # For each distinct terminal; with fewer, copying does not pay.


@inner
def find_twins(chart: Chart) -> int:
    """Returns the number of distinct terminals, or 0 if they are too many."""
    cells, count = chart.length * chart.width, 0
    for cell in range(cells):
        chart.recent_cells[chart.terminals[cell] & (RECENT - 1)] = cell
    for cell in range(cells):
        twin = chart.recent_cells[chart.terminals[cell] & (RECENT - 1)]
        twin = twin if chart.terminals[twin] == chart.terminals[cell] else cell
        chart.twins[cell], chart.distinct[count] = twin, cell
        count += twin == cell
    return count if _FEWEST_CELLS * count <= cells else 0


@inner
def start_twin_paths(trie: Trie, chart: Chart) -> tuple[int, int]:
    """The first step of `extend_paths`, in which only the distinct cells match."""
    kept = matched = 0
    for index in range(chart.distinct_count):
        cell = chart.distinct[index]
        node = chart.first_nodes[cell] = slot_of(trie, ROOT, chart.terminals[cell])
        chart.matches[matched].cell, chart.matches[matched].node = cell, trie.slots[node].value
        matched += trie.slots[node].value != NONE
    width = chart.width
    for cell in range((chart.length - 1) * width):
        node = chart.first_nodes[chart.twins[cell]]
        goes_on = ~(trie.slots[node].lacks >> (chart.terminals[cell + width] & 31)) & 1
        chart.paths[kept].cell, chart.paths[kept].node = cell, node
        kept += goes_on
    return kept, matched


@inner
def copy_to_twins(grammar: Grammar, chart: Chart) -> None:
    program = grammar.programs[chart.program]
    for step in range(program.first_step, program.end_step):
        index = grammar.steps[step].symbol
        symbol, row = grammar.symbols[index], chart.places[index].offset
        if symbol.kind != BRANCH and symbol.shortest <= 1 <= symbol.longest:
            for cell in range(chart.length * chart.width):
                chart.values[row + cell] = chart.values[row + chart.twins[cell]]
