"""Which tokens reach the model, and as which symbols."""

import numpy as np
import regex
from numpy.typing import NDArray

from agdsl.corpus.dictionary_rules import match_key
from agdsl.corpus.items import GAP
from agdsl.corpus.ragged import first_of_parts
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.symbols.characters import CODE_POINTS, NEWLINE, text_of
from agdsl.corpus.symbols.scripts import ADDRESS
from agdsl.corpus.symbols.tokens import lowered

# A token's code is its symbol, or says why it has none.
NO_TOKEN = -1
PUNCTUATION, LINK, RARE, STOP = -2, -3, -4, -5
INNER_STOP = -6  # Less its symbol, for a stop word that stays if it lies between other words.

_DROPPED = {STOP: "stop word", RARE: "rare word", PUNCTUATION: "punctuation mark", LINK: "link"}
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 100_000, 40
_HAS_WORD_CHARACTER = regex.compile(r"[\p{L}\p{N}]").search
_IS_ADDRESS = regex.compile(ADDRESS).fullmatch


class Vocabulary:
    """The symbols that a model has, ready for looking up."""

    def __init__(
        self,
        symbols: tuple[str, ...],
        options: ReadOptions,
        stop_words: frozenset[str],
        takes_new: bool,
    ) -> None:
        """Unless it `takes_new`, a symbol that it lacks is as a rare one."""
        self.takes_new = takes_new
        self.symbols, self.options, self.stop_words = symbols, options, stop_words
        self.tokenizer = options.tokenizer
        self.numbers = {symbol: number for number, symbol in enumerate(symbols)}
        for symbol in symbols if options.lowercase else ():
            if "\u0307" in symbol:  # Format 1 lowered İ to i and a dot.
                self.numbers.setdefault(lowered(symbol), self.numbers[symbol])
        self.spellings = {match_key(s, self.tokenizer): s for s in options.rules.spellings}
        # The code of each character as a token, or 0 until it is looked up.
        self.of_characters = np.zeros(CODE_POINTS, np.int32)
        self.of_characters[NEWLINE] = NO_TOKEN
        self.remembered: dict[str, int] = {}  # The codes of pieces, where they are no new symbol.
        self.drops = bool(stop_words) or self.tokenizer.documents

    def not_a_word(self, form: str) -> int | None:
        """Why a token of a document is no word. What the token pattern asks for is one."""
        pattern = self.options.token_pattern
        if form.isalnum() or (pattern and regex.fullmatch(pattern, form)):
            return None
        if not _HAS_WORD_CHARACTER(form):
            return PUNCTUATION
        return LINK if _IS_ADDRESS(form) else None


class Codes(dict[str, int]):
    """The code of each spelling in one reading. Symbols that are new follow the vocabulary's."""

    __slots__ = ("_vocabulary", "keeps_capitals", "of_characters", "unseen")

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.of_characters = vocabulary.of_characters
        self.unseen: dict[str, int] = {}
        self.keeps_capitals = vocabulary.options.keeps_capitals

    def __missing__(self, piece: str) -> int:
        vocabulary = self._vocabulary
        code = vocabulary.remembered.get(piece)
        if code is None:
            spelling = " ".join(piece.split())
            code = self._code(spelling) if spelling else NO_TOKEN
            lasting = INNER_STOP - len(vocabulary.symbols) < code < len(vocabulary.symbols)
            if lasting and len(piece) <= _LONGEST_REMEMBERED:
                if len(vocabulary.remembered) >= _MOST_REMEMBERED:
                    vocabulary.remembered.clear()
                vocabulary.remembered[piece] = code
        self[piece] = code
        return code

    def unfolded(self, spelling: str) -> int:
        """The code of a word that keeps its case."""
        return self._code(spelling, folds=False)

    def _code(self, spelling: str, folds: bool = True) -> int:
        vocabulary = self._vocabulary
        tokenizer = vocabulary.tokenizer
        name, stop = tokenizer.fold(spelling) if folds else spelling, False
        if vocabulary.spellings:
            name = vocabulary.spellings.get(match_key(name, tokenizer), name)
        if vocabulary.drops:
            if stop := tokenizer.stop_key(name) in vocabulary.stop_words:
                if not vocabulary.options.inner_stop_words:
                    return STOP
                name = tokenizer.stop_symbol(name)
            elif tokenizer.documents and (code := vocabulary.not_a_word(name)):
                return code
        # A format 1 model may know `-LRB-` as it is spelled.
        spelled = None if stop or self.keeps_capitals else vocabulary.numbers.get(spelling)
        number = vocabulary.numbers.get(name, spelled)
        if number is None:
            if not vocabulary.takes_new:
                return STOP if stop else RARE if tokenizer.documents else GAP
            number = self.unseen.setdefault(name, len(vocabulary.symbols) + len(self.unseen))
        return INNER_STOP - number if stop else number

    def fill_in(self, found: NDArray[np.int32], points: NDArray[np.intp]) -> None:
        """Look up the characters that the table lacks. It keeps the codes that cannot change."""
        places = (found == 0).nonzero()[0]
        characters = text_of(points[places])
        for character in dict.fromkeys(characters):
            if 0 < (code := self[character]) < len(self._vocabulary.symbols):
                self.of_characters[ord(character)] = code
        found[places] = np.fromiter(map(self.__getitem__, characters), np.int32, len(places))


def without_rare(
    codes: NDArray[np.int32], counted: NDArray[np.bool_], old: int, least: int, documents: bool
) -> NDArray[np.int32]:
    """The codes, less the symbols from `old` on that the `counted` tokens have too seldom."""
    inner = codes <= INNER_STOP
    symbols = np.where(inner, INNER_STOP - codes, codes).clip(0)
    counts = np.bincount(symbols[counted], minlength=symbols.max(initial=0) + 1)
    rare = (symbols >= old) & (counts < least)[symbols]
    return np.where(rare, np.where(inner, STOP, RARE if documents else GAP), codes).astype(np.int32)


def with_inner_stop_words(
    codes: NDArray[np.int32], offsets: NDArray[np.int64], longest: int
) -> NDArray[np.int32]:
    """Runs of stop words, up to `longest`, become symbols if they lie between words of a piece."""
    inner, outer = codes <= INNER_STOP, np.append(codes >= 0, False)  # Also what index -1 finds.
    starts = np.flatnonzero(inner & ~np.append(False, inner[:-1]))
    ends = np.flatnonzero(inner & ~np.append(inner[1:], False)) + 1
    piece = np.append(np.cumsum(first_of_parts(offsets)), -1)
    wanted = (ends - starts <= longest) & outer[starts - 1] & outer[ends]
    wanted &= piece[starts - 1] == piece[ends]
    codes = codes.copy()
    codes[inner] = np.where(np.repeat(wanted, ends - starts), INNER_STOP - codes[inner], STOP)
    return codes


def in_order_of_use(
    codes: NDArray[np.int32], used: NDArray[np.int32], old: int, unseen: list[str]
) -> tuple[NDArray[np.int32], tuple[str, ...]]:
    """The `used` codes again, with the new symbols that they have numbered as `codes` meet them."""
    size = old + len(unseen)
    symbols = np.where(codes <= INNER_STOP, INNER_STOP - codes, codes).clip(0)
    first = np.full(size, len(codes))
    np.minimum.at(first, symbols, np.arange(len(codes)))
    new = old + np.flatnonzero(np.bincount(used, minlength=size)[old:])
    new = new[np.argsort(first[new])]
    numbers = np.arange(size, dtype=np.int32)
    numbers[new] = old + np.arange(len(new))
    return numbers[used], tuple(unseen[symbol - old] for symbol in new.tolist())


def count_dropped(codes: NDArray[np.int32]) -> dict[str, int]:
    counts = np.bincount(-codes[codes < 0], minlength=-INNER_STOP).tolist()
    return {name: counts[-code] for code, name in _DROPPED.items() if counts[-code]}
