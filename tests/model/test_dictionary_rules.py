"""Entries with punctuation and spaces, in other widths and cases, kept whole and forbidden."""

import itertools
import json
import math
import pickle
import random
from pathlib import Path

import pytest

import agdsl
from agdsl.corpus.reading import ReadOptions, read_corpus
from agdsl.model.dictionary.matching import Matcher
from tests.support.cli import agc
from tests.support.runs import fit, sentences, write

CHINESE = Path(__file__).parents[2] / "docs/examples/chinese.txt"
LINES = CHINESE.read_text(encoding="utf-8").splitlines()
BRIEFLY = {"chains": 2, "sweeps": 8, "quiet": True}

# A dictionary's entry and its count, a row, and units that stand together in its analysis.
CASES = [
    ("A/B测试", None, "老师用Note 7X做A/B测试。", ["A/B测试", "。"]),
    ("星河Note 7X", None, "我们喜欢星河Note 7X。", ["星河Note 7X", "。"]),
    ("new york", None, "狐狸在New York。", ["New York"]),
    ("K歌", None, "我们去Ｋ歌。", ["Ｋ歌"]),
    ("Ｔ恤", 20, "我们喜欢t恤。", ["t恤"]),
    ("c++", None, "学生喜欢Ｃ＋＋。", ["Ｃ＋＋"]),
    ("ｶﾅ", None, "老师喜欢カナ。", ["カナ"]),
    ("蓝莓酥饼", None, "兔子喜欢蓝莓酥饼。", ["蓝莓酥饼"]),
    ("河边", 0, "狐狸去河边。", ["河", "边", "。"]),
    ("住在森林", "!", "狐狸住在森林里。", ["住在森林"]),
]
DICTIONARY = {entry: count for entry, count, _, _ in CASES}
ROWS = [row for _, _, row, _ in CASES]


@pytest.fixture(scope="module")
def model():
    return agdsl.fit("wordseg/text", LINES, **BRIEFLY)


def assert_followed(analyses):
    for (_, _, row, wanted), analysis in zip(CASES, analyses, strict=True):
        assert "|".join(["", *wanted, ""]) in "|".join(["", *analysis.units, ""])
        assert "".join(analysis.symbols) == row.replace(" ", "")


def test_a_trained_model_follows_them_and_keeps_them(model):
    assert_followed(model.parse(ROWS, dictionary=DICTIONARY))
    copy = pickle.loads(pickle.dumps(model.with_dictionary(DICTIONARY)))
    assert_followed(copy.parse([row])[0] for row in ROWS)
    assert "河边" in model.lexicon("Word")["yield"] and "河边" not in copy.lexicon("Word")["yield"]


@pytest.mark.parametrize("method", ["mh", "stream"])
def test_a_run_follows_them_and_so_does_all_that_comes_of_it(method, tmp_path):
    options = {"dictionary": DICTIONARY, "method": method, "out": tmp_path}
    run = agdsl.fit("wordseg/text", [*ROWS, *LINES], **options, **BRIEFLY)
    assert_followed(run.analyses[: len(ROWS)])
    assert not any("河边" in row.units for row in run.analyses)
    assert_followed(agdsl.resume(tmp_path).analyses[: len(ROWS)])
    assert_followed(agdsl.load_model(tmp_path / "model.npz").parse(ROWS))
    assert_followed(agdsl.fit("wordseg/text", ROWS, from_=tmp_path, **BRIEFLY).analyses)


def test_an_entry_with_a_space_is_one_unit_in_every_format(model):
    def printed(**options):
        return "".join(model.parse_text(["在New York。"], dictionary=["New York"], **options))

    assert printed() == "在 NewYork 。\n"
    assert printed(separator="|") == "在|New York|。\n"
    assert printed(format="labelled") == "在/Word NewYork/Word 。/Punctuation\n"
    assert '[1, 9, "Word"]' in printed(format="offsets")
    assert "在; New York" in printed(format="csv")


def test_a_forbidden_word_is_cut_into_the_parts_that_occur_elsewhere():
    rows = [*["catbird"] * 60, "catruns", "thebird", "bigcat", "birdsees"] * 2
    assert fit(rows).analyses[0].units == ["catbird"]
    assert fit(rows, dictionary={"catbird": 0}).analyses[0].units == ["cat", "bird"]
    units = fit(rows, dictionary={"catbird": 0, "cat": 0}).analyses[0].units
    assert len(units) == 3 and units[-1] == "bird"


def test_a_later_dictionary_overrules_an_earlier_one(model):
    first = model.with_dictionary({"河边": 0, "去河": math.inf})
    assert first.parse(["狐狸去河边"])[0].units[-2:] == ["去河", "边"]
    second = first.with_dictionary({"河边": 500, "去河": 0})
    assert second.parse(["狐狸去河边"])[0].units[-2:] == ["去", "河边"]


def test_a_known_row_stays_as_it_was_given(tmp_path):
    known = write(tmp_path / "known", ["big dog"])
    run = fit(["bigdog", "thebigdog", *sentences(40)], known=known, dictionary={"bigdog": "!"})
    assert run.analyses[0].units == ["big", "dog"] and run.analyses[1].units[-1] == "bigdog"


@pytest.mark.parametrize("format", ["plain", "labelled", "offsets", "jsonl"])
@pytest.mark.parametrize("way", ["mh", "stream", "resume"])
def test_a_run_takes_back_its_own_rows_as_known(format, way, tmp_path):
    data, folder = [*ROWS, *LINES], tmp_path / "run"
    first = agdsl.fit("wordseg/text", data, dictionary=DICTIONARY, out=folder, **BRIEFLY)
    known = write(tmp_path / "known", "".join(first.text(format)).splitlines()[:3])
    if way == "resume":
        run = agdsl.resume(folder, known=known, quiet=True)
    else:
        options = {"dictionary": DICTIONARY, "known": known, "method": way, "force": True}
        run = agdsl.fit("wordseg/text", data, **options, out=folder, **BRIEFLY)
    for each in (run, agdsl.load_model(folder)):
        assert_followed(each.analyses[: len(ROWS)])
        assert [row.units for row in each.analyses[:3]] == [row.units for row in first.analyses[:3]]


def test_a_known_row_says_which_whole_entries_are_units(tmp_path):
    row, known = "New York和New York。", write(tmp_path / "known", ["New York 和 NewYork 。"])
    options = {"known": known, "dictionary": {"New York": "!"}}
    run = agdsl.fit("wordseg/text", [row, *LINES], **options, **BRIEFLY)
    assert run.analyses[0].units == ["New", "York", "和", "New York", "。"]


def test_a_known_entry_keeps_its_label(tmp_path):
    grammar = "tokens words\noutput A, B\nS -> (A | B)+\nadapt A -> . | . . .\nadapt B -> . | . . ."
    known = write(tmp_path / "known", ["x_y/B z/A", "z/B x_y/A"])
    run = fit(["x y z", "z x y"], grammar, known=known, dictionary={"x y": "!"})
    found = [[span[:3] for span in row.spans] for row in run.analyses]
    assert found == [[("B", 0, 2), ("A", 2, 3)], [("B", 0, 1), ("A", 1, 3)]]


@pytest.mark.parametrize("line", ["Mary_Ann/First Smith/Last", "Mary_Ann Smith"])
def test_confirming_a_phrase_keeps_its_label(line, tmp_path):
    options = {"known": write(tmp_path / "known", [line]), "dictionary": {"Mary Ann": "!"}}
    run = agdsl.fit("names/person", ["Mary Ann Smith", "John Brown"], **options, **BRIEFLY)
    assert [span[:3] for span in run.analyses[0].spans] == [("First", 0, 2), ("Last", 2, 3)]


def test_entries_that_the_grammar_derives_cost_the_decoder_no_example(tmp_path):
    lines = ["accept able", "accept ed", "over load ed", "help less", "walk ing", "kind ly"]
    entries = dict.fromkeys(" ".join(lines).split(), "!")
    options = {"known": write(tmp_path / "known", lines), "dictionary": entries}
    run = agdsl.fit("morphology/affixes", CHINESE.with_name("words.txt"), **options, **BRIEFLY)
    assert run.cross_validation.items == len(lines)


def test_a_known_span_of_another_output_makes_no_entry_a_unit(tmp_path):
    spans = [["Colloc2", 0, 3], ["Word", 0, 2], ["Word", 2, 3], ["Word", 3, 8]]
    known = write(tmp_path / "known", json.dumps({"symbols": [*"老师做A/B测试。"], "spans": spans}))
    options = {"dictionary": {"A/B测试": "!", "老师做": "!"}, "spans": "Colloc2,Word,Punctuation"}
    run = agdsl.fit("wordseg/text", ["老师做A/B测试。", *LINES], known=known, **options, **BRIEFLY)
    assert run.analyses[0].units == ["老师", "做", "A/B测试", "。"]


@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize("place", ["New York", "NewYork"])
def test_going_on_keeps_known_rows_and_adds_none_twice(place, again, tmp_path):
    data = ["狐狸在New York。", "老师做A/B测试。", *LINES]
    known = write(tmp_path / "known", [f"狐 狸 在 {place} 。", "老 师 做 A/B测试 。"])
    options = {"known": known, "known_weight": 1}
    first = agdsl.fit(
        "wordseg/text", data, dictionary=DICTIONARY, out=tmp_path / "run", **options, **BRIEFLY
    )
    later = {"from_": tmp_path / "run", **(options if again else {})}
    second = agdsl.fit("wordseg/text", data, **later, **BRIEFLY)
    assert len(second.setup.corpus.items) == len(first.setup.corpus.items)
    assert [row.units for row in second.analyses[:2]] == [row.units for row in first.analyses[:2]]


def test_a_later_run_may_join_or_part_an_entry_anew(tmp_path):
    data, earlier = ["狐狸在New York。", *LINES], {"dictionary": DICTIONARY}
    for n, units in enumerate([["New York"], ["New", "York"], ["New York"]]):
        line = " ".join(["狐狸", "在", *(unit.replace(" ", "") for unit in units), "。"])
        known, out = write(tmp_path / "known", [line]), tmp_path / str(n)
        run = agdsl.fit("wordseg/text", data, known=known, out=out, **earlier, **BRIEFLY)
        assert run.analyses[0].units == ["狐狸", "在", *units, "。"]
        earlier = {"from_": out}


def test_check_treats_known_entries_as_a_run_does(tmp_path):
    data = write(tmp_path / "data", ["狐狸在New York。", "老师做A/B测试。", *LINES])
    known = write(tmp_path / "known", ["狐狸 在 NewYork 。", "老师 做 A/B测试 。"])
    entries = write(tmp_path / "entries", ["New York", "A/B测试"])
    command = "check", "wordseg/text", data, "--known", known
    assert agc(*command, "--dictionary", entries).status == 0
    assert "known:1: this analysis contradicts a space" in agc(*command).err


def test_labelled_rows_may_have_a_blank_one_and_a_mistyped_one_is_named(tmp_path):
    data, folder = (
        ["狐狸发现河边有小船。", "兔子在河边。", "", "我在河边看小船。"],
        tmp_path / "run",
    )
    first = agdsl.fit("wordseg/text", data, out=folder, **BRIEFLY)
    known = write(
        tmp_path / "known", "".join(first.text("labelled")) + "河便/Word 。/Punctuation\n"
    )
    outcome = agc("resume", folder, "--known", known, "--quiet")
    assert outcome.out == "".join(first.text())
    assert "1 matched no row and will only be trained on, first at line 5" in outcome.err


def test_a_few_numbers_from_zero_are_neither_ids_nor_counts(model, tmp_path):
    entries = write(tmp_path / "entries", json.dumps({"河边": 0, "小船": 1, "狐狸": 2, "兔子": 3}))
    with pytest.raises(agdsl.DataError, match="entries: .* ids or counts"):
        model.with_dictionary(entries)


@pytest.mark.parametrize("dictionary", [None, {"a bc": "!"}])
def test_only_an_entry_may_hold_a_kept_space(dictionary, tmp_path):
    options = {"keep_spaces": True, "dictionary": dictionary}
    with pytest.raises(agdsl.DataError, match="known:1: .* contradicts a space at <data>:1"):
        fit(["a bc", "cab"], known=write(tmp_path / "known", ["ab c"]), **options)
    with pytest.raises(agdsl.DataError, match="known:2: this analysis contradicts line 1"):
        fit(["a bc", "cab"], known=write(tmp_path / "known", ["abc", "a bc"]), **options)


def test_spans_still_nest_when_a_morph_is_kept_whole():
    grammar = "output Word, Morph\nS -> Word+\nadapt Word -> Morph+\nadapt Morph -> .+"
    run = fit(sentences(80), grammar, dictionary={"gca": "!"})
    for row in (row for row in run.analyses if "gca" in "".join(row.symbols)):
        assert "gca" in row.units
        words, morphs = ([s for s in row.spans if s.label == name] for name in ("Word", "Morph"))
        for spans in (words, morphs):
            assert [0, *(s.end for s in spans)] == [*(s.start for s in spans), len(row.symbols)]
        assert {word.end for word in words} <= {morph.end for morph in morphs}


def test_the_case_of_a_single_character_is_its_own_unless_it_is_folded():
    rows = ["bItbIt", "bitbit"]
    assert fit(rows, dictionary={"tb": "!", "Itb": "!"}).analyses[1].units.count("tb") == 1
    assert "Itb" in fit(rows, dictionary={"ITB": "!"}, lowercase=True).analyses[0].units


@pytest.mark.parametrize("command", ["parse", "run", "stream"])
def test_the_entries_are_accounted_for(command, model, tmp_path):
    model.save(tmp_path / "model.npz")
    entries = write(tmp_path / "d", ["小船", "小船 3", "河边 0", "A/B测试", "鲸鱼", "。", "鱼 0"])
    run = ["run", "wordseg/text", CHINESE, "--sweeps", 2, "--chains", 1]
    words = {"parse": ["parse", tmp_path / "model.npz", CHINESE], "run": run}
    words["stream"] = [*run, "--method", "stream"]
    assert (
        "Dictionary: read 7 entries (1 repeated or blank, 1 kept whole, 1 forbidden); dropped 2"
        " that cannot be applied, such as '。'; found 2 in the data."
    ) in agc(*words[command], "--dictionary", entries).err
    assert not agc(*words[command], "--dictionary", entries, "--quiet").err


@pytest.mark.parametrize("faulty", [[3], {"dog": -1}, {"dog": "many"}, [], ["a\nb"], 7, b"dog"])
def test_what_is_no_dictionary_is_refused(faulty, model):
    with pytest.raises(agdsl.AgdslError, match="dictionary"):
        model.with_dictionary(faulty)


@pytest.mark.parametrize("seed", range(5))
def test_matches_are_those_that_a_search_of_every_stretch_finds(seed):
    draw = random.Random(seed)
    rows = ["".join(draw.choices("aab ", k=draw.randint(1, 30))).strip() or "a" for _ in range(9)]
    texts = ("".join(draw.choices("aab ", k=4)) for _ in range(40))
    entries = sorted({" ".join(text.split()) for text in texts} - {""})
    corpus = read_corpus(rows, ReadOptions(keep_spaces=True))
    wanted, origin = [], 0
    for row in (" ".join(row.split()) for row in rows):
        places = [place for place, letter in enumerate(row) if letter != " "]
        for first, last in itertools.combinations_with_replacement(range(len(places)), 2):
            if (text := row[places[first] : places[last] + 1]) in entries:
                wanted.append((origin + first, origin + last + 1, entries.index(text)))
        origin += len(places)
    assert Matcher(entries, corpus.tokenizer).in_corpus(corpus).tolist() == wanted != []


@pytest.mark.parametrize("spans", ["Colloc", "Colloc,Word", "Colloc2,Colloc,Word,Syllable"])
def test_rules_hold_under_other_spans(model, spans):
    ruled = model.with_dictionary({"狸住在森": "!", "河边": 0})
    whole, forbidden = ruled.parse(["狐狸住在森林里。", "狐狸去河边。"], spans=spans)
    assert not [span for span in whole.spans if 1 < span.start < 5 or 1 < span.end < 5]
    assert ("Word" in spans) == (("Word", 1, 5) in [span[:3] for span in whole.spans])
    assert ("Word", 3, 5) not in [span[:3] for span in forbidden.spans]


def test_a_whole_word_may_have_morphs():
    run = agdsl.fit("wordseg/morphs", sentences(50), **BRIEFLY)
    row = max(sentences(50), key=len).replace(" ", "")
    ruled = run.with_dictionary({row[1:-1]: "!"})
    printed = "".join(ruled.parse_text([row], format="interlinear"))
    assert printed.replace("-", "").split() == [row[0], row[1:-1], row[-1]]


def test_an_entry_with_a_space_holds_where_a_parse_keeps_spaces(model, capsys):
    entries, row = {"小船 河边": 5}, "狐狸有小船 河边。"
    stored = model.with_dictionary(entries).parse([row], keep_spaces=True)
    given = model.parse([row], keep_spaces=True, dictionary=entries)
    assert "小船 河边" in stored[0].units and stored[0].units == given[0].units
    assert "read 1 entry; dropped 0; found 1 in" in capsys.readouterr().err


def test_a_script_hears_of_dropped_entries(model, capsys):
    model.with_dictionary({"河": 0, "河边": 10**400})
    assert "dropped 1" in capsys.readouterr().err


def test_a_dictionary_may_have_the_datas_encoding(model, tmp_path):
    (tmp_path / "data").write_text("狐狸住在森林里。", encoding="gb18030")
    (tmp_path / "entries").write_text("狸住在 !", encoding="gb18030")
    given = {"dictionary": tmp_path / "entries", "encoding": "gb18030"}
    assert "狸住在" in model.parse(tmp_path / "data", **given)[0].units
    assert (
        "狸住在"
        in agdsl.fit("wordseg/text", tmp_path / "data", **given, **BRIEFLY).analyses[0].units
    )


def test_a_column_of_pandas_has_words_or_their_counts(model):
    pandas = pytest.importorskip("pandas")
    for column in (pandas.Series(["A/B"]), pandas.Series({"A/B": 3})):
        assert model.with_dictionary(column).parse(["A/B"])[0].units == ["A/B"]


def test_a_row_with_no_symbol_has_no_unit(model):
    assert model.parse(["\u200f", "狐狸"])[0].units == model.parse(["\u200f"])[0].units == []
    for others in ([], ["New York"]):
        assert "".join(model.parse_text(["\u200f", *others], separator="|"))[:2] == "\u200f\n"


@pytest.mark.parametrize("count", [None, "!"])
def test_a_phrase_takes_a_label_that_its_words_had(count):
    run = agdsl.fit("names/person", CHINESE.with_name("people.txt"), **BRIEFLY)
    (name,) = run.parse(["Mary Ann Smith"], dictionary={"Mary Ann": count})
    assert [span[:3] for span in name.spans] == [("First", 0, 2), ("Last", 2, 3)]
    (name,) = run.parse(["David Lloyd George"], dictionary={"Lloyd George": count})
    assert [span[:3] for span in name.spans] == [("First", 0, 1), ("Last", 1, 3)]
