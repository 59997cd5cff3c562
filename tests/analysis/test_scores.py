import io
import json
import random
from math import isnan, log

import morphoeval
import pytest

from agdsl.analysis.scores import Mistake, evaluate, read_gold
from agdsl.errors import DataError
from tests.support.cli import agc
from tests.support.corpus import analyses_of, read, written


@pytest.fixture
def files(tmp_path):
    return lambda found, gold: (written(tmp_path, "found", found), written(tmp_path, "gold", gold))


def random_cut(word, generator):
    return "".join(letter + " " * (generator.random() < 0.4) for letter in word).strip()


def test_segments_against_sets_of_spans(files):
    generator = random.Random(0)
    lines = ["".join(generator.choices("abé", k=generator.randint(1, 9))) for _ in range(200)]
    sides = [[random_cut(line, generator) for line in lines] for _ in range(2)]
    scores = evaluate(*files(*map("\n".join, sides)))
    sets = {"token": (set(), set()), "boundary": (set(), set()), "lexicon": (set(), set())}
    for side, rows in enumerate(sides):
        for row, text in enumerate(rows):
            start = 0
            for word in text.split():
                sets["token"][side].add((row, start, len(word)))
                sets["boundary"][side].update([(row, start)] if start else [])
                sets["lexicon"][side].add(word)
                start += len(word)
    for name, (found, gold) in sets.items():
        right = len(found & gold)
        expected = right / len(found), right / len(gold), 2 * right / (len(found) + len(gold))
        assert scores[name] == pytest.approx(expected)


def test_bpr_against_morphoeval(files):
    generator = random.Random(0)
    words = sorted(
        {"".join(generator.choices("abé", k=generator.randint(1, 7))) for _ in range(300)}
    )
    found = "".join(f"{word}\t{random_cut(word, generator)}\n" for word in words)
    gold = "".join(
        f"{word}\t{', '.join(random_cut(word, generator) for _ in range(1 + len(word) % 3))}\n"
        for word in words[::2]
    )
    gold_set = morphoeval.AnalysisSet.from_file(io.StringIO(gold))
    found_set = morphoeval.AnalysisSet.from_file(io.StringIO(found), vocab=gold_set)
    scores = evaluate(*files(found, gold))
    assert scores.metric == "bpr"
    assert scores["bpr"][:2] == pytest.approx(morphoeval.bpr(gold_set, found_set))


@pytest.mark.parametrize(
    ("found", "gold", "options"),
    [
        ("ab c d", "\ufeff\r\nab\u3000cd\r\n\r\n", {}),
        ("ab/W c/W d/W", "ab cd", {}),
        ("a\\//W c/W d", "a/ cd", {}),
        ("a_ c d", "a_ cd", {}),
        ("AA_B C D\\_", "AA_B C_D\\_", {}),
        ("ab@@ c@@ d", "ab cd", {"separator": "@@ "}),
        ("ab c d", "a\u200cb cd", {}),
        ("é c d", "e\u0301 cd", {}),
        ('{"symbols": ["AA","B","C","D"], "spans": [["W",0,2,1], ["W",2,3,1]]}', "AA_B C_D", {}),
        ("ab c d", "a b ;esyll ;eword c ;esyll d ;esyll ;eword", {}),
        ("ab c d", "1 ab + cd", {"metric": "segments"}),
        ("(S\n  (W a b)\n  (W c) (W d))", "ab cd", {"spans": "W"}),
        ("(S (W (C a) (C -LRB-)) (W (C c)) (W (C d)))", "a( cd", {"spans": "W"}),
    ],
)
def test_every_format_scores_alike(files, found, gold, options):
    assert evaluate(*files(found, gold), **options)["token"][:2] == (1 / 3, 1 / 2)


def test_roles(files):
    found = "CRUZ/Last , Ana_M./First\nBo/Name/First Li/Last\n"
    scores = evaluate(*files(found, "last first middle\nfirst last\n"), "roles")
    assert (scores["word_accuracy"], scores["row_accuracy"]) == (0.8, 0.5)
    assert scores["role:first"][:2] == (2 / 3, 1)
    assert scores.errors == [Mistake("middle", "first", 1)]


def test_clusters(files):
    found = "a/T[1] b_c/T[2]\nd/T[2]/X\n\ne/T[1]\n"
    scores = evaluate(*files(found, "x\nx\nsci fi\nsci fi\n"), "clusters")
    assert scores["accuracy"] == 0.75
    assert scores["nmi"] == pytest.approx(log(2) / ((log(2) + 1.5 * log(2)) / 2))
    assert evaluate(*files("1\n2\n1\n2", "x\nx\ny\ny"), "clusters")["nmi"] == pytest.approx(0)


@pytest.mark.parametrize(
    ("found", "gold", "metric", "message"),
    [
        ("a b\nc d", "ab\n\nc e", None, "gold:3: the symbols differ from those of .*found:2"),
        ("a\nb\nc\nd", "a\nc\nd", None, "gold:2: the symbols differ"),
        ("A_B\nC_D", "A B\nC E", None, "gold:2: the symbols differ"),
        ("a\nb", "a", None, "found:2: this file has 2 rows, but .*gold has 1"),
        ("ab\ta b", "ab\tab\ncd\tc d", None, "gold:2: the word 'cd' is not in"),
        ("ab\ta b", "ab\tab\ncd\tc e", None, "gold:2: .* is not a word, then units that spell it"),
        ("ab\ta b", "a b\tab", None, "gold:1: .* the units come before the word"),
        ("a/X\nb/Y", "class\nx\ny", "clusters", "header"),
        ("a/X b/Y", "x", "roles", "gold:1: there are 1 roles for the 2 words"),
        ("a b\nc d", "x\nx", "clusters", "have no labels"),
        ("a\ta", "a\ta", None, "gold: BPR needs a gold word of more"),
        ("(S (W a))", "a", None, "--spans"),
        ("a", "\n", None, "gold: there is nothing to score"),
    ],
)
def test_faults_name_their_line(files, found, gold, metric, message):
    with pytest.raises(DataError, match=message):
        evaluate(*files(found, gold), metric)


def test_the_command(files):
    _, gold = files("", "ab cd\n")
    status, out, _ = agc("eval", "-", gold, "--json", stdin="ab c d\n")
    assert (status, json.loads(out)["boundary"]["precision"]) == (0, 0.5)
    assert "edges are not counted" in agc("eval", gold, gold).out
    assert agc("eval", gold, gold, "--metric", "bleu").status == 2


@pytest.mark.parametrize(
    ("data", "options", "gold", "metric", "value"),
    [
        (["abc"], {}, "a bc", "segments", ("token", (1, 1, 1))),
        (["9 abc"], {"input": "wordlist"}, "abc\ta b c", "bpr", ("bpr", (1, 0.5, 2 / 3))),
        (["a'c, x"], {"input": "text"}, "a'c\ta 'c", "bpr", ("bpr", (1, 1, 1))),
        (["a b c"], {"tokens": "words"}, "first last first", "roles", ("word_accuracy", 2 / 3)),
        (["a b c", "d"], {"tokens": "words"}, "x\ny", "clusters", ("accuracy", 0.5)),
        (["b c e"], {"tokens": "words", "input": "documents"}, "x y", "clusters", ("accuracy", 1)),
    ],
)
def test_a_run_finds_its_metric(tmp_path, data, options, gold, metric, value):
    corpus = read(data, **options)
    analyses = analyses_of(corpus, [("First", 0, 1), ("Last", 1, 3)])
    scores = read_gold(written(tmp_path, "gold", gold), corpus).score(analyses)
    assert (scores.metric, scores[value[0]]) == (metric, pytest.approx(value[1]))


def test_gold_is_checked_before_there_are_analyses(tmp_path):
    with pytest.raises(DataError, match="gold:2: the symbols differ from those of <data>:3"):
        read_gold(written(tmp_path, "gold", "a b\nc e"), read(["ab", "", "cd"]))
    with pytest.raises(DataError, match="gold:1: there are 2 roles for the 3 words"):
        read_gold(written(tmp_path, "gold", "first last"), read(["a b c"], tokens="words"))


@pytest.mark.parametrize(("kind", "name"), [("lines", "token"), ("wordlist", "bpr")])
def test_known_rows_are_not_scored(tmp_path, kind, name):
    corpus = read(["ab", "cd"], input=kind, known=written(tmp_path, "known", "a b"))
    analyses = analyses_of(corpus, [("W", 0, 1), ("W", 1, 2)], [("W", 0, 2)])
    scores = read_gold(written(tmp_path, "gold", "a b\nc d"), corpus).score(analyses)
    assert (scores.rows, scores[name].recall) == (1, 0)
    assert "1 known row is left out" in scores.note


def test_lines_and_analyses_are_scored_as_their_files_are(files):
    analyses = analyses_of(read(["abc", "", "de"]), [("W", 0, 1), ("W", 1, 3)], [("W", 0, 2)])
    expected = evaluate(*files("a bc\n\nde\n", "a b c\n\nde\n"))
    assert 0 < expected["token"].f < 1
    for predicted in (analyses, ["a bc", "", "de"]):
        assert evaluate(predicted, ["a b c\n", "\n", "de\n"]) == expected
    with pytest.raises(DataError, match="<gold>:2: the symbols differ .*<predicted>:3"):
        evaluate(analyses, ["abc", "df"])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_analyses_may_have_the_encoding_of_the_data(files, encoding):
    found, gold = files("caf é\n".encode(encoding), "caf é\n".encode("cp1252"))
    assert evaluate(found, gold, encoding="cp1252")["token"].f == 1
    assert read(gold, encoding="cp1252", known=found).known_lines.tolist() == [1]


@pytest.mark.parametrize(
    "gold",
    [
        "walkers\twalk er s\nre-do\tre - do",
        "walkers\twalk:walk_V er:er_s s:+PL ~:+GEN\nre-do\tre:re_p -:~ do:do_V, re-:re_p do:do_V",
        "walkers\twalk @@er @@s\t110\nre-do\tre @@- @@do\t010",
        "walkers\twalk+er+s\nre-do\tre+-+do",
        "# Output from Morfessor Baseline 2.0.6\n3 walk + er + s\n1 re + - + do",
        "walkers walk|er|s\nre-do re|-|do",
    ],
)
def test_gold_as_others_publish_it(files, gold):
    scores = evaluate(*files("walkers\twalk ers\nre-do\tre - do", gold))
    assert scores["bpr"][:2] == (1, 0.75)


@pytest.mark.parametrize(
    ("found", "gold"),
    [
        ("a b\nc d\nef", "a b\nc e\nef"),
        ("ab\ta b\ncd\tc d\nef\tef", "ab\ta @@b\t100\ncd\tc @@e\t100\nef\tef\t000"),
    ],
)
def test_gold_that_does_not_spell_its_item_is_named_and_left_out(files, found, gold):
    scores = evaluate(*files(found, gold), "segments")
    assert (scores.rows, scores["token"].f) == (2, 1)
    assert "1 row does not spell its text" in scores.note and scores.note.endswith("gold:2)")


@pytest.mark.parametrize("lines", [["the dog ran", "byebye bye bye"], ["byebye bye bye"]])
def test_an_explicit_metric_is_not_second_guessed(lines):
    found = [*lines[:-1], "byebyebye bye"]
    words = len(" ".join(lines).split())
    assert evaluate(found, lines, "segments")["token"].recall == (words - 2) / words


def test_a_share_of_nothing_is_undefined(files):
    found, gold = files("ab\ncd", "ab\ncd")
    scores = evaluate(found, gold)
    assert all(map(isnan, scores["boundary"])) and scores["boundary_all"].f == 1
    assert "precision undefined" in str(scores)
    assert json.loads(agc("eval", found, gold, "--json").out)["boundary"]["f"] is None
    assert isnan(evaluate(found, gold, "bpr")["bpr"].f)
    scores = evaluate(["ab"], ["a b"])
    assert scores["boundary"][1:] == (0, 0) and scores["boundary_all"][:2] == (1, 2 / 3)


def test_spans_choose_the_level_that_is_scored():
    spans = [("Word", 0, 2), ("Morph", 0, 1), ("Morph", 1, 2), ("Word", 2, 3), ("Morph", 2, 3)]
    analyses = analyses_of(read(["abc"]), spans)
    for found in (analyses, list(analyses), analyses.lines("jsonl")):
        assert evaluate(found, ["ab c"], spans="Word")["token"].f == 1
        assert evaluate(found, ["a b c"], spans="Morph")["token"].f == 1
        with pytest.raises(DataError, match="label Nonsense .* are Word, Morph"):
            evaluate(found, ["ab c"], spans="Nonsense")
    assert evaluate(analyses.lines("labelled"), ["a b c"], spans="Morph")["token"].f == 1
    for format in ("labelled", "plain"):
        with pytest.raises(DataError, match="--format jsonl"):
            evaluate(analyses.lines(format), ["ab c"], spans="Word")


def test_a_few_labels_are_labels_and_a_shared_slash_is_text():
    gold = ["a b", "c d", "A/B e"]
    assert evaluate(["a/Name b", "c d", "A\\/B e"], gold)["token"].f == 1
    assert evaluate(["A/B e"], ["A / B e"])["token"][:2] == (1 / 2, 1 / 4)
