"""A trie over terminals, held in one open-addressed hash table. A node is its slot."""

import numpy as np

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import record
from agdsl.engine.runtime.kernel import inlined, kernel
from agdsl.engine.runtime.structs import Array, Int, Struct

# Bit (t mod 32) of `lacks` is clear if some child is for terminal t, which spares most misses.
SLOT = record("parent terminal value lacks")
ROOT = -1  # Any negative parent is a root: document d has ROOT - 1 - d.


class Trie(Struct):
    slots = Array(SLOT)  # A power of two, and never more than half full.
    size = Int()

    def clear(self, room: int) -> None:
        """Empty the trie, and make it fit for `room` nodes."""
        self.slots = np.full(4 << (2 * room + 1).bit_length(), NONE, np.int32).view(SLOT)
        self.size = 0


@inlined
def first_slot(trie: Trie, parent: int, terminal: int) -> int:
    """Where the search for a child starts."""
    key = np.uint64((parent << 32) + terminal) * np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(key >> np.uint64(32))) & (len(trie.slots) - 1)


@inlined
def slot_of(trie: Trie, parent: int, terminal: int) -> int:
    """The slot of this child, or the empty one where it would go."""
    index = first_slot(trie, parent, terminal)
    while True:
        slot = trie.slots[index]
        # One test, which nearly always passes, whether the child is there or not.
        difference = np.uint32((slot.parent ^ parent) | (slot.terminal ^ terminal))
        if min(difference, np.uint32(slot.terminal ^ NONE)) == 0:
            return index
        index = (index + 1) & (len(trie.slots) - 1)


@inlined
def find_node(trie: Trie, root: int, text: np.ndarray, start: int, end: int, add: bool) -> int:
    """The node that spells text[start:end]. A missing one is added, or else is NONE."""
    node = root
    for position in range(start, end):
        parent = node
        node = slot_of(trie, parent, text[position])
        slot = trie.slots[node]
        if slot.terminal == NONE:
            if not add:
                return NONE
            slot.parent, slot.terminal = parent, text[position]
            trie.size += 1
            if parent >= 0:
                trie.slots[parent].lacks &= ~(1 << (text[position] & 31))
    return node


def grown(trie: Trie, room: int) -> Trie:
    """A copy that is fit for `room` nodes."""
    larger = Trie()
    larger.clear(room)
    moved, path = np.full((2, len(trie.slots)), NONE, np.int32)
    _copy(trie, larger, _Scratch(moved=moved, path=path))
    larger.size = trie.size
    return larger


def shrunk(trie: Trie) -> Trie:
    """The trie, or a smaller copy if it is large and nearly empty."""
    return grown(trie, trie.size) if len(trie.slots) > max(1 << 16, 6 * trie.size) else trie


class _Scratch(Struct):
    moved = Array(np.int32)
    path = Array(np.int32)


@kernel
def _copy(trie: Trie, larger: Trie, scratch: _Scratch) -> None:
    moved, path = scratch.moved, scratch.path
    for node in range(len(trie.slots)):
        depth = 0
        while node >= 0 and moved[node] == NONE and trie.slots[node].terminal != NONE:
            path[depth], node, depth = node, trie.slots[node].parent, depth + 1
        for step in range(depth - 1, -1, -1):  # A node's slot follows from its parent's.
            old = trie.slots[path[step]]
            parent = old.parent if old.parent < 0 else moved[old.parent]
            moved[path[step]] = slot_of(larger, parent, old.terminal)
            new = larger.slots[moved[path[step]]]
            new.parent, new.terminal, new.value, new.lacks = (
                parent,
                old.terminal,
                old.value,
                old.lacks,
            )
