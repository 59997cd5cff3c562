"""What a dictionary lays down beyond its counts: which spellings are alike, and what must hold."""

import re
import unicodedata
from dataclasses import dataclass

from agdsl.corpus.symbols.tokens import Tokenizer, compiled

_WIDTH_FORMS = re.compile("[\uff01-\uffee]+")


@dataclass(frozen=True)
class DictionaryRules:
    """An entry is held as its symbols' `match_key`s, with any kept space between them."""

    spellings: tuple[str, ...] = ()  # The text's symbols are read as these, if their keys agree.
    outputs: tuple[str, ...] = ()  # Those that entries are units of. The first is the usual one.
    whole: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()
    cuts: tuple[int, ...] = ()  # After how many symbols each forbidden entry is cut.


def match_key(symbol: str, tokenizer: Tokenizer) -> str:
    """The same for a symbol in either width and, if it is a word among characters, in any case.

    The case of a single character may be its sound, as it is in a transcription.
    """
    key = _WIDTH_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), symbol)
    folded = tokenizer.lower(key)
    if folded == key or tokenizer.spaced or not tokenizer.pattern:
        return key
    return folded if compiled(tokenizer.pattern).fullmatch(key) else key
