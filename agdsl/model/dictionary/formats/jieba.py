"""jieba's layout: a word, then perhaps a count, then perhaps a tag."""

import re
from collections.abc import Callable
from typing import NamedTuple

import regex

from agdsl.language.files import literal_of
from agdsl.model.dictionary.formats.file import COUNT, DictionaryFile, Entry, unquoted
from agdsl.options import WHOLE

FEW = 0.05  # So few lines of a plain list may end in a number, as `Area 51` does.

_BLANK = re.compile(r"[ \t\u3000]")
_MISTYPED = r"！|-\d+"  # Taken for counts, so that they are refused and join no entry.
_PARTS = re.compile(
    rf'(?P<word>.+?)(?:{_BLANK.pattern}+(?P<count>{COUNT}|"{COUNT}"|{_MISTYPED}))?'
    rf"(?:(?P<before_tag>{_BLANK.pattern})+(?P<tag>[A-Za-z]\w{{0,19}}))?",
    re.ASCII,
)
_IS_SMALL_TAG = re.compile(r"[a-z]+|nr[12]").fullmatch
_IS_OWN_TAG = re.compile(
    r"[ncdmpqrtvx]|n[rstzx]|nrt|nrfg|vn|eng"
).fullmatch  # Its tagger's usual ones.
_IS_CAPITAL_TAG = re.compile(r"[A-Z]{2,}").fullmatch
_ENDS_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}]$").search
_HAS_HAN = regex.compile(r"\p{Han}").search


class Line(NamedTuple):
    word: str
    uses: str = ""  # Its count.
    tag: str = ""

    @property
    def is_sure(self) -> bool:
        """Whether it cannot be an entry as it stands."""
        is_closed = _ENDS_UNSPACED(self.word) or self.word.endswith('"')
        return self.uses in ("0", WHOLE) or bool((self.uses or self.tag) and is_closed)


def parts_of(text: str, is_tag: Callable[[str], object] = lambda _: False) -> Line:
    """A last word with no count before it may be a part of the entry, as in `ice cream`."""
    if not (_BLANK.search(text) and (match := _PARTS.fullmatch(text))):
        return Line(text)
    word, count, before_tag, tag = match.groups("")
    if count or before_tag == "\t":
        return Line(word, unquoted(count), tag)
    if _IS_SMALL_TAG(tag) and (_HAS_HAN(word) or word.endswith('"')):
        return Line(word, "", tag)
    return Line(word, "", tag) if tag and is_tag(tag) else Line(text)


class Signs(NamedTuple):
    is_sure: bool
    counted: float  # The share of the lines that have counts. Tags in capitals count as half.


def _is_tagged(file: DictionaryFile) -> bool:
    """In capitals, as `李小福 PER` is. But `卡拉 OK` is one entry."""
    return len(file.lines) > 1 and file.mostly(
        _HAS_HAN(text) and _IS_CAPITAL_TAG(parts_of(text, _IS_CAPITAL_TAG).tag)
        for text in file.sample
    )


def signs_of(file: DictionaryFile) -> Signs:
    if file.mostly(parts_of(text).uses for text in file.sample):
        return Signs(True, 1.0)
    lines = [parts_of(text) for text in file.lines.values() if _BLANK.search(text)]
    counts = sum(bool(line.uses) for line in lines)
    counted = max(counts / len(file.lines), _is_tagged(file) / 2)
    return Signs(any(line.is_sure for line in lines), counted)


def read_jieba(file: DictionaryFile) -> list[Entry]:
    is_chinese, is_tagged = any(map(_HAS_HAN, file.sample)), _is_tagged(file)

    def is_tag(word: str) -> bool:
        return bool(is_chinese and _IS_OWN_TAG(word)) or (is_tagged and word.isupper())

    lines = {number: parts_of(text, is_tag) for number, text in file.lines.items()}
    return file.entries({n: (literal_of(line.word), line.uses) for n, line in lines.items()})
