"""One run of a study, and the file that spares a resumed study from repeating it."""

import hashlib
import json
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agdsl import __version__
from agdsl.analysis.scores import evaluate, read_gold
from agdsl.analysis.scores.measures import FScore
from agdsl.api.fitting import fit
from agdsl.corpus.items import GAP
from agdsl.corpus.ragged import part_sums
from agdsl.corpus.reading import is_gold
from agdsl.corpus.settings import ReadOptions
from agdsl.model.model import Model
from agdsl.options import OPTIONS
from agdsl.render.progress import Progress
from agdsl.store.archive import replacing
from agdsl.store.grammars import pack_expanded
from agdsl.study.settings import Setting
from agdsl.training.setup import set_up
from agdsl.training.supervision.annotated import without_held_out

_SAMPLE_ROWS = 2000
_NO_EFFECT = ("jobs", "scheduler", "quiet")
_NOT_FOR_TRAINING = ("metric", "gold_format", "encoding")
_MINOR_SCORES = ("boundary_all", "right_branching")


class Trial(NamedTuple):
    log_probabilities: list[float]  # Of each held-out row.
    symbols: list[int]  # The same.
    measures: dict[str, float]
    seconds: float
    dropped: int  # The held-out rows' tokens that its model does not pay for.


def run_trial(
    setting: Setting,
    seed: int,
    metric: str | None,
    given: Mapping[str, Any],
    progress: Progress,
    client: Any,
) -> Trial:
    data, started = setting.data, time.monotonic()
    options = {name: given[name] for name in given if name not in _NOT_FOR_TRAINING}
    if "known" not in given:
        options.pop("tiers", None)
    texts = [row for row in data.rows[:_SAMPLE_ROWS] if isinstance(row, str)]
    keeps_spaces = "keep-spaces-at" in setting.grammar.settings or "keep_spaces_at" in given
    decoding = ReadOptions(encoding=given.get("encoding"))
    if keeps_spaces and data.gold and is_gold(texts, data.gold, decoding):
        options["keep_spaces_at"] = "(?!)"  # The data's spaces are the answers.
    of_files = options | {"encoding": given.get("encoding")}
    training = data.training(setting.size)
    rows = without_held_out(setting.grammar, data.rows, training, data.held_out, of_files)
    options |= {"seed": seed, "keep_rare": True, "progress": progress, "client": client}
    run = fit(setting.grammar, rows, **options)
    seconds, model = time.monotonic() - started, Model(run.learned)

    reading = {name: given[name] for name in ("column", "group") if name in given}
    logs, symbols, dropped = [], [], 0
    for chunk in model.chunks(data.held_out, reading):
        logs += model.parser.scores(chunk, best=False).log_probabilities.tolist()
        lengths = np.diff(chunk.items.offsets)[chunk.rows.items]
        symbols += part_sums(lengths, chunk.rows.item_offsets).tolist()
        dropped += int(np.sum(~chunk.rows.analysed) + np.sum(chunk.items.symbols == GAP))
    measures = {} if run.stability is None else {"stability": run.stability}
    if data.gold:
        measures |= _scores(model, setting, metric, given, reading)
    return Trial(logs, symbols, measures, seconds, dropped)


def metric_for(setting: Setting, given: Mapping[str, Any]) -> str | None:
    """None if there is no gold. It also finds any fault in the gold."""
    if not setting.data.gold:
        return None
    setup = set_up(setting.grammar, setting.data.rows, {**given, "gold": setting.data.gold})
    has_labels = setup.grammar.labels is not None
    return read_gold(setting.data.gold, setup.corpus, setup.options, has_labels).metric


def _scores(
    model: Model,
    setting: Setting,
    metric: str | None,
    given: Mapping[str, Any],
    reading: Mapping[str, Any],
) -> dict[str, float]:
    """Of the model's analyses of all the rows, so that every size is scored on the same ones."""
    assert setting.data.gold
    parse = model.parse_trees if metric == "brackets" else model.parse
    found: Any = parse(setting.data.rows, skip_unparsable=True, **reading)
    tokens = "words" if model.learned.reading.tokenizer.of_words else None
    described = {name: given.get(name) for name in ("encoding", "gold_format", "tiers")}
    scores = evaluate(found, setting.data.gold, metric, tokens=tokens, **described)
    return dict(
        (f"{name}_f", value.f) if isinstance(value, FScore) else (name, value)
        for name, value in scores.values.items()
        if name not in _MINOR_SCORES
    )


def trial_file(folder: Path, setting: Setting, seed: int, given: Mapping[str, Any]) -> Path:
    """Named after all that decides the result, so that a changed file or option is run again."""
    options = {name: given[name] for name in sorted(given) if name not in _NO_EFFECT}
    paths = [given[n] for n in options if OPTIONS[n].kind is os.PathLike or n == "stop_words"]
    about = __version__, pack_expanded(setting.grammar), setting.data.digest, setting.size, seed
    digest = hashlib.sha256(json.dumps([about, options]).encode())
    for path in [path for path in (*paths, setting.data.gold) if isinstance(path, str)]:
        digest.update(Path(path).read_bytes() if os.path.isfile(path) else b"")
    return folder / f"{digest.hexdigest()[:24]}.json"


def read_trial(path: Path) -> Trial | None:
    """None if it has yet to be run, or its file is damaged."""
    try:
        return Trial(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def write_trial(path: Path, trial: Trial) -> None:
    with replacing(path) as file:
        file.write(json.dumps(trial._asdict()).encode())
