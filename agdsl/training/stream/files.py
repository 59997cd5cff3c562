"""A streamed run in its folder: its sample, its rows and its counts, finished or not."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agdsl.analysis.learned_decoder.decoder import levels_from_arrays, levels_to_arrays
from agdsl.analysis.learned_decoder.level import Level
from agdsl.compiler.back.binarized import ADAPTED
from agdsl.compiler.back.dirichlet import document_choices
from agdsl.corpus.users import Users
from agdsl.engine.state.span import SPAN
from agdsl.engine.weighted.job import INNER_SPAN
from agdsl.engine.weighted.lexicon import Lexicon
from agdsl.errors import ModelError
from agdsl.store.archive import (
    Arrays,
    interpreting,
    nameless_file,
    prefixed,
    read_archive,
    replacing,
    under,
    write_archive,
)
from agdsl.store.folder import STREAM_COUNTS, STREAM_ROWS, TRAINING_DATA, RunFolder
from agdsl.training.estimation.entries import entry_keys
from agdsl.training.estimation.evidence import Evidence, Yields
from agdsl.training.estimation.weights import voted_symbols
from agdsl.training.run.file import SavedRun, load_run, save_run
from agdsl.training.setup import Setup
from agdsl.training.stream.known import Taught, known_items
from agdsl.training.stream.plan import Plan
from agdsl.training.stream.rounds import TRACE_COLUMNS, StreamState
from agdsl.training.stream.spool import Spool
from agdsl.training.supervision.withholding import HeldOut
from agdsl.validation import Validator, is_vector, within

_require = Validator(ValueError, "its {} cannot be right")
_FACTS = {"symbols": int, "has_all_terminals": bool, "from_model": bool}


class SavedStream(NamedTuple):
    plan: Plan
    state: StreamState
    taught: Taught | None = None
    scores: Any = None
    gold: bytes = b""  # The contents of the --gold file.
    earlier_decoder: tuple[Level, ...] = ()  # That of --from, if it has no known analyses itself.


def save_stream(home: Path, stream: SavedStream) -> None:
    setup = stream.plan.setup
    with replacing(home / STREAM_ROWS) as file:
        stream.plan.data.copy_to(file)
    save_counts(home, stream)
    sample = SavedRun(setup, [None] * setup.options.chains, stream.scores, stream.gold)
    save_run(home / TRAINING_DATA, sample)


def save_counts(home: Path, stream: SavedStream) -> None:
    plan, (counts, rounds, trace), taught = stream[:3]
    header = {name: getattr(plan, name) for name in _FACTS}
    header |= {"rows": plan.data.checksum, "rounds": rounds}
    arrays: Arrays = {"rules": counts.rules, "priors": counts.priors, "trace": trace}
    arrays |= {"literals.users": counts.literal_users}
    for name, yields in (("tables", counts.tables), ("outputs", counts.outputs)):
        own: Arrays = {"users": yields.users, "batches": yields.samples, "totals": yields.totals}
        arrays |= prefixed(name, yields.lexicon._asdict() | own)
    if taught:
        arrays |= prefixed("decoder", levels_to_arrays(taught.decoder)) | {"known": taught.spans}
        arrays |= prefixed("held_out", taught.held_out._asdict())
    arrays |= prefixed("earlier_decoder", levels_to_arrays(stream.earlier_decoder))
    write_archive(home / STREAM_COUNTS, "stream", header, arrays)


def load_stream(folder: RunFolder, unfinished: bool) -> SavedStream:
    """Every number is checked, since the kernels check none."""
    home = folder.checkpoints if unfinished else folder.path
    sample, path = load_run(folder.own(home / TRAINING_DATA)), folder.own(home / STREAM_COUNTS)
    setup, (header, arrays) = sample.setup, read_archive(path, "stream")
    if header.get("shows_answers"):  # Format 2 said so here, when the data was its own gold.
        reading = replace(setup.corpus.options, keep_spaces_at=None)
        setup = replace(setup, corpus=replace(setup.corpus, options=reading))
    # A folder may be someone else's, so nothing is written where it says that it once lay.
    setup = replace(setup, options=replace(setup.options, out=str(folder.path)))
    try:
        rows = folder.own(home / STREAM_ROWS).open("rb")
    except OSError as error:
        raise ModelError(f"cannot read {home / STREAM_ROWS}: {error.strerror}") from error
    with interpreting(path):
        data = Spool.reopened(setup.corpus.name, rows, header["rows"])
        # Windows will not replace or delete a file that is open. A folder that takes no copy is
        # read-only or full, so nothing could take the file's place anyway.
        with suppress(OSError):
            data.move_to(nameless_file(folder.path))
        plan = Plan(setup, data, **{name: kind(header[name]) for name, kind in _FACTS.items()})
        trace = arrays["trace"].astype(np.float64).reshape(-1, len(TRACE_COLUMNS))
        evidence = _counts(arrays, setup)
        if header["format_version"] == 2 and not unfinished:
            # So that it prints what it did: its innermost outputs took no mass from their tables.
            evidence = evidence._replace(tables=evidence.tables.only(~voted_symbols(setup.indexed)))
        state = StreamState(evidence, int(header["rounds"]), trace)
        taught = _taught(arrays, setup)
        decoder = levels_from_arrays(under("earlier_decoder", arrays), setup.indexed)
        return SavedStream(plan, state, taught, sample.scores, sample.gold, decoder)


def _counts(arrays: Arrays, setup: Setup) -> Evidence:
    grammar, rules, priors = setup.binarized, arrays["rules"], arrays["priors"]
    _require(_are_counts(rules, len(grammar.rule_symbol)), "rules")
    size = len(document_choices(grammar)) * bool(priors.size)
    _require(_are_counts(priors, size) and priors.all(), "priors")
    tables, outputs = (_yields(under(name, arrays), setup) for name in ("tables", "outputs"))
    _require(grammar.symbol_kind[tables.lexicon.symbols] == ADAPTED, "tables")
    users = _users(under("literals", arrays), len(grammar.literal_offsets) - 1)
    return Evidence(rules, tables, outputs, users, priors)


def _yields(arrays: Arrays, setup: Setup) -> Yields:
    lexicon, grammar = Lexicon(*(arrays[name] for name in Lexicon._fields)), setup.binarized
    symbols, counts, lengths, terminals, span_counts, spans = lexicon
    size, totals, batches = len(symbols), arrays["totals"], arrays["batches"]
    _require(
        all(is_vector(each, np.int32, size) for each in (symbols, lengths, span_counts)), "yields"
    )
    _require(within(symbols, 0, len(totals)) and (lengths > 0).all(), "yields")
    _require(_are_counts(counts, size) and _are_counts(batches, size), "counts")
    _require(_are_counts(totals, len(grammar.symbol_names)), "totals")
    _require(is_vector(terminals, np.int32, int(lengths.sum(dtype=np.int64))), "yields")
    _require(within(terminals, 0, len(grammar.terminals)), "yields")
    _require(is_vector(spans, INNER_SPAN, len(lengths.repeat(span_counts))), "spans")
    _require(_fit(spans, lengths.repeat(span_counts), setup), "spans")
    return Yields(lexicon, _users(arrays, size), entry_keys(lexicon), batches, totals)


def _taught(arrays: Arrays, setup: Setup) -> Taught | None:
    if (known := known_items(setup.corpus)) is None:
        return None
    spans, offsets = arrays["known"], known.items.offsets
    _require(is_vector(spans, SPAN) and (np.diff(spans["start"]) >= 0).all(), "known spans")
    _require(_fit(spans, offsets[offsets.searchsorted(spans["start"], "right")], setup), "spans")
    decoder = levels_from_arrays(under("decoder", arrays), setup.indexed)
    held_out = HeldOut(**under("held_out", arrays))  # Format 2 has none.
    held_out.check(setup.corpus.items, setup.binarized.symbol_output)
    return Taught(known, spans, decoder, held_out)


def _fit(spans: np.ndarray, ends: np.ndarray, setup: Setup) -> bool:
    is_output = setup.binarized.symbol_output
    named = within(spans["symbol"], 0, len(is_output)) and is_output[spans["symbol"]].all()
    return bool(named and within(spans["start"], 0, spans["end"]) and (spans["end"] <= ends).all())


def _users(arrays: Arrays, size: int) -> Users:
    _require(is_vector(arrays["users"], np.int32, size), "users")
    return arrays["users"]


def _are_counts(values: np.ndarray, size: int) -> bool:
    return is_vector(values, np.float64, size) and within(values, 0, 1e30)
