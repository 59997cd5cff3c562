"""What a run prints is taken back as known analyses and as gold, with the same meaning."""

import random
from itertools import pairwise, product

import pytest

from agdsl.analysis.scores import read_gold
from agdsl.corpus.items import CUT, JOINED, UNCROSSED
from agdsl.corpus.known.levels import Levels
from agdsl.corpus.reading import ReadOptions, read_corpus
from agdsl.options import Options
from tests.support.corpus import analyses_of, written

SEEDS = range(25)
FORMATS = ("plain", "labelled", "interlinear", "jsonl", "offsets")
READINGS = [
    *product(("lines", "wordlist"), ("chars", "ipa", "phones", "words")),
    *product(["text"], ("chars", "ipa")),
    ("documents", "words"),
]
LETTERS = "abdeiklmnostu"
ODD = [*"-=~<>_/\\,.+|@#:0Ø'\"(AZé", "e\u0301", "𠮷", "中"]


def random_rows(draw, input, tokens):
    odd = draw.sample(ODD, draw.randint(0, 3))
    if input == "wordlist":  # A number would be a count, and a comma would part the columns.
        odd = [each for each in odd if each not in '0,"']

    def word(most):
        size = draw.randint(1, most)
        letters = [
            draw.choice(odd if odd and draw.random() < 0.2 else LETTERS) for _ in range(size)
        ]
        letters.insert(draw.randint(0, size), draw.choice(LETTERS))
        return "".join(letters)

    def row():
        if input == "wordlist" and tokens in ("chars", "ipa"):
            return word(7)
        return " ".join(word(1 if tokens == "phones" else 5) for _ in range(draw.randint(1, 4)))

    # Lines that open with a backslash are taken for tiers.
    return [row().lstrip("\\") for _ in range(draw.randint(1, 8))]


def random_spans(draw, corpus, has_words):
    """For each item, units that alternate between two labels; and words around them."""
    found = {}
    for item, (start, end) in enumerate(pairwise(corpus.items.offsets.tolist())):
        given = {at - start for at in range(start, end) if corpus.edges[at] == UNCROSSED}
        inner = {at for at in range(1, end - start) if draw.random() < 0.35} | given
        if corpus.options.distinct:  # With no escapes, `a--b` does not show the side of its cut.
            symbols = corpus.spelling(item).split()
            inner = {at for at in inner if not symbols[at].startswith("-")} | given
        cuts = sorted({0, *inner, end - start})
        spans = [("XY"[n % 2], a, b) for n, (a, b) in enumerate(pairwise(cuts))]
        if has_words:
            words = sorted({0, *(cut for cut in cuts if draw.random() < 0.5), cuts[-1]})
            spans = [("Word", a, b) for a, b in pairwise(words)] + spans
        spans = found.setdefault(corpus.spelling(item), sorted(spans, key=lambda span: span[1]))
        yield spans


def check(folder, seed, input, tokens, format, named, takes_labels):
    draw = random.Random(f"{seed} {input} {tokens}")
    rows, reading = random_rows(draw, input, tokens), {"input": input, "tokens": tokens}
    corpus = read_corpus(rows, ReadOptions(**reading, stop_words="none"))
    has_words = format == "interlinear" and input == "lines"
    spans = list(random_spans(draw, corpus, has_words))
    analyses = analyses_of(corpus, *spans)
    lines = analyses.lines(format)
    path = written(folder, "results", "\n".join(lines))
    name = format if named else None

    levels = Levels(has_words, "Word" if has_words else None, format == "interlinear")
    options = ReadOptions(**reading, stop_words="none", known=path, known_format=name)
    held = read_corpus(rows, options, takes_labels=takes_labels, levels=levels)
    case = rows, lines
    assert held.vocabulary == corpus.vocabulary and len(held.items) == len(corpus.items), case
    assert held.known_lines.all(), case
    for item, own in enumerate(spans):
        edges = held.edges[slice(*held.items.offsets[item : item + 2])].tolist()
        required = held.known_spans[held.known_spans["item"] == item].tolist()
        required = {(held.known_labels[n], start, end) for _, n, start, end, _ in required}
        if format in ("plain", "interlinear"):
            assert required == {span for span in own if span[0] == "Word"}, case
            cuts = {at for at, edge in enumerate(edges) if at and edge in (CUT, UNCROSSED)}
            assert cuts == {start for _, start, _ in own if start}, case
            assert edges[1:].count(JOINED) == len(edges) - 1 - len(cuts), case
        else:
            assert required == set(own), case

    if input != "documents":  # Their gold is a class for each.
        metric = "bpr" if input == "wordlist" else "segments"
        options = Options(metric=metric, gold_format=name)
        scores = read_gold(path, corpus, options, takes_labels).score(analyses)
        assert "left out" not in scores.note, case
        shares = [share for score in scores.values.values() for share in score[:2]]
        assert not any(share < 1 for share in shares), case


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("input", "tokens"), READINGS)
@pytest.mark.parametrize("named", [False, True], ids=["found", "named"])
def test_results_are_read_back(tmp_path, input, tokens, format, named):
    for seed in SEEDS:
        check(tmp_path, seed, input, tokens, format, named, takes_labels=False)


@pytest.mark.parametrize("format", ["labelled", "jsonl", "offsets"])
@pytest.mark.parametrize(("input", "tokens"), READINGS)
def test_a_grammar_takes_its_labels_from_results(tmp_path, input, tokens, format):
    for seed in SEEDS:
        check(tmp_path, seed, input, tokens, format, named=False, takes_labels=True)
