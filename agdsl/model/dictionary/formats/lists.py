"""Lists with a word to a line, and spaces before or after any count or tag."""

import re

import regex

from agdsl.counts import NUMBER
from agdsl.language.files import literal_of
from agdsl.model.dictionary.formats.file import COUNT, DictionaryFile, Entry
from agdsl.model.dictionary.formats.tables import delimiter_of, may_be_phrases
from agdsl.options import WHOLE

# jieba's: a word, then perhaps a count, then perhaps a tag.

_TAG = r"[A-Za-z][A-Za-z_]{0,19}"
_JIEBA = re.compile(rf"(?P<word>.+?)(?: +(?P<count>{COUNT})(?: +(?P<tag>{_TAG}))?)?")
_ENDS_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}]$").search
_HAS_HAN = regex.compile(r"\p{Han}").search
_FEW = 0.05  # So few lines of a plain list may end in a number, as `Area 51` does.


def _jieba_row(line: str) -> tuple[str, str, str]:
    """The word, the count and the tag. Among Latin words, only what follows a count is a tag."""
    match = _JIEBA.fullmatch(line) if " " in line and not line.endswith('"') else None
    if match is None:
        return line, "", ""
    word, count, tag = match.groups("")
    head, _, last = word.rpartition(" ")
    if not count and re.fullmatch("[a-z]+", last) and (_HAS_HAN(head) or head.endswith('"')):
        return head.strip(), "", last
    return word, count, tag


def _jieba_signs(file: DictionaryFile) -> tuple[bool, float]:
    """Whether some line cannot be an entry as it stands; and the share of lines with counts."""
    if file.mostly(_jieba_row(line)[1] for line in file.sample):
        return True, 1.0
    rows = [_jieba_row(line) for line in file.lines.values() if " " in line]
    counts = sum(bool(count) for _, count, _ in rows)
    is_sure = any(
        count in ("0", WHOLE) or ((count or tag) and (_ENDS_UNSPACED(word) or word.endswith('"')))
        for word, count, tag in rows
    )
    return is_sure, counts / len(file.lines)


def is_jieba(file: DictionaryFile) -> bool:
    if delimiter_of(file):
        return False
    is_sure, counted = _jieba_signs(file)
    if is_counts_first(file):
        return counted > 0.5
    return is_sure or counted > _FEW


def read_jieba(file: DictionaryFile) -> list[Entry]:
    rows = {number: _jieba_row(line) for number, line in file.lines.items()}
    return file.entries({n: (literal_of(word), count) for n, (word, count, _) in rows.items()})


# What `uniq -c` prints: a count, then a word.

_COUNT_FIRST = re.compile(rf"({NUMBER}) +(.+)")


def is_counts_first(file: DictionaryFile) -> bool:
    return not delimiter_of(file) and file.mostly(map(_COUNT_FIRST.fullmatch, file.sample))


def read_counts_first(file: DictionaryFile) -> list[Entry]:
    matches = file.matches(_COUNT_FIRST, "a count and a word")
    return file.entries({n: (literal_of(match[2]), match[1]) for n, match in matches.items()})


# A plain list, as PyThaiNLP's are: each line is an entry.


def is_list(file: DictionaryFile) -> bool:
    if delimiter := delimiter_of(file):
        return may_be_phrases(file, delimiter)
    is_sure, counted = _jieba_signs(file)
    return not (is_sure or counted > 0.5 or is_counts_first(file))


def read_list(file: DictionaryFile) -> list[Entry]:
    return [Entry(literal_of(line)) for line in file.lines.values()]
