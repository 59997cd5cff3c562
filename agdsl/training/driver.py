"""Training, new or resumed, with what it tells the user on the way."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.known.constraints import known_summary
from agdsl.engine.chain import InvalidSnapshot, Underivable
from agdsl.errors import ModelError, printable
from agdsl.render.progress import Progress
from agdsl.render.progress_bars import counted, skipped_warning
from agdsl.shell import quoted
from agdsl.training.chains import ChainState
from agdsl.training.derivability import unmet_spans
from agdsl.training.run.checkpoints import ChainStore
from agdsl.training.setup import Setup
from agdsl.training.trainers.methods import trainer_for
from agdsl.training.warm_start import other_grammar


def train(store: ChainStore, progress: Progress, client: Any) -> list[ChainState]:
    setup = store.run.setup
    if setup.warning:
        progress.warn(setup.warning)
    if setup.skipped:
        progress.warn(skipped_warning(setup.skipped))
    progress.note(_plan(setup, sum(store.sweeps())))
    try:
        trainer_for(setup.options).train(store, progress, client)
    except Underivable as error:
        raise unmet_spans(setup.indexed, setup.corpus, error.item) from None
    except InvalidSnapshot as error:
        if store.folder and any(store.sweeps()):
            raise ModelError(f"{store.folder.path}: a chain is damaged: {error}") from None
        raise other_grammar(setup, error) from None
    finally:
        store.closed = True
        progress.close()
    return cast(list[ChainState], store.states)


def tell_of_known(corpus: Corpus, progress: Progress) -> None:
    """It is a warning if none matched the data, or some were left out."""
    is_well = corpus.known_lines[corpus.rows.items].any() and not corpus.known_note
    (progress.note if is_well else progress.warn)(known_summary(corpus))


def tell_of_corrections(corpus: Corpus, items: NDArray[np.intp], progress: Progress) -> None:
    """One that matches no row may be mistyped, and then the row that was meant is unchanged."""
    lines = np.unique(corpus.known_lines[items])
    unmatched = np.setdiff1d(lines, corpus.known_lines[np.intersect1d(items, corpus.rows.items)])
    notes = [f"Corrections: {len(lines):,} taken from {corpus.options.known}"]
    if len(unmatched):
        notes.append(
            f"{len(unmatched):,} matched no row and will only be trained on, first at line"
            f" {unmatched[0]}"
        )
    tell = progress.warn if len(unmatched) else progress.note
    tell("; ".join(filter(None, [*notes, corpus.known_note])) + ".")


@contextmanager
def telling_what_is_kept(store: ChainStore, progress: Progress) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        progress.warn(f"Interrupted. {_kept(store)}")
        raise
    except Exception as error:
        if store.has_advanced and store.folder:
            error.add_note(_kept(store))
        raise


def _kept(store: ChainStore) -> str:
    if not store.folder:
        return "Nothing was kept; with --out DIR, a run can be resumed."
    options, path = store.run.setup.options, quoted(store.folder.path)
    if not store.begun:
        return f"Nothing was kept, and the earlier run in {path} is as it was."
    return (
        f"{sum(store.sweeps()):,} of {options.chains * options.sweeps:,} sweeps are kept;"
        f" go on with `agc resume {path}`."
    )


def _plan(setup: Setup, done: int) -> str:
    items, options = setup.corpus.items, setup.options
    work = trainer_for(options).plan(options)
    work += f", {counted(done, 'sweep')} made already" if done and not options.trees else ""
    return printable(
        f"{setup.grammar.name} on {setup.corpus.name}: {counted(len(items), 'item')},"
        f" {counted(len(items.symbols), 'symbol')}; {work}"
    )
