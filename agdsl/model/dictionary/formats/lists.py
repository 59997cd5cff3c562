"""Lists with a word to a line, and spaces before or after any count or tag."""

import re

from agdsl.counts import NUMBER
from agdsl.language.files import literal_of
from agdsl.model.dictionary.formats.file import DictionaryFile, Entry
from agdsl.model.dictionary.formats.jieba import FEW, signs_of
from agdsl.model.dictionary.formats.tables import delimiter_of, may_be_phrases


def is_jieba(file: DictionaryFile) -> bool:
    if delimiter_of(file):
        return False
    is_sure, counted = signs_of(file)
    if is_counts_first(file):
        return counted > 0.5
    return is_sure or counted > FEW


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
    is_sure, counted = signs_of(file)
    return not (is_sure or counted > 0.5 or is_counts_first(file))


def read_list(file: DictionaryFile) -> list[Entry]:
    return [Entry(literal_of(line)) for line in file.lines.values()]
