"""A run as one `.npz` file: its grammar, data, options, chains, gold and scores."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import IO, Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from agdsl import __version__
from agdsl.analysis.analyses import Analyses
from agdsl.analysis.scores import FScore, Mistake, Scores
from agdsl.analysis.scores.calibration import Bin
from agdsl.compiler.back.binarize import check_document_rules
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.usage import Forms
from agdsl.errors import AgdslError, ModelError
from agdsl.options import OPTIONS, TABLE_FORMATS, Options, check_options
from agdsl.store.archive import (
    FORMAT_VERSION,
    archive_kind,
    interpreting,
    prefixed,
    read_archive,
    source_name,
    under,
    write_archive,
)
from agdsl.store.corpora import corpus_from_arrays, corpus_to_arrays
from agdsl.store.folder import TRAINING_DATA
from agdsl.store.grammars import pack_binarized, pack_expanded, unpack_binarized, unpack_expanded
from agdsl.training.chains import ChainState
from agdsl.training.setup import Setup, labelled
from agdsl.training.supervision.withholding import Folds, HeldOut
from agdsl.validation import is_vector, within

# These describe one invocation on one machine, so a file neither keeps nor supplies them.
TRANSIENT = ("jobs", "scheduler", "force", "quiet")


class SavedRun(NamedTuple):
    setup: Setup
    states: Sequence[ChainState | None]  # None for a chain that has not started.
    scores: Scores | None = None
    gold: bytes = b""  # The contents of the --gold file.
    analyses: Analyses | None = None  # Those that a finished run printed.
    format_version: int = FORMAT_VERSION  # Of the file that it was read from.


def amended(run: SavedRun, **options: Any) -> SavedRun:
    setup = replace(run.setup, options=replace(run.setup.options, **options))
    return run._replace(setup=setup)


def save_run(path: Path, run: SavedRun, compress: bool = True) -> None:
    setup = run.setup
    binarized, binarized_arrays = pack_binarized(setup.binarized)
    corpus, corpus_arrays = corpus_to_arrays(setup.corpus, setup.options.format in TABLE_FORMATS)
    header: dict[str, Any] = {
        "versions": {
            "agdsl": __version__,
            "python": platform.python_version(),
            "numpy": np.__version__,
            "numba": numba.__version__,
            "processor": platform.machine(),
        },
        "options": _lasting(asdict(setup.options)),
        "given": _lasting(setup.given),
        "skipped": setup.skipped,
        "earlier_ends": setup.earlier_ends,
        "folds": setup.folds[1:],
        "scores": run.scores and astuple(run.scores),
        "grammar": pack_expanded(setup.grammar),
        "binarized": binarized,
        "corpus": corpus,
    }
    arrays = prefixed("binarized", binarized_arrays) | prefixed("corpus", corpus_arrays)
    arrays["folds"] = setup.folds.of_items
    header["earlier_forms"] = setup.earlier_forms.texts
    arrays |= {"forms.counts": setup.earlier_forms.counts, "forms.users": setup.earlier_forms.users}
    arrays["gold"] = np.frombuffer(run.gold, np.uint8)
    if run.analyses is not None:
        header["samples"], arrays["analyses"] = run.analyses.samples, run.analyses.spans
    for number, state in enumerate(run.states):
        arrays |= prefixed(f"chain-{number}", state.to_arrays()) if state else {}
    write_archive(path, "run", header, arrays, level=int(compress))


def load_run(source: Path | IO[bytes]) -> SavedRun:
    """Everything is checked but the chains' snapshots, which a chain checks as it restores one."""
    path = source_name(source)
    if archive_kind(source) != "run":
        read_archive(source, "model")  # Says what else is wrong with it.
        raise ModelError(
            f"{path} holds a model without its training data; name the folder of the run that made"
            f" it, which keeps them in {TRAINING_DATA}"
        )
    header, arrays = read_archive(source, "run")
    with interpreting(path):
        try:
            setup = _setup(header, arrays)
        except AgdslError as error:
            raise ModelError(f"{path}: {error}") from None
        families = len(setup.binarized.family_names)
        chains = [under(f"chain-{number}", arrays) for number in range(setup.options.chains)]
        states = [ChainState.from_arrays(chain, families) if chain else None for chain in chains]
        scores = header["scores"] and _scores(*header["scores"])
        gold = arrays["gold"].tobytes() if "gold" in arrays else b""
        analyses = None
        if "analyses" in arrays:
            analyses = _analyses(setup, arrays["analyses"], int(header["samples"]))
        return SavedRun(setup, states, scores, gold, analyses, header["format_version"])


def _analyses(setup: Setup, spans: NDArray[np.void], samples: int) -> Analyses:
    items, grammar = setup.corpus.items, setup.binarized
    HeldOut(np.arange(len(items)), spans).check(items, grammar.symbol_output)
    is_nested = within(spans["depth"], 0, np.append(1, spans["depth"][:-1] + 2)[: len(spans)])
    if samples < 1 or not is_nested or (np.diff(spans["start"]) < 0).any():
        raise ValueError("its analyses are out of order")
    return Analyses(setup.corpus, spans, grammar.symbol_names, samples)


def _lasting(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in OPTIONS if name in options and name not in TRANSIENT}


def _setup(header: Mapping[str, Any], arrays: dict[str, Any]) -> Setup:
    binarized = unpack_binarized(header["binarized"], under("binarized", arrays))
    corpus = corpus_from_arrays(header["corpus"], under("corpus", arrays))
    if binarized.terminals[: len(corpus.vocabulary)] != corpus.vocabulary:
        raise ValueError("its grammar was compiled for other data")
    check_document_rules(binarized, corpus.document_count)
    options, given = (check_options(_lasting(header[name])) for name in ("options", "given"))
    corpus = labelled(corpus, binarized)
    return Setup(
        unpack_expanded(header["grammar"]),
        binarized,
        corpus,
        Options(**options),
        given,
        int(header["skipped"]),
        tuple(end for end in map(int, header["earlier_ends"]) if 0 < end <= len(corpus.items)),
        _folds(header, arrays, corpus),
        _earlier_forms(header, arrays),
    )


def _earlier_forms(header: Mapping[str, Any], arrays: dict[str, Any]) -> Forms:
    if not (texts := tuple(map(str, header.get("earlier_forms", ())))):
        return Forms()
    counts, users, size = arrays["forms.counts"], arrays["forms.users"], len(texts)
    if not (is_vector(counts, np.float64, size) and is_vector(users, np.int32, size)):
        raise ValueError("its counts of earlier words do not fit them")
    return Forms(texts, counts, users)


def _folds(header: Mapping[str, Any], arrays: dict[str, Any], corpus: Corpus) -> Folds:
    count, *rest = map(int, header.get("folds", (0,)))
    if not count:
        return Folds()
    of_items = arrays["folds"].astype(np.int8)
    if of_items.shape != (len(corpus.items),) or corpus.items.known is None or count < 0:
        raise ValueError("its folds do not fit the data")
    return Folds(of_items, count, *rest)


def _scores(
    metric: str,
    rows: int,
    values: dict[str, Any],
    note: str,
    errors: list[Any],
    bins: Sequence[Any] = (),
) -> Scores:
    scores = {
        name: FScore(*map(float, value)) if isinstance(value, list) else float(value)
        for name, value in values.items()
    }
    calibration = [Bin(float(given), float(right), int(spans)) for given, right, spans in bins]
    return Scores(metric, rows, scores, note, [Mistake(*error) for error in errors], calibration)
