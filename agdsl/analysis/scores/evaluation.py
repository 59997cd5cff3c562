"""Scoring analyses against gold, where either is a file, its lines or a model's result."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

from agdsl.analysis.analyses import Analyses, Analysis
from agdsl.analysis.scores.brackets import score_brackets
from agdsl.analysis.scores.measures import Scores
from agdsl.analysis.scores.metrics import score_files
from agdsl.analysis.scores.rows import analysed_file, trees_as_file
from agdsl.corpus.analysed import AnalysedFile, AnalysedRow, spelled
from agdsl.corpus.annotations.interlinear import is_interlinear, read_interlinear
from agdsl.corpus.annotations.notations import ANY_LABEL
from agdsl.corpus.annotations.table import parse_analyses
from agdsl.corpus.treebank import Treebank, holds_trees, parse_treebank
from agdsl.errors import DataError, OptionError
from agdsl.garbage import collector_paused
from agdsl.options import check_options, span_names
from agdsl.text import PathLike, name_of, read_lines

Analysed = PathLike | Iterable[str | Analysis]  # A file, its lines, or what a model returns.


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
) -> Scores:
    """The default metric is bpr for word lists, else segments. Only the `spans` are scored."""
    spans = check_options({"metric": metric, "tokens": tokens, "spans": spans}).get("spans")
    by_label = metric in ("roles", "clusters")
    words = tokens == "words" if tokens else by_label or None
    heads = "\t,; " if metric in (None, "bpr") else "\t"
    sides = _rows(predicted, "<predicted>", encoding), _rows(gold, "<gold>", encoding)
    if metric == "brackets" or (not (metric or spans) and all(_are_trees(r) for _, r in sides)):
        if spans:
            raise OptionError("--spans changes nothing, since --metric brackets scores every node")
        return score_brackets(*(_treebank(*side) for side in sides))
    (name, found), (gold_name, wanted) = (_opened(*side, words, spans) for side in sides)
    if isinstance(found, list):
        lines = [line.replace(separator, " ") for line in found] if separator else found
        found = parse_analyses(name, lines, _texts(gold_name, wanted), words, heads=heads)
    if isinstance(wanted, list):
        wanted = parse_analyses(gold_name, wanted, _texts(name, found), words, heads=heads)
    if isinstance(predicted, Analyses) and wanted.is_word_list and not found.is_word_list:
        found = analysed_file(predicted, by_word=True)._replace(name=name)
    if spans:
        found, wanted = _selected(found, wanted, span_names(spans))
    if by_label and not found.labelled:
        _require_bare_labels(found, wanted)
    is_word_list = found.is_word_list or wanted.is_word_list
    usual = "roles" if wanted.complete else "bpr" if is_word_list else "segments"
    return score_files(found, wanted, metric or usual)


def _rows(source: Analysed, name: str, encoding: str | None) -> tuple[str, Sequence[Any]]:
    if isinstance(source, str | os.PathLike):
        return name_of(source), read_lines(source, encoding)
    return name, source if isinstance(source, Analyses) else list(source)


def _lines(rows: Sequence[Any]) -> list[str]:
    return ["" if row is None else str(row).rstrip("\r\n") for row in rows]


def _are_trees(rows: Sequence[Any]) -> bool:
    return not (len(rows) and isinstance(rows[0], Analysis)) and holds_trees(_lines(rows))


def _treebank(name: str, rows: Sequence[Any]) -> Treebank:
    if not _are_trees(rows):
        raise DataError(f"{name}: --metric brackets needs trees, such as --format trees prints")
    return parse_treebank(_lines(rows), name, keep_repeats=True)


def _opened(
    name: str, rows: Sequence[Any], words: bool | None, spans: str | None
) -> tuple[str, AnalysedFile | list[str]]:
    """Its rows; or its lines, if their notation is still to be found."""
    if isinstance(rows, Analyses):
        return name, analysed_file(rows)._replace(name=name)
    if rows and all(isinstance(row, Analysis) for row in rows):
        found = [
            AnalysedRow.of_spans(number, row.symbols, row.spans, bool(words))
            for number, row in enumerate(rows, 1)
        ]
        return name, AnalysedFile(name, found, labelled=True, exact=True)
    lines = _lines(rows)
    if not holds_trees(lines):
        return name, lines
    if spans is None:
        raise DataError(f"{name}: these are trees; name the nonterminals to score with --spans")
    return name, trees_as_file(parse_treebank(lines, name), bool(words))


def _texts(name: str, side: AnalysedFile | list[str]) -> set[str]:
    """What the other side should spell. Of lines, that is whatever they may spell themselves."""
    if isinstance(side, AnalysedFile):
        return {row.text.lower() for row in side.rows}
    texts = {*side, *(ANY_LABEL.sub("", line) for line in side if "/" in line)}
    texts |= {re.sub(r"\\(.)|_", r"\1", text) for text in texts if "_" in text or "\\" in text}
    texts |= {re.split(r"[\t,; ]", line.strip(), maxsplit=1)[0] for line in side}
    if is_interlinear(side):
        texts |= {row.text for row in read_interlinear(name, side).rows}
    return {spelled(text).lower() for text in texts}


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
    for row in () if file.exact else file.rows:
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
