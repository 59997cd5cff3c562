"""What one symbol is, and how a short text is cut. `cutting` does the same to data in bulk."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property

import regex

from agdsl.corpus.symbols import scripts
from agdsl.corpus.symbols.escapes import ESCAPES, unescaped
from agdsl.corpus.symbols.languages import DOTLESS, elided_words
from agdsl.corpus.symbols.scripts import NON_JOINER, SILENT, ZERO_WIDTH_SPACE
from agdsl.errors import DataError, OptionError

PATTERN_SECONDS = 2.0  # What a pattern may spend on one item.

_WITHOUT_SILENT = re.compile(f"[{SILENT}]").sub
_WITHOUT_ACCENTS = re.compile("[\u0300-\u036f]").sub


class SlowPattern(DataError):
    def __init__(self, pattern: str | None, text: str) -> None:
        super().__init__(
            f"the pattern /{pattern}/ passed its limit of {PATTERN_SECONDS:g} seconds on"
            f" {text[:30]!r}; write it without nested repetition"
        )
        self.text = text


def normalise(text: str) -> str:
    """NFC, in which a zero-width space is a space and a silent character is nothing."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _WITHOUT_SILENT("", text).replace(ZERO_WIDTH_SPACE, " "))


def without_spaces(text: str) -> str:
    if text.isascii():
        return "".join(text.split())
    return normalise("".join(normalise(text).split()))


def lowered(text: str) -> str:
    """Lower case, in which the Turkish İ is an i."""
    return text.lower() if text.isascii() else normalise(text.lower().replace("i\u0307", "i"))


def plain_spelling(word: str) -> str:
    """In lower case, with straight apostrophes and no closing full stop."""
    return lowered(normalise(word)).replace("’", "'").removesuffix(".")


def unaccented(text: str) -> str:
    return text if text.isascii() else _WITHOUT_ACCENTS("", unicodedata.normalize("NFD", text))


def compiled(pattern: str) -> "regex.Pattern[str]":
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise OptionError(f"the pattern /{pattern}/ is faulty: {error}") from None


@dataclass(frozen=True)
class Tokenizer:
    kind: str = "chars"  # chars, ipa, phones or words
    pattern: str | None = None  # Each match is one symbol.
    lowercase: bool = False
    documents: bool = False  # Under `words`, a punctuation mark is a symbol of its own.
    letters: tuple[str, ...] = ()  # A language's own, each of which is one symbol.
    language: str | None = None
    keeps_stop_words: bool = field(default=False, compare=False)  # Some are symbols.

    @cached_property
    def spaced(self) -> bool:
        """Whether spaces part the symbols. If not, they are removed before anything else."""
        return self.kind in ("words", "phones")

    @cached_property
    def of_words(self) -> bool:
        return self.kind == "words"

    @cached_property
    def joiner(self) -> str:
        """What stands between symbols when people read them."""
        return " " * self.of_words

    def cut(self, text: str) -> list[str]:
        """The symbols of a text."""
        pieces = self.spell(text)
        return list(map(self.fold, pieces)) if self.lowercase or self.of_words else pieces

    @cached_property
    def cut_literal(self) -> Callable[[str], tuple[str, ...]]:
        """`cut`, remembered: a long list is compiled several times in a run."""
        return cache(lambda text: tuple(self.cut(text)))

    def spell(self, text: str) -> list[str]:
        """The same symbols, with their case."""
        if self.spaced:
            return [" ".join(words) for p in self.pieces(normalise(text)) if (words := p.split())]
        return self.pieces(without_spaces(text.replace(NON_JOINER, "")))

    def fold(self, spelling: str) -> str:
        """The symbol that a spelling stands for."""
        if self.documents:
            spelling = spelling.replace("’", "'")
        elif self.of_words and ESCAPES[" "] not in spelling:
            spelling = unescaped(spelling)  # A treebank's sentences are found spelled both ways.
        return self.lower(spelling) if self.lowercase else spelling

    def lower(self, text: str) -> str:
        return lowered(text.replace("I", "ı") if self.language in DOTLESS else text)

    def stop_key(self, word: str) -> str:
        """The form in which a word is looked for among the stop words."""
        return self.lower(word).replace("’", "'")

    @staticmethod
    def stop_symbol(word: str) -> str:
        """The symbol for a stop word that stays between other words. Grammars match on it."""
        return f"({word})"

    def is_stop_symbol(self, symbol: str) -> bool:
        return self.keeps_stop_words and len(symbol) > 2 and symbol[0] + symbol[-1] == "()"

    def shown(self, symbols: Iterable[str]) -> list[str]:
        """A vocabulary as people should see it."""
        return [symbol[1:-1] if self.is_stop_symbol(symbol) else symbol for symbol in symbols]

    def pieces(self, line: str) -> list[str]:
        """A clean line in pieces that join to give it: each a symbol, with any space after it."""
        if self.matcher is None:
            return self.plain_pieces(line)
        pieces, done = [], 0
        try:
            for match in self.matcher.finditer(line, timeout=PATTERN_SECONDS):
                if (piece := match[0]).strip():
                    start = match.start()
                    if done < start:
                        pieces += self.plain_pieces(line[done:start])
                    pieces.append(piece)
                    done = start + len(piece)
        except TimeoutError:
            raise SlowPattern(self.pattern, line) from None
        return pieces + self.plain_pieces(line[done:])

    @cached_property
    def matcher(self) -> "regex.Pattern[str] | None":
        """The token pattern, and then the letters that have several characters."""
        longer = [] if self.spaced else [letter for letter in self.letters if len(letter) > 1]
        own = compiled(self.pattern) if self.pattern else None
        if not longer:
            return own
        mark = scripts.IPA_MARK if self.kind == "ipa" else scripts.CHARACTER_MARK
        return compiled(f"(?:{self.pattern})|" * bool(own) + f"{scripts.any_of(longer)}{mark}*")

    @cached_property
    def joins(self) -> Callable[[str], object]:
        """Whether a text has a character that may share a symbol with its neighbour."""
        pattern = scripts.JOINS_IPA if self.kind == "ipa" else scripts.JOINS_CHARACTER
        return regex.compile(pattern).search

    @cached_property
    def plain_pieces(self) -> Callable[[str], list[str]]:
        """`pieces`, where there is no pattern. The text may have several lines."""
        if self.documents:
            token = scripts.document_token(self.letters, elided_words(self.language))
            return regex.compile(rf"(?:{token})\s*|\s+").findall
        if self.spaced:
            return re.compile(r"\S+\s*|\s+").findall
        if self.kind == "ipa":
            return regex.compile(scripts.IPA_SEGMENT).findall
        clusters, joins = regex.compile(scripts.CHARACTER).findall, self.joins
        return lambda text: clusters(text) if not text.isascii() and joins(text) else list(text)

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}
