"""Lists of stop words, and which of them fits a text."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache

import regex

from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.rows import Row
from agdsl.corpus.symbols.function_words import function_words
from agdsl.corpus.symbols.languages import elided_words, languages
from agdsl.corpus.symbols.respelling import spellings
from agdsl.corpus.symbols.tokens import lowered, normalise
from agdsl.errors import DataError
from agdsl.language.library import STDLIB
from agdsl.text import name_of, read_text

_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 500, 200_000
_FEWEST_FOUND, _LEAST_COVERAGE = 8, 0.05
_RIVAL_COVERAGE, _BETTER_SPELLED = 0.1, 0.2
_WORD = regex.compile(r"[\p{L}\p{M}]+").findall
_OTHER_LAYOUTS = {
    "a JSON or Python list": re.compile(r"""[\[{(]\s*["']\w|["']\w+["']\s*[\]}):]|'\w+',"""),
    "Snowball's, with comments after |": re.compile(r"\|[^\S\n]*\w"),
    "YAML": re.compile(r"^ *- +\w", re.MULTILINE),
}


def read_stop_words(options: ReadOptions) -> frozenset[str]:
    tokenizer, choice = options.tokenizer, options.stop_words
    if choice == "none" or not (choice or tokenizer.documents):
        return frozenset()
    if isinstance(choice, tuple):
        words: Iterable[str] = map(normalise, choice)
    else:
        words = _words_in(choice) if choice else _words_of(options.language or "en")
    return frozenset(map(tokenizer.stop_key, [*words, *elided_words(options.language)]))


def stop_words_for(options: ReadOptions, rows: Sequence[Row]) -> frozenset[str]:
    """The list; and if that is the default one, the function words of these rows that it lacks."""
    listed = read_stop_words(options)
    if options.stop_words or not options.tokenizer.documents:
        return listed
    return listed | function_words(rows, options.tokenizer, listed)


def found_stop_words(options: ReadOptions, stop_words: frozenset[str]) -> list[str]:
    """Those that `stop_words_for` added to the list."""
    return [] if options.stop_words else sorted(stop_words - read_stop_words(options))


def with_language(options: ReadOptions, rows: Sequence[Row]) -> ReadOptions:
    """Unless the options settle it, the language whose stop words cover most of the documents."""
    if options.language or options.stop_words or not options.tokenizer.documents:
        return options
    sample = rows[:: max(1, len(rows) // _SAMPLE_ROWS)]
    share = _SAMPLE_CHARACTERS // max(1, len(sample))
    texts = (row[:share] if isinstance(row, str) else " ".join(row[:share]) for row in sample)
    counts = Counter(_WORD(lowered(normalise(" ".join(texts)))))

    found = {language: counts.keys() & _words_of(language) for language in ("en", *languages())}
    covered = {language: sum(counts[word] for word in found[language]) for language in found}
    # Many lists have the whole alphabet, and a few words are some language's by chance.
    telling = {
        language: sum(len(word) > 1 or not word.isascii() for word in found[language])
        for language in found
    }
    likely = ["en", *(language for language in found if telling[language] >= _FEWEST_FOUND)]
    commonest = max(likely, key=covered.__getitem__)
    if covered[commonest] <= _LEAST_COVERAGE * counts.total():
        return options
    # Bulgarian's long list covers more of a Ukrainian text than Ukrainian's, but it has no і.
    needed = _share_spelled(counts, commonest) + _BETTER_SPELLED
    rivals = [
        language
        for language in found
        if telling[language]
        and covered[language] > _RIVAL_COVERAGE * covered[commonest]
        and _share_spelled(counts, language) > needed
    ]
    return replace(options, language=max(rivals, key=covered.__getitem__, default=commonest))


def _share_spelled(words: Collection[str], language: str) -> float:
    """The share of the words that can be written in ASCII and the letters of a language's list."""
    letters = set("".join(_words_of(language)))
    lacking = {
        letter for letter in set("".join(words)) - letters if letter.islower() and letter > "z"
    }
    return sum(map(lacking.isdisjoint, words)) / len(words)


@cache
def _words_of(language: str) -> frozenset[str]:
    import stopwordsiso

    if language == "en":  # The library's list has such words as "computer" and "research".
        return _words_in("english")
    words = map(normalise, stopwordsiso.stopwords(language))
    return frozenset(spelling for word in words for spelling in spellings(word, language))


def _words_in(choice: str) -> frozenset[str]:
    try:
        text = read_text(STDLIB / "stop-words.txt" if choice == "english" else choice)
    except DataError as error:
        raise DataError(f"{error} (--stop-words takes english, none or a UTF-8 file)") from None
    text = re.sub("#.*", "", normalise(text))
    for layout, pattern in _OTHER_LAYOUTS.items():
        if match := pattern.search(text):
            line = text.count("\n", 0, match.start()) + 1
            raise DataError(
                f"{name_of(choice)}:{line}: the layout of this list is {layout}; give the stop"
                " words alone, parted by line ends, spaces or commas, with comments after #"
            )
    words = frozenset(word.strip('"') for word in re.split(r"[\s,;]+", text)) - {""}
    if not words:
        raise DataError(f"{name_of(choice)}: there is no word in it; for none, --stop-words none")
    return words
