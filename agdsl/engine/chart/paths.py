"""Walk a trie from every start of a batch at once, one length at a time."""

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.chart.cells import Chart
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.structs import prefetch
from agdsl.engine.state.counts import yield_root
from agdsl.engine.state.trie import Trie, first_slot, slot_of

_CACHED_SLOTS = 1 << 15  # A trie of no more stays near the processor.


@inner
def start_paths(chart: Chart, per_document: bool) -> int:
    count = chart.length * chart.width
    for index in range(count):
        document = chart.units[index & (chart.width - 1)].document
        chart.paths[index].cell = index
        chart.paths[index].node = yield_root(per_document, document)
    return count


@inlined
def extend_paths(trie: Trie, chart: Chart, count: int, length: int) -> tuple[int, int]:
    """Take every path one terminal down the trie. Returns how many go on, and how many match."""
    return extend_matches(trie, chart, count, length, 0, 0)


@inlined
def extend_matches(
    trie: Trie, chart: Chart, count: int, length: int, matched: int, offset: int
) -> tuple[int, int]:
    """As `extend_paths`, but after `matched` earlier matches, and with `offset` added to cells.

    Whether a path goes on cannot be predicted, so it is arithmetic and no branch.
    """
    width = chart.width
    shift, cells = (length - 1) * width, (chart.length - length) * width
    kept = 0
    for index in range(count):
        start = chart.paths[index].cell
        node = slot_of(trie, chart.paths[index].node, chart.terminals[start + shift])
        slot = trie.slots[node]
        lacks, value, following = slot.lacks, slot.value, chart.terminals[start + shift + width]
        chart.paths[kept].cell, chart.paths[kept].node = start, node
        chart.matches[matched].cell, chart.matches[matched].node = start + offset, value
        kept += ~(lacks >> (following & 31)) & (start < cells)
        matched += value != NONE
    for index in range(kept if len(trie.slots) > _CACHED_SLOTS else 0):
        following = chart.terminals[chart.paths[index].cell + shift + width]
        prefetch(trie.slots, first_slot(trie, chart.paths[index].node, following))
    return kept, matched
