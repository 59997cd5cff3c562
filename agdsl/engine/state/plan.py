"""The units that a pass visits: items, windows of items, or tables' labels."""

import numpy as np

from agdsl.compiler.back.indexed import record
from agdsl.engine.runtime.structs import Array, Int, Struct

UNIT = record(
    "start length document"  # `start` is a place in the text.
    " program root first_node nodes"
    " item table"  # One of them is NONE.
    " exit"  # The spine symbol that follows a window, or NONE at an item's end.
    " tail"  # The symbols between a window and its item's end.
    " guard"  # A window's spine may not start a node within this many symbols of its end.
)


class Plan(Struct):
    units = Array(UNIT)
    unit_count = Int()
    order = Array(np.int32)  # Units, sorted by length.
    ordered = Int()
    group_ends = Array(np.int32)  # Two for each length, as items have at most two programs.
    batches = Array(np.int64)  # (place in `order`) x 16 + log2(width)
    batch_count = Int()
    next_batch = Int()
    forced_width = Int()  # 0 leaves the width to `add_batches`.
    work = Int()

    # Tables waiting to be relabelled, in one linked list per (length, program).
    groups = Array(np.int32)
    next_group = Int()
    listed_tables = Int()
