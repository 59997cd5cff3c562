"""Other tools' files that are recognised but not read. As plain text they would be misread."""

import csv
import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from agdsl.corpus.annotations.analysed import spelled
from agdsl.corpus.annotations.file import COMMENT, AnnotationFile, mostly
from agdsl.corpus.annotations.json_records import is_json
from agdsl.corpus.annotations.notations import notation_of
from agdsl.errors import DataError

_AS_LINES = "write one analysis to a line, as in 'she ask-ed her friend'"
_AS_WORDS = "write one sentence to a line, with a space between its words"
_AS_TIERS = r"export the text and its morphs as \t and \m tiers, as Toolbox has them"
_AS_OFFSETS = 'convert it to JSON lines such as {"text": "Ann Lee", "label": [[0, 3, "First"]]}'
_AS_COLUMNS = "keep only the column of the words and that of their labels"
_AS_PAIRS = "keep only the word and its analysis, as in 'walking<TAB>walk ing'"
_GLOSS = r"[123]?(?:SG|PL|PST|PRS|FUT|I?PFV|NOM|ACC|GEN|DAT|ERG|ABS|LOC|NEG|DEF|POSS|CAUS|PASS)"
_HAS_GLOSS = re.compile(rf"[a-z][-.=]{_GLOSS}\b|\b{_GLOSS}[-=][a-z]").search
_CHUNK = r"[BI]-(?:NP|VP|PP|ADJP|ADVP|SBAR|PRT)"  # In CoNLL's columns, these precede the labels.
_IS_COLUMN_NAME = re.compile(r"[^\W\d][\w .-]{0,30}|").fullmatch


class Refused(NamedTuple):
    description: str  # It completes "this is ...".
    fits: Callable[[AnnotationFile], bool]
    advice: str


def _opens_with(pattern: str) -> Callable[[AnnotationFile], bool]:
    return lambda file: any(re.match(pattern, line) for line in file.first[:1])


def _has_lines(pattern: str) -> Callable[[AnnotationFile], bool]:
    """Most of its lines match, and are not the data's own rows."""

    def fits(file: AnnotationFile) -> bool:
        lines = [line for line in file.first if not COMMENT.match(line)]
        if not mostly(re.match(pattern, line) for line in lines):
            return False
        return file.data.is_guess or not mostly(spelled(line) in file.data for line in lines)

    return fits


def _has_character_tags(file: AnnotationFile) -> bool:
    return len(file.first) > 3 and _has_lines(r"\S[ \t][BMESI]\s*$")(file)


def _has_bare_glosses(file: AnnotationFile) -> bool:
    """A line such as `bird-PL walk-PST` stands under one with as many morphs in each word."""

    def shape(line: str) -> list[int]:
        return [word.count("-") for word in line.split()]

    glossed = [
        _HAS_GLOSS(line)
        and not _HAS_GLOSS(above)
        and shape(line) == shape(above)
        and " " in line.strip()
        and spelled(line.replace("-", "")) not in file.data
        and spelled(line) not in file.data
        for above, line in pairwise(file.first)
    ]
    return not file.markup and 8 * sum(map(bool, glossed)) > len(file.first)


REFUSED = [
    Refused("CoNLL-U or CoNLL-X", _has_lines(r"\d+(?:[-.]\d+)?(?:\t[^\t]*){9}$"), _AS_COLUMNS),
    Refused("WebAnno's TSV", _opens_with(r"#FORMAT=WebAnno"), _AS_COLUMNS),
    Refused(
        "brat's standoff (.ann)",
        _has_lines(r"T\d+\t\S+ \d+ \d+|[RE]\d+\t\S+.*:T\d+|[AMN#]\d+\t\S+ [TER]\d+"),
        _AS_OFFSETS,
    ),
    Refused(
        "a CLDF table",
        _opens_with(r'(?=.*\bID\b)(?=.*[,\t;]"?(?:Language_ID|Primary_Text|Analyzed_Word)\b)'),
        _AS_PAIRS,
    ),
    Refused(
        "Label Studio's table",
        _opens_with(r'(?!\s*[\[{])(?=.*\bannotation_id\b).*[,\t]"?annotator\b'),
        "export it as JSON",
    ),
    Refused(
        "Python, and not JSON",
        _opens_with(r"""(?:\w+ *= *)?[\[\s]*(?:\{'\w+':|\(["'].*["'], *\{)|\w+ *= *\[\s*$"""),
        "write it with json.dump",
    ),
    Refused(
        "GermEval's table, with two columns of labels",
        _has_lines(rf"\d+\t[^\t]+(?!\t{_CHUNK}\t)(?:\t(?:O|[BI]-\S+)){{2}}\s*$"),
        _AS_COLUMNS,
    ),
    Refused("spaCy's .iob", _has_lines(r"(?:\S+\|(?:O|[BILU]-\S+)(?: |$))+$"), _AS_OFFSETS),
    Refused("Rasa's [text](label) markup", _has_lines(r".*\[[^\[\]]+\]\([^()]+\)"), _AS_OFFSETS),
    Refused("a column of characters with B, M, E and S", _has_character_tags, _AS_WORDS),
    Refused("MeCab's output", _has_lines(r"EOS$|\S+\t[^\t, ]+(?:,[^\t, ]*){5,}$"), _AS_WORDS),
    Refused(
        "text with / between its words", _has_lines(r"\S+(?:(?: / |/ )\S+){2,}\s*$"), _AS_WORDS
    ),
    Refused("glossed text with no tier markers", _has_bare_glosses, _AS_TIERS),
    Refused("text with XML tags", _has_lines(r"\s*<[^<>\s][^<>]*>\s*$|.*</[\w:.-]+>"), _AS_OFFSETS),
]


def refuse_other_formats(file: AnnotationFile) -> None:
    if is_json(file):
        return
    if file.markup and file.markup.kind not in ("json", "tiers"):
        is_glossed = any(tool in file.markup.description for tool in ("FLEx", "ELAN"))
        advice = _AS_COLUMNS if file.markup.kind == "conllu" else _AS_LINES
        raise _refusal(file, file.markup.description, _AS_TIERS if is_glossed else advice)
    for description, fits, advice in REFUSED:
        if fits(file):
            raise _refusal(file, description, advice)


def refuse_other_table(file: AnnotationFile) -> None:
    """One that is neither examples, nor words that come before their analyses."""
    lines = [line for line in file.first if not COMMENT.match(line)]
    for delimiter in "\t,;|":
        try:
            header, *rows = list(csv.reader(lines, delimiter=delimiter)) or [[]]
        except csv.Error:
            continue
        is_header = len(header) > 1 and all(map(_IS_COLUMN_NAME, header))
        if is_header and mostly(len(row) == len(header) for row in rows):
            if _holds_analyses(file, lines):
                return
            description = f"a table with the columns {', '.join(header[:10])}"
            raise _refusal(file, description, f"{_AS_PAIRS}, or a text and the fields in it")


def _holds_analyses(file: AnnotationFile, lines: list[str]) -> bool:
    notation = notation_of(file)
    rows = [notation.read(0, line) for line in lines]
    if notation.head:
        return any(rows)
    return any(row and row.text in file.data for row in rows)


def _refusal(file: AnnotationFile, description: str, advice: str) -> DataError:
    line = next(number for number, text in enumerate(file.lines, 1) if text.strip())
    return DataError(f"{file.place(line)}: this is {description}, which is not read; {advice}")
