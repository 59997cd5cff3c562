"""Why a grammar cannot derive an item."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import ADAPTED, LEXICAL, NONE, BinarizedGrammar
from agdsl.compiler.back.rule_text import literal_text, quoted
from agdsl.corpus.items import GAP

MAX_STEPS = 3_000_000  # About a second, for all the parses of one explanation.
SHOWN = 6


class _TooLong(Exception):
    pass


class _Furthest(NamedTuple):
    position: int
    expected: list[int]  # LEXICAL symbols.
    could_end: bool


def explain_failure(grammar: BinarizedGrammar, symbols: Sequence[int] | NDArray[np.int32]) -> str:
    """The likely cause, as a clause, for an item given as numbers of `grammar.terminals`."""
    item = [int(symbol) for symbol in symbols]
    used = np.zeros(len(grammar.literal_offsets) - 1, np.bool_)
    used[grammar.rule_literal[grammar.rule_literal != NONE]] = True
    known = set(grammar.literal_terminals[np.repeat(used, np.diff(grammar.literal_offsets))])
    if missing := [symbol for symbol in dict.fromkeys(item) if symbol not in known]:
        return _no_rule(grammar, item, missing)

    limited = np.flatnonzero(grammar.symbol_limit < len(item)).tolist()
    limits = {symbol: int(grammar.symbol_limit[symbol]) for symbol in limited}
    try:
        recogniser = _Recogniser(grammar, item)
        furthest = recogniser.run({})
    except _TooLong:
        cause = "it is too long to find where the parse gets stuck"
        return f"{cause}; check {_limits_text(grammar, limits)}" if limits else cause
    if furthest.position < len(item) or not furthest.could_end:
        return _stuck(grammar, item, furthest)

    try:
        if recogniser.derives(limits):
            return "the rules derive it, but not with the spans or boundaries that are known"
        for symbol in limited:  # Keep the limits that are enough to rule it out.
            fewer = {other: limit for other, limit in limits.items() if other != symbol}
            if fewer and not recogniser.derives(fewer):
                limits = fewer
    except _TooLong:
        pass
    return f"its {len(item):,} symbols have no parse within {_limits_text(grammar, limits)}"


def _listed(texts: Sequence[str], conjunction: str) -> str:
    if len(texts) > SHOWN:
        texts = [*texts[: SHOWN - 1], f"{len(texts) - SHOWN + 1:,} more"]
    return f"{', '.join(texts[:-1])} {conjunction} {texts[-1]}" if len(texts) > 1 else texts[0]


def _limits_text(grammar: BinarizedGrammar, limits: Mapping[int, int]) -> str:
    texts = [f"limit({limit}) on {grammar.symbol_names[each]}" for each, limit in limits.items()]
    return _listed(texts, "and")


def _spelled(grammar: BinarizedGrammar, terminal: int) -> str:
    """With the code points of what cannot be seen."""
    text = grammar.terminals[terminal]
    codes = " ".join(f"U+{ord(each):04X}" for each in text)
    if terminal == GAP:
        return "Gap"
    return quoted(text[:60]) if text.isprintable() else codes[:60]


def _no_rule(grammar: BinarizedGrammar, item: list[int], missing: list[int]) -> str:
    if missing[0] == GAP:
        return (
            f"symbol {item.index(GAP) + 1} was dropped by --min-count, and no rule has Gap; "
            "add `| Gap` where such a symbol may stand"
        )
    texts = [_spelled(grammar, symbol) for symbol in missing]
    return f"no rule has the symbol {_listed(texts, 'or')}"


def _stuck(grammar: BinarizedGrammar, item: list[int], furthest: _Furthest) -> str:
    position = furthest.position
    expected = list(dict.fromkeys(_lexical_text(grammar, s) for s in furthest.expected[:200]))
    if furthest.could_end:
        expected.append("the end of the item")
    wanted = _listed(expected or ["nothing"], "or")
    return f"{stuck_at(grammar, item, position)} where the grammar expects {wanted}"


def stuck_at(grammar: BinarizedGrammar, item: Sequence[int], position: int) -> str:
    before = " ".join(_spelled(grammar, each) for each in item[max(0, position - 5) : position])
    after = f" after {'... ' * (position > 5)}{before}," if position else ""
    place = (
        f"the parse gets stuck at symbol {position + 1:,} ({_spelled(grammar, item[position])}),"
        if position < len(item)
        else "the item ends too soon,"
    )
    return place + after


def _lexical_text(grammar: BinarizedGrammar, symbol: int) -> str:
    literals = grammar.rule_literal[grammar.rule_symbol == symbol]
    texts = [literal_text(grammar, literal, None) for literal in literals[:4].tolist()]
    name = grammar.symbol_names[symbol].removesuffix("@literals").removesuffix("@base")
    if name.startswith("@"):
        return texts[0]
    if not texts:
        return f"{name} (a set that is empty on this data)"
    return f"{name} ({' | '.join(texts)}{' | ...' * (len(literals) > len(texts))})"


class _Recogniser:
    """Earley's algorithm, with the origins of a state as the bits of one integer."""

    def __init__(self, grammar: BinarizedGrammar, item: list[int]) -> None:
        self._grammar, self._item, self._steps = grammar, item, 0
        self._rules: dict[int, list[tuple[int, int]]] = defaultdict(list)
        branching = grammar.rule_literal == NONE
        columns = (grammar.rule_symbol, grammar.rule_left, grammar.rule_right)
        for symbol, left, right in np.column_stack([each[branching] for each in columns]).tolist():
            self._rules[symbol].append((left, right))
        for symbol in np.flatnonzero(grammar.symbol_kind == ADAPTED).tolist():
            self._rules[symbol].append((int(grammar.symbol_base[symbol]), NONE))

        offsets, terminals = grammar.literal_offsets, grammar.literal_terminals
        possible = np.append(np.logical_and.reduceat(np.isin(terminals, item), offsets[:-1]), False)
        rules = np.flatnonzero(possible[grammar.rule_literal])
        self._spend(3 * len(rules))
        self._lexicon: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for literal, symbol in zip(
            grammar.rule_literal[rules].tolist(), grammar.rule_symbol[rules].tolist(), strict=True
        ):
            run = terminals[offsets[literal] : offsets[literal + 1]]
            self._lexicon[tuple(run.tolist())].append(symbol)
        self._lengths = sorted(set(map(len, self._lexicon)))

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise _TooLong

    def derives(self, limits: Mapping[int, int]) -> bool:
        furthest = self.run(limits)
        return furthest.position == len(self._item) and furthest.could_end

    def run(self, limits: Mapping[int, int]) -> _Furthest:
        item, start = self._item, self._grammar.start
        # waiting[i][child][parent, next child] = the origins of that parent
        waiting: list[dict[int, dict[tuple[int, int], int]]] = []
        scanned: dict[int, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        furthest = (0, False)
        for position in range(len(item) + 1):
            waiting.append(defaultdict(lambda: defaultdict(int)))
            complete = self._complete(waiting, scanned.pop(position, {}), limits)
            if position == 0:
                waiting[0][start] = defaultdict(int)
            self._predict(waiting[position], position)
            could_end = bool(complete[start] & 1)
            if waiting[position] or could_end:
                furthest = (position, could_end)
            elif not scanned:
                break
            for length in self._lengths:
                run = tuple(item[position : position + length])
                symbols = self._lexicon.get(run, ()) if len(run) == length else ()
                self._spend(1 + len(symbols))
                for symbol in symbols:
                    if symbol in waiting[position]:
                        scanned[position + length][symbol] |= 1 << position
        position, could_end = furthest
        kinds = self._grammar.symbol_kind
        expected = sorted(symbol for symbol in waiting[position] if kinds[symbol] == LEXICAL)
        return _Furthest(position, expected, could_end)

    def _complete(
        self,
        waiting: list[dict[int, dict[tuple[int, int], int]]],
        scanned: Mapping[int, int],
        limits: Mapping[int, int],
    ) -> dict[int, int]:
        """The origins of each symbol that ends at the newest position."""
        position = len(waiting) - 1
        complete: dict[int, int] = defaultdict(int)
        pending = defaultdict(int, scanned)
        while pending:
            symbol, origins = pending.popitem()
            earliest = max(0, position - limits.get(symbol, position))
            origins = (origins >> earliest << earliest) & ~complete[symbol]
            complete[symbol] |= origins
            while origins:
                origin = origins.bit_length() - 1
                origins ^= 1 << origin
                states = waiting[origin][symbol]
                self._spend((2 + len(states)) * (1 + position // 2000))
                for (parent, following), parent_origins in states.items():
                    if following == NONE:
                        pending[parent] |= parent_origins
                    else:
                        waiting[position][following][parent, NONE] |= parent_origins
        return complete

    def _predict(self, states: dict[int, dict[tuple[int, int], int]], position: int) -> None:
        pending = list(states)
        while pending:
            parent = pending.pop()
            self._spend(2 * len(self._rules[parent]) * (1 + position // 500))
            for left, right in self._rules[parent]:
                if left not in states:
                    pending.append(left)
                states[left][parent, right] |= 1 << position
