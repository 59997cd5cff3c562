"""The Python API. Options have the names that `agc run` gives them, with `_` for `-`."""

import os
import zipfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from agdsl.analysis.scores import Gold, read_gold
from agdsl.api.folder import RunFolder, check_not_inputs, check_samples_file
from agdsl.api.run import Model
from agdsl.compiler.back.sets import given_set_coverage
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.compiler.front.load import Params, load_grammar, parse_grammar
from agdsl.corpus.known import known_summary
from agdsl.corpus.sources import Source
from agdsl.corpus.treebank import read_treebank
from agdsl.errors import ModelError, OptionError
from agdsl.options import CHECK_OPTIONS, RESUME_OPTIONS, check_options
from agdsl.render.progress import Progress, announcing_compilation
from agdsl.render.progress_bars import default_progress
from agdsl.store.archive import interpreting
from agdsl.text import PathLike
from agdsl.training.chains import ChainState
from agdsl.training.checkpoints import ChainStore
from agdsl.training.driver import Training
from agdsl.training.pcfg.observed import observed_state
from agdsl.training.result import TrainingResult
from agdsl.training.run_file import SavedRun, load_run
from agdsl.training.schedule import kept_sweeps
from agdsl.training.setup import Setup, set_up
from agdsl.training.trial import Trial, try_out
from agdsl.training.warm_start import warm_starts


def load(grammar: PathLike, params: Params = None) -> ExpandedGrammar:
    """A grammar from a `.ag` or `.lt` file, or by a name such as `wordseg/colloc`."""
    return load_grammar(grammar, params)


def loads(text: str, params: Params = None) -> ExpandedGrammar:
    """A grammar from `.ag` text."""
    return parse_grammar(text, params)


def fit(
    grammar: ExpandedGrammar | PathLike,
    data: Source,
    *,
    params: Params = None,
    progress: Progress | None = None,
    client: Any = None,
    **options: Any,
) -> Model:
    """Train a model on a path, on strings, on lists of symbols or on a table.

    `options` are the fields of `agdsl.Options`. `client` is a `dask.distributed.Client`.
    Every fault that can be found before sampling is raised before it.
    """
    earlier = options.get("from_") if isinstance(options.get("from_"), Model) else None
    given = check_options(options | {"from_": "<model>"} if earlier else options)
    progress = progress or default_progress(given.get("quiet", False))
    folder = RunFolder(given["out"]) if "out" in given else None
    if "from_" in given and not earlier:
        earlier = load_model(given["from_"])
    bank = read_treebank(data, given.get("encoding")) if given.get("trees") else None
    setup = _set_up(grammar, params, bank or data, given, progress, earlier)
    states: list[ChainState | None] = [None] * setup.options.chains
    if bank:
        states = [observed_state(setup, bank)]
    if earlier:
        states = warm_starts(setup, earlier.setup.binarized, earlier.states)
    gold, samples = _gold(setup, given.get("gold")), _path(given.get("samples"))
    parameters = [parameter.value for parameter in setup.grammar.parameters.values()]
    inputs: list[object] = [data, *setup.grammar.sources, *parameters]
    inputs += [Path(setup.corpus.name, name) for name in setup.corpus.rows.names]
    inputs += map(given.get, ("gold", "known", "stop_words"))
    check_not_inputs(folder.files if folder else [], inputs)
    check_not_inputs([samples] if samples else [], [*inputs, given.get("from_")])

    with ExitStack() as stack:
        if folder:
            stack.enter_context(folder.locked())
            if not setup.options.force:
                folder.check_vacant()
        if samples:
            check_samples_file(samples, folder, setup.options.force)
        if not folder:
            return Training(
                setup, ChainStore(states), progress, None, samples, gold, client
            ).complete(partial(_finished, None))
        paths: dict[str, Any] = {n: folder.anchored(given.get(n)) for n in ("gold", "samples")}
        setup = replace(setup, options=replace(setup.options, **paths))
        store = ChainStore(states, folder.checkpoints, samples and folder.checkpoints)
        folder.clear_checkpoints()
        try:
            folder.begin(SavedRun(setup, states))
            return Training(setup, store, progress, folder.path, samples, gold, client).complete(
                partial(_finished, folder)
            )
        except Exception:
            if not any(store.sweeps()):  # There is nothing to resume, so the folder is free again.
                folder.clear_checkpoints()
            raise


def resume(
    out: PathLike, *, progress: Progress | None = None, client: Any = None, **options: Any
) -> Model:
    """Finish the run in an `out` folder, or take it on to `sweeps` sweeps in all."""
    given = check_options(options, RESUME_OPTIONS)
    progress = progress or default_progress(given.get("quiet", False))
    folder = RunFolder(out)
    if not folder.start.exists() and not folder.model.exists():
        raise ModelError(f"{folder.path} holds no run; name the folder that was given to --out")
    with folder.locked():
        unfinished = folder.start.exists()
        saved = load_run(folder.start if unfinished else folder.model)
        if "gold" in given:
            given["gold"] = folder.anchored(given["gold"])
        setup = replace(saved.setup, options=replace(saved.setup.options, **given))
        if "sweeps" in given:
            setup = replace(setup, given={**setup.given, "sweeps": given["sweeps"]})
        samples = folder.path / setup.options.samples if setup.options.samples else None
        if samples and not unfinished and not samples.is_file():
            progress.warn(f"warning: {samples} is gone, so no more samples are written")
            setup, samples = replace(setup, options=replace(setup.options, samples=None)), None
        store = ChainStore(saved.states, folder.checkpoints, samples and folder.checkpoints)
        if unfinished:
            store.read_checkpoints(len(setup.binarized.family_names))
        _check_sweeps(setup, max(store.sweeps()))
        gold_path = setup.options.gold and str(folder.path / setup.options.gold)
        if gold_path and "gold" not in given and not os.path.isfile(gold_path):
            progress.warn(f"warning: {gold_path} is gone, so the result is not scored")
            gold_path = None
        gold = _gold(setup, gold_path)

        if not unfinished and setup.options.sweeps == saved.setup.options.sweeps:
            model = _checked_model(folder.model, SavedRun(setup, saved.states))
            model.scores = gold.score(model.analyses) if gold else None
            return model
        if samples:
            check_samples_file(samples, folder, force=False)
        if not unfinished:
            folder.clear_checkpoints()
            if samples:
                store.split_samples(samples)
        if not unfinished or given:
            folder.begin(SavedRun(setup, store.states))
        return Training(setup, store, progress, folder.path, samples, gold, client).complete(
            partial(_finished, folder)
        )


def load_model(path: PathLike) -> Model:
    """A model from the file that `Model.save` wrote, or from an `out` folder."""
    file = Path(path)
    if file.is_dir():
        folder = RunFolder(file)
        if folder.start.exists():
            raise ModelError(f"the run in {file} is unfinished; go on with `agc resume {file}`")
        file = folder.model
    return _checked_model(file, load_run(file))


def is_model(path: PathLike) -> bool:
    """Whether a path names a trained model or a run's folder, and not a grammar."""
    folder = RunFolder(path)
    return folder.model.is_file() or folder.start.is_file() or _is_archive(Path(path))


def _is_archive(path: Path) -> bool:
    return path.suffix == ".npz" or (path.is_file() and zipfile.is_zipfile(path))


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
    setup = _set_up(grammar, params, data, given, progress)
    with announcing_compilation(progress.note):
        return try_out(setup)


def loaded(grammar: ExpandedGrammar | PathLike, params: Params) -> ExpandedGrammar:
    if isinstance(grammar, str | os.PathLike):
        grammar = load(grammar, params)
    elif not isinstance(grammar, ExpandedGrammar):
        raise OptionError(f"the grammar must be a name, a path or loaded, not {grammar!r:.60}")
    elif params:
        raise OptionError("this grammar is loaded already; give params to `load`")
    return grammar


def _set_up(
    grammar: ExpandedGrammar | PathLike,
    params: Params,
    data: Source,
    given: Mapping[str, Any],
    progress: Progress,
    earlier: Model | None = None,
) -> Setup:
    grammar = _loaded_as(earlier, grammar, params) if earlier else loaded(grammar, params)
    for warning in grammar.warnings:
        progress.warn(str(warning))
    setup = set_up(grammar, data, given, earlier.setup.corpus if earlier else None)
    corpus = setup.corpus
    coverage = given_set_coverage(grammar, corpus.tokenizer, corpus.vocabulary, corpus.items)
    for name, (found, total) in coverage.items():
        progress.note(f"-p {name}: {found:,} of {total:,} occur in the data")
    if corpus.options.known:
        progress.note(known_summary(corpus))
    return setup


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
    return load(grammar, kept | dict(params or {}))


def _finished(folder: RunFolder | None, result: TrainingResult) -> Model:
    model = Model(result.setup, result.states)
    vars(model).update(vars(result))
    if folder:
        folder.finish(model)
    return model


def _path(path: str | None) -> Path | None:
    return Path(path) if path else None


def _gold(setup: Setup, path: str | None) -> Gold | None:
    if path and not setup.grammar.outputs:
        raise OptionError("--gold scores output spans, but the grammar has none; give --spans")
    return read_gold(path, setup.corpus, setup.options.metric) if path else None


def _check_sweeps(setup: Setup, made: int) -> None:
    least = max(made, kept_sweeps(setup.options).start)
    if setup.options.sweeps < least:
        raise OptionError(
            f"sweeps must be at least {least:,}: a chain has made {made:,}, and the burn-in is"
            f" {setup.options.burn_in or 0:,}"
        )


def _checked_model(path: Path, run: SavedRun) -> Model:
    """Restoring a chain checks each of its numbers, before any other kernel sees them."""
    items = len(run.setup.corpus.items)
    with interpreting(path):
        for state in run.states:
            if not (state and state.sweeps and len(state.snapshot.tree_offsets) == items + 1):
                raise ModelError(f"{path} is the start of a run, not a trained model")
        model = Model(run.setup, cast(list[ChainState], run.states), run.scores)
        if not all(model.chain(number).kept for number in range(len(run.states))):
            raise ValueError("a chain has kept no sample")
        if model.states[model.best_chain].statistics.size:
            _ = model.estimate  # Checks their shape.
    return model
