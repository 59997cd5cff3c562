"""The Python API. Options have the names that `agc run` gives them, with `_` for `-`."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agdsl.api.gold import AnyGold, gold_of, scores_of
from agdsl.api.loading import load, load_with_run, loaded
from agdsl.api.run import ExactRun, Run, ShippedModel, checked_run
from agdsl.api.streaming import fit_stream, resume_stream
from agdsl.compiler.back.sets import given_set_coverage
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.compiler.front.load import Params, with_outputs
from agdsl.corpus.account import account
from agdsl.corpus.sources.frames import collected, is_parquet, library_of, own_frame
from agdsl.corpus.sources.rows import Source
from agdsl.errors import ModelError, OptionError
from agdsl.model.levels import spans_to_show
from agdsl.model.model import Model
from agdsl.options import CHECK_OPTIONS, RESUME_OPTIONS, SCORING_OPTIONS, check_options
from agdsl.render.progress import Progress, announcing_compilation
from agdsl.render.progress_bars import counted, default_progress
from agdsl.store.folder import RunFolder
from agdsl.store.outputs import check_not_inputs
from agdsl.text import PathLike
from agdsl.training.cluster import check_cluster
from agdsl.training.driver import tell_of_corrections, tell_of_known, telling_what_is_kept, train
from agdsl.training.run.checkpoints import ChainStore
from agdsl.training.run.file import SavedRun, save_run
from agdsl.training.run.opening import going_on, new_store, reopened_store, saved_run
from agdsl.training.run.result import TrainingResult
from agdsl.training.setup import Setup, set_up
from agdsl.training.stream.choice import choose_method
from agdsl.training.supervision.correcting import with_corrections
from agdsl.training.trainers.methods import check_method, check_options_apply, trainer_for
from agdsl.training.trial import Trial, try_out


def fit(
    grammar: ExpandedGrammar | PathLike,
    data: Source,
    *,
    params: Params = None,
    progress: Progress | None = None,
    client: Any = None,
    **options: Any,
) -> Run:
    """Train a model on a path, on strings, on lists of symbols or on a table.

    `options` are the fields of `agdsl.Options`. `client` is a Dask client or cluster.
    Every fault that can be found before sampling is raised before it.
    """
    model = options.get("from_") if isinstance(options.get("from_"), Model) else None
    given = check_options(options | {"from_": "<model>"} if model else options)
    progress = progress or default_progress(given.get("quiet", False))
    if "out" in given:
        RunFolder.opened(given["out"]).check_vacant(given.get("force", False))
    if "from_" in given and not model:
        model = load_with_run(given["from_"])
    grammar = _loaded_as(model, grammar, params) if model else loaded(grammar, params)
    earlier = model if isinstance(model, TrainingResult) else None
    if model and not earlier and given.setdefault("method", "stream") != "stream":
        raise OptionError(
            f"{given['from_']} has no chains to go on from, so it needs --method stream; for"
            f" --method {given['method']}, name the folder of a run that did not stream"
        )
    settled = check_method(grammar, given)
    for warning in grammar.warnings:
        progress.warn(str(warning))
    check_cluster(given.get("scheduler") if client is None else client)
    frame = own_frame(data := collected(data))
    streams, rows = choose_method(grammar, data, given)
    if streams:
        if model and not given.get("keep_rare"):
            model = _private(model, given["from_"])
        with announcing_compilation(progress.note):
            streamed = fit_stream(grammar, rows, given, model, progress, client, data)
        streamed.frame = frame
        if library_of(frame) == "pyarrow" and streamed.options.column:
            streamed.typed_source = frame
        elif isinstance(data, str | os.PathLike) and is_parquet(data):
            streamed.typed_source = os.path.abspath(data)
        return streamed
    trainer = trainer_for(settled)
    if earlier and earlier.setup.corpus.known_lines.any() and not trainer.draws_samples:
        raise OptionError("the earlier model has known analyses, which need --method mh or gibbs")
    with announcing_compilation(progress.note):
        start = trainer.prepare(grammar, rows, given, earlier)
        _review(start.setup, given, progress)
        gold = _gold(start, given, progress)
        with new_store(start, data) as store:
            run = _completed(store, gold, progress, client)
    run.frame = frame
    return run


def resume(
    out: PathLike, *, progress: Progress | None = None, client: Any = None, **options: Any
) -> Run:
    """Finish the run in an `out` folder, or take it on to `sweeps` sweeps in all.

    With `known`, a finished run takes those corrections, in `sweeps` new sweeps or a few.
    """
    given = check_options(options, RESUME_OPTIONS)
    check_cluster(given.get("scheduler") if client is None else client)
    progress = progress or default_progress(given.get("quiet", False))
    if (folder := RunFolder.opened(out)).is_streamed:
        with announcing_compilation(progress.note):
            return resume_stream(folder, given, progress, client)
    if spans := given.pop("spans", None):  # It is refused before the run is changed.
        with_outputs(saved_run(folder, given).setup.grammar, spans)
    run = _resumed(folder, given, progress, client)
    if spans := spans or spans_to_show(run.grammar, run.options, run.options.format):
        run = run.with_spans(spans)
        gold = _gold(saved_run(folder, given), given, progress) if run.options.gold else None
        run.scores = scores_of(run, gold)
    return run


def _resumed(
    folder: RunFolder, given: Mapping[str, Any], progress: Progress, client: Any
) -> ExactRun:
    with announcing_compilation(progress.note):
        if "known" in given:
            return _corrected(folder, given, progress, client)
        if not folder.unfinished:
            saved = saved_run(folder, given)
            made = max(state.sweeps if state else 0 for state in saved.states)
            if given.get("sweeps", made) == made and given.get("max_sweeps", made) <= made:
                return _decoded_again(folder, saved, given, progress)
        with reopened_store(folder, given, progress.warn) as store:
            gold = _gold(store.run, given, progress)
            with going_on(store, folder):
                return _completed(store, gold, progress, client)


def check(
    grammar: ExpandedGrammar | PathLike,
    data: Source,
    *,
    params: Params = None,
    progress: Progress | None = None,
    **options: Any,
) -> Trial:
    """Find the items that the grammar cannot derive, and time a sweep."""
    given, progress = check_options(options, CHECK_OPTIONS), progress or default_progress(False)
    grammar = loaded(grammar, params)
    check_method(grammar, given)
    for warning in grammar.warnings:
        progress.warn(str(warning))
    started = time.thread_time()
    setup = set_up(grammar, data, given)
    _review(setup, given, progress)
    with announcing_compilation(progress.note):
        return try_out(setup, time.thread_time() - started)


def _review(setup: Setup, given: Mapping[str, Any], progress: Progress) -> None:
    check_options_apply(setup, given)
    grammar, corpus = setup.grammar, setup.corpus
    progress.note(account(corpus))
    coverage = given_set_coverage(grammar, corpus.tokenizer, corpus.vocabulary, corpus.items)
    for name, (found, total) in coverage.items():
        progress.note(f"-p {name}: {found:,} of {total:,} occur in the data")
    if corpus.options.known:
        tell_of_known(corpus, progress)
    if setup.dictionary:
        setup.dictionary.tell([corpus], progress, setup.options.quiet)
    rows = corpus.rows.items
    if held := len(set(rows[rows < max(setup.earlier_ends, default=0)].tolist())):
        progress.note(f"Not added again: {counted(held, 'item')} that the earlier run holds.")


def _private(model: Model, name: str) -> Model:
    """A stream takes all of an earlier model for its own, and cannot tell what in it is rare."""
    # A model that 0.2.0 shipped passed a weaker filter, so a run of chains makes its own anew.
    if not (model.learned.options.keep_rare or isinstance(model, ExactRun)):
        return model
    if isinstance(model, Run):
        return Model(model.learned_anew(keep_rare=False))
    raise OptionError(
        f"{name} was made with --keep-rare, and its rare words would pass into the new model; give"
        " --keep-rare again, or name the folder of its run"
    )


def _loaded_as(
    earlier: Model, grammar: ExpandedGrammar | PathLike, params: Params
) -> ExpandedGrammar:
    """With the parameters that the earlier run was given, unless they are given again."""
    first = loaded(grammar, params)
    kept = {
        name: parameter.value
        for name, parameter in earlier.grammar.parameters.items()
        if parameter.given and name in first.parameters and not first.parameters[name].given
    }
    if not kept or isinstance(grammar, ExpandedGrammar):
        return first
    for name, value in kept.items():
        if isinstance(value, str) and os.path.isfile(value):
            raise OptionError(
                f"the earlier run had -p {name}={value}, and a file is read only if this command"
                " names it; give that -p again"
            )
    return load(grammar, kept | dict(params or {}))


def _completed(
    store: ChainStore, gold: AnyGold | None, progress: Progress, client: Any
) -> ExactRun:
    with telling_what_is_kept(store, progress):
        states = train(store, progress, client)  # It may lengthen the store's schedule.
        run = ExactRun(store.run.setup, states)
        run.scores = scores_of(run, gold)
        if store.folder:
            from agdsl.report.files import result_files

            store.begin()
            whole = store.run._replace(states=run.states, scores=run.scores, analyses=run.analyses)
            store.folder.finish(
                lambda path: save_run(path, whole),
                run.save,
                result_files(run),
                store.samples,
                store.join_samples,
            )
        elif store.samples:
            store.join_samples(store.samples)
        return run


def _corrected(
    folder: RunFolder, given: Mapping[str, Any], progress: Progress, client: Any
) -> ExactRun:
    path = folder.finished_run() if folder.unfinished else folder.saved_run()
    if folder.unfinished:
        raise ModelError(folder.on_unfinished())
    check_not_inputs(folder.files, [given["known"]])
    lasting = {name: value for name, value in given.items() if name != "sweeps"}
    with reopened_store(folder, lasting, progress.warn) as earlier:
        start, items = with_corrections(checked_run(str(path), earlier.run), given)
        tell_of_corrections(start.setup.corpus, items, progress)
        store = ChainStore(start._replace(gold=earlier.run.gold), folder, earlier.samples)
        gold = _gold(store.run, given, progress)
        with going_on(store, folder):
            return _completed(store, gold, progress, client)


def _decoded_again(
    folder: RunFolder, saved: SavedRun, given: Mapping[str, Any], progress: Progress
) -> ExactRun:
    """It writes nothing, so it needs no lock, and the folder may be read-only."""
    run = checked_run(str(folder.finished_run()), saved)
    run.model_file = ShippedModel.of(folder)
    if "samples" in given:
        ChainStore(saved, None, None).check_samples(Path(given["samples"]))
    if SCORING_OPTIONS & set(given):
        gold = _gold(saved, given, progress)
        run.scores = scores_of(run, gold)
    return run


def _gold(run: SavedRun, given: Mapping[str, Any], progress: Progress) -> AnyGold | None:
    return gold_of(run.setup, run.setup.corpus, run.gold, given, progress)
