"""What can be read out of a model's file."""

import io

import numpy as np

import agdsl


def contents(data):
    """Every text in these bytes of a model, and every run of terminals spelled out."""
    with np.load(io.BytesIO(data)) as archive:
        stored = b" ".join(archive[name].tobytes() for name in archive).decode(errors="ignore")
    learned = agdsl.load_model(io.BytesIO(data)).learned
    weighted = learned.weighted
    runs = weighted.lexicon.terminals, weighted.rules.literal_terminals, learned.leanings.terminals
    spelled = "".join(weighted.rules.terminals[terminal] for terminal in np.concatenate(runs))
    return (stored + spelled).lower()
