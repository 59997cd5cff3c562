import json
import random
from pathlib import Path

import pytest

import agdsl
from tests.support.cli import agc

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
DATA = Path(__file__).parents[3] / "shared/data"
QUICK = {"quiet": True, "jobs": 1, "chains": 2}
# Three are the grammar's own names, and the last four could be taken for one another.
LABELS = ["Record", "Field", "Gap", "doc", "Nº / rue", "住所", "a.b[1]", "a b", "ab", "1", "01"]


def record(*parts):
    text, spans = "", []
    for part, label in parts:
        spans += [[len(text), len(text + part), label]] if label else []
        text += part
    return {"text": text, "label": spans}


def written(path, records):
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


def offsets(model, records):
    text = "".join(model.parse_text([each["text"] for each in records], format="offsets"))
    return list(map(json.loads, text.splitlines()))


def test_labels_keep_their_spelling_in_a_saved_model_and_can_be_fed_back(tmp_path):
    def row(shift):
        parts = [[(f"w{n}", LABELS[n]), (" ", None)] for n in range(shift, len(LABELS))]
        return record(*(part for pair in parts for part in pair))

    records = [row(shift) for shift in range(4)]
    rows, known = [each["text"] for each in records], written(tmp_path / "k.jsonl", records)
    run = agdsl.fit("records/fields", rows, known=known, out=tmp_path / "run", **QUICK)
    assert set(run.grammar.labels) == set(LABELS)
    assert offsets(agdsl.load_model(tmp_path / "run/model.npz"), records) == records
    for format in ("labelled", "offsets", "jsonl"):
        back = tmp_path / format
        back.write_text("".join(run.analyses.text(format)))
        again = agdsl.fit("records/fields", rows, known=back, **QUICK)
        assert list(map(json.loads, again.analyses.lines("offsets"))) == records, format


def codes(count):
    draw = random.Random(1)
    return [
        record(
            (draw.choice(["AX", "BQ", "ZRT", "M"]), "maker"),
            (draw.choice(["19", "20", "21"]), "year"),
            (f"{draw.randrange(10**4):04}", "serial"),
            (draw.choice(["", "-"]), None),
            (draw.choice(["RD", "BLK", "WH"]), "colour"),
            (draw.choice(["S", "M", "XL"]), "size"),
        )
        for _ in range(count)
    ]


def japanese_addresses(count):
    draw = random.Random(1)
    return [
        record(
            ("〒", None),
            (f"{draw.randrange(1000):03}-{draw.randrange(10**4):04}", "郵便番号"),
            (draw.choice(["東京都", "大阪府", "千葉県", "北海道"]), "都道府県"),
            ("".join(draw.sample("川山田中松本高浜", 2)) + draw.choice("市区"), "市区町村"),
            (f"{draw.randrange(1, 9)}-{draw.randrange(1, 30)}", "番地"),
        )
        for _ in range(count)
    ]


@pytest.mark.parametrize("make", [codes, japanese_addresses])
def test_records_without_spaces_are_learned_from_examples_that_are_not_rows(tmp_path, make):
    records = make(250)
    known, gold = written(tmp_path / "k", records[:20]), written(tmp_path / "g", records[199:99:-1])
    rows = [each["text"] for each in records[20:200]]
    run = agdsl.fit("records/fields", rows, known=known, gold=gold, **QUICK)
    assert run.scores["word_accuracy"] > 0.95
    found = offsets(run, records[200:])
    assert sum(a == b for a, b in zip(found, records[200:], strict=True)) >= 45


def test_a_stretch_with_no_label_gets_none_though_the_grammar_prefers_one(tmp_path):
    grammar = agdsl.loads(
        "tokens words\nindex f = labels()\noutput Field\n"
        "fixed Row -> Part+\nfixed Part -> Field[f] | Word @1e-6\nField[f] -> Word+\nWord -> ."
    )
    records = [record(("a", "A"), (" b c ", None), ("d", "B"))]
    run = agdsl.fit(grammar, ["a b c d"], known=written(tmp_path / "k", records), **QUICK)
    assert [(s.label, s.start, s.probability) for s in run.analyses[0].spans] == [
        ("A", 0, 1),
        ("B", 3, 1),
    ]


def test_an_importer_can_add_to_one_label():
    def alternatives(label):
        text = f'import records.fields (*)\nPhrase["{label}"] += "zz9 9zz" @5'
        known = EXAMPLES / "addresses.csv"
        run = agdsl.fit(agdsl.loads(text), ["1 Elm Row"], known=known, sweeps=2, **QUICK)
        return {each.name for each in run.grammar.nonterminals if "zz9" in str(each.alternatives)}

    assert alternatives("Post code") == {'Phrase["Post\\u0020code"]'}
    with pytest.raises(agdsl.GrammarError, match="Twon"):
        alternatives("Twon")


def test_words_are_scored_by_their_first_labelled_character():
    gold = [record(("Ely", "Town"), (", ", None), ("AB", "Area"), ("12", "No"), (" x", None))]
    found = [record(("Ely,", "Town"), (" ", None), ("AB12", "Area"), (" x", None))]
    scores = agdsl.evaluate(map(json.dumps, found), map(json.dumps, gold))
    assert scores["word_accuracy"] == 3 / 4


def test_it_asks_for_examples(tmp_path):
    status, _, err = agc("run", "records/fields", EXAMPLES / "addresses.txt")
    assert status and "give them with --known" in err
    (tmp_path / "k").write_text("12 Elm Row\n")
    status, _, err = agc("run", "records/fields", tmp_path / "k", "--known", tmp_path / "k")
    assert status and "no analysis has a label" in err


def noisy_records(count):
    """Two fields share their words, and each row has a word of its own."""
    draw = random.Random(2)
    shared = ["red", "old", "new", "hill", "park", "mill"]
    return [
        record(
            (str(draw.randrange(1, 99)), "number"),
            (" ", None),
            (" ".join(draw.choices(shared, k=draw.randint(1, 2))), "street"),
            (" ", None),
            ("".join(draw.choices("abcdefghij", k=6)), draw.choice(["town", "town", "name"])),
            (" ", None),
            (draw.choice(shared), "county"),
        )
        for _ in range(count)
    ]


@pytest.mark.parametrize("method", ["mh", "stream"])
def test_the_run_prints_what_its_model_does(method, tmp_path):
    records = noisy_records(200)
    rows, known = [each["text"] for each in records], written(tmp_path / "k", records[:20])
    out = tmp_path / "run"
    run = agdsl.fit("records/fields", rows, known=known, method=method, out=out, **QUICK)
    model = agdsl.load_model(out / "model.npz")
    own, parsed = ("".join(t) for t in (run.text("jsonl"), model.parse_text(rows, format="jsonl")))
    assert own.splitlines()[20:] == parsed.splitlines()[20:]
    assert "".join(agdsl.resume(out).text("jsonl")) == own
    again = "".join(agdsl.resume(out, threshold=0.99).text("jsonl")).splitlines()
    parsed = "".join(model.parse_text(rows, format="jsonl", threshold=0.99)).splitlines()
    assert again[20:] == parsed[20:]


@pytest.mark.parametrize("method", ["mh", "stream"])
@pytest.mark.parametrize("keep_rare", [False, True])
def test_a_model_gets_its_examples_right_or_the_run_names_them(keep_rare, method, tmp_path):
    """Lines 1 and 2 differ only in a word that no other row has, nor any part of it."""
    records = noisy_records(200)
    for number, (word, label) in enumerate([("qqqqqq", "town"), ("zzzzzz", "name")]):
        parts = ("7", "number"), (" ", None), (word, label), (" ", None), ("red", "county")
        records[number] = record(*parts)
    known, data = written(tmp_path / "k", records[:8]), tmp_path / "rows"
    data.write_text("".join(each["text"] + "\n" for each in records))
    options = ["--known", known, "--out", tmp_path / "run", *["--keep-rare"] * keep_rare]
    err = agc("run", "records/fields", data, *options, "--method", method).err
    found = offsets(agdsl.load_model(tmp_path / "run/model.npz"), records[:8])
    wrong = [n + 1 for n in range(8) if found[n] != records[n]]
    assert wrong == agdsl.load_model(tmp_path / "run").missed_examples
    if keep_rare:
        assert not wrong and "wrong" not in err
        assert method == "stream" or "agrees with the run on 100%" in err
    else:
        assert {1, 2} & set(wrong) and f"wrong (line {wrong[0]}" in err


def test_the_saved_model_has_real_examples_right(tmp_path):
    path = DATA / "records/ingredients.jsonl"
    if not path.exists():
        pytest.skip("the shared data is absent")
    records = list(map(json.loads, path.read_text(encoding="utf-8").splitlines()[:600]))
    known = written(tmp_path / "k", records[:60])
    run = agdsl.fit("records/fields", [each["text"] for each in records], known=known, quiet=True)
    assert offsets(run, records[:60]) == records[:60] and not run.missed_examples
