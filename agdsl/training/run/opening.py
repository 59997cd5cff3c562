"""Opening the store of a new run or of a saved one.

A saved run may be a copy, or someone else's. So a path that it holds is used only if it lies in the
run's own folder.
"""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from agdsl.errors import ModelError, OptionError
from agdsl.options import with_new_files
from agdsl.store.folder import SAMPLES, RunFolder
from agdsl.store.outputs import check_not_inputs, check_samples_file
from agdsl.training.derivability import screened
from agdsl.training.run.checkpoints import ChainStore
from agdsl.training.run.file import SavedRun, amended, load_run
from agdsl.training.schedule import kept_sweeps
from agdsl.training.setup import Setup
from agdsl.training.trainers.methods import check_method_options, check_options_apply

Warn = Callable[[str], None]


@contextmanager
def new_store(run: SavedRun, data: object) -> Iterator[ChainStore]:
    options = run.setup.options
    folder = RunFolder(options.out) if options.out else None
    samples = Path(options.samples) if options.samples else None
    inputs = inputs_of(run.setup, data)
    check_not_inputs(folder.files if folder else [], inputs)
    check_not_inputs([samples] if samples else [], [*inputs, options.from_])
    with ExitStack() as stack:
        if folder:
            stack.enter_context(folder.locked())
            folder.check_vacant(options.force)
        if samples:
            check_samples_file(samples, folder, options.force)
        if not folder:
            store = ChainStore(run, None, samples)
            if samples:
                store.parts = stack.enter_context(_scratch_folder(samples))
            yield store
            return
        run = _with_gold(
            amended(run, samples=folder.anchored(options.samples)), options.gold, folder
        )
        store = ChainStore(run, folder, samples)
        replaces = folder.unfinished  # Then it stays until this run has something to save.
        try:
            if not replaces:
                store.begin()
            yield store
        except Exception:
            # With nothing to resume, the folder is free again.
            if not any(store.sweeps()) and (store.begun or not replaces):
                folder.clear_checkpoints()
            raise


def saved_run(folder: RunFolder, given: Mapping[str, Any]) -> SavedRun:
    """The run in a folder, with the options of this command."""
    run = load_run(folder.saved_run())
    if "samples" in given and not run.setup.options.samples:
        raise OptionError(f"the run in {folder.path} wrote no samples, so --samples cannot go on")
    changes = with_new_files(given)
    if "known" in given and "gold" not in given:
        changes.pop("tiers", None)  # They are the corrections', and the run's gold keeps its own.
    run = amended(run, **changes)
    if {"threshold", "decode"} & set(given):
        run = run._replace(analyses=None)
    lasting = {name: given[name] for name in ("sweeps", "threshold") if name in given}
    run = run._replace(setup=replace(run.setup, given={**run.setup.given, **lasting}))
    if "samples" in given:
        run = amended(run, samples=folder.anchored(given["samples"]))
    if "gold" in given:
        run = _with_gold(run, given["gold"], folder)
    elif not run.gold and (own := folder.inside(run.setup.options.gold)):
        run = _with_gold(run, str(own), folder)
    check_method_options(run.setup.options, given)
    check_options_apply(run.setup, given)
    return run


@contextmanager
def reopened_store(folder: RunFolder, given: Mapping[str, Any], warn: Warn) -> Iterator[ChainStore]:
    """The store of a run that is to go on. Nothing is written until `going_on`."""
    with folder.locked():
        run = saved_run(folder, given)
        samples = _samples_file(run, folder, given.get("samples"), warn)
        if "samples" not in given:
            run = amended(run, samples=folder.anchored(str(samples) if samples else None))
        if folder.unfinished:
            run = run._replace(setup=screened(run.setup))
        store = ChainStore(run, folder, samples)
        if folder.unfinished:
            store.read_checkpoints(folder)
        elif samples:
            store.check_samples(samples)
        if samples:
            check_samples_file(samples, folder, force=False)
        _check_sweeps(store)
        yield store


@contextmanager
def going_on(store: ChainStore, folder: RunFolder) -> Iterator[None]:
    """A finished run that fails to go any further is left with no successor."""
    was_finished = not folder.unfinished
    try:
        if was_finished:
            folder.clear_checkpoints()
            if store.samples:
                folder.make_checkpoints()
                store.split_samples(store.samples)
        store.save_start()
        yield
    except Exception:
        if was_finished and not store.has_advanced:
            folder.clear_checkpoints()
        raise


def _samples_file(run: SavedRun, folder: RunFolder, given: str | None, warn: Warn) -> Path | None:
    stored = run.setup.options.samples
    if given or not stored:
        return Path(given) if given else None
    own, again = folder.inside(stored), "name it with --samples to go on with it"
    if own and (folder.unfinished or own.is_file()):
        return own
    if own:
        warn(f"warning: {own} is gone, so no more samples are written")
    elif folder.unfinished and (own := folder.inside(SAMPLES)):
        warn(f"warning: {stored} is outside {folder.path}, so the samples go to {own}; {again}")
        return own
    else:
        warn(f"warning: {stored} is outside {folder.path}, so no more samples are written; {again}")
    return None


def _with_gold(run: SavedRun, path: str | None, folder: RunFolder) -> SavedRun:
    """The run keeps a copy of the file, so that it can be scored wherever it is resumed."""
    return amended(run, gold=folder.anchored(path) or path)._replace(gold=gold_bytes(path))


def gold_bytes(path: str | None) -> bytes:
    try:
        return Path(path).read_bytes() if path and os.path.isfile(path) else b""
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error


def inputs_of(setup: Setup, data: object) -> list[object]:
    grammar, corpus, options = setup.grammar, setup.corpus, setup.options
    parameters = [parameter.value for parameter in grammar.parameters.values()]
    documents = [Path(corpus.name, name) for name in corpus.rows.names]
    named = [options.gold, options.known, options.dictionary, options.stop_words]
    return [data, *grammar.sources, *parameters, *documents, *named]


def _check_sweeps(store: ChainStore) -> None:
    options, made = store.run.setup.options, max(store.sweeps())
    least = max(made, kept_sweeps(options).start)
    if options.sweeps < least:
        raise OptionError(
            f"sweeps must be at least {least:,}: a chain has made {made:,}, and the burn-in is"
            f" {options.burn_in or 0:,}"
        )


@contextmanager
def _scratch_folder(samples: Path) -> Iterator[Path]:
    """Beside the samples file if it is one, since the temporary folder may be small."""
    beside = samples.resolve().parent if samples.is_file() or not samples.exists() else None
    with tempfile.TemporaryDirectory(prefix=".samples-", dir=beside) as folder:
        yield Path(folder)
