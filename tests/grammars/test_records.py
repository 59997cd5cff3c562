import json
import random
from pathlib import Path

import pytest

import agdsl
from tests.support.cli import agc

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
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
