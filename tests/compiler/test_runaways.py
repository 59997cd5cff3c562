"""No grammar text gives a traceback, and none runs away."""

# ruff: noqa: E501, SIM905
import random
import re
from pathlib import Path

import pytest

from agdsl.compiler.front.load import parse_grammar
from agdsl.errors import GrammarError
from agdsl.language import limits
from agdsl.language.formatter import format_text
from agdsl.language.library import GRAMMARS, STDLIB

GOLDEN = Path(__file__).parent.parent / "golden"
PIECES = [
    *'( ) [ ] < > { } | , = ~ @ + - * ? . .. += -> " / # \\ 0 -1 1e999 2.5 99999999999'.split(),
    *"adapt override fixed limit except as index param start output import set doc k Gap".split(),
    *[
        "\n",
        "\0",
        "\t",
        "\u2028",
        "\ud800",
        "“",
        "词",
        '""',
        "(*)",
        "[k]",
        "[doc]",
        "<Word>",
        "[k+1]",
    ],
    *["file(", "symbols(", "/(?", "{2,}", "9" * 5000],
]

RUNAWAYS = {
    "doubling argument": ("S -> T<S>\nT<X> -> X | T<(X X)>", "ARGUMENT_SIZE"),
    "doubling set": ("S -> A20\nA0 -> .\n" + "".join(f"A{n + 1} -> A{n} except A{n}\n" for n in range(20)), "ARGUMENT_SIZE"),
    "brackets": ("S -> " + "(" * 5000 + "." + ")" * 5000, "NESTING"),
    "count": ("S -> .{1,5000}", "REPEATS"),
    "nested counts": ("S -> ((.{1000}){1000}){1000}", "SYMBOLS"),
    "family": ("index i = 1..1000\nindex j = 1..1000\nS -> A[1,1]\nA[i,j] -> .", "NONTERMINALS"),
    "free indexes": ("index i = 1..5000\nindex j = 1..5000\nS -> A[i] A[j]\nA[i] -> .", "ALTERNATIVES"),
    "errors": ("".join(f"A{n} -> B{n}\n" for n in range(99)), "ERRORS"),
}  # fmt: skip


@pytest.mark.parametrize("name", RUNAWAYS)
def test_the_limit_is_named(name):
    text, limit = RUNAWAYS[name]
    with pytest.raises(GrammarError, match=f"(limit of|after) {getattr(limits, limit):,}"):
        parse_grammar(text)


@pytest.mark.parametrize("limit", ["NONTERMINALS", "ALTERNATIVES", "SYMBOLS"])
def test_totals_are_limited(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 500)
    with pytest.raises(GrammarError, match="limit of 500"):
        parse_grammar("".join(f"A{n} -> . A{n + 1}?\n" for n in range(400)) + "A400 -> .")


def test_the_reference_states_every_limit():
    page = (GOLDEN.parent.parent / "docs/limits.md").read_text(encoding="utf-8")
    for name, value in vars(limits).items():
        if name.isupper() and isinstance(value, int):
            assert f"| {value:,} |" in page, name


def test_long_chains_and_deep_groups_within_the_limits_load():
    chain = "".join(f"A{n} -> A{n + 1}\n" for n in range(3000)) + "A3000 -> ."
    assert len(parse_grammar(chain).nonterminals) == 3001
    deep = "S -> " + '("b" | ' * limits.NESTING + '"a"' + ")+" * limits.NESTING
    assert len(parse_grammar(deep).nonterminals) == 2 * limits.NESTING + 1


def mutate(text, generator):
    pieces = re.findall(r"\w+|\s+|.", re.sub(r"(?m)^#.*\n", "", text)) or [""]
    for _ in range(generator.randint(1, 3)):
        place = generator.randrange(len(pieces))
        other = generator.choice(generator.choice([PIECES, pieces]))
        pieces[place] = generator.choice(["", other, other + pieces[place], f" {other} "])
    return "".join(pieces)


def test_mutated_grammars_load_or_get_a_placed_error():
    generator = random.Random(0)
    paths = sorted(path for root in (GRAMMARS, STDLIB, GOLDEN) for path in root.rglob("*.ag"))
    paths = [path for path in paths if "runaway" not in path.name]
    loaded = 0
    for _ in range(1000):
        path = generator.choice(paths)
        text = mutate(path.read_text(encoding="utf-8"), generator)
        try:
            parse_grammar(text, path=str(path))
            format_text(text)
            loaded += 1
        except GrammarError as error:
            assert re.match(r".+:\d+:\d+: error", str(error)), text
            str(error).encode()
    assert 20 < loaded < 900
