"""Grammars from a treebank and from NLTK's text for a CFG or PCFG, as `.ag` text."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from agdsl.compiler.back.pcfg_text import imported_text, new_rules
from agdsl.compiler.back.rule_text import quoted
from agdsl.corpus.treebank import COMMENT_MARKS, nonterminal_name, parse_treebank, unescaped
from agdsl.errors import GrammarError

ROOT = "ROOT"
_SUM_TOLERANCE = 0.01  # NLTK's own.

_NLTK_HEADER = re.compile(r"%start\s+(\S+)|Grammar with \d+ productions \(start state = (\S+)\)")
_NLTK_RULE = re.compile(r"(\S+?)\s*->(.*)")
_NLTK_PART = re.compile(
    r"""(?P<terminal>'[^']+'(?!\w)|"[^"]+")|\[(?P<probability>[^\]]*)\]|(?P<bar>\|)"""
    r"""|(?P<comment>\#(?!.*\]$).*)|(?P<name>[^\s|\['"]+|'')|(?P<stray>\S)"""
)
_NLTK_SIGN = re.compile(
    r"""^\s*%start\s|^Grammar with \d"""
    r"""|^[^#%"\n]*(?<!-)->(?:[^#"\n]*'|[^#\n]*[\s'"]\[[\d.]+(e-?\d+)?\])""",
    re.MULTILINE,
)


def is_treebank(text: str) -> bool:
    lines = (line.strip() for line in text.split("\n"))
    return next((x for x in lines if x and not x.startswith(COMMENT_MARKS)), "").startswith("(")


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
        body = (quoted(unescaped(x)) if isinstance(x, str) else names[x[0]] for x in children)
        rules[names[label]][tuple(body)] += count
    roots = Counter(names[bank.local_trees[tree[0]].label] for tree in bank.trees)
    start = next(iter(roots))
    if len(roots) > 1:
        start = ROOT
        while start in rules:
            start += "_"
        rules[start].update({(root,): float(count) for root, count in roots.items()})
    for bodies in rules.values() if learned else ():
        bodies.update(dict.fromkeys(bodies, 1.0))
    return imported_text(source, start, rules, learned)


def from_nltk(text: str, source: str, learned: bool = False) -> str:
    """A CFG, which has no probabilities, is always to be learned."""
    names, rules = _Names(source), new_rules()
    start, weighted = None, None
    first_lines: dict[str, int] = {}
    for number, line in _joined_lines(text):
        if header := _NLTK_HEADER.fullmatch(line):
            start = names[header[1] or header[2]]
            continue
        place = f"{source}:{number}"
        if not (rule := _NLTK_RULE.fullmatch(line)):
            raise GrammarError(f"{place}: this is not a rule such as NP -> Det 'dog' [0.5]")
        first_lines.setdefault(names[rule[1]], number)
        for body, probability in _alternatives(rule[2], names, place):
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


def _joined_lines(text: str) -> Iterator[tuple[int, str]]:
    """A backslash continues a line."""
    pending, first = "", 0
    for number, line in enumerate([*text.split("\n"), ""], 1):
        first, line = first if pending else number, f"{pending} {line}".strip()
        is_comment = line.startswith("#") and not line.startswith("# ->")  # A Penn tag.
        pending = line[:-1] if line.endswith("\\") and not is_comment else ""
        if line and not pending and not is_comment:
            yield first, line


def _alternatives(
    text: str, names: _Names, place: str
) -> Iterator[tuple[tuple[str, ...], float | None]]:
    body: list[str] = []
    probability = None
    for part in chain(_NLTK_PART.finditer(text), _NLTK_PART.finditer("|")):
        match part.lastgroup:
            case "terminal" if part[0][1:-1].strip():
                body.append(quoted(part[0][1:-1]))
            case "name":
                body.append(names[part[0]])
            case "probability":
                probability = _probability(part["probability"], place)
            case "bar" if not body:
                raise GrammarError(
                    f"{place}: an alternative is empty, and nothing derives the empty string;"
                    " write its parent's rules with and without it"
                )
            case "bar":
                yield tuple(body), probability
                body, probability = [], None
            case "stray" | "terminal":
                raise GrammarError(
                    f"{place}: cannot read {text[part.start() :][:30]!r}; a quote or a bracket is"
                    " left open, or holds no word"
                )


def _probability(text: str, place: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise GrammarError(f"{place}: [{text}] is not a probability from 0 to 1")
