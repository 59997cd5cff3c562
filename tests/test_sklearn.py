import pickle
from pathlib import Path

import numpy as np
import pandas
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

import agdsl
from agdsl.sklearn import TopicModel

NEWS = (Path(__file__).parents[1] / "docs/examples/news.txt").read_text("utf-8").splitlines()
SUBJECTS = [0, 1, 2] * 10


def test_a_grid_search_over_a_pipeline_finds_the_subjects():
    pipeline = make_pipeline(TopicModel(sweeps=40), LogisticRegression())
    search = GridSearchCV(pipeline, {"topicmodel__topics": np.array([1, 3])}, cv=2)
    search.fit(NEWS, SUBJECTS)
    assert search.best_params_ == {"topicmodel__topics": 3}
    assert search.best_score_ > 0.8
    assert pickle.loads(pickle.dumps(search)).score(NEWS, SUBJECTS) > 0.9


def test_its_own_score_prefers_three_topics_to_one():
    search = GridSearchCV(TopicModel(sweeps=100), {"topics": [1, 3]}, cv=KFold(5)).fit(NEWS)
    assert search.best_params_ == {"topics": 3}


def test_it_takes_and_gives_data_frames():
    frame = pandas.DataFrame({"body": [*NEWS, None]}, index=range(100, 131))
    model = TopicModel(3, grammar="topics/collocations", sweeps=10).set_output(transform="pandas")
    shares = model.fit_transform(frame)
    assert list(shares.columns) == ["Topic[1]", "Topic[2]", "Topic[3]"]
    assert shares.index.equals(frame.index)
    assert np.allclose(shares.sum(axis=1), 1)


def test_misuse_is_named():
    with pytest.raises(NotFittedError):
        TopicModel().transform(NEWS)
    with pytest.raises(agdsl.DataError, match="no vectorizer"):
        TopicModel().fit(np.ones((3, 4)))
    with pytest.raises(agdsl.DataError, match="not one string"):
        TopicModel().fit("news.txt")
