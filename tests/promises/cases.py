"""What the promise tests draw: a grammar, a trainer, options, raw rows and what a user knows.

A new grammar is drawn by itself. A new option, format or trainer joins the tables here.
"""

import csv
import io
import json
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from hypothesis import strategies as st

import agdsl
from agdsl.errors import GrammarError
from agdsl.language.library import GRAMMARS
from tests.support.random_models import random_rules

READY_MADE = sorted(f"{path.parent.name}/{path.stem}" for path in GRAMMARS.glob("*/*.ag"))
OF_LINES = [name for name in READY_MADE if name.startswith("wordseg/")]
SMALL = {"topics": 2, "phrases": 2, "tags": 2, "kinds": 2}

WORDS = [
    *("a", "b", "ab", "aab", "ba", "walk", "walked", "Walked", "talking", "the", "of", "New"),
    *("York", "CRUZ", "Ana", "ex-wives", "o'clock", "İz", "straße", "cafe\u0301", "café", "7X"),
    *("狐狸", "河边", "小船", "住在", "森林里", "Ｋ歌", "二○○○年", "𠮷田", "かな", "カナー"),
    *("น้ำ", "ต่างๆ", "किताबें", "می\u200cروم", "שלום", "한국어", "tʃʰaː˥˩", "3.5", "2024", "１２"),
]
MARKS = [
    *"，。、！,.?;:-_/\\|=+@#'\"()[]<>~*&%…—",
    *("🙂", "👩\u200d👧", "❤\ufe0f", "\u0301", "A/B", "C++", "a@b.org", "http://x.org/a?b=1"),
]
SPACES = [" "] * 12 + ["  ", "\t", "\xa0", "\u3000", "\u200b", "\xad", "\u200f", "\u2028", "\x0c"]
LABELS = ["Name", "No.", "Post code"]

# Each is the words of some options. A case takes a few.
OPTIONS = [
    *("--lowercase", "--no-lowercase", "--row-case", "--keep-spaces", "--min-count 2"),
    *("--skip-unparsable", "--keep-rare", "--threshold 0.1", "--threshold 0.9"),
    *("--decode spans", "--decode boundaries", "--tokens chars", "--tokens words", "--tokens ipa"),
    *("--tokens phones", "--letters letters", "--stop-words none", "--stop-words english"),
    *("--init batch", "--init incremental", "--window 2", "--burn-in 0", "--format interlinear"),
    *("--keep-spaces-at \\s(?=\\w)", "--lowercase --language tr", "--no-close-gaps"),
]
_OF_EXACT_RUNS = [
    *("--type-moves 1", "--converge --max-sweeps 8", "--thin 2"),
    *("--samples samples", "--samples run/samples"),
]
_OF_TOPICS = ["--language tr", "--inner-stop-words 1"]
PARSE_OPTIONS = [{}, {}, {"keep_spaces": True}, {"threshold": 0.9}, {"decode": "boundaries"}]
INPUTS = ["lines", "wordlist", "text", "documents"]
_OF_ADAPTORS = ["mh", "mh", "stream"]
_OF_PCFGS = ["mh", "stream", "gibbs", "em", "vb", "none"]


class Analysis(NamedTuple):
    text: str  # A row, or a word of running text.
    units: list[str]
    labels: list[str] | None = None


@dataclass
class Case:
    grammar: str  # A name, or a file among the `files`.
    input: str
    rows: list[str]
    options: list[str]  # Of `agc run`.
    column: bool = False  # The rows are a column of a table, beside the `notes`.
    notes: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    known: list[Analysis] = field(default_factory=list)

    def write(self, name, rows):
        """Save rows as this case's data is saved, and give the arguments that read them."""
        text = "".join(f"{row}\n" for row in rows)
        if self.column:
            table = io.StringIO()
            notes = (self.notes * len(rows))[: len(rows)]
            csv.writer(table).writerows([("note", "item"), *zip(notes, rows, strict=True)])
            text = table.getvalue()
        with open(name, "w", encoding="utf-8", newline="") as file:
            file.write(text)
        return [name, "--column", "item"] if self.column else [name]


def rarely(chance):
    """True about one time in `chance`. It shrinks to False."""
    return st.sampled_from([False] * (chance - 1) + [True])


@st.composite
def raw_rows(draw, input, least=1):
    """A few words, so that they recur; among marks and spaces, with blanks and repeats."""
    words = draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=8, unique=True))
    marks = draw(st.lists(st.sampled_from(MARKS), max_size=4))
    if draw(rarely(6)):
        marks += draw(st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=3))
    parts = st.sampled_from(words * 3 + marks)
    between = st.just("") if input == "wordlist" else st.sampled_from([""] * 12 + SPACES)
    longest = 3 if input == "wordlist" else draw(st.sampled_from([3, 6, 6, 25]))
    pieces = st.lists(st.tuples(between, parts).map("".join), min_size=1, max_size=longest)
    size = max(least, draw(st.sampled_from([1, 2, 5, 8, 12, 20])))
    rows = draw(st.lists(pieces.map("".join), min_size=size, max_size=size))
    for extra in draw(st.lists(st.sampled_from(["", " ", "\u200f", *rows]), max_size=3)):
        rows.insert(draw(st.integers(0, len(rows))), extra)
    return rows


@st.composite
def random_grammars(draw):
    """Random rules, under a top that derives any row."""
    rules = random_rules(draw(st.randoms(use_true_random=True)))
    start = rules.partition(" ->")[0].split()[-1]
    top = draw(st.sampled_from(["Part+", "Part | Top Part", "Part Part?  | Part Part Part+"]))
    outputs = draw(st.lists(st.sampled_from(["Rest", "Part", "S", "A", "B"]), unique=True))
    lines = [f"Top -> {top}", f"Part -> {start} | Rest", rules]
    lines.append(draw(st.sampled_from(["", "adapt ", "limit(3) "])) + "Rest -> (. | Gap){1,3}")
    for output in (f"output {', '.join(outputs)}", "output Rest"):
        text = "\n".join([*lines, output, ""])
        try:
            agdsl.loads(text)
        except GrammarError:
            continue
        return text
    return "output Word\nTop -> (Word | /\\W/)+\nadapt Word -> (/\\w.*/ | Gap)+\n"


@st.composite
def cuts_of(draw, text):
    """The text's words, some of them cut again."""
    units = []
    for word in text.split():
        places = [n for n in range(1, len(word)) if word[n].isalpha() and word[n - 1].isalpha()]
        cuts = sorted(draw(st.sets(st.sampled_from(places), max_size=2))) if places else []
        units += [word[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    return units


@st.composite
def known_files(draw, rows, input, grammar):
    """The file and its analyses. It may also have what the data lacks."""
    texts = [row.partition("\t")[0] if input == "wordlist" else row for row in rows]
    texts = list(dict.fromkeys(filter(str.strip, texts)))[: draw(st.sampled_from([1, 2, 6, 20]))]
    texts += draw(st.lists(st.sampled_from(WORDS), max_size=2))
    if input == "text" and grammar.labels is None:
        texts = [word for word in WORDS if word.isalpha() and word in "".join(rows)]
    analyses, lines = [], []
    for text in dict.fromkeys(texts):
        if grammar.labels is not None:
            labels = [draw(st.sampled_from(LABELS)) for _ in text.split()]
            analyses.append(Analysis(text, text.split(), labels))
            lines.append(json.dumps({"tokens": text.split(), "labels": labels}))
        else:
            units = text.split() if grammar.tokens == "words" else draw(cuts_of(text))
            analyses.append(Analysis(text, units))
            lines.append(" ".join(units))
    return "".join(f"{line}\n" for line in lines), analyses


@st.composite
def dictionary_files(draw, rows):
    """Stretches of the rows, with whatever marks and spaces they have, and other words."""
    entries = draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=5))
    for row in draw(st.lists(st.sampled_from(rows), max_size=4)):
        start = draw(st.integers(0, len(row)))
        entries.append(row[start : start + draw(st.integers(2, 8))].strip())
    counts = st.sampled_from(["", "", " 1", " 20 n", " 5000", " 0", " !"])
    quoted = [json.dumps(entry, ensure_ascii=False) for entry in entries if entry]
    return "".join(f"{entry}{draw(counts)}\n" for entry in quoted)


@st.composite
def other_spans(draw, grammar):
    names = [each.family for each in grammar.nonterminals if each.family.isalpha()] or ["Field"]
    return ",".join(draw(st.sets(st.sampled_from(names), min_size=1, max_size=2).map(sorted)))


_ready_made = cache(agdsl.load)


@st.composite
def cases(draw, least_rows=1, known_one_in=3, grammars=READY_MADE):
    files = {"letters": "aa ' ng\n"}
    if draw(rarely(4)):
        name, files["random.ag"] = "random.ag", draw(random_grammars())
        grammar = agdsl.loads(files[name])
    else:
        name = draw(st.sampled_from([*grammars, "wordseg/text", "wordseg/text"]))
        grammar = _ready_made(name)
    adapts = any(each.adaptor for each in grammar.nonterminals)
    options = [f"-p{key}={value}" for key, value in SMALL.items() if key in grammar.parameters]
    methods = _OF_ADAPTORS if adapts else _OF_PCFGS
    method = draw(st.sampled_from(methods[:3] if known_one_in == 1 else methods))
    options += ["--method", method]
    if method != "none":
        options += ["--sweeps", str(draw(st.sampled_from([2, 4, 8])))]
        options += [
            "--chains",
            str(draw(st.integers(1, 3))),
            "--seed",
            str(draw(st.integers(0, 9))),
        ]
    possible = [*OPTIONS, *_OF_EXACT_RUNS * (method == "mh"), *_OF_TOPICS * ("topics/" in name)]
    for words in draw(st.lists(st.sampled_from(possible), max_size=2, unique=True)):
        options += words.split()
    input = grammar.input
    if draw(rarely(4)):
        options += ["--input", input := draw(st.sampled_from(INPUTS))]

    if draw(rarely(6)):
        options += ["--spans", draw(other_spans(grammar))]

    rows = draw(raw_rows(input, least_rows))
    in_column = draw(rarely(4))
    if input == "wordlist" and not in_column and draw(rarely(3)):
        counts = st.sampled_from([1, 2, 30, 5000])
        rows = [f"{row}\t{draw(counts)}" if row.strip() else row for row in rows]
    case = Case(name, input, rows, options, files=files)
    if in_column:
        cells = st.sampled_from(["", "007", " x", "a,b", 'say "hi"', "two\nlines", "1.10", "甲"])
        case.column, case.notes = True, draw(st.lists(cells, min_size=1, max_size=3))
        if any(each.per_document for each in grammar.nonterminals) and draw(rarely(2)):
            options += ["--group", "note"]
    if grammar.labels is not None or (method in _OF_PCFGS[:3] and draw(rarely(known_one_in))):
        files["known"], case.known = draw(known_files(rows, input, grammar))
        options += ["--known", "known", *draw(st.sampled_from([[], ["--known-weight", "3"]]))]
    if grammar.outputs and draw(rarely(4)):
        files["dictionary"] = draw(dictionary_files(rows))
        options += ["--dictionary", "dictionary"]
    return case
