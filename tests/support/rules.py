"""An ExpandedGrammar as lines of text, for tests to compare."""

import pytest

from agdsl.compiler.front.expanded import Literal
from agdsl.compiler.front.load import parse_grammar
from agdsl.errors import GrammarError


def body_text(body):
    if not isinstance(body, tuple):
        return repr(body)
    return " ".join(f'"{part.text}"' if isinstance(part, Literal) else part for part in body)


def rules(grammar):
    """{nonterminal: {body: weight}}"""
    return {
        nonterminal.name: {body_text(each.body): each.weight for each in nonterminal.alternatives}
        for nonterminal in grammar.nonterminals
    }


def listing(grammar):
    yield f"start {grammar.start}; output {', '.join(grammar.outputs) or 'trees'}"
    for nonterminal, (name, bodies) in zip(
        grammar.nonterminals, rules(grammar).items(), strict=True
    ):
        marks = [mark for mark in ("hidden", "fixed", "per_document") if getattr(nonterminal, mark)]
        marks += ["adapted"] * bool(nonterminal.adaptor)
        marks += [f"prior {nonterminal.prior}"] * (nonterminal.prior != 1)
        marks += [f"limit {nonterminal.limit}"] * bool(nonterminal.limit)
        yield f"{name}  ({', '.join(marks)})" if marks else name
        yield from (f"    {body} @{weight:g}" for body, weight in bodies.items())


def error_codes(text, params=None, path="<string>"):
    with pytest.raises(GrammarError) as raised:
        parse_grammar(text, params, path=str(path))
    return [each.code for each in raised.value.diagnostics]
