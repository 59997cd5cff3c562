"""A topic model as a scikit-learn transformer."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from agdsl.api.fitting import fit
from agdsl.api.scoring import score
from agdsl.errors import DataError
from agdsl.model.model import Model

try:
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.utils.validation import check_is_fitted
except ImportError as error:
    raise ImportError("agdsl.sklearn needs scikit-learn: pip install 'agdsl[sklearn]'") from error


class TopicModel(TransformerMixin, BaseEstimator):
    """From raw documents to their topic proportions.

    `params` has the grammar's other parameters, and `options` those of `agdsl.fit`. Once fitted,
    `model_` is the `agdsl.Model`, and `components_` its counts, topic by word.
    """

    def __init__(
        self,
        topics: int = 20,
        *,
        grammar: str = "topics/lda",
        language: str | None = None,
        stop_words: str | Iterable[str] | None = None,
        sweeps: int | None = None,
        random_state: int | None = None,
        params: Mapping[str, Any] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.topics, self.grammar, self.language = topics, grammar, language
        self.stop_words, self.sweeps, self.random_state = stop_words, sweeps, random_state
        self.params, self.options = params, options

    def fit(self, X: Any, y: Any = None) -> Self:
        own = {"language": self.language, "stop_words": self.stop_words, "sweeps": self.sweeps}
        options = {"quiet": True, **own, "seed": self.random_state, **(self.options or {})}
        params = {"topics": int(self.topics), **(self.params or {})}
        run = fit(self.grammar, _documents(X), params=params, **options)
        self.model_ = Model(run.learned)
        self.components_ = self.model_.topics.word_counts
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self.model_.topic_proportions(_documents(X), quiet=True)

    def score(self, X: Any, y: Any = None) -> float:
        """The documents' log probability, which a grid search with no classifier maximises."""
        check_is_fitted(self)
        return float(np.nansum(score(self.model_, _documents(X))))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array(self.model_.topics.names, object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _documents(data: Any) -> list[Any]:
    if isinstance(data, str):
        raise DataError("X must be a list of documents, not one string")
    if getattr(data, "ndim", 1) == 2:
        if data.shape[1] != 1 or hasattr(data, "toarray"):
            raise DataError("X must be one column of raw documents, with no vectorizer before it")
        return np.asarray(data)[:, 0].tolist()
    return list(data)
