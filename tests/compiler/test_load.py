# ruff: noqa: E501
import pytest

from agdsl.compiler.front.expanded import Adaptor, Hyperparameter, Listed, SymbolsOf
from agdsl.compiler.front.load import load_grammar, parse_grammar, with_outputs
from agdsl.errors import GrammarError, OptionError
from agdsl.language.library import all_libraries
from tests.support.rules import error_codes, rules

TOPICS = """
param topics = 2  # how many
index k = 1..topics
index s = a, b
Document[doc] -> Choice[doc]+
Choice[doc] -> Topic[k] Next[doc,k] | Group<Slot[k,s]>
adapt Topic[k] -> .+
Next[doc,k] -> .
Slot[k,s] -> .
Group<X> -> X
"""


def by_name(grammar):
    return {each.name: each for each in grammar.nonterminals}


def test_layout_and_spellings_do_not_matter():
    plain = parse_grammar('S -> "a" | ("b" 词) @0.00001\n词 -> "é\\""')
    spread = '\ufeffS → "a"  # one\r\n\r\n  # two\r\n  | (\r\n"b"\u00a0词\r\n) @1e-5\r\n词->\r\n|"\\u00e9\\""'
    assert rules(parse_grammar(spread)) == rules(plain)


def test_names_may_have_marks_and_either_normal_form():
    grammar = parse_grammar("शब्द -> E\u0301tape_2\n\u00c9tape_2 -> .")
    assert list(rules(grammar)) == ["शब्द", "\u00c9tape_2"]


def test_keywords_are_free_as_other_names():
    text = 'param start = 2\nparam file = "a"\nparam limit = 3\nindex set = input, output\n'
    grammar = parse_grammar(text + "limit(limit) S -> file{start} T[set]\nT[set] -> .")
    assert rules(grammar)["S"] == {'"a" "a" T[input]': 1, '"a" "a" T[output]': 1}


def test_declarations():
    grammar = parse_grammar(
        "# What it is.\n# More.\n\n# Not this.\nW -> .\nstart S\ninput wordlist\ntokens words /,|\\//\n"
        "param n = 7 # its help\nset burn-in = n\nset init = batch\nset lowercase = true\nS -> W"
    )
    assert (grammar.start, grammar.input, grammar.tokens) == ("S", "wordlist", "words")
    assert grammar.token_pattern == ",|\\/"
    assert grammar.settings == {"burn-in": 7, "init": "batch", "lowercase": True}
    assert (grammar.description, grammar.parameters["n"].help) == ("What it is.\nMore.", "its help")


def test_templates_and_additions_are_not_the_start():
    assert parse_grammar('T<X> -> X\nB += "b"\nA -> T<B>\nB -> .').start == "A"


def test_modifiers_in_any_order():
    text = "limit(4) adapt(concentration~gamma(scale=9, shape=2), discount=0) prior(.5) W -> .+"
    word, hidden, _ = parse_grammar(text).nonterminals
    assert word.adaptor == Adaptor(Hyperparameter(0, (1, 1)), Hyperparameter(None, (2, 9)))
    assert (word.limit, word.prior) == (4, 0.5)
    assert (hidden.adaptor, hidden.limit, hidden.prior) == (None, None, 0.5)


@pytest.mark.parametrize(
    ("text", "outputs"),
    [
        ("S -> W\nadapt W -> .", ("W",)),
        ("adapt S -> W\nadapt W -> .", ()),
        (TOPICS, ("Topic[1]", "Topic[2]")),
        (TOPICS + "output Topic[2], Slot[1,s]", ("Topic[2]", "Slot[1,a]", "Slot[1,b]")),
        (TOPICS + "output Group<Slot[2,a]>\noutput Choice", ("Group<Slot[2,a]>", "Choice[doc]")),
        ("output G\nS -> G<G<.>>\nG<X> -> X", ("G<G<.>>", "G<.>")),
    ],
)
def test_outputs(text, outputs):
    assert parse_grammar(text).outputs == outputs


def test_other_outputs():
    grammar = parse_grammar(TOPICS)
    assert with_outputs(grammar, "Slot[1, b],Topic").outputs == (
        "Slot[1,b]",
        "Topic[1]",
        "Topic[2]",
    )
    assert len(with_outputs(grammar, ["Group"]).outputs) == 4
    with pytest.raises(OptionError, match="did you mean 'Topic'"):
        with_outputs(grammar, "Topc")


def test_members_know_their_family_and_indexes():
    found = by_name(parse_grammar(TOPICS, {"topics": "3"}))
    member, instance = found["Next[doc,3]"], found["Group<Slot[3,b]>"]
    assert (member.family, member.indexes, member.per_document) == ("Next", (("k", "3"),), True)
    assert (instance.family, instance.indexes) == ("Group<Slot>", (("k", "3"), ("s", "b")))


def test_family_and_indexes_tell_nonterminals_apart():
    grammar = parse_grammar("index k = 1..2\nS -> A[k]\nA[k] -> .+ .+ (B[k] | .)\nB[k] -> .")
    assert len({(x.family, x.indexes) for x in grammar.nonterminals}) == len(grammar.nonterminals)


def test_an_instance_over_doc_is_per_document():
    grammar = parse_grammar("S -> G<W[doc]>\nadapt G<X> -> X X\nW[doc] -> .")
    assert [each.per_document for each in grammar.nonterminals] == [False, True, True]


def test_templates_take_sets_numbers_and_strings():
    text = (
        'param v = "x"\nS -> R<"a" | "b", 2> | V<v>\nlimit(n) R<X, n> -> X{n}\nV<s> -> symbols(s)'
    )
    found = by_name(parse_grammar(text, {"v": "yz"}))
    assert found['R<("a"|"b"),2>'].limit == 2
    assert found['V<"yz">'].alternatives[0].body == SymbolsOf("yz", "v")


def test_a_shift_out_of_range_drops_the_template_use():
    text = "index k = 1..2\nS -> T<A[k] A[k+1]+>\nT<X> -> X\nA[k] -> ."
    assert list(rules(parse_grammar(text))["S"]) == ["T<(A[1]_A[2]+)>"]


def test_an_empty_parameter_is_nothing():
    text = 'param mark = ""\nparam list = ""\nS -> "a" mark | mark | file(list)'
    assert rules(parse_grammar(text))["S"] == {'"a"': 1, repr(Listed(())): 1}


@pytest.mark.parametrize(
    ("params", "code"),
    [
        ({"topcs": 3}, "unknown-parameter"),
        ({"topics": "many"}, "wrong-type"),
        ({"topics": "nan"}, "wrong-type"),
        ({"topics": None}, "wrong-type"),
        ({"topics": "2.5"}, "out-of-range"),
        ({"topics": 0}, "out-of-range"),
        ({"topics": "1e12"}, "too-large"),
    ],
)
def test_bad_parameters(params, code):
    assert error_codes(TOPICS, params) == [code]


def test_digits_stay_a_string_in_a_string_parameter():
    grammar = parse_grammar('param v = ""\nS -> symbols(v)', {"v": "0679"})
    assert grammar.parameters["v"].value == "0679"


@pytest.mark.parametrize("name", [n for n in all_libraries() if not n.startswith("std/")])
def test_ready_made_grammars_load_without_warnings(name):
    grammar = load_grammar(name)
    assert grammar.description
    assert not grammar.warnings


def test_a_missing_grammar_names_the_nearest():
    for name in ("wordseg/coloc", "colloc"):
        with pytest.raises(GrammarError, match="did you mean 'wordseg/colloc'"):
            load_grammar(name)


def test_data_in_the_place_of_the_grammar_gets_one_message(tmp_path):
    (tmp_path / "data.txt").write_text("one line\nanother line\n")
    with pytest.raises(GrammarError, match="data.txt holds no rules"):
        load_grammar(tmp_path / "data.txt")
