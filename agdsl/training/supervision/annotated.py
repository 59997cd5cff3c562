"""A run's data with its known analyses, and the levels of outputs that they call for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.compiler.front.load import with_outputs
from agdsl.corpus.known.file import (
    AnnotatedRows,
    KnownFile,
    annotated,
    held,
    item_key,
    items_of,
    read_known,
    row_texts,
)
from agdsl.corpus.known.levels import Levels
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.rows import RowBlock, Source, StoredRows, merged, row_blocks, source_name
from agdsl.model.levels import levels_of, with_morphs
from agdsl.options import Options, resolve_options


def with_annotations(
    grammar: ExpandedGrammar,
    data: Source,
    options: Options,
    reading: ReadOptions,
    wants_morphs: bool,
) -> tuple[Source, Options, Levels]:
    """The data with its known analyses, the options, and the levels that the outputs show.

    The grammar's morphs join its outputs if the run `wants_morphs`, or those have morphs.
    """
    if wants_morphs:
        options = _showing_morphs(grammar, options)
    if not options.known:
        return data, options, Levels()
    data = annotated(data, reading, grammar.labels is not None, _levels(grammar, options))
    if data.known.is_interlinear:
        options = _showing_morphs(grammar, options)
    return data, options, _levels(grammar, options)


def known_for(
    grammar: ExpandedGrammar, rows: StoredRows, given: Mapping[str, Any], reading: ReadOptions
) -> KnownFile:
    """The known analyses, read against all the rows, for a run that is set up with only some."""
    options = resolve_options(given, grammar.settings)
    if "morphs" in given or options.format == "interlinear":
        options = _showing_morphs(grammar, options)
    return read_known(rows, reading, grammar.labels is not None, _levels(grammar, options))


def without_held_out(
    grammar: ExpandedGrammar,
    rows: Source,
    training: Source,
    held_out: Source,
    given: Mapping[str, Any],
) -> Source:
    """The `training` rows as data for `fit`, with no known analysis of what only `held_out` has.

    `rows` are all the data's, in order, and `given` the options that `fit` is to get.
    """
    options = resolve_options(given, grammar.settings)
    if not options.known:
        return training
    reading = ReadOptions.of(options, grammar.input, grammar.tokens, grammar.token_pattern)
    known = known_for(grammar, held(rows, reading), given, reading)
    kept, withheld = (merged(row_blocks(part, reading)) for part in (training, held_out))
    unseen = _item_keys(withheld, reading) - _item_keys(kept, reading)
    analyses = [row for row in known.analyses.filled if item_key(row.text, reading) not in unseen]
    known = known._replace(analyses=known.analyses._replace(rows=analyses))
    return AnnotatedRows(source_name(training), kept, known)


def with_known_rows(
    sample: RowBlock, rows: StoredRows, known: KnownFile, reading: ReadOptions
) -> RowBlock:
    """The sample, and the first of the `rows` that has each known item which it lacks.

    So an analysis is cut into symbols as its row is, and is counted among those that matched.
    """
    lacking = {item_key(row.text, reading) for row in known.analyses.filled}
    lacking -= _item_keys(sample, reading)
    blocks = [sample]
    for block in rows.blocks():
        if not lacking:
            break
        chosen = []
        for number, text in enumerate(row_texts(block, reading)):
            if (key := item_key(text, reading)) in lacking:
                lacking.remove(key)
                chosen.append(number)
        columns: Any = ([column[n] for n in chosen] if column else () for column in block)
        blocks.append(RowBlock(*columns))
    return merged(blocks)


def _item_keys(block: RowBlock, reading: ReadOptions) -> set[str]:
    return {item_key(item, reading) for item in items_of(row_texts(block, reading), reading)}


def _showing_morphs(grammar: ExpandedGrammar, options: Options) -> Options:
    if options.spans or not options.morphs:
        return options
    spans = with_morphs(grammar, options.morphs)
    return replace(options, spans=spans, format=options.format or "interlinear")


def _levels(grammar: ExpandedGrammar, options: Options) -> Levels:
    shown = grammar
    if grammar.labels is None and options.spans:
        shown = with_outputs(grammar, options.spans)
    return levels_of(shown, grammar.outputs, options)
