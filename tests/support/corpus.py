"""Small corpora and analyses, written by hand."""

import numpy as np

from agdsl.analysis.analyses import Analyses
from agdsl.corpus.annotations.data import Data
from agdsl.corpus.annotations.file import AnnotationFile
from agdsl.corpus.annotations.table import read_annotations
from agdsl.corpus.reading import ReadOptions, read_corpus
from agdsl.engine.state.span import SPAN


def read(source, earlier=None, **options):
    return read_corpus(source, ReadOptions(**options), earlier)


def annotations(text, rows=(), **described):
    """A file of analyses with this text, read against these rows of data."""
    lines = text.split("\n") if isinstance(text, str) else text
    return read_annotations(AnnotationFile("f", lines, Data(lambda: rows), **described))


def item_texts(corpus):
    """Each item's symbols, with a space between them and `?` for the gap."""
    symbols = [
        (corpus.vocabulary + corpus.unseen)[symbol] or "?" for symbol in corpus.items.symbols
    ]
    ends = corpus.items.offsets.tolist()
    return [" ".join(symbols[a:b]) for a, b in zip(ends, ends[1:], strict=False)]


def analyses_of(corpus, *item_spans, samples=1):
    """Give each item's spans in preorder, as (label, start, end) or with a count as well."""
    labels = sorted({span[0] for spans in item_spans for span in spans})
    records = []
    for origin, spans in zip(corpus.items.offsets, item_spans, strict=False):
        for number, (label, start, end, *count) in enumerate(spans):
            depth = sum(outer[1] <= start and end <= outer[2] for outer in spans[:number])
            symbol = labels.index(label)
            records.append((origin + start, origin + end, symbol, depth, *(count or [samples])))
    return Analyses(corpus, np.array(records, SPAN), labels, samples)


def written(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(path)
