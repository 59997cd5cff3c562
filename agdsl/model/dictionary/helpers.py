"""The hidden nonterminals that a dictionary adds to a grammar."""

from functools import partial

from agdsl.compiler.front.expanded import Alternative, ExpandedGrammar, Nonterminal
from agdsl.model.dictionary.spelling import Define

_MARK = "@dictionary."  # No grammar can write it.


def is_helper(nonterminal: Nonterminal) -> bool:
    return _MARK in nonterminal.name


class Helpers:
    def __init__(self, grammar: ExpandedGrammar) -> None:
        self._taken = {each.name for each in grammar.nonterminals}
        self._defined: dict[str, Nonterminal] = {}

    @property
    def nonterminals(self) -> list[Nonterminal]:
        return list(self._defined.values())

    def of(self, owner: Nonterminal) -> Define:
        return partial(self._define, owner)

    def _define(
        self,
        owner: Nonterminal,
        role: str,
        alternatives: list[Alternative],
        prior: float | None = None,
    ) -> str:
        """With a `prior`, it learns."""
        name = f"{owner.name}{_MARK}{role}"
        while name in self._taken:  # The grammar has a dictionary already.
            name += "'"
        self._defined[name] = Nonterminal(
            name,
            name,
            tuple(alternatives),
            owner.origin,
            hidden=True,
            fixed=not prior,
            prior=prior or 1.0,
        )
        return name
