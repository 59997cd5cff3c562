"""The label move: the tree move on a table's label, which changes every tree that uses it."""

import numpy as np

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.chart.known_spans import pin_tables
from agdsl.engine.moves.passes import Work, new_work
from agdsl.engine.moves.tree import advance
from agdsl.engine.moves.workspace import Workspace
from agdsl.engine.runtime.kernel import kernel
from agdsl.engine.state.building import longest_item
from agdsl.engine.state.pools import State


class LabelMove:
    """It follows a tree move, whose units say which labels are pinned."""

    def __init__(self, space: Workspace) -> None:
        state = space.state
        self._work = work = new_work(state, state.text, space.work.chart)
        longest = min(longest_item(state.text), state.grammar.longest_yield)
        work.plan.groups = np.full(longest * len(state.grammar.programs), NONE)
        work.plan.forced_width = space.work.plan.forced_width

    def run(self, space: Workspace) -> None:
        _begin(space.state, space.work, self._work)
        self._work.chart.text = space.state.table_text
        space.run(advance, self._work)
        self._work.chart.text = space.state.text


@kernel
def _begin(state: State, items: Work, labels: Work) -> None:
    pin_tables(state, items.plan, items.found)
    plan = labels.plan
    plan.batch_count = plan.next_batch = plan.next_group = plan.listed_tables = 0
