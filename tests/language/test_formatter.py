# ruff: noqa: E501
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agdsl.compiler.front.load import parse_grammar
from agdsl.errors import GrammarError
from agdsl.language.formatter import WIDTH, format_text
from agdsl.language.library import GRAMMARS, STDLIB
from agdsl.language.scanner import scan_lines
from agdsl.language.source import SourceFile
from tests.support.rules import listing

MESSY = """

  # About it.
import   std.symbols( Char  as C,Digit )
param  n=-1e-5# help



index k=1 .. 3 , x
set burn-in=3
adapt ( discount = 0,concentration ~ gamma ( 1,scale = 2 ) )limit(4)W [ k ]→C + ( "a"|. ) { 1, 2 } @ 2
# why
| G < W[ k + 1 ],3 > ?|. except symbols ( "#" )
T->(
A
|B
)
"""
TIDY = """\
# About it.
import std.symbols (Char as C, Digit)
param n = -1e-5  # help

index k = 1..3, x
set burn-in = 3
adapt(discount=0, concentration~gamma(1, scale=2)) limit(4) W[k] -> C+ ("a" | .){1,2} @2
    # why
    | G<W[k+1], 3>? | . except symbols("#")
T -> (
    A
    | B
)
"""
PRELUDE = 'param n = 2\nparam p = "p"\nindex k = 1..3\nA -> .\nF[k] -> "f"\nT<X, m> -> "t" X{m}\nstart S\n'

atoms = st.sampled_from(
    ["A", ".", '"a b"', '"#|\\""', "/[#/] x/", "p", "F [ k + 1 ]", "F [ 2 ]", 'symbols ( "xy" )']
    + [". except A", f'"{"long" * 12}"']
).map(lambda text: [text] if text[0] in '"/' else text.replace(" except ", " except\0 ").split())


def joined(parts, mark):
    return [token for part in parts for token in [*mark, *part]][len(mark) :]


def alternatives(items):
    weights = st.sampled_from([[], [], ["@", "n"], ["@", ".5"]])
    alternative = st.builds(
        lambda a, w: joined(a, ["\0"]) + w, st.lists(items, min_size=1, max_size=2), weights
    )
    return st.lists(alternative, min_size=1, max_size=3).map(lambda each: joined(each, ["|"]))


def compound(items):
    marks = st.sampled_from([[], ["+"], ["?"], ["*"], ["{", "1", ",", "n", "}"]])
    group = st.builds(lambda inner, mark: ["(", *inner, ")", *mark], alternatives(items), marks)
    return group | items.map(lambda inner: ["T", "<", *inner, ",", "1", ">"])


@st.composite
def grammars(draw):
    """A rule, with white space and comments wherever they may stand. NUL asks for a space."""
    head = draw(st.sampled_from(["", "adapt ( discount ~ beta ( 1 , n ) ) limit ( 9 )"])).split()
    arrow = draw(st.sampled_from(["->", "→"]))
    body = draw(alternatives(st.recursive(atoms, compound, max_leaves=4)))
    generator, text, depth = draw(st.randoms(use_true_random=True)), "", 0
    for token in [*head, "S", arrow, '"s"', "|", *body]:
        gaps = ["", "", " ", "\t "]
        if depth or token == "|":
            gaps += ["\n", "\n\n\n  ", f" # note {len(text)} \n"] * (not text.endswith("symbols"))
        text += generator.choice(gaps) + token.replace("except", " except").replace("\0", " ")
        depth += (token in "([{<") - (token in ")]}>")
    return PRELUDE + text


def comments(text):
    tokens = (token for line in scan_lines(SourceFile("", text)) for token in line)
    return [token.text.rstrip() for token in tokens if token.type == "COMMENT"]


def meaning(text):
    """Hidden nonterminals are named after their spelling, so they are numbered here."""
    grammar = parse_grammar(text)
    lines = "\n".join(listing(grammar))
    numbered = enumerate(each.name for each in grammar.nonterminals)
    for number, name in sorted(numbered, key=lambda pair: -len(pair[1])):
        lines = lines.replace(name, f"${number}")
    return lines


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(grammars())
def test_formatting_is_idempotent_and_keeps_comments_and_meaning(text):
    formatted = format_text(text)
    assert format_text(formatted) == formatted
    assert comments(formatted) == comments(text)
    assert meaning(formatted) == meaning(text)


def test_layout():
    assert format_text(MESSY) == TIDY


def test_long_rules_wrap_under_the_first_alternative():
    lines = format_text("Word -> " + " | ".join(f'"w{n}"' for n in range(60))).splitlines()
    assert max(map(len, lines)) <= WIDTH
    assert len(lines) == 6
    assert all(line.startswith('      | "w') for line in lines[1:])


def test_a_syntax_error_is_refused():
    with pytest.raises(GrammarError, match="g.ag:1:3"):
        format_text("A --> B", "g.ag")


def test_the_bundled_files_are_formatted():
    for path in (*GRAMMARS.rglob("*.ag"), *STDLIB.rglob("*.ag")):
        text = path.read_text(encoding="utf-8")
        assert format_text(text) == text, f"run `agc fmt {path}`"
