import pytest

import agdsl
from agdsl.corpus.known.constraints import known_summary
from agdsl.errors import DataError
from tests.support.corpus import item_texts, read, written

OUTPUTS = {"Stem": 5, "Suffix": 6, "Kind[1]": 7}


@pytest.fixture
def hold(tmp_path):
    def hold(data, known, **options):
        return read(data, known=written(tmp_path, "known", known), **options).with_labels(OUTPUTS)

    return hold


def edges(corpus):
    """Free, uncrossed, cut or joined, before each symbol."""
    return "".join(".u|-"[edge] for edge in corpus.edges)


@pytest.mark.parametrize(
    "known",
    [
        "ab c",
        "abc\tab c",
        "abc ab c",
        "abc,ab c\r\n",
        "\nAB C\n",
        '"abc";"ab c"',
        "abc\tab c\ta note",
        "ab-c",
        "ab+c",
        "1 ab + c",
        "abc\tab @@c\t100",
        "abc\tab:ab_V c:+PL",
    ],
)
def test_plain_analyses_fix_every_edge(hold, known):
    corpus = hold(["abc", "x", "abc"], known, lowercase=True)
    assert edges(corpus) == ".-|" + "." + ".-|"
    assert corpus.known_place(1) is None


def test_a_line_that_spells_a_row_is_not_a_word_before_its_units(hold):
    assert edges(hold(["abab", "ab"], "ab a b")) == ".-||" + ".."


def test_spaces_are_cuts_if_a_word_list_has_lines_whole_and_none_in_parts(hold):
    corpus = hold(["ab"], "a b\ne x-y", input="wordlist")
    assert (item_texts(corpus)[0], edges(corpus)[:2]) == ("a b", ".|")


def test_other_items_join_the_data_without_rows(hold):
    corpus = hold(["ab"], "a b\n\nx yz\nx yz\n", input="wordlist")
    assert (item_texts(corpus), len(corpus.rows)) == (["a b", "x y z"], 1)
    assert corpus.place(1).endswith("known:3")


def test_labels_must_cover_their_units(hold):
    known = hold(["x", "a/bc"], "x\na\\/b/Kind[1]/Stem c/Suffix").items.known
    assert known.span_offsets.tolist() == [0, 0, 3]
    assert sorted(known.spans.tolist()) == [(5, 0, 3, 0), (6, 3, 4, 0), (7, 0, 3, 0)]


def test_jsonl_requires_only_its_spans(hold):
    corpus = hold(["abc"], '{"symbols": ["ab", "c"], "spans": [["Suffix", 1, 2, 0.5]]}')
    assert (edges(corpus), corpus.items.known.spans.tolist()) == ("...", [(6, 2, 3, 1)])


def test_alternatives_require_what_they_share(hold):
    assert edges(hold(["abcd"], "abcd\ta b cd, a bcd", input="wordlist")) == ".|.-"


@pytest.mark.parametrize(
    "known", ["a_b\u200cc d", "a_b\u200cc/Stem d/Suffix", "a_b\u200cc-d", "a_b\u200cc d \u200c"]
)
def test_a_word_keeps_its_non_joiner(hold, known):
    assert edges(hold(["a bc d", "a b\u200cc d"], known, tokens="words")) == "..." + ".-|"


def test_words_and_documents(hold):
    names = hold(["Li, Bo Wu"], "Li/Stem , Bo_Wu/Suffix", tokens="words", token_pattern=",")
    assert edges(names) == ".||-"
    documents = hold(
        ["The big cat, dog"], "The big_cat/Stem , dog", input="documents", tokens="words"
    )
    assert (edges(documents), documents.items.known.spans.tolist()) == (".-u", [(5, 0, 2, 0)])


def test_requirements_follow_their_items(hold):
    corpus = hold(["x", "ab", "cd"], "a/Stem b\ncd/Suffix")
    for smaller in (corpus.without([0, 1]), corpus.without([0, 1]).with_labels(OUTPUTS)):
        assert smaller.items.known.spans.tolist() == [(6, 0, 2, 0)]
        assert smaller.known_place(0).endswith("known:2")
    longer = hold(["ef"], "ef/Kind[1]", earlier=corpus)
    assert longer.items.known.spans["symbol"].tolist() == [5, 6, 7]
    assert longer.items.known.span_offsets.tolist() == [0, 0, 1, 2, 3]


@pytest.mark.parametrize(
    ("known", "options", "message"),
    [
        ("x\ny\nab/Stm c", {}, "known:3: 'Stm' is not an output.*nearest are Stem"),
        ("ab/stem c/suffix", {}, "known:1: 'stem' is not an output"),
        ("ab c\na bc", {}, "known:2: this analysis contradicts line 1"),
        ("ab c", {"token_pattern": "bc"}, "known:1: this analysis cuts 'bc', which is one symbol"),
        ("word\tmorphs\nabc\tab c", {}, "known:1: .*header"),
        ('{"symbols": ["a"], "spans": [["Stem", 0, 2]]}', {}, "known:1: a span is"),
        ('{"symbols": ["a","b","c"], "spans": [["A", 0, 2], ["B", 1, 3]]}', {}, "cross"),
        ("a, b c.", {"input": "text"}, "known:1: for running text, list one word"),
        ("a\ta\nab c\tabc", {}, "known:2: .*the units come before the word"),
        ("x-yz\nu-v", {}, "known:1: 'x-yz' matches no item"),
        ("x*y z", {}, "known:1: 'x.y z' matches no item"),
        ("\n", {}, "no analyses"),
    ],
)
def test_faults_name_their_line(hold, known, options, message):
    with pytest.raises(DataError, match=message):
        hold(["a bc"], known, **options)


@pytest.mark.parametrize(
    ("body", "known", "expected"),
    [
        ("Slot+", "abc/Kind", "..."),
        ("Slot+", "ab/Kind c/Kind/Slot", "..|"),
        ("Slot+", "abc/Kind/Slot", ".--"),
        (".+ Slot?", "abc/Kind", "..."),
        (".+ Slot?", "abc/Kind\nx/Kind y/Kind/Slot", ".--.|"),  # So `abc` has no slot.
    ],
)
def test_an_outer_label_leaves_the_inner_edges_free(tmp_path, body, known, expected):
    grammar = agdsl.loads(f"output Kind, Slot\nKind -> {body}\nSlot -> .+")
    model = agdsl.fit(
        grammar,
        ["abc"],
        known=written(tmp_path, "known", known),
        sweeps=2,
        chains=1,
        out=tmp_path / "run",
    )
    assert edges(model.setup.corpus) == expected
    assert edges(agdsl.load_model(tmp_path / "run").setup.corpus) == expected


def test_a_known_kind_still_has_its_slots(tmp_path):
    grammar = agdsl.loads(
        "tokens words\nindex k = 1..9\noutput Kind, Slot\n"
        "Name -> Kind[k]\nKind[k] -> Slot Slot\nSlot -> ."
    )
    model = agdsl.fit(grammar, ["Li Bo"], known=written(tmp_path, "k", "Li_Bo/Kind[7]"), sweeps=20)
    assert model.analyses.lines("labelled") == ["Li/Kind[7]/Slot Bo/Kind[7]/Slot"]


def test_a_mark_that_the_data_has_is_a_letter(hold):
    assert edges(hold(["a-b", "c+d"], "a-b\nc+ d")) == ".--" + ".-|"
    assert edges(hold(["a-b", "cd", "ef"], "a-b\ta-b\ncd\tc-d\nef\te-f")) == ".--" + ".|" * 2


def test_the_summary_counts_what_matched(hold):
    corpus = hold(["ab", "cd", "ab"], "a b\nx y\nc d")
    assert known_summary(corpus) == (
        "Known analyses: 2 matched the data, and 1 more joined it for training."
    )


def test_a_templates_label_may_hold_slashes(tmp_path):
    corpus = read(["ab"], known=written(tmp_path, "known", "ab/Run</[ab]/,3>/Two</a/,/b/>/Stem"))
    assert set(corpus.known_labels) == {"Run</[ab]/,3>", "Two</a/,/b/>", "Stem"}
