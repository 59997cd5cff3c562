import pytest

from agdsl.errors import DataError, OptionError
from agdsl.formats import Format, markup_of, read_as

FORMATS = [
    Format("commas", lambda text: "," in text or text.isalpha(), lambda text: text.split(",")),
    Format("spaces", lambda text: " " in text or text.isalpha(), str.split),
]


def read(text, named=None):
    return read_as(FORMATS, text, "file", named, "--kind")


def test_a_file_is_read_in_the_formats_that_fit_if_they_agree():
    assert (read("a,b"), read("a b"), read("ab")) == (["a", "b"], ["a", "b"], ["ab"])
    with pytest.raises(DataError, match="as commas and as spaces; say which with --kind"):
        read("a,b c")
    with pytest.raises(DataError, match="none of the formats of --kind: commas, spaces"):
        read("a;b")


def test_a_named_format_settles_it():
    assert read("a,b c", "spaces") == ["a,b", "c"]
    with pytest.raises(OptionError, match="--kind takes one of commas, spaces, not 'tabs'"):
        read("a b", "tabs")


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ('<?xml version="1.0"?>\n<document>\n<interlinear-text guid="1">', "FLEx"),
        ('\n<ANNOTATION_DOCUMENT AUTHOR="">', "ELAN"),
        ('<lift version="0.13">', "LIFT"),
        ("<!DOCTYPE html>\n<html>", "HTML"),
        ("<words>\n<w>walk</w>\n</words>", "XML"),
        ("<words><w>walk</w></words>", "XML"),
        ('<doc id="1">\nSome text\n</doc>', "XML"),
        ("@UTF8\n@Begin", "CHAT"),
        ("# text = a\n1\ta\ta\tDET\t_\t_\t0\troot\t_\t_", "CoNLL-U"),
        ('{"walk": 3}', "JSON"),
        ('{\n  "walk": 3\n}', "JSON"),
        ('[\n  "walk",\n  "talk"\n]', "JSON"),
        ('[["Ann Lee", {"entities": []}]]', "JSON"),
        ("\\_sh v3.0\n\n\\ref 1\n\\tx taluka\nmikon\n\\mb talu -ka", "backslash tiers"),
    ],
)
def test_markup_is_named(text, description):
    assert description in markup_of(text.split("\n")).description


@pytest.mark.parametrize(
    "text",
    [
        "",
        "<unk> said so",
        "<s> a dog </s>",
        "<SPOKEN_NOISE>\n<SIL>",
        "<pad>\n<s>\n</s>",
        "[laughs] yes",
        "{x} is a set",
        "\\o/ yes\nno",
        "a\n<b>",
        "<b>Good</b> value\n<i>Bad</i>",
        '<img src="x">\nso',
        "<script>alert(1)</script>",
        "<!-- a --> b",
        "<s> <unk> barks </s>",
        '["Hi"] she said',
    ],
)
def test_text_that_opens_with_a_mark_is_text(text):
    assert markup_of(text.split("\n")) is None
