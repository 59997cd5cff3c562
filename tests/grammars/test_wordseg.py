from pathlib import Path

import pytest

import agdsl
from agdsl.training.setup import set_up
from tests.support.runs import Watcher

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "docs/examples"
NAMES = sorted(path.stem for path in (ROOT / "grammars/wordseg").glob("*.ag"))
BRIEFLY = {"chains": 1, "sweeps": 2, "quiet": True}
ODD_LINES = [
    "a",
    "hm",
    "z" * 70,
    "a" * 70,
    "ba" * 12,
    "3.5%…—?!",
    "中文かなカナー",
    "น้ำ",
    "🙂\u0301é",
]


def units(model):
    return [analysis.units for analysis in model.analyses]


def token_f(name, sample, **options):
    data, gold = EXAMPLES / f"{sample}.txt", EXAMPLES / f"{sample}.gold"
    model = agdsl.fit(f"wordseg/{name}", data, gold=gold, quiet=True, **options)
    return model.scores.as_dict()["token"]["f"]


@pytest.mark.parametrize("name", NAMES)
def test_every_line_is_derived(name):
    grammar = agdsl.load(f"wordseg/{name}")
    assert not grammar.warnings
    lines = [*ODD_LINES, "thedog中文ran" * 300]
    for min_count in (1, 3):
        model = agdsl.fit(grammar, lines, min_count=min_count, **BRIEFLY)
        assert ["".join(found) for found in units(model)] == lines
    assert "".join(model.parse(["Ω新x"])[0].units) == "Ω新x"


@pytest.mark.parametrize("name", ["colloc3-syllable", "function-words"])
def test_given_vowels_shape_the_words(name):
    lines = ["hm", "z" * 70, "Q" * 70, "bQ" * 12, *["dQgz", "kQt", "dQg", "kQtz", "z"] * 20]
    model = agdsl.fit(f"wordseg/{name}", lines, params={"vowels": "Q"}, sweeps=10, quiet=True)
    found = units(model)
    assert ["".join(words) for words in found] == lines
    assert found[0] == ["hm"]
    assert all("Q" in word for words in found[2:] if words != ["z"] for word in words)


@pytest.mark.parametrize(
    ("name", "sample", "least"),
    [
        ("unigram", "stories", 0.45),
        ("colloc", "stories", 0.65),
        ("colloc3", "stories", 0.8),
        ("colloc3-syllable", "stories", 0.8),
        ("function-words", "stories", 0.85),
        ("morphs", "stories", 0.45),
        ("text", "chinese", 0.8),
    ],
)
def test_the_samples_come_back_as_words(name, sample, least):
    assert token_f(name, sample, chains=4, sweeps=30) > least


def test_text_keeps_numbers_and_clusters_whole_and_punctuation_apart():
    lines = ["他说：“iPad涨了3.5%……”", "เขาไม่ดื่มน้ำ"] * 10
    chinese, thai = agdsl.fit("wordseg/text", lines, **BRIEFLY).analyses[:2]
    assert {"：", "“", "……", "”", "iPad"} <= set(chinese.units)
    assert "3.5%" in chinese.symbols
    assert list(thai.symbols) == ["เขา", "ไม่", "ดื่", "ม", "น้ำ"]


def test_a_small_kana_starts_a_word_only_if_it_must():
    lines = ["行った", "言った", "買った", "持った", "待った"] * 4 + ["って"]
    found = units(agdsl.fit("wordseg/text", lines, quiet=True))
    assert not any(word.startswith("っ") for words in found[:-1] for word in words)
    assert "".join(found[-1]) == "って"


def test_the_two_labels_of_morphs_cover_every_word():
    lines = (EXAMPLES / "stories.txt").read_text("utf-8").split()
    model = agdsl.fit("wordseg/morphs", lines, spans="Morph,LastMorph", **BRIEFLY)
    covered = [sum(span.end - span.start for span in row.spans) for row in model.analyses]
    assert covered == list(map(len, lines))


@pytest.mark.parametrize(
    ("inventory", "vowels", "others"),
    [
        ("Latin", "a É ü ı ơ ệ", "b y ñ ç ð"),
        ("Ipa", "ə aː ɛ̃ aɪ", "ʃ j ŋ tʰ"),
        ("Arpabet", "AA IY1 er0", "B NG Y"),
        ("Cyrillic", "а Ё ї", "б й ь"),
        ("Greek", "α Ώ ϊ", "β ς"),
        ("Brent", "& 6 ~", "D y"),
    ],
)
def test_vowel_inventories(inventory, vowels, others):
    grammar = agdsl.loads(
        f"import std.vowels ({inventory}Vowel as V)\ntokens words\noutput Yes\n"
        "Line -> (Yes | . except V)+\nYes -> V"
    )
    model = agdsl.fit(grammar, [vowels, others], **BRIEFLY)
    assert [len(analysis.spans) for analysis in model.analyses] == [len(vowels.split()), 0]


def test_a_han_numeral_is_whole_and_no_han_symbol_is_punctuation():
    rows = agdsl.fit("wordseg/text", ["二○○○年", "统一一九九八年", "⼈⼝"], **BRIEFLY).analyses
    assert rows[0].symbols == ["二○○○", "年"] and rows[1].symbols == ["统", "一", "一九九八", "年"]
    assert {span.label for row in rows for span in row.spans} == {"Word"}


@pytest.mark.parametrize("method", ["mh", "stream"])
def test_gold_leaves_the_spaces_alone_unless_the_data_is_that_gold(method, tmp_path):
    rows, gold = ["New York", "狐狸住在森林里"], tmp_path / "gold"
    gold.write_text("New York\n狐狸 住在 森林 里\n", encoding="utf-8")
    options = {"gold": gold, "method": method, "progress": (watcher := Watcher())} | BRIEFLY
    assert agdsl.fit("wordseg/text", rows, **options).analyses[0].units == ["New", "York"]
    assert "its own gold" not in "".join(watcher.notes)
    run = agdsl.fit("wordseg/text", gold, **options)
    assert run.analyses[0].units == ["NewYork"] and "its own gold" in "".join(watcher.notes)
    assert run.parse(rows)[0].units == ["New", "York"]


@pytest.mark.parametrize("method", ["mh", "stream"])
def test_gold_with_morphs_scores_them_and_changes_no_analysis(method, tmp_path):
    (tmp_path / "gold").write_text("she ask-ed\nthey walk-ed\nshe walk-s\n")
    rows, options = ["sheasked", "theywalked", "shewalks"], {"method": method} | BRIEFLY
    scored = agdsl.fit("wordseg/morphs", rows, gold=tmp_path / "gold", **options)
    assert list(scored.text()) == list(agdsl.fit("wordseg/morphs", rows, **options).text())
    words = agdsl.evaluate(scored.analyses, ["she asked", "they walked", "she walks"])
    assert scored.scores["word_token"] == words["token"]
    assert "morph_token" in scored.scores.values and "one level" not in scored.scores.note


def test_a_year_is_one_symbol_before_another_numeral():
    (row,) = agdsl.fit("wordseg/text", ["二〇〇八八月"], **BRIEFLY).analyses
    assert row.symbols == ["二〇〇八", "八", "月"]


def test_a_few_known_rows_may_cut_a_symbol(tmp_path):
    lines = [*(EXAMPLES / "chinese.gold").read_text(encoding="utf-8").splitlines()[:9], "一 〇 三"]
    (tmp_path / "known").write_text("\n".join(lines), encoding="utf-8")
    rows, watcher = [line.replace(" ", "") for line in lines], Watcher()
    run = agdsl.fit("wordseg/text", rows, known=tmp_path / "known", progress=watcher, **BRIEFLY)
    assert run.analyses.lines() == [*lines[:9], "一〇三"] and "known:10" in watcher.warnings[0]


@pytest.mark.parametrize(
    "row",
    [
        "New\u200e York",
        "New \u200e York",
        "chi\u0323 Lan",
        "New\u200bYork",
        "да нет",
        "আমি ভাত",
        "안녕 하세요",
    ],
)
def test_raw_text_keeps_the_spaces_of_scripts_that_have_them(row):
    corpus = set_up(agdsl.load("wordseg/text"), [f"{row}市 里"], {}).corpus
    assert len(corpus.rows.after_spaces) == 1
