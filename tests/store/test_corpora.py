import json

import numpy as np
import pytest

from agdsl.errors import ModelError
from agdsl.store.corpora import corpus_from_arrays, corpus_to_arrays
from tests.support.corpus import analyses_of, read, written


@pytest.fixture
def corpus(tmp_path):
    rows = [{"t": text, "g": text[:1]} for text in ["The Big cat, dog", "", "Ten cats"]]
    known = written(tmp_path, "known", "ten/A cats\nbig_mice/B")
    options = {"input": "documents", "tokens": "words", "lowercase": True}
    return read(rows, column="t", group="g", known=known, **options)


def test_nothing_is_lost(corpus):
    header, arrays = corpus_to_arrays(corpus)
    again = corpus_from_arrays(json.loads(json.dumps(header)), arrays)
    assert repr(sorted(again.stop_words)) == repr(sorted(corpus.stop_words))
    for part in (
        "options",
        "vocabulary",
        "items",
        "dropped",
        "groups",
        "known_lines",
        "known_spans",
    ):
        assert repr(getattr(again, part)) == repr(getattr(corpus, part))
    assert analyses_of(again) == analyses_of(corpus)
    assert again.with_labels({"A": 1, "B": 2}).items.known.spans["symbol"].tolist() == [1, 2]


def test_every_damaged_number_is_refused_or_harmless(corpus):
    header, arrays = corpus_to_arrays(corpus)
    harmless = set()
    for name, array in arrays.items():
        for place in range(array.nbytes // array.itemsize * len(array.dtype.names or "1")):
            for value in (0 if array.dtype == np.uint8 else -1, 100):
                damaged = array.copy()
                (damaged.view("i4") if array.dtype.names else damaged)[place] = value
                try:
                    again = corpus_from_arrays(header, arrays | {name: damaged})
                except ModelError:
                    continue
                assert analyses_of(again).lines()
                harmless |= {name} if not np.array_equal(array, damaged) else set()
    assert harmless == {"known_lines", "item_counts", "item_users", "row_lines", "row_text"}


def test_damaged_parts_are_refused(corpus):
    header, arrays = corpus_to_arrays(corpus)
    for name in arrays:
        for damaged in (arrays[name].reshape(1, -1), np.zeros(3)):
            with pytest.raises(ModelError, match="damaged"):
                corpus_from_arrays(header, arrays | {name: damaged})
    for name in header.keys() - {"name"}:
        with pytest.raises(ModelError, match="damaged"):
            corpus_from_arrays(header | {name: [7]}, arrays)
