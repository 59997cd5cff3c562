"""A topic model as a scikit-learn transformer."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.word_prediction import WordPredictor
from agdsl.api.fitting import fit
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.frames import Frame, collected, library_of
from agdsl.corpus.sources.rows import Row, merged, row_blocks
from agdsl.errors import DataError, OptionError
from agdsl.model.model import Model

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted, check_random_state
except ImportError as error:
    raise ImportError("agdsl.sklearn needs scikit-learn: pip install 'agdsl[sklearn]'") from error

_ONE_COLUMN = "X must be one column of raw documents, with no vectorizer before it"


class InvalidData(DataError, ValueError):
    """scikit-learn's callers expect a ValueError."""


class InvalidParameter(OptionError, ValueError):
    """scikit-learn's callers expect a ValueError."""


class TopicModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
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
        random_state: int | np.random.RandomState | None = None,
        params: Mapping[str, Any] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.topics, self.grammar, self.language = topics, grammar, language
        self.stop_words, self.sweeps, self.random_state = stop_words, sweeps, random_state
        self.params, self.options = params, options

    def fit(self, X: Any, y: Any = None) -> Self:
        with _as_value_errors():
            params, options, documents = self._params(), self._options(), _documents(X)
            model = Model(fit(self.grammar, documents, params=params, **options).learned)
            if not model.topics.words:
                raise DataError(
                    "the topics have no words: apart from stop words, no word is in two different"
                    f" documents of X, which has {len(documents):,}"
                )
        self.model_, self.components_ = model, model.topics.word_counts
        self._predictor = WordPredictor(model.topics, model.learned.reading.tokenizer, documents)
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        with _as_value_errors():
            return self.model_.topic_proportions(_documents(X), quiet=True)

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[np.float64]:
        with _as_value_errors():
            documents = _documents(X)  # A generator can be read only once.
        return self.fit(documents).model_.topic_proportions(documents, quiet=True)

    def score(self, X: Any, y: Any = None) -> float:
        """The log probability of all the documents' words, even those that the topics leave out."""
        check_is_fitted(self)
        with _as_value_errors():
            return self._predictor.log_probability(_documents(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _params(self) -> dict[str, Any]:
        if not isinstance(self.topics, Real) or self.topics < 1 or self.topics % 1:
            raise OptionError(f"topics must be a whole number from 1, not {self.topics!r}")
        if "topics" in (self.params or {}):
            raise OptionError("give the number of topics as `topics`, and not among `params`")
        return _plain({"topics": int(self.topics), **(self.params or {})})

    def _options(self) -> dict[str, Any]:
        own = {"language": self.language, "stop_words": self.stop_words, "sweeps": self.sweeps}
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(np.iinfo(np.int32).max)
        return _plain({"quiet": True, **own, "seed": seed, **(self.options or {})})


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise InvalidData(str(error)) from None
    except OptionError as error:
        raise InvalidParameter(str(error)) from None


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """A grid that is made of arrays gives NumPy's scalars."""
    return {name: v.item() if isinstance(v, np.generic) else v for name, v in values.items()}


def _documents(data: Any) -> list[Row]:
    """Each is a text or a list of words. A missing one is an empty text."""
    if isinstance(data, str | bytes | os.PathLike):
        raise DataError("X must be a list of documents, not one string")
    return list(merged(row_blocks(_only_column(collected(data)), ReadOptions())).rows)


def _only_column(data: Any) -> list[Any]:
    if library_of(data) and hasattr(type(data), "columns"):
        frame = Frame(data)
        if len(frame.header) != 1:
            raise DataError(f"{_ONE_COLUMN}; it has {len(frame.header):,} columns")
        return frame.column(0)
    if hasattr(data, "to_pylist"):  # An Arrow array's own elements are not Python's.
        return list(data.to_pylist())
    if len(shape := getattr(data, "shape", ())) > 1:
        if shape[1:] != (1,) or hasattr(data, "toarray"):
            raise DataError(f"{_ONE_COLUMN}; its shape is {shape}")
        return list(np.asarray(data)[:, 0].tolist())
    if isinstance(data, Mapping) or not isinstance(data, Iterable):
        raise DataError(f"X must be a list of documents, not {type(data).__name__}")
    rows = list(data)
    is_column = all(isinstance(row, list | tuple) and len(row) == 1 for row in rows)
    return [row[0] for row in rows] if is_column else rows
