"""All of a chain's state between sweeps, as plain arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import ADAPTED, NONE
from agdsl.corpus.ragged import offsets_of
from agdsl.engine.state.building import document_count, longest_item
from agdsl.engine.state.joint import Families
from agdsl.engine.state.pools import NODE, TABLE, State
from agdsl.engine.state.snapshot_checks import are_derivations
from agdsl.engine.state.span import SPAN
from agdsl.validation import Validator, divides, within


class InvalidSnapshot(ValueError):
    """A snapshot does not fit the grammar and the items."""


require = Validator(InvalidSnapshot, "its {} do not fit the grammar and the data")


class Snapshot(NamedTuple):
    trees: NDArray[np.void]  # NODE
    tree_offsets: NDArray[np.int64]
    labels: NDArray[np.void]  # NODE
    label_offsets: NDArray[np.int64]
    table_symbol: NDArray[np.int32]
    table_document: NDArray[np.int32]
    table_customers: NDArray[np.int32]
    table_yields: NDArray[np.int32]  # The terminals of all tables, end to end.
    table_length: NDArray[np.int32]
    discount: NDArray[np.float64]
    concentration: NDArray[np.float64]
    random_state: NDArray[np.int64]
    span_counts: NDArray[np.void]  # SPAN
    kept: NDArray[np.int64]
    priors: NDArray[np.float64] = np.zeros(0)  # Of the `document_choices`, if they are learned.


def take_snapshot(state: State, span_counts: NDArray[np.void], kept: int) -> Snapshot:
    tables, tree_nodes = state.tables[: state.table_count], state.tree_offsets[-1]
    nodes = state.nodes[: state.node_count].view(np.int64).copy().view(NODE)
    return Snapshot(
        trees=nodes[:tree_nodes],
        tree_offsets=state.tree_offsets.copy(),
        labels=nodes[tree_nodes:],
        label_offsets=offsets_of(tables["nodes"]),
        table_symbol=tables["symbol"].copy(),
        table_document=tables["document"].copy(),
        table_customers=tables["customers"].copy(),
        table_yields=state.table_text.symbols[: tables["length"].sum()].copy(),
        table_length=tables["length"].copy(),
        discount=state.discount.copy(),
        concentration=state.concentration.copy(),
        random_state=np.array([state.random.state]),
        span_counts=span_counts,
        kept=np.array([kept]),
    )


def load_snapshot(state: State, families: Families, snapshot: Snapshot) -> int:
    """Check the trees and tables, and put them in an empty state, uncounted.

    Returns the number of items that have a tree.
    """
    _check_shapes(state, snapshot)
    _check_ranges(state, families, snapshot)
    trees, tables = len(snapshot.tree_offsets) - 1, len(snapshot.table_symbol)
    state.nodes = np.concatenate([snapshot.trees.view("i8"), snapshot.labels.view("i8")]).view(NODE)
    state.tree_offsets[: trees + 1] = snapshot.tree_offsets
    state.tables = np.zeros(tables + 1, TABLE)
    for field in ("symbol", "document", "length"):
        state.tables[field][:tables] = getattr(snapshot, f"table_{field}")
    state.tables["start"] = offsets_of(snapshot.table_length)
    state.table_text.symbols = snapshot.table_yields.copy()
    state.tables["first_node"][:tables] = len(snapshot.trees) + snapshot.label_offsets[:-1]
    state.tables["nodes"][:tables] = np.diff(snapshot.label_offsets)
    state.node_count, state.table_count = len(state.nodes), tables
    require(are_derivations(state, trees), "trees")
    state.discount, state.concentration = snapshot.discount.copy(), snapshot.concentration.copy()
    state.random.state = snapshot.random_state[0]
    return trees


def _check_shapes(state: State, snapshot: Snapshot) -> None:
    tables, families = snapshot.table_symbol.size, len(state.discount)
    sizes = {"label_offsets": tables + 1, "random_state": 1, "kept": 1}
    sizes |= {"discount": families, "concentration": families}
    sizes |= {"table_yields": snapshot.table_yields.size}
    records = {"trees": NODE, "labels": NODE, "span_counts": SPAN}
    for name, array in snapshot._asdict().items():
        kind = "f" if name in ("discount", "concentration", "priors") else "i"
        typed = array.dtype == records[name] if name in records else array.dtype.kind == kind
        size = sizes.get(name, tables if name.startswith("table_") else array.size)
        require(typed and array.shape == (size,), "arrays")
    require(0 < len(snapshot.tree_offsets) <= len(state.tree_offsets), "trees")
    for offsets, nodes in (
        (snapshot.tree_offsets, snapshot.trees),
        (snapshot.label_offsets, snapshot.labels),
    ):
        require(divides(offsets, len(nodes), 1), "offsets")


def _check_ranges(state: State, families: Families, snapshot: Snapshot) -> None:
    symbols, positions = state.grammar.symbols, len(state.text.symbols)
    symbols = symbols[symbols["origin"] == np.arange(len(symbols))]
    require(within(snapshot.table_symbol, 0, len(symbols)), "tables")
    require(symbols["kind"][snapshot.table_symbol] == ADAPTED, "tables")
    require(within(snapshot.table_document, 0, document_count(state.text)), "tables")
    require(within(snapshot.table_length, 1, longest_item(state.text) + 1), "tables")
    require(snapshot.table_length.sum() == len(snapshot.table_yields), "tables")
    require(within(snapshot.table_yields, 0, state.grammar.literal_count), "tables")
    require(snapshot.table_customers > 0, "tables")

    for name, low, high in (("discount", 0, 1), ("concentration", 1e-101, 1e22)):
        learned = families.families[f"learns_{name}"] == 1
        stored = getattr(snapshot, name)
        held = stored == getattr(state, name)
        require(within(stored[learned], low, high) and held[~learned].all(), "hyperparameters")

    spans = snapshot.span_counts
    require(within(spans["start"], 0, spans["end"]) & (spans["end"] <= positions), "span counts")
    require(within(spans["symbol"], 0, len(symbols)), "span counts")
    require(symbols["output"][spans["symbol"]] != NONE, "span counts")
    item = np.searchsorted(state.text.offsets, spans["start"], side="right")
    require(spans["end"] <= state.text.offsets[item], "span counts")
    require(within(spans["depth"], 0, len(state.stack)), "span counts")
    require(within(spans["count"], 1, int(snapshot.kept[0]) + 1), "span counts")
    require(within(snapshot.kept, 0, 2**31), "span counts")
