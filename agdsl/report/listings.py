"""The report's searchable tables: the commonest yields and rules, up to a fixed size in all."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.front.expanded import ExpandedGrammar, Nonterminal
from agdsl.render.drawing import clipped
from agdsl.render.tables import Table

MOST_YIELDS, MOST_RULES = 60_000, 5_000
_MOST_LISTINGS, _MOST_MEMBERS = 48, 24
_LONGEST, _MEAN_LENGTH = 120, 30  # Characters. Longer texts than the mean leave room for fewer.


class Listing(NamedTuple):
    title: str
    headings: list[str]
    rows: list[tuple[Any, ...]]  # The first cell is the text that is searched.
    counts: NDArray[Any]  # Of all entries, listed or not, in falling order.


def lexicon_listings(grammar: ExpandedGrammar, lexicon: Table) -> list[Listing]:
    """One for each nonterminal, outputs first, or for each family if they are many."""
    names = lexicon["nonterminal"]
    starts = np.flatnonzero(names != np.append("", names[:-1]))
    members = dict(zip(names[starts], np.split(np.arange(len(names)), starts[1:]), strict=False))
    groups: dict[str, list[NDArray[np.intp]]] = {}
    for each in _in_reading_order(grammar):
        if each.name in members:
            title = each.family if len(members) > _MOST_MEMBERS else each.name
            groups.setdefault(title, []).append(members[each.name])
    tables = {title: lexicon[np.concatenate(groups[title])] for title in [*groups][:_MOST_LISTINGS]}
    listings = []
    for title, most in zip(tables, _shares(list(map(len, tables.values()))), strict=True):
        is_seated = "tables" in lexicon.columns and tables[title]["tables"].any()
        seated = ["tables"] if is_seated else []
        headings = ["yield", "count", *seated, "probability"]
        headings += ["nonterminal"] * (title not in members)
        listings.append(_listing(title, tables[title], headings, most))
    return listings


def rule_listing(rules: Table) -> Listing:
    return _listing("By count", rules, list(rules.columns), MOST_RULES)


def _in_reading_order(grammar: ExpandedGrammar) -> list[Nonterminal]:
    """The outputs' families first, and within a family by index, with 2 before 10."""
    by_name = {each.name: each for each in grammar.nonterminals}
    families = dict.fromkeys(by_name[name].family for name in [*grammar.outputs, *by_name])
    places = {family: place for place, family in enumerate(families)}
    return sorted(
        grammar.nonterminals,
        key=lambda each: (places[each.family], [(len(v), v) for _, v in each.indexes]),
    )


def _shares(sizes: Sequence[int]) -> list[int]:
    """Equal shares of MOST_YIELDS, except that what one does not need goes to the others."""
    shares, left = list(sizes), MOST_YIELDS
    for done, number in enumerate(np.argsort(sizes).tolist()):
        shares[number] = min(sizes[number], left // (len(sizes) - done))
        left -= shares[number]
    return shares


def _listing(title: str, table: Table, headings: list[str], most: int) -> Listing:
    order = np.argsort(-table["count"], kind="stable")
    top = table[order[:most]]
    texts = [clipped(text, _LONGEST) for text in top[headings[0]].tolist()]
    room = _MEAN_LENGTH * max(most, 1000)
    fitting = int(np.searchsorted(np.cumsum(list(map(len, texts))), room, "right"))
    columns = [_cells(top[heading][:fitting]) for heading in headings[1:]]
    rows = list(zip(texts[:fitting], *columns, strict=True))
    return Listing(title, headings, rows, table["count"][order])


def _cells(column: NDArray[Any]) -> list[str]:
    values, which = np.unique(column, return_inverse=True)
    return np.array(list(map(cell_text, values.tolist())), object)[which].tolist()


def cell_text(value: Any) -> str:
    """A number with the digits that a reader wants."""
    if isinstance(value, str):
        return clipped(value)
    if value != value:
        return "–"
    return f"{value:,.0f}" if abs(value) >= 99.95 or value % 1 == 0 else f"{value:#.3g}"
