import unicodedata

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from agdsl.corpus.symbols import tokens
from agdsl.corpus.symbols.tokens import Tokenizer
from agdsl.errors import DataError

DOCUMENTS = Tokenizer("words", None, True, True)
TRICKY = "ab1 \u3000\xa0e\u0301\u0e47กำ中\u200d👩🇫🇷\u1100\u1161ʰːˈ˥\u0361"


@pytest.mark.parametrize(
    ("tokenizer", "text", "symbols"),
    [
        (Tokenizer(), "y u\xa0wa\u3000n\u200bt", "y u w a n t"),
        (Tokenizer(), "cafe\u0301 ก็", "c a f é ก็"),
        (Tokenizer("chars", r"\d+|[A-Za-z]+"), "2024年iPhone。", "2024 年 iPhone 。"),
        (Tokenizer("chars", r"(\d)*"), "a12", "a 12"),
        (Tokenizer("chars", lowercase=True), "ÉA", "é a"),
        (Tokenizer("ipa"), "ˈt͡ʃʰaːkʷ ẽ˥˩", "ˈ t͡ʃʰ aː kʷ ẽ ˥˩"),
        (Tokenizer("ipa"), "ⁿda", "ⁿd a"),
        (Tokenizer("ipa"), "ba ⁿda", "b a ⁿd a"),
        (Tokenizer("ipa"), "aᵐba aᵑɡa dⁿa aʰt tʰr", "a ᵐb a a ᵑɡ a dⁿ a a ʰt tʰ r"),
        (Tokenizer("ipa"), "ma⁵⁵ ma55 ma²¹⁴⁻³⁵", "m a ⁵⁵ m a 55 m a ²¹⁴⁻³⁵"),
        (Tokenizer(), "किताबों क़्या", "क ि त ा ब ो ं क\u093c् य ा"),
        (Tokenizer(), "அவனை কো", "அ வ ன ை ক ো"),
        (Tokenizer(), "ب\u200cه a\xadb\u200f", "ب ه a b"),
        (Tokenizer(letters=("ng", "ngw", "k'")), "Ngwang\u0303k'a", "Ngw a ng\u0303 k' a"),
        (Tokenizer("ipa", letters=("ts",)), "tsʰa", "tsʰ a"),
        (Tokenizer("words", lowercase=True), "İstanbul I\u0307stanbul", "istanbul istanbul"),
        (DOCUMENTS, "infor\xadmation C++ AT&T 14:30", "information c++ at&t 14:30"),
        (DOCUMENTS, "(https://t.co/Ab3x). a.b@c.org,", "( https://t.co/ab3x ) . a.b@c.org ,"),
        (Tokenizer("words"), " AA  R\tD ", "AA R D"),
        (Tokenizer("words", ","), "CRUZ,Ana M., Jr.", "CRUZ , Ana M. , Jr."),
        (Tokenizer("words", None, True, True), "U.S. won’t (3.5)!", "u.s. won't ( 3.5 ) !"),
    ],
)
def test_cutting(tokenizer, text, symbols):
    assert tokenizer.cut(text) == symbols.split()


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(TRICKY, max_size=12))
def test_spaces_leave_no_trace(text):
    spaceless = unicodedata.normalize("NFC", "".join(text.split()))
    assert Tokenizer().cut(text) == regex.findall(r"\X", spaceless)
    for tokenizer in (Tokenizer("ipa"), Tokenizer("chars", r"[a-z\d]+")):
        assert tokenizer.cut(text) == tokenizer.cut(spaceless)
        assert "".join(tokenizer.cut(text)) == spaceless


def test_a_runaway_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr(tokens, "PATTERN_SECONDS", 0.05)
    with pytest.raises(DataError, match="passed its limit"):
        Tokenizer("chars", r"(a|aa)+$").cut("a" * 80 + "b")
