"""Scoring one file against another."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product

from agdsl.analysis.analyses import Analysis
from agdsl.analysis.scores.measures import Scores
from agdsl.analysis.scores.metrics import pair_rows, score_pairs
from agdsl.corpus.analysed import AnalysedFile, parse_analyses
from agdsl.corpus.treebank import unescaped
from agdsl.errors import DataError
from agdsl.garbage import collector_paused
from agdsl.options import check_options, span_names
from agdsl.text import PathLike, name_of, read_lines

Analysed = PathLike | Iterable[str | Analysis]  # A file, its lines, or what a model returns.

_IS_TREE = re.compile(r"\([^\s()]+ .*\)").fullmatch
_TREE_PART = re.compile(r"\([^\s()]*|\)|[^\s()]+")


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
    """The default metric is bpr for word lists, else segments. Trees are cut at their `spans`."""
    spans = check_options({"metric": metric, "tokens": tokens, "spans": spans}).get("spans")
    sides = _read(predicted, "<predicted>", encoding), _read(gold, "<gold>", encoding)
    names, lines = (sides[0][0], sides[1][0]), [rows for _, rows in sides]
    if separator:
        lines[0] = [line.replace(separator, " ") for line in lines[0]]
    for side in range(2):
        if any(lines[side]) and all(_IS_TREE(line.strip()) for line in lines[side] if line):
            lines[side] = list(_trees_as_json(lines[side], spans, names[side]))

    @cache
    def parsed(side: int, words: bool, labelled: bool | None) -> AnalysedFile:
        return parse_analyses(names[side], lines[side], words, labelled)

    def holds(side: int, delimiter: str) -> bool:
        return any(delimiter in line for line in lines[side])

    if metric in ("roles", "clusters"):
        found, wanted = (parsed(side, tokens in ("words", None), None) for side in range(2))
        _require_labels(found, wanted)
        return score_pairs(pair_rows(found, wanted, metric), metric, *names)

    # `_` and `/` may delimit or be symbols: under the right reading, the files spell one text.
    joined = [tokens == "words"] + [True] * (tokens is None and (holds(0, "_") or holds(1, "_")))
    labellings = ([None, False, True] if holds(side, "/") else [None] for side in range(2))
    faults = []
    for words, labelled, gold_labelled in product(joined, *labellings):
        try:
            found, wanted = parsed(0, words, labelled), parsed(1, words, gold_labelled)
            chosen = metric or ("bpr" if found.is_word_list or wanted.is_word_list else "segments")
            return score_pairs(pair_rows(found, wanted, chosen), chosen, *names)
        except DataError as fault:
            faults.append(fault)
    raise max(faults, key=_line_reached)


def _read(source: Analysed, name: str, encoding: str | None) -> tuple[str, list[str]]:
    if isinstance(source, str | os.PathLike):
        return name_of(source), read_lines(source, encoding)
    return name, [
        json.dumps({"symbols": row.symbols, "spans": row.spans})
        if isinstance(row, Analysis)
        else str(row).rstrip("\r\n")
        for row in source
    ]


def _line_reached(fault: DataError) -> int:
    match = re.search(r":(\d+): ", str(fault))
    return int(match[1]) if match else sys.maxsize


def _trees_as_json(lines: list[str], wanted: str | None, name: str) -> Iterator[str]:
    if wanted is None:
        raise DataError(f"{name}: these are trees; name the nonterminals to score with --spans")
    labels = set(span_names(wanted))
    used = False
    for number, line in enumerate(lines, 1):
        symbols: list[str] = []
        spans: list[tuple[str, int, int]] = []
        opened: list[tuple[str, int]] = []
        parts = _TREE_PART.findall(line)
        for part in parts:
            if part.startswith("("):
                opened.append((part[1:], len(symbols)))
            elif part != ")":
                symbols.append(unescaped(part))
            elif opened:
                label, start = opened.pop()
                if labels & {label, re.split(r"[\[<]", label)[0]}:
                    spans.append((label, start, len(symbols)))
        if opened or line.count("(") < parts.count(")"):
            raise DataError(f"{name}:{number}: the brackets of this tree do not match")
        used |= bool(spans)
        yield json.dumps({"symbols": symbols, "spans": spans[::-1]})
    if not used:
        raise DataError(f"{name}: no tree has a node {wanted}")


def _require_labels(found: AnalysedFile, wanted: AnalysedFile) -> None:
    """A file of bare labels will do, but not analyses that have lost theirs."""
    units = [unit for row in found.rows for unit in row.units]
    gold_kinds = len({unit for row in wanted.rows for unit in row.units})
    like_text = len(units) > len(found.filled) and len(set(units)) > 2 * gold_kinds
    if like_text and not any(row.labelled for row in found.rows):
        raise DataError(
            f"{found.name}: these analyses have no labels; write them with --format labelled"
            " or jsonl"
        )
