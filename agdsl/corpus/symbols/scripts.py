"""What the world's scripts take for one symbol, and for one word."""

from collections.abc import Collection, Iterable

import regex

# Invisible characters that say how to print a text, and are no part of a symbol: the soft hyphen,
# the word joiner, the byte-order mark and the marks of direction.
SILENT = "\xad\u2060\ufeff\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
NON_JOINER = "\u200c"  # Part of a word's spelling, but not of a letter.
ZERO_WIDTH_SPACE = "\u200b"

# From Devanagari to Sinhala a vowel sign is a letter, at which a morph can start. Only the nukta
# and the virama belong to the letter before them.
_INDIC = r"[\u0900-\u0dff]"
_OF_INDIC_LETTER = r"[\p{ccc=7}\p{ccc=9}\u200d]"
CHARACTER = rf"{_INDIC}{_OF_INDIC_LETTER}*|\X"
CHARACTER_MARK = rf"(?:{_OF_INDIC_LETTER}|(?!{_INDIC})\p{{M}})"
# Only these can share a character with a neighbour.
JOINS_CHARACTER = r"[^\p{GCB=Other}\p{GCB=Control}\p{GCB=CR}\p{GCB=LF}]|\p{M}"

# Stress marks and tones stand alone. Other modifiers belong to the segment before them, but for
# prenasalisation and preaspiration.
_TONE = "˥-˩0-9⁰¹²³⁴-⁹"
_VOWEL = r"[aeiouyæøœɐɑɒɔɘəɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏà-åè-ïò-öù-üāēīōūẽĩũ]"
_PREASPIRATION = rf"[ʰˀ](?<={_VOWEL}[\p{{M}}ː]{{0,4}}.)"
_BEFORE_CONSONANT = rf"(?:[ⁿᵐᵑᶬᶮᶯᶰ]|{_PREASPIRATION})(?!{_VOWEL})[\p{{Ll}}\p{{Lo}}]"
IPA_MARK = rf"(?:(?![ˈˌ]|{_BEFORE_CONSONANT})[\p{{Lm}}\p{{M}}˞˔˕˖˗˭])"
IPA_SEGMENT = (
    rf"[ˈˌ\n]|[{_TONE}]+(?:⁻[{_TONE}]+)*"
    rf"|(?:{_BEFORE_CONSONANT}|{IPA_MARK}*[^ˈˌ\n{_TONE}])"
    rf"(?:[\u0361\u035c]\p{{M}}*\p{{L}}|{IPA_MARK})*|."
)
JOINS_IPA = rf"[\p{{Lm}}\p{{M}}˞˔˕˖˗˭{_TONE}]"

# Without the punctuation that follows it in a sentence.
_PATH = r"[!#-;=?-~]*[A-Za-z0-9/=#_-]"
_URL = rf"(?:[Hh]ttps?://|ftp://|www\.){_PATH}"
_HOST = r"@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+"
_EMAIL = rf"[A-Za-z0-9][\w.+-]{{0,63}}+{_HOST}"
ADDRESS = rf"{_URL}|{_EMAIL}"

# Runs far longer than a word, in the scripts that are written without spaces.
UNSEGMENTED = (
    r"[\p{Han}\p{Hiragana}][\p{Han}\p{Hiragana}\p{Katakana}ー]{4,}"
    r"|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{25,}"
)


def any_of(letters: Iterable[str]) -> str:
    """A pattern for the longest of some letters, in either case."""
    longest_first = sorted(letters, key=len, reverse=True)
    return f"(?i:{'|'.join(map(regex.escape, longest_first))})"


def text_word(letters: Iterable[str] = ()) -> str:
    """A word of running text: letters, marks and inner apostrophes."""
    own = _beyond_alphabet(letters)
    return rf"(?:{own}\p{{L}})(?:{own}[\p{{L}}\p{{M}}]++|['’\u200c\u200d{SILENT}](?=\p{{L}}))*+"


def document_token(letters: Iterable[str] = (), elided: Collection[str] = ()) -> str:
    """A word of a document, an address or a punctuation mark. An elided word stands alone."""
    first = any_of(elided).replace("'", "['’]") + r"(?=\w)|" if elided else ""
    own = _beyond_alphabet(letters)
    run = rf"(?:{own}\w)++" if own else r"\w++"
    return (
        rf"{run}(?=\s|,\s)"  # Most words, and so tried first.
        rf"|{first}{ADDRESS}"
        r"|(?:\p{L}\.){2,}(?!\w)"  # U.S.
        r"|[A-Za-z](?:\+\+|#)(?!\w)|[A-Z]+&[A-Z]+(?!\w)"  # C++, AT&T
        rf"|{run}(?:['’\-‐‑]{run}|(?<=\d)[.,:]\d\w*)*"  # don't, e-mail, 3.5, 14:30
        r"|(?=\S)\X"
    )


def _beyond_alphabet(letters: Iterable[str]) -> str:
    """An alternative for the letters that Unicode does not take for letters, such as `'`."""
    others = [letter for letter in letters if not letter.isalpha()]
    return f"{any_of(others)}|" if others else ""
