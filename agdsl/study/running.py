"""`compare`: every setting with every seed, on this machine's threads or on a Dask cluster."""

import os
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import groupby
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.errors import AgdslError, OptionError
from agdsl.options import COMPARE_OPTIONS, Options, check_options, usable_cores
from agdsl.render.progress import Progress
from agdsl.render.progress_bars import counted, default_progress, duration
from agdsl.store.archive import replacing, writing
from agdsl.study.comparison import Comparison
from agdsl.study.page import comparison_html
from agdsl.study.settings import Setting, read_data, settings_of
from agdsl.study.trials import Trial, metric_for, read_trial, run_trial, trial_file, write_trial
from agdsl.text import PathLike
from agdsl.threads import REFRESH_SECONDS
from agdsl.training.cluster import check_cluster, connected
from agdsl.training.trainers.methods import check_method

MOST_RUNS = 100_000
_TABLE, _PAGE, _TRIALS = "comparison.csv", "comparison.html", "comparison-runs"
Task = tuple[Setting, int]  # With its seed.


def compare(
    grammars: ExpandedGrammar | PathLike | Iterable[ExpandedGrammar | PathLike],
    data: PathLike | Iterable[Any] | Mapping[str, Any],
    *,
    seeds: int = 3,
    params: Mapping[str, Any] | None = None,
    sizes: Iterable[int] = (),
    gold: PathLike | Iterable[PathLike] | None = None,
    progress: Progress | None = None,
    client: Any = None,
    **options: Any,
) -> Comparison:
    """Train each grammar on each data set, less some rows on which it is then measured.

    `data` is a path, a list of paths, or a dict from names to data as `fit` takes it. A value of
    `params` may be a list. `options` go to every run.
    """
    given = check_options(options, COMPARE_OPTIONS)
    check_cluster(client)
    progress = progress or default_progress(given.pop("quiet", False), lines=True)
    out, first_seed = given.pop("out", None), given.pop("seed", Options.seed)
    values = {name: list(dict.fromkeys(_several(v))) for name, v in (params or {}).items()}
    sources = list(data.items()) if isinstance(data, Mapping) else [("", d) for d in _several(data)]
    golds = [None] * len(sources) if gold is None else _several(gold)
    if len(golds) != len(sources):
        raise OptionError(
            f"give one --gold for each --data: there are {len(golds)} and {len(sources)}"
        )
    if "metric" in given and gold is None:
        raise OptionError("--metric would have no effect, since there is no --gold")
    if "gold_format" in given and gold is None:
        raise OptionError("--gold-format would have no effect, since there is no --gold")
    if "tiers" in given and gold is None and "known" not in given:
        raise OptionError("--tiers would have no effect, since there is no --known or --gold")
    data_sets = [read_data(d, g, given, n) for (n, d), g in zip(sources, golds, strict=True)]
    settings = settings_of(_several(grammars), values, data_sets, list(dict.fromkeys(sizes)))
    if isinstance(seeds, bool) or not isinstance(seeds, int) or seeds < 1:
        raise OptionError(f"--seeds must be a whole number from 1, not {seeds!r}")
    if not 0 < seeds * len(settings) <= MOST_RUNS:
        raise OptionError(f"a study has 1 to {MOST_RUNS:,} runs, not {seeds * len(settings):,}")
    metrics: dict[Setting, str | None] = {}
    for _, of_sizes in groupby(settings, lambda each: (id(each.grammar), each.data)):
        setting, *others = of_sizes
        check_method(setting.grammar, {n: v for n, v in given.items() if n != "metric"})
        metrics |= dict.fromkeys([setting, *others], metric_for(setting, given))

    numbers = range(first_seed, first_seed + seeds)
    tasks = [(setting, seed) for setting in settings for seed in numbers]
    trials = _trials(tasks, metrics, given, out and _folder(Path(out)), progress, client)
    table = Comparison({s: [trials[s, seed] for seed in numbers] for s in settings}, list(values))
    if out:
        for name, text in ((_TABLE, table.formatted("csv")), (_PAGE, comparison_html(table))):
            with replacing(Path(out, name)) as file:
                file.write(text.encode())
    return table


def _several(value: Any) -> list[Any]:
    single = isinstance(value, str | os.PathLike) or not isinstance(value, Iterable)
    return [value] if single else list(value)


def _folder(out: Path) -> Path:
    for name in (_TABLE, _PAGE):
        if (out / name).exists() and not (out / _TRIALS).is_dir():
            raise OptionError(f"{out / name} is not a study's own file; give another --out")
    with writing(out):
        (out / _TRIALS).mkdir(parents=True, exist_ok=True)
    return out / _TRIALS


class _Stopped(Exception):
    pass


class _Watch(Progress):
    """Passes each warning on once, and ends the runs when one fails or is interrupted."""

    def __init__(self, shown: Progress) -> None:
        self.stop, self._shown, self._said = threading.Event(), shown, set[str]()

    def warn(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._shown.warn(message)

    def advance(self, done: int, total: int) -> None:
        if self.stop.is_set():
            raise _Stopped


def _trials(
    tasks: Sequence[Task],
    metrics: Mapping[Setting, str | None],
    given: dict[str, Any],
    folder: Path | None,
    progress: Progress,
    client: Any,
) -> dict[Task, Trial]:
    files = {task: trial_file(folder, *task, given) for task in tasks} if folder else {}
    trials = {task: trial for task, path in files.items() if (trial := read_trial(path))}
    progress.note(
        counted(len(tasks), "run") + f", of which {len(trials):,} are done" * bool(trials)
    )
    watch = _Watch(progress)

    def run(task: Task) -> Trial:
        try:
            trial = run_trial(*task, metrics[task[0]], given, watch, client)
        except AgdslError as error:
            error.add_note(f"It arose in {task[0]}; rows are counted within those.")
            raise
        if files:
            write_trial(files[task], trial)
        return trial

    with ExitStack() as stack:
        target = given.pop("scheduler", client)
        client = stack.enter_context(connected(target if len(trials) < len(tasks) else None))
        # Each run spreads its own chains, so only enough run at once to fill the cores.
        cores = sum(client.nthreads().values()) if client else given.get("jobs", usable_cores())
        pool = ThreadPoolExecutor(max(1, cores // given.get("chains", Options.chains)))
        stack.callback(pool.shutdown, cancel_futures=True)
        stack.callback(watch.stop.set)
        running = {pool.submit(run, task): task for task in tasks if task not in trials}
        for future in _as_completed(running):
            trial = trials[task := running[future]] = future.result()
            took = duration(trial.seconds)
            progress.note(f"{len(trials):,} of {len(tasks):,}: {task[0]}, seed {task[1]}, {took}")
    return trials


def _as_completed(futures: Collection[Future[Trial]]) -> Iterator[Future[Trial]]:
    """In short waits, since on Windows Ctrl-C cannot end one."""
    done, left = SimpleQueue[Future[Trial]](), len(futures)
    for future in futures:
        future.add_done_callback(done.put)
    while left:
        with suppress(Empty):
            yield done.get(timeout=REFRESH_SECONDS)
            left -= 1
