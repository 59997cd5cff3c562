import pickle

import pytest

import agdsl
from agdsl.corpus.account import account
from agdsl.training.setup import set_up

FRENCH = [
    "L'économie de la région est dans une crise qu'il faut comprendre, mais pas sans les banques.",
    "Le ministre d’économie a dit que nous avons une économie forte et des banques pour tous.",
]
PORTUGUESE = [
    "O governo e a câmara não votaram o orçamento que foi enviado para os deputados com atraso.",
    "Uma equipa de futebol da cidade ganhou na final, mas ela não jogou como se esperava em casa.",
]


def read(rows, **options):
    return set_up(agdsl.load("topics/lda"), rows, {"min_count": 1, **options}).corpus


def words(corpus):
    return [corpus.vocabulary[symbol] for symbol in corpus.items.symbols]


@pytest.mark.parametrize("options", [{}, {"language": "fr"}, {"language": "FR-ca"}])
def test_an_elided_word_is_no_part_of_the_next(options):
    corpus = read(FRENCH, **options)
    assert words(corpus).count("économie") == 3
    assert not any("'" in word for word in words(corpus))
    assert "in language fr" in account(corpus)


def test_the_list_that_covers_most_is_used():
    corpus = read(PORTUGUESE)
    assert corpus.options.language == "pt"
    assert {"governo", "futebol"} <= set(words(corpus))
    assert not {"de", "o", "e", "que", "da", "na"} & set(words(corpus))


def test_a_few_chance_words_choose_no_language():
    assert words(read(["dog cat men", "dog the cat"])) == ["dog", "cat", "men", "dog", "cat"]


def test_turkish_has_two_letters_i():
    rows = ["IŞIK ışık İzmir izmir"]
    assert words(read(rows, language="tr")) == ["ışık", "ışık", "izmir", "izmir"]
    assert words(read(rows, language="en"))[:2] == ["işik", "ışık"]
    assert words(read(rows, language="tr", stop_words=["IŞIK"])) == ["izmir", "izmir"]


def test_stop_words_may_be_a_list_and_win_over_the_language():
    assert words(read(["The cat sat"], stop_words={"CAT"})) == ["the", "sat"]
    assert words(read(["The cat"], stop_words=[])) == ["the", "cat"]
    assert "de" in words(read(FRENCH, language="fr", stop_words=["la"]))
    with pytest.raises(agdsl.OptionError, match="a list of words"):
        read(FRENCH, stop_words=[1])


def test_an_unknown_language_lists_the_codes():
    with pytest.raises(agdsl.OptionError, match="fi fr .* not 'french'"):
        read(FRENCH, language="french")


@pytest.mark.parametrize("options", [{}, {"language": "fr", "stop_words": ["de", "la"]}])
def test_a_stored_model_reads_new_text_in_its_language(tmp_path, options):
    options = {"params": {"topics": 2}, "sweeps": 2, "quiet": True, **options}
    agdsl.fit("topics/lda", FRENCH, out=tmp_path / "run", **options)
    run = agdsl.load_model(tmp_path / "run")
    for model in (run, pickle.loads(pickle.dumps(run))):
        (span,) = model.parse(["L'économie"])[0].spans
        assert (span.start, span.end) == (1, 2)


@pytest.mark.parametrize(
    ("language", "text", "left"),
    [
        ("ro", "pâine și vin şi apă aveți aveţi", "pâine vin apă"),
        ("zh-TW", "我們 喜歡 這 城市 因為 這裡 我们", "喜歡 城市"),
        ("el", "είναι δηλαδή καφές όπως ειναι", "καφές"),
        ("fa", "اين این كتاب كه که", "كتاب"),
    ],
)
def test_a_listed_word_is_dropped_however_it_is_spelled(language, text, left):
    assert words(read([text], language=language)) == left.split()


def test_a_list_that_lacks_the_texts_letters_is_not_chosen():
    ukrainian = [
        "Я не знаю, чи він сьогодні прийде на збори, а ми з ним уже говорили про ціни в місті.",
        "Ви б могли піти до річки по воду, бо у криниці її немає і за день не буде.",
    ]
    bulgarian = [
        "Аз не знам дали той ще дойде на събранието, а ние вече говорихме за цените в града.",
        "Вие може да отидете до реката за вода, защото в кладенеца няма и това е от вчера.",
    ]
    assert read(ukrainian).options.language == "uk"
    assert read(bulgarian).options.language == "bg"
