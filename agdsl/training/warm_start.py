"""Carrying trained chains over to the same grammar, compiled for more data."""

from collections.abc import Sequence

import numpy as np

from agdsl.compiler.back.binarized import NONE, BinarizedGrammar
from agdsl.compiler.back.renumber import renumber
from agdsl.engine.chain import Snapshot
from agdsl.errors import ModelError
from agdsl.training.chains import ChainState, trace_width
from agdsl.training.setup import Setup
from agdsl.training.supervision.withholding import HeldOut


def carried(
    snapshots: Sequence[Snapshot], old: BinarizedGrammar, new: BinarizedGrammar
) -> list[Snapshot]:
    """The snapshots in the new grammar's numbers, without their kept samples.

    Raises LookupError if they use something that the new grammar lacks.
    """
    numbers = renumber(old, new)
    if sorted(old.family_names) != sorted(new.family_names):
        raise LookupError("other nonterminals are adapted")
    families = [old.family_names.index(name) for name in new.family_names]

    def carry(snapshot: Snapshot) -> Snapshot:
        table_symbol = numbers.symbols[snapshot.table_symbol]
        if (table_symbol == NONE).any():
            raise LookupError("a table's nonterminal is gone")
        discount, concentration = snapshot.discount[families], snapshot.concentration[families]
        for family, adaptor in enumerate(new.family_adaptors):
            if adaptor.discount.value is not None:
                discount[family] = adaptor.discount.value
            if adaptor.concentration.value is not None:
                concentration[family] = adaptor.concentration.value
        return snapshot._replace(
            trees=numbers.nodes(snapshot.trees),
            labels=numbers.nodes(snapshot.labels),
            table_symbol=table_symbol,
            table_yields=numbers.terminals[snapshot.table_yields],
            discount=discount,
            concentration=concentration,
            span_counts=snapshot.span_counts[:0],
            kept=np.zeros_like(snapshot.kept),
            priors=snapshot.priors[:0],
        )

    return list(map(carry, snapshots))


def warm_starts(
    setup: Setup, trained: BinarizedGrammar, states: Sequence[ChainState]
) -> list[ChainState | None]:
    """For --from: the chains take the trained ones' states in turn, each with its own seed."""
    try:
        snapshots = carried([state.snapshot for state in states], trained, setup.binarized)
    except LookupError as error:
        raise other_grammar(setup, error) from None
    no_trace = np.empty((0, trace_width(len(setup.binarized.family_names))))
    symbols = renumber(trained, setup.binarized).symbols
    outputs = sorted(symbols[trained.symbol_output].tolist())
    same_outputs = outputs == np.flatnonzero(setup.binarized.symbol_output).tolist()
    starts: list[ChainState | None] = []
    for number in range(setup.options.chains):
        seeds = np.random.SeedSequence((setup.options.seed, number, len(setup.corpus.items)))
        random_state = seeds.generate_state(1, np.uint64).view(np.int64)
        snapshot = snapshots[number % len(snapshots)]._replace(random_state=random_state)
        items, spans = states[number % len(states)].held_out if same_outputs else HeldOut()
        spans = spans.copy()
        spans["symbol"] = symbols[spans["symbol"]]
        starts.append(ChainState(snapshot, no_trace, held_out=HeldOut(items, spans)))
    return starts


def other_grammar(setup: Setup, cause: Exception) -> ModelError:
    return ModelError(
        f"{setup.options.from_} was not trained with {setup.grammar.name} and these parameters:"
        f" {cause}"
    )
