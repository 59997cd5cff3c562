import math
import pickle
from pathlib import Path

import numpy as np
import pandas
import polars
import pyarrow
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

import agdsl
from agdsl.sklearn import TopicModel

NEWS = (Path(__file__).parents[1] / "docs/examples/news.txt").read_text("utf-8").splitlines()
SUBJECTS = [0, 1, 2] * 10


def test_a_grid_search_over_a_pipeline_finds_the_subjects():
    pipeline = make_pipeline(TopicModel(sweeps=40, random_state=0), LogisticRegression())
    search = GridSearchCV(pipeline, {"topicmodel__topics": np.array([1, 3])}, cv=2)
    search.fit(NEWS, SUBJECTS)
    assert search.best_params_ == {"topicmodel__topics": 3}
    assert search.best_score_ > 0.8
    assert pickle.loads(pickle.dumps(search)).score(NEWS, SUBJECTS) > 0.9


def test_its_own_score_prefers_three_topics_to_one():
    model = TopicModel(sweeps=100, random_state=0)
    search = GridSearchCV(model, {"topics": [1, 3]}, cv=KFold(5)).fit(NEWS)
    assert search.best_params_ == {"topics": 3}


def test_it_takes_and_gives_data_frames():
    frame = pandas.DataFrame({"body": [*NEWS, None]}, index=range(100, 131))
    model = TopicModel(3, grammar="topics/collocations", sweeps=10).set_output(transform="pandas")
    shares = model.fit_transform(frame)
    assert list(shares.columns) == ["topicmodel0", "topicmodel1", "topicmodel2"]
    assert shares.index.equals(frame.index)
    assert np.allclose(shares.sum(axis=1), 1)


def quick(topics=3, **others):
    return TopicModel(topics, **{"sweeps": 20, "random_state": 0, **others})


@pytest.mark.parametrize(
    "given",
    [
        lambda: polars.DataFrame({"body": NEWS}),
        lambda: polars.LazyFrame({"body": NEWS}),
        lambda: polars.Series(NEWS),
        lambda: pandas.DataFrame({"body": NEWS}),
        lambda: pandas.Series(NEWS, dtype="category"),
        lambda: pyarrow.table({"body": NEWS}),
        lambda: pyarrow.table({"body": NEWS})["body"],
        lambda: np.array(NEWS),
        lambda: np.array(NEWS, object)[:, None],
        lambda: [[text] for text in NEWS],
        lambda: (text.replace(" ", "\n") for text in NEWS),
    ],
)
def test_one_column_of_any_kind_has_a_document_in_each_row(given):
    expected, model = quick().fit(NEWS), quick()
    assert np.array_equal(model.fit_transform(given()), expected.transform(NEWS))
    assert np.array_equal(model.transform(given()), expected.transform(NEWS))
    assert model.score(given()) == expected.score(NEWS)


@pytest.mark.parametrize("column", ["body", ["body"]])
def test_it_is_one_of_a_frames_transformers(column):
    frame = polars.DataFrame({"body": NEWS, "subject": SUBJECTS})
    columns = make_column_transformer((quick(2), column), remainder="passthrough")
    table = columns.set_output(transform="polars").fit_transform(frame)
    assert table.shape == (30, 3) and table.columns[0] == "topicmodel__topicmodel0"


def test_dropping_words_gains_nothing():
    options = [{"min_count": count} for count in np.array([2, 3, 4])]
    search = GridSearchCV(quick(sweeps=100), {"options": options}, cv=KFold(5)).fit(NEWS)
    scores = search.cv_results_["mean_test_score"]
    assert scores[0] > scores[1] > scores[2]
    whole = quick().fit(NEWS[:21])
    half = quick(stop_words=[*whole.model_.learned.stop_words, *whole.model_.topics.words[::2]])
    assert half.fit(NEWS[:21]).score(NEWS[21:]) < whole.score(NEWS[21:])


@pytest.mark.parametrize(
    "others",
    [
        {"stop_words": "none"},
        {"options": {"min_count": 1, "keep_rare": True}},
        {"options": {"min_count": 4}},
        {"options": {"lowercase": np.False_}},
        {"grammar": "topics/collocations"},
    ],
)
def test_every_model_of_one_topic_pays_the_same(others):
    expected = quick(1).fit(NEWS[:21]).score(NEWS[21:])
    assert quick(1, **others).fit(NEWS[:21]).score(NEWS[21:]) == pytest.approx(expected)


def test_the_next_words_probabilities_sum_to_one():
    model = quick().fit([f"{text} end" for text in NEWS] + [f"end {text}" for text in NEWS])
    spelled = model.model_.learned.reading.tokenizer.cut(" ".join([*NEWS, "end"]))
    start = model.score(["olive oil"])
    scores = [model.score([f"olive oil {word}"]) for word in set(spelled) if word[0].isalnum()]
    assert sum(math.exp(score - start) for score in scores) == pytest.approx(1, abs=0.002)


def test_an_unseen_word_costs_more_than_a_seen_one():
    model = quick().fit(NEWS)
    assert model.score(["zebra quagga"]) < model.score(["olive goalkeeper"]) < 0


def test_random_state_follows_the_convention():
    def seed(random_state):
        return quick(sweeps=2, random_state=random_state).fit(NEWS).model_.options.seed

    state = np.random.RandomState(0)
    assert seed(np.int64(7)) == 7
    assert seed(state) == seed(np.random.RandomState(0)) != seed(state)
    assert seed(None) != seed(None)


def test_a_clone_and_a_pickle_answer_alike_and_fitting_changes_no_parameter():
    given = {"stop_words": ["the", "a"], "params": {"beta": np.float64(0.1)}, "options": {}}
    model = quick(np.int64(3), **given)
    before = clone(model).get_params()
    shares = model.fit_transform(NEWS)
    assert model.get_params() == before
    for other in (clone(model).fit(NEWS), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(other.transform(NEWS), shares)
        assert other.score(NEWS) == model.score(NEWS)


def test_a_pickle_has_no_word_of_one_document():
    model = quick().fit(
        [*NEWS, "Beckham scored, and Beckham won", "Beckham scored and Beckham won"]
    )
    assert b"beckham" not in pickle.dumps(model._predictor)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.ones((3, 4)), "no vectorizer"),
        (polars.DataFrame({"a": NEWS, "b": NEWS}), "it has 2 columns"),
        ("news.txt", "not one string"),
        (None, "not NoneType"),
        ([1, 2], "not 1"),
        ([], "it is empty"),
        (["the of", "and the"], "only stop words"),
        (["olive oil", "world cup"], "the topics have no words"),
    ],
)
def test_faulty_data_is_named_in_a_value_error(data, message):
    with pytest.raises(ValueError, match=message) as raised:
        quick().fit(data)
    assert isinstance(raised.value, agdsl.DataError)


@pytest.mark.parametrize("others", [{"topics": 2.5}, {"sweeps": 0}, {"random_state": "one"}])
def test_a_faulty_parameter_is_a_value_error(others):
    with pytest.raises(ValueError, match=repr(*others.values())):
        quick(**others).fit(NEWS)


def test_an_unfitted_model_says_so():
    for method in (TopicModel.transform, TopicModel.score, TopicModel.get_feature_names_out):
        with pytest.raises(NotFittedError):
            method(TopicModel(), NEWS)
