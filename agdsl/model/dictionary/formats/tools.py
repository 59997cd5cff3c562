"""The dictionaries of other programs, each with a layout of its own."""

import json
import re
from collections import Counter
from statistics import median

import regex

from agdsl.errors import DataError
from agdsl.formats import markup_of
from agdsl.model.dictionary.formats.file import (
    DictionaryFile,
    Entry,
    unquoted,
)
from agdsl.options import dictionary_entries

# JSON: a list of words, or an object from words to their counts or to a tokenizer's ids.

_FEWEST_DOUBTFUL, _FEWEST_IDS = 4, 20  # A few counts may well be 0, 1 and 2.


def is_json(file: DictionaryFile) -> bool:
    return markup_of(file.sample) is not None  # Other markup has been refused.


def read_json(file: DictionaryFile) -> list[Entry]:
    try:
        value = json.loads("\n".join(file.lines.values()))
        entries = [Entry(*entry) for entry in dictionary_entries(value)]
    except (ValueError, TypeError, RecursionError) as error:
        raise DataError(
            f"{file.name}: this is JSON, but not one list of words or one object from words to"
            f" their counts ({error})"
        ) from None
    numbers = {entry.uses for entry in entries}
    if len(entries) < _FEWEST_DOUBTFUL or numbers != set(range(len(entries))):
        return entries
    if len(entries) < _FEWEST_IDS:
        raise DataError(
            f"{file.name}: these numbers run from 0, so they may be a tokenizer's ids or counts;"
            " give the words as a list, or a word and its count on each line"
        )
    return [Entry(entry.text) for entry in entries]


# Hunspell's .dic: the number of lines, and then `walk/DGS`.

_HUNSPELL = re.compile(r"(?P<word>(?:\\/|[^/\t]|^/)+?)(?:/\S*)?(?:\t.*| +\w\w:.*)?")


def is_hunspell(file: DictionaryFile) -> bool:
    first, *others = file.sample
    first = first.partition("#")[0].strip()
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

_MECAB = re.compile(r'("(?:[^"]|"")*"|[^,]*),(?:(?:-?\d*|\*),){3}.*')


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


# Baidu LAC's: `春天/SEASON`, or several words as in `花/n 开/v`.

_LAC_WORD = regex.compile(r"(?=\S*\p{Han})\S+/[A-Za-z]+").fullmatch


def is_lac(file: DictionaryFile) -> bool:
    return file.mostly(all(map(_LAC_WORD, line.split())) for line in file.sample)


def read_lac(file: DictionaryFile) -> list[Entry]:
    words = (word for line in file.lines.values() for word in line.split())
    return [Entry(re.sub(r"(?<=.)/[A-Za-z]+$", "", word)) for word in words]


# Rime's: YAML down to `...`, and then a word, its keys and a weight, which is no count.


def is_rime(file: DictionaryFile) -> bool:
    return file.sample[0] == "---" and "..." in file.sample


def read_rime(file: DictionaryFile) -> list[Entry]:
    header, _, rows = "\n".join(file.lines.values()).partition("\n...\n")
    if re.search(r"columns:[\s\[-]*(?:code|weight|stem)", header):
        raise DataError(f"{file.name}: the words, `text`, must be the first of its columns")
    return [Entry(row.partition("\t")[0]) for row in rows.split("\n")]


# Morfessor's segmentation: `3 walk + ing`. Its morphs are the entries.

_MORFESSOR = re.compile(r"([0-9]{1,20}) (\S+(?: \+ \S+)*)")


def is_morfessor(file: DictionaryFile) -> bool:
    return file.mostly(map(_MORFESSOR.fullmatch, file.sample)) and any(
        " + " in line for line in file.sample
    )


def read_morfessor(file: DictionaryFile) -> list[Entry]:
    uses: Counter[str] = Counter()
    for match in file.matches(_MORFESSOR, "a count, then morphs with + between them").values():
        for morph in match[2].split(" + "):
            uses[re.sub("/(?:PRE|STM|SUF|ZZZ)$", "", morph)] += int(match[1])
    return [Entry(morph, float(count)) for morph, count in uses.items()]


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
