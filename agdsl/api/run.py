"""A finished run, which is also the model that it learned."""

import os
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from agdsl.analysis.analyses import Analyses
from agdsl.errors import ModelError
from agdsl.model.learned import Learned
from agdsl.model.model import Model
from agdsl.store.archive import interpreting, replacing
from agdsl.text import PathLike
from agdsl.training.anonymous import learned_from
from agdsl.training.chains import ChainState
from agdsl.training.respanning import with_spans
from agdsl.training.result import TrainingResult
from agdsl.training.run_file import SavedRun


class Run(TrainingResult, Model):
    """What `fit` and `resume` return. Saving it or pickling it keeps the model alone."""

    @cached_property
    def learned(self) -> Learned:  # type: ignore[override]
        return learned_from(self, self.options.keep_rare)

    def save(self, path: PathLike | IO[bytes], keep_rare: bool | None = None) -> None:
        """Write the model alone. `keep_rare` overrides the run's own choice."""
        same = keep_rare in (None, self.options.keep_rare)
        Model(self.learned if same else learned_from(self, bool(keep_rare))).save(path)

    def with_spans(self, spans: str) -> "Run":
        """The same run with other outputs. Those that it had keep their analyses."""
        run, own = Run(*with_spans(self, spans)), self.derived_analyses
        run.frame, outputs = self.frame, run.setup.binarized.symbol_output
        if self.setup.binarized.symbol_output[outputs].all():
            kept = own.spans[outputs[own.spans["symbol"]]]
            run.derived_analyses = Analyses(run.setup.corpus, kept, own.labels, own.samples)
        return run

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the page that `out` calls report.html."""
        with replacing(Path(path)) as file:
            file.write(self.report_html().encode())

    def report_html(self) -> str:
        from agdsl.report.page import report_html

        return report_html(self)


def checked_run(path: str, saved: SavedRun) -> Run:
    """Restoring a chain checks each of its numbers, before any other kernel sees them."""
    items = len(saved.setup.corpus.items)
    with interpreting(path):
        for state in saved.states:
            if not (state and state.sweeps and len(state.snapshot.tree_offsets) == items + 1):
                raise ModelError(f"{path} is the start of a run, not a trained model")
            state.held_out.check(saved.setup.corpus.items, saved.setup.binarized.symbol_output)
        run = Run(saved.setup, cast(list[ChainState], saved.states), saved.scores)
        for number in range(len(run.states)):
            if not run.chain(number).kept and run.trainer.draws_samples:
                raise ValueError("a chain has kept no sample")
        if run.states[run.best_chain].statistics.size:
            _ = run.estimate  # Checks their shape.
        elif not run.trainer.draws_samples:
            raise ValueError("its estimate is missing")
    return run
