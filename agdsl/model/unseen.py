"""Symbols that a model lacks: the rules that derive them, and the cost of spelling them."""

import math
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE, BinarizedGrammar
from agdsl.compiler.back.open_sets import memberships
from agdsl.compiler.back.relisting import LexicalRules, relisted
from agdsl.compiler.back.sets import passes, simple_sets
from agdsl.compiler.front.expanded import ExpandedGrammar, Nonterminal, SymbolTest, TerminalSet
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.items import Items
from agdsl.corpus.symbols.tokens import Tokenizer
from agdsl.engine.weighted.job import ENTRY
from agdsl.engine.weighted.parser import WeightedParser
from agdsl.model.weighted_grammar import WeightedGrammar

_REMEMBERED_SYMBOLS = 100_000
_LOG_BYTE = -math.log(257)  # A symbol is spelled by drawing bytes of UTF-8, and then an end.


class _Kind(NamedTuple):
    """Symbols that pass the same tests are alike to the model."""

    terminal: int
    log_room: float


class UnseenSymbols:
    """Gives the parser one more terminal for each kind of unseen symbol, when it is first met."""

    def __init__(
        self,
        grammar: ExpandedGrammar,
        weighted: WeightedGrammar,
        tokenizer: Tokenizer,
        parser: WeightedParser,
    ) -> None:
        self._weighted, self._tokenizer, self._parser = weighted, tokenizer, parser
        self._tests = [
            (described, owner)
            for described, owner in simple_sets(grammar).items()
            if isinstance(described, SymbolTest)
        ]
        self._sets: list[tuple[TerminalSet, Nonterminal]] = []
        for number, alternative in weighted.open_sets[["nonterminal", "alternative"]].tolist():
            owner = grammar.nonterminals[number]
            self._sets.append((owner.alternatives[alternative].body, owner))  # type: ignore[arg-type]
        self._of_symbol: dict[str, _Kind] = {}
        self._of_matches: dict[tuple[bool, ...], _Kind] = {}
        self._lock = threading.Lock()

    def items(self, chunk: Corpus) -> Items:
        """The chunk's items, in the parser's terminals."""
        if not chunk.unseen:
            return chunk.items
        terminals = np.array([kind.terminal for kind in self._kinds(chunk.unseen)], np.int32)
        symbols, known = chunk.items.symbols.copy(), len(chunk.vocabulary)
        unseen = symbols >= known
        symbols[unseen] = terminals[symbols[unseen] - known]
        return replace(chunk.items, symbols=symbols)

    def log_spellings(self, chunk: Corpus) -> NDArray[np.float64]:
        """Per item: what its score lacks, so that all unseen symbols share their sets' mass."""
        logs = [
            kind.log_room + _LOG_BYTE * (1 + len(symbol.encode(errors="replace")))
            for symbol, kind in zip(chunk.unseen, self._kinds(chunk.unseen), strict=True)
        ]
        items = chunk.items
        per_symbol = np.array([0.0, *logs])[
            np.maximum(items.symbols - len(chunk.vocabulary) + 1, 0)
        ]
        return np.add.reduceat(per_symbol, items.offsets[:-1]) if len(items) else per_symbol

    def grammar_with(self, symbols: Sequence[str]) -> BinarizedGrammar:
        """The model's rules, with these unseen symbols as the terminals after its vocabulary."""
        rules, vocabulary = self._weighted.rules, self._weighted.vocabulary
        sets, members = np.nonzero(memberships(self._sets, symbols, self._tokenizer))
        owners = self._weighted.open_sets["symbol"][sets]
        added = LexicalRules(owners, len(vocabulary) + members, np.ones(len(sets)))
        kept = (rules.rule_literal < len(vocabulary)) | (rules.rule_literal >= len(rules.terminals))
        return relisted(rules, (*vocabulary, *symbols), kept, added)[0]

    def _kinds(self, symbols: Sequence[str]) -> list[_Kind]:
        with self._lock:
            if len(self._of_symbol) > _REMEMBERED_SYMBOLS:
                self._of_symbol.clear()
            if new := [symbol for symbol in symbols if symbol not in self._of_symbol]:
                columns = [passes(test, new, owner).tolist() for test, owner in self._tests]
                for symbol, *matched in zip(new, *columns, strict=True):
                    kind = self._of_matches.get(key := tuple(matched)) or self._new_kind(symbol)
                    self._of_symbol[symbol] = self._of_matches[key] = kind
            return [self._of_symbol[symbol] for symbol in symbols]

    def _new_kind(self, symbol: str) -> _Kind:
        sets = self._weighted.open_sets[memberships(self._sets, [symbol], self._tokenizer)[:, 0]]
        first = len(self._parser.unseen)
        entries = np.full(max(1, len(sets)), NONE, ENTRY)  # One with no symbol derives nothing.
        entries["next"][:-1] = first + np.arange(1, len(entries))
        entries["symbol"][: len(sets)] = sets["symbol"]
        entries["weight"][: len(sets)] = sets["probability"]
        self._parser.unseen = np.append(self._parser.unseen, entries)
        room = sets["room"].min() if len(sets) else 1.0
        return _Kind(len(self._weighted.rules.terminals) + first, math.log(room))
