"""Grammars from a treebank and from NLTK's text for a CFG or PCFG, as `.ag` text."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from agdsl.compiler.back.pcfg_text import imported_text, new_rules
from agdsl.compiler.back.rule_text import quoted
from agdsl.corpus.sources.treebank import ROOT, nonterminal_name, parse_treebank
from agdsl.corpus.symbols.escapes import unescaped
from agdsl.errors import GrammarError
from agdsl.interop.unseen_words import REMARKS, SEEN, open_to_new_words
from agdsl.language.nltk_rules import PARENT, START, read_alternatives
from agdsl.language.source import Mistake, Place, SourceFile

_SUM_TOLERANCE = 0.01  # NLTK's own.

_NLTK_PRINTED = re.compile(r"Grammar with \d+ productions \(start state = (\S+)\)")
_NLTK_SIGN = re.compile(
    r"""^\s*%\s*start\s|^Grammar with \d"""
    r"""|^[^#%"\n]*(?<!-)->(?:[^#"\n]*'|[^#\n]*[\s'"]\[[\d.]+(e-?\d+)?\])""",
    re.MULTILINE,
)


def is_nltk(text: str) -> bool:
    """Whether it shows what only NLTK writes: `[0.5]`, single quotes or a header."""
    return bool(_NLTK_SIGN.search(text))


class _Names(dict[str, str]):
    """The name of each label."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._labels: dict[str, str] = {}

    def __missing__(self, label: str) -> str:
        name = self[label] = nonterminal_name(label)
        if (other := self._labels.setdefault(name, label)) != label:
            raise GrammarError(
                f"{self._source}: the labels {other!r} and {label!r} would both be written {name};"
                " rename one of them"
            )
        return name


def from_treebank(text: str, source: str, learned: bool = False) -> str:
    """Each rule's weight is its count, or 1 if it is to be learned."""
    bank = parse_treebank(text.split("\n"), source)
    names, rules = _Names(source), new_rules()
    for number, count in Counter(chain.from_iterable(bank.trees)).items():
        label, children = bank.local_trees[number]
        if any(isinstance(x, str) and not unescaped(x).strip() for x in children):
            line = bank.local_lines[number]
            raise GrammarError(f"{source}:{line}: a leaf is white space, which is no symbol")
        body = (quoted(unescaped(x)) if isinstance(x, str) else names[x[0]] for x in children)
        rules[names[label]][tuple(body)] += count
    roots = Counter(names[bank.local_trees[tree[0]].label] for tree in bank.trees)
    start = next(iter(roots))
    if len(roots) > 1:
        start, parts = ROOT, {part for each in rules.values() for body in each for part in body}
        while start in parts or (start in rules and start not in roots):
            start += "_"
        for root in (root for root in roots if root != start):
            rules[start][root,] += roots[root]
    for bodies in rules.values() if learned else ():
        bodies.update(dict.fromkeys(bodies, 1.0))
    seen = [] if learned else open_to_new_words(rules, start)
    text = imported_text(source, start, rules, learned, REMARKS if seen else ())
    return text + f"\n{SEEN} -> " + "\n    | ".join(seen) + "\n" if seen else text


def sentences(text: str, source: str) -> str:
    """A line of words for each tree."""
    return "".join(" ".join(row) + "\n" for row in parse_treebank(text.split("\n"), source).leaves)


def from_nltk(text: str, source: str, learned: bool = False) -> str:
    """A CFG, which has no probabilities, is always to be learned."""
    names, rules = _Names(source), new_rules()
    start, weighted = None, None
    first_lines: dict[str, int] = {}
    printed = bool(_NLTK_PRINTED.search(text))
    lines = list(_joined_lines(text, printed))
    parents = {rule[1] for _, line in lines if (rule := PARENT.match(line))}
    for number, line in lines:
        if header := START.fullmatch(line) or _NLTK_PRINTED.fullmatch(line):
            start = names[header[1]]
            continue
        place = f"{source}:{number}"
        if not (rule := PARENT.match(line)):
            raise GrammarError(f"{place}: this is not a rule such as NP -> Det 'dog' [0.5]")
        first_lines.setdefault(names[rule[1]], number)
        try:
            whole = Place(SourceFile(source, line), 0, len(line))
            alternatives = read_alternatives(whole, rule.end(), parents, printed)
        except Mistake as mistake:
            hint = f"; {mistake.hint}" if mistake.hint else ""
            raise GrammarError(f"{place}: {mistake.message}{hint}") from None
        for children, probability in alternatives:
            body = tuple(quoted(c.text) if c.is_terminal else names[c.text] for c in children)
            weighted = probability is not None if weighted is None else weighted
            if weighted != (probability is not None):
                raise GrammarError(f"{place}: give every alternative a [probability], or none")
            rules[names[rule[1]]][body] += 1.0 if probability is None else probability
    if not rules:
        raise GrammarError(f"{source}: there is no rule in it")
    for name, bodies in rules.items() if weighted else ():
        if abs((total := sum(bodies.values())) - 1) > _SUM_TOLERANCE:
            raise GrammarError(
                f"{source}:{first_lines[name]}: the probabilities of {name} sum to {total:g}, not 1"
            )
    if start is not None and start not in rules:
        raise GrammarError(f"{source}: the start symbol {start} has no rule")
    return imported_text(source, start or next(iter(rules)), rules, learned or not weighted)


def _joined_lines(text: str, printed: bool) -> Iterator[tuple[int, str]]:
    """A backslash continues a line."""
    pending, first = "", 0
    for number, line in enumerate([*text.split("\n"), ""], 1):
        first, line = first if pending else number, f"{pending} {line}".strip()
        is_comment = line.startswith("#") and not (
            printed and line.startswith("# ->")
        )  # A Penn tag.
        pending = line[:-1] if line.endswith("\\") and not is_comment else ""
        if line and not pending and not is_comment:
            yield first, line
