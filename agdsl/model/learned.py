"""All that a model holds, and its file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from agdsl import __version__
from agdsl.analysis.learned_decoder.decoder import levels_from_arrays, levels_to_arrays
from agdsl.analysis.learned_decoder.level import Level
from agdsl.analysis.topics import Topics
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.usage import Usage
from agdsl.engine.weighted.job import INNER_SPAN
from agdsl.engine.weighted.leanings import Leanings
from agdsl.engine.weighted.lexicon import Lexicon
from agdsl.errors import AgdslError, ModelError
from agdsl.model.checks import check_leanings, check_topics, check_usage, check_weighted
from agdsl.model.weighted_grammar import COUNT_STEP, OPEN_SET, WeightedGrammar
from agdsl.options import Options, check_options
from agdsl.store.archive import (
    Arrays,
    interpreting,
    prefixed,
    read_archive,
    source_name,
    under,
    write_archive,
)
from agdsl.store.corpora import read_options_from_json, read_options_to_json
from agdsl.store.grammars import pack_binarized, pack_expanded, unpack_binarized, unpack_expanded


@dataclass(frozen=True, eq=False)
class Learned:
    grammar: ExpandedGrammar
    weighted: WeightedGrammar
    reading: ReadOptions
    stop_words: frozenset[str]
    options: Options
    best_tree: bool  # An analysis is that of the most probable tree, and is not decoded.
    topics: Topics | None = None
    decoder: tuple[Level, ...] = ()  # What it learned from known analyses.
    usage: Usage = Usage()  # noqa: RUF009
    leanings: Leanings = Leanings()  # noqa: RUF009


def write_model(target: Path | IO[bytes], learned: Learned) -> None:
    weighted, lexicon, topics = learned.weighted, learned.weighted.lexicon, learned.topics
    rules, rule_arrays = pack_binarized(weighted.rules)
    header = {
        "agdsl": __version__,
        "grammar": pack_expanded(learned.grammar),
        "rules": rules,
        "reading": read_options_to_json(learned.reading),
        "stop_words": sorted(learned.stop_words),
        "options": asdict(learned.options),
        "best_tree": learned.best_tree,
        "groups": weighted.groups,
        "topics": topics and [topics.names, topics.words, topics.phrases],
    }
    columns = lexicon._asdict() | {"counts": lexicon.counts / COUNT_STEP}
    columns |= {f"span_{name}": lexicon.spans[name] for name in ("symbol", "start", "end")}
    del columns["spans"]
    arrays = prefixed("rules", rule_arrays)
    arrays |= prefixed("lexicon", {name: _narrowed(column) for name, column in columns.items()})
    for name in ("probabilities", "totals", "open_sets", "group_counts"):
        arrays[name] = getattr(weighted, name)
    arrays |= prefixed("decoder", levels_to_arrays(learned.decoder))
    arrays |= prefixed("leanings", learned.leanings._asdict())
    arrays["usage_forms"] = np.frombuffer(learned.usage.lines.encode(), np.uint8)
    arrays["usage_counts"] = _narrowed(learned.usage.counts)
    if topics:
        arrays |= {"topic_words": topics.word_counts, "topic_phrases": topics.phrase_counts}
    write_archive(target, "model", header, arrays, level=6)


def read_model(source: Path | IO[bytes]) -> Learned:
    """Every number is checked, since the kernels check none."""
    header, arrays = read_archive(source, "model")
    with interpreting(name := source_name(source)):
        try:
            return _learned(header, arrays)
        except AgdslError as error:
            raise ModelError(f"{name}: {error}") from None


def _narrowed(column: NDArray[Any]) -> NDArray[Any]:
    return column.astype(np.min_scalar_type(int(column.max(initial=0))))


def _learned(header: Mapping[str, Any], arrays: Arrays) -> Learned:
    def column(name: str, dtype: type = np.int32) -> NDArray[Any]:
        return arrays[f"lexicon.{name}"].astype(np.uint64, casting="safe").astype(dtype).ravel()

    spans = np.zeros(len(column("span_symbol")), INNER_SPAN)
    for name in ("symbol", "start", "end"):
        spans[name] = column(f"span_{name}")
    counts = column("counts", np.float64) * COUNT_STEP
    others = (column(name) for name in ("lengths", "terminals", "span_counts"))
    grammar = unpack_expanded(header["grammar"])
    weighted = WeightedGrammar(
        unpack_binarized(header["rules"], under("rules", arrays)),
        arrays["probabilities"].astype(np.float64),
        Lexicon(column("symbols"), counts, *others, spans),  # type: ignore[call-arg]
        arrays["totals"].astype(np.float64),
        arrays["open_sets"].astype(OPEN_SET),
        tuple(map(str, header["groups"])),
        arrays["group_counts"].astype(np.float64),
    )
    check_weighted(weighted, grammar)
    topics, decoder = None, under("decoder", arrays)
    usage = Usage(arrays["usage_forms"].tobytes().decode(), arrays["usage_counts"].astype(np.int64))
    check_usage(usage)
    leanings = Leanings(*(arrays[f"leanings.{name}"] for name in Leanings._fields))
    check_leanings(leanings, weighted)
    if header["topics"]:
        names, words, phrases = (list(map(str, texts)) for texts in header["topics"])
        no_documents = np.zeros((0, len(names)))
        topics = Topics(
            names, words, arrays["topic_words"], phrases, arrays["topic_phrases"], no_documents
        )
        check_topics(topics)
    return Learned(
        grammar,
        weighted,
        read_options_from_json(header["reading"]),
        frozenset(map(str, header["stop_words"])),
        Options(**check_options(header["options"])),
        bool(header["best_tree"]),
        topics,
        levels_from_arrays(decoder, weighted.indexed) if decoder else (),
        usage,
        leanings,
    )
