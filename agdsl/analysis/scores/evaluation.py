"""Scoring analyses against gold, where either is a file, its lines or a model's result."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from agdsl.analysis.analyses import Analyses, Analysis
from agdsl.analysis.scores.brackets import score_brackets
from agdsl.analysis.scores.measures import Scores
from agdsl.analysis.scores.metrics import score_files
from agdsl.analysis.scores.rows import analysed_file
from agdsl.corpus.annotations.analysed import AnalysedFile, AnalysedRow
from agdsl.corpus.annotations.data import Data
from agdsl.corpus.annotations.file import AnnotationFile
from agdsl.corpus.annotations.notations import ANY_LABEL
from agdsl.corpus.annotations.table import is_interlinear, read_annotations, shows_its_format
from agdsl.corpus.annotations.trees import are_trees
from agdsl.corpus.sources.treebank import Treebank, parse_treebank
from agdsl.errors import DataError, OptionError
from agdsl.garbage import collector_paused
from agdsl.options import check_options, span_names
from agdsl.text import PathLike, name_of, read_lines

Analysed = PathLike | Iterable[str | Analysis]  # A file, its lines, or what a model returns.
Side = AnalysedFile | AnnotationFile  # Rows, or lines that are still to be read.


@collector_paused()
def evaluate(
    predicted: Analysed,
    gold: Analysed,
    metric: str | None = None,
    *,
    tokens: str | None = None,
    spans: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    predicted_format: str | None = None,
    gold_format: str | None = None,
    tiers: str | Mapping[str, str] | None = None,
) -> Scores:
    """The default metric is bpr for word lists, else segments. Only the `spans` are scored."""
    given = check_options({"metric": metric, "tokens": tokens, "spans": spans, "tiers": tiers})
    spans, by_label = given.get("spans"), metric in ("roles", "clusters")
    how = AnnotationFile(
        "",
        (),
        tiers=given.get("tiers"),
        tokens=tokens or ("words" if by_label else None),
        may_hold_classes=True,
        heads="\t,; " if metric in (None, "bpr") else "\t",
    )
    sides = (
        _opened(predicted, "predicted", predicted_format, encoding, how),
        _opened(gold, "gold", gold_format, encoding, how),
    )
    if metric == "brackets" or (not (metric or spans) and all(map(_are_trees, sides))):
        if spans:
            raise OptionError("--spans changes nothing, since --metric brackets scores every node")
        return score_brackets(*map(_treebank, sides))
    trees = next(filter(_are_trees, sides), None)
    if trees and spans is None:
        raise DataError(
            f"{trees.name}: these are trees; name the nonterminals to score with --spans"
        )
    if separator and isinstance(sides[0], AnnotationFile) and sides[0] is not trees:
        lines = [line.replace(separator, " ") for line in sides[0].lines]
        sides = replace(sides[0], lines=lines), sides[1]
    found, wanted = _read_both(*sides)
    if isinstance(predicted, Analyses) and wanted.is_word_list and not found.is_word_list:
        found = analysed_file(predicted, by_word=True)._replace(name=found.name)
    if spans:
        found, wanted = _selected(found, wanted, span_names(spans))
    if by_label and not found.labelled:
        _require_bare_labels(found, wanted)
    is_word_list = found.is_word_list or wanted.is_word_list
    usual = "roles" if wanted.complete else "bpr" if is_word_list else "segments"
    return score_files(found, wanted, metric or usual)


def _opened(
    source: Analysed, role: str, format: str | None, encoding: str | None, how: AnnotationFile
) -> Side:
    name = f"<{role}>"
    if isinstance(source, Analyses):
        return analysed_file(source)._replace(name=name)
    rows: Any
    if isinstance(source, str | os.PathLike):
        name, rows = name_of(source), read_lines(source, encoding)
    else:
        rows = list(source)
    if rows and all(isinstance(row, Analysis) for row in rows):
        found = [
            AnalysedRow.of_spans(number, row.symbols, row.spans, how.tokens == "words")
            for number, row in enumerate(rows, 1)
        ]
        return AnalysedFile(name, found, labelled=True, exact=True)
    lines = ["" if row is None else str(row).rstrip("\r\n") for row in rows]
    return replace(how, name=name, lines=lines, format=format, option=f"--{role}-format")


def _are_trees(side: Side) -> bool:
    return isinstance(side, AnnotationFile) and are_trees(side)


def _treebank(side: Side) -> Treebank:
    if not isinstance(side, AnnotationFile) or not are_trees(side):
        raise DataError(
            f"{side.name}: --metric brackets needs trees, such as --format trees prints"
        )
    return parse_treebank(side.lines, side.name, keep_repeats=True)


def _read_both(predicted: Side, gold: Side) -> tuple[AnalysedFile, AnalysedFile]:
    """Each is the other's data. So the one whose format is clear without any is read first."""
    if _is_clear(gold) and not _is_clear(predicted):
        wanted = _read(gold, predicted)
        return _read(predicted, wanted), wanted
    found = _read(predicted, gold)
    return found, _read(gold, found)


def _is_clear(side: Side) -> bool:
    return isinstance(side, AnalysedFile) or shows_its_format(side)


def _read(side: Side, other: Side) -> AnalysedFile:
    if isinstance(side, AnalysedFile):
        return side
    if isinstance(other, AnalysedFile):
        side.data = Data(lambda: (row.text for row in other.rows))
    else:
        side.data = Data(cache(partial(_possible_texts, other)), is_guess=True)
    return read_annotations(side)


def _possible_texts(file: AnnotationFile) -> set[str]:
    """Whatever these lines may spell."""
    lines = file.lines
    texts = {*lines, *(ANY_LABEL.sub("", line) for line in lines if "/" in line)}
    texts |= {re.sub(r"\\(.)|_", r"\1", text) for text in texts if "_" in text or "\\" in text}
    texts |= {re.split(r"[\t,; ]", line.strip(), maxsplit=1)[0] for line in lines}
    alone = replace(file)  # What is found out with no data must not be remembered.
    if is_interlinear(alone):
        texts |= {row.text for row in read_annotations(alone).rows}
    return texts


def _selected(
    found: AnalysedFile, wanted: AnalysedFile, names: Sequence[str]
) -> tuple[AnalysedFile, AnalysedFile]:
    """Each side cut at the named spans alone. Gold that has none of them stays as it is."""
    present = [
        dict.fromkeys(span[0] for row in file.rows for span in row.spans)
        for file in (found, wanted)
    ]

    def called(name: str, labels: Iterable[str]) -> set[str]:
        """A family's or a template's name stands for all its members."""
        return {label for label in labels if name in (label, re.split(r"[\[<]", label)[0])}

    offered = present[0] or present[1]
    for name in names:
        if not called(name, offered) and not (called(name, present[1]) and len(names) > 1):
            hint = f"its labels are {', '.join(list(offered)[:10])}"
            hint = hint if offered else "write it with --format jsonl, or leave out --spans"
            file = wanted if present[1] and not present[0] else found
            raise DataError(f"{file.name}: no span has the label {name} of --spans; {hint}")
    found, wanted = (
        _cut_at(file, {label for name in names for label in called(name, labels)})
        for file, labels in zip((found, wanted), present, strict=True)
    )
    return found, wanted


def _cut_at(file: AnalysedFile, labels: set[str]) -> AnalysedFile:
    if not labels:
        return file
    rows_of_units = [] if file.exact else file.rows
    for row in rows_of_units:
        # Each unit's innermost label is the last that is written after it.
        innermost = {start: label for label, start, _ in row.spans}
        for label, start, _ in row.spans:
            if label in labels and innermost[start] not in labels:
                raise DataError(
                    f"{file.name}:{row.line}: labelled units do not show where one {label} ends"
                    " and the next begins; write them with --format jsonl"
                )
    return file._replace(rows=[row.only(labels) for row in file.rows])


def _require_bare_labels(found: AnalysedFile, wanted: AnalysedFile) -> None:
    """A file of bare labels will do, but not analyses that have lost theirs."""
    units = [unit for row in found.rows for unit in row.units]
    gold_kinds = len({unit for row in wanted.rows for unit in row.units})
    if len(units) > len(found.filled) and len(set(units)) > 2 * gold_kinds:
        raise DataError(
            f"{found.name}: these analyses have no labels; write them with --format labelled"
            " or jsonl"
        )
