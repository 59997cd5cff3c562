"""A small grammar and corpus for tests of whole runs."""

import random

import agdsl

WORDS = """
output Word
Sentence -> Word+
adapt Word -> Char+
Char -> .
"""
MORPHS = """
output Word
set morphs = "Morph"
Sentence -> Word+
adapt Word -> Morph+
adapt Morph -> .+
"""
LEXICON = ["the", "dog", "cat", "sees", "likes", "big", "bird", "runs"]


def sentences(count, seed=0):
    draw = random.Random(seed)
    return [" ".join(draw.choices(LEXICON, k=draw.randint(1, 4))) for _ in range(count)]


def fit(data=None, grammar=WORDS, **options):
    data = sentences(40) if data is None else data
    return agdsl.fit(agdsl.loads(grammar), data, **{"sweeps": 10, "chains": 2} | options)


def write(path, lines):
    path.write_text(lines if isinstance(lines, str) else "\n".join([*lines, ""]), encoding="utf-8")
    return path


def without_seconds(trace):
    """The text of a trace.csv, less the one column that depends on the clock."""
    return [row.split(",")[:2] + row.split(",")[3:] for row in trace.splitlines()]


class Watcher(agdsl.Progress):
    def __init__(self, on_advance=lambda done, total: None):
        self.notes, self.warnings, self.advance = [], [], on_advance
        self.note, self.warn = self.notes.append, self.warnings.append
