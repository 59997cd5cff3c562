"""The gold that a run is scored against."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from agdsl.analysis.scores import Scores
from agdsl.analysis.scores.gold import AnyGold, TreeGold, read_gold
from agdsl.corpus.corpus import Corpus
from agdsl.model.levels import spans_to_show
from agdsl.render.progress import Progress
from agdsl.training.setup import Setup


def gold_of(
    setup: Setup, corpus: Corpus, kept: bytes, given: Mapping[str, Any], progress: Progress
) -> AnyGold | None:
    """That of this command, or else the copy that the run has `kept`."""
    options = setup.options
    if setup.is_own_gold:
        progress.note("The data is its own gold, so all its spaces were removed.")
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
    if gold is None:
        return None
    scores = gold.score(run.analyses)
    spans = spans_to_show(run.grammar, run.options, "interlinear")
    if not (spans and gold.file.interlinear and "morph_token" in scores.values):
        return scores
    # The run prints only words. Its morphs are found apart, so that gold changes no analysis.
    both = gold.score(run.with_spans(spans).analyses)
    words = {name: value for name, value in scores.values.items() if name.startswith("word_")}
    return replace(both, values=both.values | words, errors=scores.errors)
