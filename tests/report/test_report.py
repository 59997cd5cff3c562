import json
import random
import re
import shlex
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import agdsl
from agdsl.render.tables import Table
from agdsl.report import listings, plots
from tests.support.cli import agc
from tests.support.runs import WORDS, fit, sentences, write

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
EVERY_RUN = {"trees", "rules", "grammar"}
SEGMENTED = EVERY_RUN | {"analyses", "lexicon", "convergence"}
TOY = ["Sam barks", "Sandy barks", "Sam snores"]


class Page(HTMLParser):
    """The text of each element that has an id, the searchable tables, and all tags."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.listings, self._place = [], {"": ""}, [], ""
        self.feed(html)
        self.sections = {attrs["id"] for tag, attrs in self.tags if tag == "section"}
        self.command = self.texts["command"].splitlines()[0]
        for _, attributes in self.tags:
            assert not re.search(r"\b(nan|inf)\b", attributes.get("d", ""))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._place = dict(attributes).get("id", self._place)

    def handle_data(self, text):
        if self.cdata_elem is None:
            self.texts[self._place] = self.texts.get(self._place, "") + text
        elif self.tags[-1][1].get("type") == "application/json":
            self.listings.append(json.loads(text))


def page_of(folder):
    return Page(Path(folder, "report.html").read_text(encoding="utf-8"))


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("my data.txt"), sentences(40))
    write(
        Path("words.ag"),
        "param most = 9\nset lowercase = true" + WORDS.replace("adapt", "adapt limit(most)"),
    )


def test_a_run_writes_a_report_of_its_results(here):
    gold = write(Path("gold.txt"), [line.replace("dog", "do g") for line in sentences(40)])
    model = agdsl.fit("words.ag", "my data.txt", gold=gold, sweeps=24, out="run")
    page = page_of("run")
    assert page.sections == SEGMENTED | {"scores"}
    assert f"{model.scores['token'].f:.4f}" in page.texts["scores"]
    assert model.scores.errors[0].gold in page.texts["scores"]
    assert str(model.convergence) in page.texts["command"]
    assert "adapt limit(most) Word -> Char+" in page.texts["grammar"]
    lexicon = [[row["yield"], str(row["count"])] for row in model.lexicon()]
    assert [row[:2] for row in page.listings[0]] == lexicon
    assert {row[0] for row in page.listings[1]} == set(model.rules["rule"])
    assert "line 1" + "".join(model.analyses[0].units) in page.texts["analyses"]
    lines = [tag for tag, attributes in page.tags if "line" in attributes.get("class", "")]
    assert len(lines) == 4 * (2 + 3 + 1) + 1 + 2  # Chains' traces, ranks and calibration.


def test_agc_report_writes_the_same_page_without_the_inputs(here):
    agdsl.fit("words.ag", "my data.txt", gold="my data.txt", sweeps=4, out="run")
    shutil.copy("run/training-data.npz", "m.npz")
    first = Path("run/report.html").read_bytes()
    for name in ("run/report.html", "words.ag", "my data.txt"):
        Path(name).unlink()
    assert agc("report", "run") == (0, "", "Wrote run/report.html.\n")
    assert agc("report", "m.npz", "--out", "m.html").status == 0
    assert Path("run/report.html").read_bytes() == Path("m.html").read_bytes() == first


def test_agc_report_says_what_is_wrong(here):
    agdsl.fit("words.ag", "my data.txt", sweeps=2, out="run").save("alone.npz")
    shutil.copy("run/training-data.npz", "m.npz")
    for arguments, status, message in [
        (["m.npz"], 2, "--out FILE"),
        (["m.npz", "--out", "m.npz"], 1, "would be overwritten"),
        (["m.npz", "--out", "my data.txt"], 1, "would be overwritten"),
        (["m.npz", "--out", "no/such.html"], 1, "cannot write no/such.html"),
        (["alone.npz", "--out", "m.html"], 1, "without its training data"),
        (["nowhere"], 1, "nowhere"),
    ]:
        outcome = agc("report", *arguments)
        assert outcome.status == status and message in outcome.err


def test_the_command_repeats_a_run_even_if_it_was_extended(here):
    options = "-p most=5 --sweeps 6 --seed 3 --no-lowercase --format jsonl --out run"
    assert agc("run", "words.ag", "my data.txt", *options.split()).status == 0
    extended = agc("resume", "run", "--sweeps", 14, "--threshold", 0.3)
    command = shlex.split(page_of("run").command)
    assert "--no-lowercase" in command and "--out" not in command
    assert agc(*command[1:]).out == extended.out != ""


def test_a_run_on_python_objects_is_repeated_in_python():
    model = fit(seed=5, init="incremental")
    names = {"agdsl": agdsl, "grammar": model.grammar, "data": sentences(40)}
    assert eval(Page(model.report_html()).command, names).analyses == model.analyses


def test_data_stays_text_and_nothing_is_fetched(here):
    words = ["<script>x()</script>", "</script><i>", '"><img/src=x>', "<!--", "{{7*7}}", "a\u202eb"]
    data = write(Path("<i>.txt"), [" ".join(random.Random(n).sample(words, 3)) for n in range(20)])
    rules = (
        "# </pre><i>\ntokens words\noutput Word\nS -> Word+\nadapt Word -> One{2} | One\nOne -> ."
    )
    html = agdsl.fit(write(Path("<u>.ag"), rules), data, gold=data, sweeps=4).report_html()
    page = Page(html)
    tags = [tag for tag, _ in page.tags]
    assert not {"i", "u", "img", "link"} & set(tags) and tags.count("script") == 3
    assert not re.search(r"url\(|@import|\u202e", html)
    assert all(a.get("href", "#")[0] == "#" and "src" not in a for _, a in page.tags)
    for word in words[:-1]:
        assert word in page.texts["analyses"] and word in page.texts["trees"]
        assert any(word in row[0] for row in page.listings[0])
    assert "# </pre><i>" in page.texts["grammar"]


def test_the_folders_of_libraries_are_not_shown():
    html = agdsl.fit("wordseg/colloc", sentences(5), sweeps=2).report_html()
    assert "colloc.ag" in html and str(Path(agdsl.__file__).parent.parent) not in html


@pytest.mark.parametrize("grammar", ["topics/lda", "topics/collocations"])
def test_topics_are_shown_with_their_phrases(grammar):
    documents = ["Hot dog, cow. " * 50, "", "Red wine, blue. " * 50] * 4
    model = agdsl.fit(grammar, documents, params={"topics": 3}, sweeps=20, chains=2)
    text = Page(model.report_html()).texts["topics"]
    assert bool(model.topics.phrases) == (grammar == "topics/collocations")
    for terms in [model.topics.names, *model.topics.top_words(), *model.topics.top_phrases(3)]:
        assert all(term in text for term in terms)


@pytest.mark.parametrize(
    ("options", "title"),
    [
        (["--method", "em"], "Log likelihood"),
        (["--method", "vb"], "Lower bound"),
        (["--method", "gibbs", "--sweeps", "30"], "Log probability"),
        (["--trees"], None),
    ],
)
def test_each_estimator_has_a_report(here, options, title):
    trees = ["(S (NP {}) (VP {}))".format(*line.split()) for line in TOY]
    data = write(Path("toy.txt"), TOY if title else trees)
    outcome = agc("run", "pcfg/toy", data, *options, "--out", "run")
    page = page_of("run")
    assert page.sections - {"convergence"} == EVERY_RUN
    assert title in page.texts["convergence"] if title else "convergence" not in page.sections
    rules = agdsl.load_model("run").rules
    shown = {row[0]: float(row[2]) for row in page.listings[0]}
    assert shown == pytest.approx(dict(zip(rules["rule"], rules["probability"], strict=True)), 0.01)
    assert agc(*shlex.split(page.command)[1:]).out == outcome.out != ""


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (["a"], {"sweeps": 1, "chains": 1}),
        (["", "ab" * 400, ""], {"sweeps": 2, "chains": 9}),
        (["The dog, the dogs.", "?"], {"input": "text", "burn_in": 0}),
    ],
)
def test_odd_runs_have_whole_reports(data, options):
    html = fit(data, WORDS.replace("adapt", "adapt limit(9)"), **options).report_html()
    assert Page(html).sections == SEGMENTED and len(html) < 100_000


def test_outputs_that_are_not_adapted_have_a_lexicon_too():
    model = fit(["aab", "ab"], spans="Word,Char")
    assert Page(model.report_html()).listings[1] == [["a", "3", "0.600"], ["b", "2", "0.400"]]


def test_a_long_grammar_in_another_format_is_cut_short(here):
    rules = ["1 1 S --> W", "W --> a", *(f"W --> w{number}" for number in range(3000))]
    model = agdsl.fit(write(Path("long.lt"), rules), ["a"], sweeps=2)
    text = Page(model.report_html()).texts["grammar"]
    left_out = int(re.search(r"and ([\d,]+) more lines", text)[1].replace(",", ""))
    assert left_out > 0 and text.count("-->") + left_out == len(rules)


@pytest.mark.parametrize("length", [8, 1000])
def test_a_huge_lexicon_is_cut_to_its_commonest_yields(length, monkeypatch):
    monkeypatch.setattr(listings, "MOST_YIELDS", 2000)
    grammar, size = agdsl.load("wordseg/colloc"), 10_000
    numbers = np.arange(size)
    lexicon = {
        "nonterminal": ["Colloc"] * (size - 50) + ["Word"] * 50,
        "yield": [f"{number:0{length}}" for number in range(size)],
        **dict.fromkeys(["count", "tables", "probability"], numbers),
    }
    words, collocations = listings.lexicon_listings(grammar, Table(lexicon))
    assert len(words.rows) == 50 and collocations.rows[0][1] == "9,949"
    assert len(collocations.rows) == 1950 or length > 8
    assert sum(len(row[0]) for row in collocations.rows) <= 30 * 2000


def test_a_plot_puts_values_where_its_ticks_say():
    plot = plots.trace_plot("", [np.arange(1, 1_000_001) * -3.0], burn_in=500_000, first=2)
    points = np.array([point.split(",") for point in plot.paths[0][1:-2].split()], float)
    assert len(points) <= 250 and plot.shaded == pytest.approx(plots.WIDTH / 2)
    across = {text: place for place, text in plot.x_ticks}["400,000"]
    up = {text: place for place, text in plot.y_ticks}
    expected = up["-1,000,000"] + (up["-2,000,000"] - up["-1,000,000"]) / 5
    assert plots.HEIGHT - np.interp(across, *points.T) == pytest.approx(expected, abs=0.3)
