"""A format 1 model cuts new text into the symbols of its own vocabulary."""

import pytest

from agdsl.corpus.reading import Reader, ReadOptions
from agdsl.store.migration import pattern_for
from tests.support.corpus import item_texts


@pytest.mark.parametrize(
    ("kind", "pattern", "text", "symbols"),
    [
        ("chars", None, "किताबों", "कि ता बों"),
        ("chars", r"\d+", "बों12", "बों 12"),
        ("ipa", None, "ba ⁿda ma55", "b aⁿ d a m a 5 5"),
        ("words", None, "İstanbul", "i\u0307stanbul"),
    ],
)
def test_new_text_has_no_unseen_symbol(kind, pattern, text, symbols):
    vocabulary = list(dict.fromkeys(symbols.split()))
    pattern = pattern_for({"tokens": kind, "token_pattern": pattern}, vocabulary)
    options = ReadOptions(tokens=kind, token_pattern=pattern, lowercase=True)
    (chunk,) = Reader(options, ("", *vocabulary), frozenset()).chunks([text])
    assert (item_texts(chunk), chunk.unseen) == ([symbols], ())
