"""The dictionaries of other programs, each with a layout of its own."""

import json
import re
from collections import Counter
from statistics import median

from agdsl.errors import DataError
from agdsl.formats import markup_of
from agdsl.model.dictionary.formats.file import (
    DictionaryFile,
    Entry,
    unquoted,
)
from agdsl.options import dictionary_entries

# JSON: a list of words, or an object from words to their counts.


def is_json(file: DictionaryFile) -> bool:
    return markup_of(file.sample) is not None  # Other markup has been refused.


def read_json(file: DictionaryFile) -> list[Entry]:
    try:
        value = json.loads("\n".join(file.lines.values()))
        return [Entry(*entry) for entry in dictionary_entries(value)]
    except (ValueError, TypeError, RecursionError) as error:
        raise DataError(
            f"{file.name}: this is JSON, but not one list of words or one object from words to"
            f" their counts ({error})"
        ) from None


# Hunspell's .dic: the number of lines, and then `walk/DGS`.

_HUNSPELL = re.compile(r"(?P<word>(?:\\/|[^/\t]|^/)+?)(?:/\S*)?(?:\t.*| +\w\w:.*)?")


def is_hunspell(file: DictionaryFile) -> bool:
    first, *others = file.sample
    if not (first.isdecimal() and others) or file.mostly(map(str.isdecimal, others)):
        return False
    return first == str(len(file.lines) - 1) or any(re.search(r"[^\W\d]/\w", x) for x in others)


def read_hunspell(file: DictionaryFile) -> list[Entry]:
    _, *words = file.matches(_HUNSPELL, "a word and its flags").values()
    return [Entry(match["word"].replace("\\/", "/")) for match in words]


# CC-CEDICT: `傳統 传统 [chuan2 tong3] /tradition/`.

_CEDICT = re.compile(r"(\S+) (\S+) \[[^\]]*\] .*/")


def is_cedict(file: DictionaryFile) -> bool:
    return file.mostly(map(_CEDICT.fullmatch, file.sample))


def read_cedict(file: DictionaryFile) -> list[Entry]:
    matches = file.matches(_CEDICT, "two spellings, a reading and glosses").values()
    return [Entry(text) for match in matches for text in dict.fromkeys(match.groups())]


# MeCab's and Sudachi's CSV: the word, two context ids and a cost, which is no count.

_MECAB = re.compile(r'("(?:[^"]|"")*"|[^,]*),(?:-?\d*,){3}.*')


def is_mecab(file: DictionaryFile) -> bool:
    return file.mostly(map(_MECAB.fullmatch, file.sample))


def read_mecab(file: DictionaryFile) -> list[Entry]:
    matches = file.matches(_MECAB, "a word, two context ids, a cost and features").values()
    return [Entry(unquoted(match[1])) for match in matches]


# HanLP's: a word, then each of its tags with a count.

_HANLP = re.compile(r"(?P<word>\S+)(?P<uses>(?: [a-z]{1,4}[0-9]? [0-9]{1,20})+)")


def is_hanlp(file: DictionaryFile) -> bool:
    return file.mostly(_HANLP.fullmatch(line) and not line.isascii() for line in file.sample)


def read_hanlp(file: DictionaryFile) -> list[Entry]:
    matches = file.matches(_HANLP, "a word, then tags with their counts").values()
    return [Entry(m["word"], sum(map(float, m["uses"].split()[1::2]))) for m in matches]


# ICU's lists: a word, a tab and a cost from 0 to 255. The commonest word costs the least.

_ICU = re.compile(r"([^\t]+)\t([0-9]{1,3})")
_FEWEST_COSTS, _LEAST_COST, _USUAL_COST = 5, 20, 90


def credits_icu(file: DictionaryFile) -> bool:
    return bool(re.search(r"Unicode, Inc|International Business Machines|\bICU\b", file.comments))


def is_icu(file: DictionaryFile) -> bool:
    """Without its notice, it shows by its numbers: counts would have many small ones."""
    costs = [int(match[2]) for line in file.sample if (match := _ICU.fullmatch(line))]
    if len(costs) < len(file.sample) or max(costs) > 255:
        return False
    are_high = min(costs) >= _LEAST_COST and median(costs) >= _USUAL_COST
    return credits_icu(file) or (are_high and len(set(costs)) >= _FEWEST_COSTS)


def read_icu(file: DictionaryFile) -> list[Entry]:
    """The counts follow from the ranks, by Zipf's law."""
    matches = file.matches(_ICU, "a word, a tab and a cost").values()
    ranks, rank = {}, 0
    for cost, words in sorted(Counter(int(match[2]) for match in matches).items()):
        ranks[cost] = rank = rank + words
    return [Entry(match[1], len(matches) / ranks[int(match[2])]) for match in matches]
