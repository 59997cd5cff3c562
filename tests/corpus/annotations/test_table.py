"""A file is read as what it is, or is refused by name, by every command that takes one."""

import json
import re
from pathlib import Path

import pytest

import agdsl
from agdsl.corpus.annotations.table import FORMATS
from agdsl.errors import DataError
from agdsl.training.supervision.annotated import without_held_out
from tests.benchmarks.common import SHARED
from tests.support.cli import agc
from tests.support.corpus import annotations, item_texts, read, written
from tests.support.runs import WORDS, Watcher, fit, write

# The data has every mark, so that no file can be refused merely for a strange one.
ROWS = ["walking", "<>/=\"'{}[](),.:;@*#%_-|!?\\"]
OTHERS = {
    "FLEx": '<?xml version="1.0"?>\n<document version="2">\n<interlinear-text guid="1">',
    "ELAN": '<?xml version="1.0"?>\n<ANNOTATION_DOCUMENT AUTHOR="">',
    "LIFT": '<lift version="0.13">\n<entry id="walk"/>',
    "HTML": "<!DOCTYPE html>\n<html>\n<p>walk ing</p>",
    "XML tags": "<First>Ann</First> <Last>Lee</Last>\n<First>Bo</First> <Last>Wu</Last>",
    "CoNLL-U": "# text = walking\n1\twalking\twalk\tVERB\t_\t_\t0\troot\t_\t_\n",
    "WebAnno": "#FORMAT=WebAnno TSV 3.3\n\n#Text=Ann\n1-1\t0-3\tAnn\tPER",
    "brat": "T1\tStem 0 4\twalk\nT2\tSuffix 4 7\ting\nR1\tOf Arg1:T1 Arg2:T2",
    "Praat": 'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0',
    "CHAT": "@UTF8\n@Begin\n*CHI:\twalk ing .\n%mor:\tv|walk-PROG .\n@End",
    "CLDF": "ID,Language_ID,Primary_Text,Analyzed_Word,Gloss\n1,en,walking,walk-ing,walk-PROG",
    "Label Studio's table": 'text,id,label,annotator,annotation_id\nAnn,1,"[]",1,1',
    "columns id, word, morphs": "id,word,morphs\n1,walking,walk ing\n2,talked,talk ed",
    "columns n, form, cut": "n\tform\tcut\n1\twalking\twalk ing\n2\ttalked\ttalk ed",
    "RTF": "{\\rtf1\\ansi\nwalk ing\\par\n}",
    "Python": "TRAIN_DATA = [\n  ('Ann Lee', {'entities': [(0, 3, 'First')]}),\n]",
    "JSON": '{"walking": ["walk", "ing"]}',
    "the tiers are": "\\lx walk\n\\ps v\n\\ge go",
    "trees": "(Word (Stem walk) (Suffix ing))",
}
SAMPLES = {
    "jsonl": '{"symbols": ["walk", "ing"], "spans": [["Stem", 0, 1]]}',
    "offsets": '{"text": "walking", "label": [[0, 4, "Stem"]]}',
    "offsets-utf16": '{"text": "walking", "label": [[0, 4, "Stem"]]}',
    "label-studio": '[{"text": "walking", "l": [{"start": 0, "end": 4, "labels": ["Stem"]}]}]',
    "label-studio-utf16": '{"text": "walking", "l": [{"start": 0, "end": 4, "labels": ["Stem"]}]}',
    "json-words": '{"tokens": ["walk", "ing"], "labels": ["Stem", "Suffix"]}',
    "tiers": "\\t walking\n\\m walk-ing",
    "trees": "(Word (Stem walk) (Suffix ing))",
    "wordseg": "walk ;eword ing ;eword",
    "morfessor": "# Made on Monday\n# with the defaults\n12 walk + ing",
    "table": "word,Stem,Suffix\nwalking,walk,ing",
    "conll": "# id = 1\n1\twalk\tB-Stem\n2\ting\tB-Suffix\n",
    "slashes": "walk/Stem ing/Suffix",
    "beside": "Stem Suffix",
    "interlinear": "walk-ing",
    "labelled": "walking\twalk/Stem ing/Suffix",
    "plain": "# my analyses\nwalk ing",
}


@pytest.mark.parametrize("kind", OTHERS)
def test_other_tools_files_are_refused_by_name(kind, tmp_path):
    path = written(tmp_path, "file", OTHERS[kind])
    message = f"{re.escape(path)}.*{re.escape(kind)}"
    for options in ({"known": path}, {"gold": path, "metric": "segments"}):
        with pytest.raises(DataError, match=message):
            fit(ROWS, **options)
    for sides in ((ROWS, path), (path, ROWS)):
        with pytest.raises(DataError, match=message):
            agdsl.evaluate(*sides)
    if not kind.startswith(("trees", "columns")):  # Those would spell each other.
        with pytest.raises(DataError, match=message):
            agdsl.evaluate(path, path)


@pytest.mark.parametrize("name", ["apalai.flextext", "apalai.lift", "komnzo.eaf", "saek.eaf"])
def test_real_xml_is_refused(name):
    if not (path := SHARED / "data/interlinear" / name).exists():
        pytest.skip("the shared data is absent")
    with pytest.raises(DataError, match="this is .*(FLEx|LIFT|ELAN).*, which is not read"):
        read(ROWS, known=str(path))


@pytest.mark.parametrize("name", [each.name for each in FORMATS])
def test_each_format_is_found_or_named_and_is_in_the_manual(name):
    for format in (None, name):
        file = annotations(SAMPLES[name], ["walk ing"], format=format, takes_labels=True)
        assert [row.units for row in file.filled] == [["walk", "ing"]]
    assert f"`{name}`" in (Path(__file__).parents[3] / "docs/scores.md").read_text("utf-8")


@pytest.mark.parametrize("name", [each.name for each in FORMATS])
def test_a_wrong_name_gives_a_result_or_a_located_error(name):
    for text in [*SAMPLES.values(), *OTHERS.values(), "", "7", "null"]:
        try:
            outcome = annotations(text, ROWS, format=name).name
        except DataError as error:
            outcome = str(error).partition(":")[0]
        assert outcome == "f"


def test_a_header_among_placed_labels_is_no_label():
    with pytest.raises(DataError, match="f:1: the label 'tag' has no B- or I-"):
        annotations("word tag\nAnn B-First\nLee B-Last\n\nBo B-First\nWu B-Last", ["Bo Wu"])


BOTH = ["re-cover it", "recover it", "it"]


def test_where_two_formats_fit_an_option_chooses(tmp_path):
    data, known = write(tmp_path / "data", BOTH), write(tmp_path / "known", BOTH[:1])
    grammar = write(tmp_path / "words.ag", WORDS)
    for command in (["run", grammar, data, "--sweeps", 2], ["check", grammar, data]):
        status, _, err = agc(*command, "--known", known)
        assert status == 1 and "as interlinear and as plain; say which with --known-format" in err
        assert agc(*command, "--known", known, "--known-format", "plain").status == 0
        status, _, err = agc(*command, "--known", known, "--known-format", "flex")
        assert status == 2 and "--known-format takes one of jsonl, offsets" in err
    for name, lines in (("plain", [1, 0, 0]), ("interlinear", [0, 1, 0])):
        assert read(BOTH, known=str(known), known_format=name).known_lines.tolist() == lines


NAMES = ["𠮷田花子様", "山田太郎様"]
IN_UTF16 = [
    json.dumps({"text": NAMES[0], "label": [[0, 3, "Last"], [3, 5, "First"]]}),
    json.dumps({"text": NAMES[1], "label": [[0, 2, "Last"], [2, 4, "First"]]}),
]
FIXED = 'output Last, First\nS -> Last First "様"\nLast -> . .\nFirst -> . .'


@pytest.mark.parametrize("method", ["mh", "stream"])
def test_a_run_keeps_the_format_of_its_gold_and_its_model_does_not(method, tmp_path):
    gold, out = write(tmp_path / "gold", IN_UTF16), tmp_path / "run"
    with pytest.raises(DataError, match="say which with --gold-format"):
        fit(NAMES, FIXED, gold=gold, method=method)
    run = fit(NAMES, FIXED, gold=gold, gold_format="offsets-utf16", method=method, out=out)
    gold.unlink()
    again = agdsl.resume(out, metric="roles")
    assert run.scores["word_accuracy"] == again.scores["word_accuracy"] == 1
    assert agdsl.resume(out, gold_format="offsets", metric="segments").scores["token"].f < 1
    other = write(tmp_path / "other", ["𠮷田 花子 様", "山田 太郎 様"])
    assert agdsl.resume(out, gold=other).scores["token"].f == 1
    assert agdsl.load_model(out / "model.npz").options.gold_format is None


def test_corrections_have_their_own_format_and_tiers(tmp_path):
    rows, out = ["ab cd", "ef gh", "ij kl"], tmp_path / "run"
    gold = write(tmp_path / "gold", [f"\\u {row}\n\\v {row}" for row in rows])
    known = write(tmp_path / "known", "\\u ab cd\n\\v ab cd")
    fit(rows, known=known, known_format="tiers", gold=gold, tiers="text=u,morphs=v", out=out)
    learned = agdsl.load_model(out / "model.npz").learned
    for options in (learned.options, learned.reading):
        assert (options.known_format, options.tiers) == (None, None)
    run = agdsl.resume(out, known=write(tmp_path / "plain", "a bcd"))
    assert run.analyses.lines()[0] == "a bcd"
    other = write(tmp_path / "other", "\\x e fgh\n\\y e fgh")
    run = agdsl.resume(out, known=other, tiers={"text": "x", "morphs": "y"})
    assert run.analyses.lines()[1] == "e fgh" and run.scores.rows == 1
    with pytest.raises(agdsl.OptionError, match="--known-format would have no effect"):
        agdsl.resume(out, known_format="plain")


def test_eval_names_the_format_of_either_file(tmp_path):
    path = write(tmp_path / "names", IN_UTF16)
    assert "say which with --predicted-format" in agc("eval", path, path).err
    named = "--predicted-format", "offsets-utf16", "--metric", "segments", "--json", "--gold-format"
    scores = [
        json.loads(agc("eval", path, path, *named, x).out) for x in ("offsets-utf16", "offsets")
    ]
    assert scores[0]["token"]["f"] == 1 > scores[1]["token"]["f"]
    lines = ["a well-known man"]
    assert "token" in agdsl.evaluate(lines, lines, gold_format="plain").values


def test_compare_takes_the_formats(tmp_path):
    rows = [f"{a}b c{b}" for a in "defg" for b in "hij"]
    tiers = write(tmp_path / "tiers", [f"\\u {row}\n\\v {row}" for row in rows])
    options = {"gold": tiers, "gold_format": "tiers", "tiers": "text=u,morphs=v", "sweeps": 2}
    for more in ({}, {"known": write(tmp_path / "known", rows[:1]), "known_format": "plain"}):
        table = agdsl.compare(agdsl.loads(WORDS), {"rows": rows}, seeds=1, **options, **more)
        assert "word_token_f" in table.formatted("csv")


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr("agdsl.training.stream.plan._SAMPLE_PIECES", 2)
    return [f"Ann{n} Lee{n}" for n in range(1000)]


def test_in_a_stream_line_n_labels_row_n(small_sample, tmp_path):
    known, watcher = write(tmp_path / "known", ["First Last", "", "Last First"]), Watcher()
    options = {"method": "stream", "seed": 1, "sweeps": 2, "chains": 1, "progress": watcher}
    run = agdsl.fit("records/fields", small_sample, known=known, **options)
    assert run.analyses.lines("labelled")[:3:2] == ["Ann0/First Lee0/Last", "Ann2/Last Lee2/First"]
    assert "Known analyses: 2 matched the data." in watcher.notes


def test_in_a_stream_all_the_rows_show_which_marks_are_letters(small_sample, tmp_path):
    known = write(tmp_path / "known", ["Ann+0Lee0", "Ann999+Lee+999"])
    run = fit(small_sample, known=known, method="stream", sweeps=2, chains=1)
    assert run.analyses.lines()[::999] == ["Ann 0Lee0", "Ann999 Lee 999"]


@pytest.mark.parametrize("method", [{}, {"method": "stream"}])
def test_analyses_of_held_out_rows_are_left_out(method, tmp_path):
    rows, grammar = ["Ann Lee", "Bo Wu", "Cy Fox", "Di Orr"], agdsl.load("records/fields")
    known = write(tmp_path / "known", ["First Last", "First Last", "Last First"])
    given = {"known": str(known), "sweeps": 2, "chains": 1, **method}
    training = without_held_out(grammar, rows, [rows[0], *rows[2:]], rows[1:2], given)
    run = agdsl.fit(grammar, training, **given)
    assert set(item_texts(run.setup.corpus)) == {"ann lee", "cy fox", "di orr"}
    assert run.analyses.lines("labelled")[:2] == ["Ann/First Lee/Last", "Cy/Last Fox/First"]


def test_a_grammar_of_labels_takes_its_own_word_list(tmp_path):
    grammar = "input wordlist\nindex k = labels()\noutput L\nS -> Part+\nPart -> L[k]\nL[k] -> .+"
    lines = ["a\ta/X", "bcd\tb/X c/Y d/Y"]
    run = fit(["a", "bcd"], grammar, known=write(tmp_path / "known", lines))
    assert run.analyses.lines("labelled") == lines


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("#\thttp://x [2010]\n1\t26\tB-No\tO\n2\tElm\tB-Street\tO", "GermEval"),
        ("1\t26\tB-No\tO\n2\tElm\tB-Street\tB-Tree", "GermEval"),
        ('{"tokens": ["26", "Elm"], "tags": ["CD", "NN"], "ner_tags": [1, 2]}', "must be strings"),
        (
            '{"text": "狐狸住在", "tokens": ["狐狸", "住在"], "spans": [[0, 1, "Who"]]}',
            "count tokens",
        ),
        ("26|NN|B-No Elm|NN|B-Street", "spaCy's .iob"),
        ("狐\tB\n狸\tE\n住\tS\n在\tS", "a column of characters"),
        ("猫\t名詞,一般,*,*,*,*,猫,ネコ,ネコ\nEOS", "MeCab"),
        ("[26](No) [Elm](Street)", "Rasa"),
        ('{"text": "26 Elm", "tokens": ["26", "Elm"], "spans": [[0, 1, "No"]]}', "count tokens"),
        ("狐狸 / 住 / 在", "/ between"),
        ("birds walked\nbird-s walk-ed\nbird-PL walk-PST\n'birds went'", "no tier markers"),
    ],
)
def test_other_tools_output_is_refused_by_name(text, name):
    with pytest.raises(DataError, match=name):
        annotations(text, ["狐狸住在", "birds walked", "26 Elm"])


@pytest.mark.parametrize(
    "text",
    [
        "26 B_No\nElm B_Street\nOld I_Street\nRow I_Street",
        "26 No-B\nElm Street-B\nOld Street-I\nRow Street-I",
        "26 B-No CD\nElm B-Street NN\nOld I-Street NN\nRow I-Street NN",
        "1\t26\tB-NP\tB-No\n2\tElm\tB-NP\tB-Street\n3\tOld\tI-NP\tI-Street\n4\tRow\tO\tI-Street",
        "26 B-NP No\nElm B-NP Street\nOld I-NP Street\nRow I-NP Street",
        "26 No-S\nElm Street-B\nOld Street-I\nRow Street-E",
        "26 S-No\nElm B-Street\nOld M-Street\nRow E-Street",
        '{"data": "26 Elm Old Row", "label": [[0, 2, "No"], [3, 14, "Street"]]}',
        '{"tokens": ["26", "Elm Old Row"], "tags": ["CD", "NN"], "ner_tags": ["No", "Street"]}',
    ],
)
def test_other_ways_to_place_a_label(text):
    wanted = annotations("26 B-No\nElm B-Street\nOld I-Street\nRow I-Street", ["26 Elm Old Row"])
    assert annotations(text, ["26 Elm Old Row"]).rows == wanted.rows


@pytest.mark.parametrize("placed", ["{}-Street", "{}_Street", "Street-{}"])
def test_a_label_with_no_place_among_placed_ones_is_refused(placed):
    with pytest.raises(DataError, match="'Street' has no B- or I-"):
        annotations(
            f"Elm {placed.format('B')}\nOld {placed.format('I')}\nRow Street", ["Elm Old Row"]
        )


def test_an_infix_that_opens_a_word_leaves_the_other_words_their_marks():
    (row,) = annotations("<um>akyat b<in>ili", ["umakyat binili"]).rows
    assert [mark for _, mark in row.marks] == ["<", ">"]


def test_a_cell_that_was_guarded_against_spreadsheets_is_read_without_the_guard():
    table = "text,Handle,Name\n'@ana Ana,'@ana,Ana\nbo Bo Li,bo,Li"
    assert annotations(table, ["@ana Ana"]).rows[0].text == "@anaAna"
    assert annotations(table, ["'@ana Ana"]).rows[0].text == "'@anaAna"
