"""Stop words that the default list lacks."""

import random
from pathlib import Path

import pytest

import agdsl
from agdsl.corpus.account import account
from agdsl.corpus.symbols.stop_words import found_stop_words
from agdsl.training.setup import set_up
from tests.support.cli import agc
from tests.support.runs import write

BBC = Path(__file__).parents[3] / "shared/data/topics/bbc.txt"
LACKING = ["в", "на", "не", "у", "і"]
SPORT = "команда матч тренер стадіон гравець воротар суддя сезон кубок перемога"
MONEY = "банк кредит гроші ставка ринок валюта податок бюджет ціна позика"
ENGLISH = "price barrel market export tanker supply demand field pipeline refinery"
QUICK = {"params": {"topics": 2}, "sweeps": 5, "quiet": True}


def documents(subjects, also, count=40, share=1.0):
    """Each has some words on one subject, and each of `also` with that probability."""
    draw, rows = random.Random(0), []
    for number in range(count):
        words = draw.sample(subjects[number % len(subjects)].split(), 4)
        words += [word for word in also if draw.random() < share]
        rows.append(" ".join(draw.sample(words, len(words))))
    return rows


def read(rows, **options):
    return set_up(agdsl.load("topics/lda"), rows, options).corpus


def found(rows, **options):
    corpus = read(rows, **options)
    return found_stop_words(corpus.options, corpus.stop_words)


@pytest.mark.parametrize("share", [1.0, 0.6, 0.3])
def test_function_words_are_dropped_and_named(share):
    corpus = read(documents([SPORT, MONEY], LACKING, share=share), language="uk")
    assert set(corpus.vocabulary[1:]) == {*SPORT.split(), *MONEY.split()}
    assert "took в на не у і for stop words" in account(corpus)


def test_a_sign_of_one_syllable_is_short():
    cantonese = ["球隊 比賽 教練 球場 球員 冠軍", "銀行 貸款 市場 利率 股票 稅收"]
    assert found(documents(cantonese, ["嘅", "香港"]), language="zh") == ["嘅"]


def test_a_language_needs_no_list():
    albanian = ["ekipi ndeshja trajneri stadiumi lojtari", "banka kredia paratë tregu taksa"]
    assert found(documents(albanian, ["dhe", "të", "në"])) == ["dhe", "në", "të"]


@pytest.mark.parametrize("given", ["none", "english", ["банк"]])
def test_a_given_list_is_used_as_it_is(given):
    corpus = read(documents([SPORT, MONEY], LACKING), language="uk", stop_words=given)
    assert set(LACKING) < set(corpus.vocabulary)
    assert "took" not in account(corpus)


def test_the_subject_of_a_corpus_stays():
    assert found(documents([SPORT], ["футбол", "ЄС", "на"]), language="uk") == ["на"]
    assert found(documents([ENGLISH], ["oil", "the", "of", "is", "u"])) == ["u"]


def test_a_word_of_a_set_phrase_stays():
    assert found(documents([MONEY], ["природний газ", "на"]), language="uk") == ["на"]


def test_a_word_of_the_larger_subject_stays():
    rows = documents([SPORT], ["гол", "на"], 24) + documents([MONEY], ["на"], 16)
    assert found(rows, language="uk") == ["на"]


def test_a_small_corpus_and_a_small_vocabulary_lose_nothing():
    assert found(documents([MONEY], ["газ", "на"], 9), language="uk") == ["на"]
    assert found(documents([ENGLISH], ["oil"])) == []
    assert found(documents(["газ нафта ціна ринок труба"], ["на"]), language="uk") == ["на"]
    assert found(["ab cd"] * 30 + ["ab cd long word", "long word list"] * 10) == []
    assert found(documents(["cat dog pig hen fox"], [])) == []


def test_a_few_long_documents_count_as_many():
    rows = documents([SPORT, MONEY], ["щоб", "на"], 900)
    assert found([" ".join(rows[n::3]) + _rare_words(n) for n in range(3)]) == ["на", "щоб"]


def _rare_words(seed):
    draw = random.Random(seed)
    return "".join(" " + "".join(draw.choices("абвгдежзик", k=6)) for _ in range(800))


@pytest.mark.parametrize("method", ["mh", "stream"])
def test_a_run_names_them_and_its_model_keeps_them(method, tmp_path):
    data = write(tmp_path / "data.txt", documents([SPORT, MONEY], LACKING))
    options = ["--language", "uk", "--method", method, "--sweeps", 5, "-p", "topics=2"]
    status, _, err = agc("run", "topics/lda", data, *options, "--out", tmp_path / "run")
    assert status == 0 and "took в на не у і for stop words" in err
    model = agdsl.load_model(tmp_path / "run/model.npz")
    assert set(LACKING) < model.learned.stop_words and not set(LACKING) & set(model.topics.words)
    for earlier in (model, tmp_path / "run"):
        later = agdsl.fit("topics/lda", ["банк на ринок на кредит"] * 2, from_=earlier, **QUICK)
        assert "на" not in later.topics.words


def test_a_model_with_a_list_of_its_own_learns_on():
    rows = documents([SPORT, MONEY], [])
    model = agdsl.Model(agdsl.fit("topics/lda", rows, stop_words=["банк"], **QUICK).learned)
    assert "банк" not in agdsl.fit("topics/lda", rows, from_=model, **QUICK).topics.words


@pytest.mark.skipif(not BBC.exists(), reason="needs the BBC articles")
@pytest.mark.parametrize("subject", [" ", " oil ", " film "])
def test_english_news_loses_nothing(subject):
    assert found([row for row in BBC.read_text("utf-8").splitlines() if subject in row][:300]) == []


def test_the_tiny_subjects_of_english_headlines_stay():
    rows = documents(
        [ENGLISH, "phone screen chip launch model maker"], ["ai", "vr", "tv"], share=0.3
    )
    assert found(rows) == found(rows, language="en") == []
