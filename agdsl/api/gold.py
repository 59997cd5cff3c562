"""The gold that a run is scored against."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agdsl.analysis.scores import Scores
from agdsl.analysis.scores.gold import AnyGold, TreeGold, read_gold
from agdsl.corpus.corpus import Corpus
from agdsl.render.progress import Progress
from agdsl.training.setup import Setup


def gold_of(
    setup: Setup, corpus: Corpus, kept: bytes, given: Mapping[str, Any], progress: Progress
) -> AnyGold | None:
    """That of this command, or else the copy that the run has `kept`."""
    options = setup.options
    gave_labels = setup.grammar.labels is not None
    if "gold" in given:
        return read_gold(given["gold"], corpus, options, gave_labels)
    if options.gold and kept:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "gold")
            copy.write_bytes(kept)
            return read_gold(copy, corpus, options, gave_labels, name=options.gold)
    if options.gold:
        progress.warn(f"warning: the run holds no copy of {options.gold}; to score, give --gold")
    return None


def scores_of(run: Any, gold: AnyGold | None) -> Scores | None:
    if isinstance(gold, TreeGold):
        return gold.score(run.text("trees"))
    return gold.score(run.analyses) if gold else None
