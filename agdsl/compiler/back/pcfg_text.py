"""Writes rules with weights as a `.ag` file, whether they were imported or learned."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import UNLIMITED, BinarizedGrammar
from agdsl.compiler.back.rule_text import RuleBodies, literal_text, quoted, written_rules
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.treebank import nonterminal_name
from agdsl.errors import GrammarError, printable
from agdsl.graphs import reached, satisfied
from agdsl.language.limits import ALTERNATIVES, SMALLEST
from agdsl.language.lt_translation import number_text
from agdsl.options import OPTIONS, STOP_WORD_LISTS, spelling

# The weight of each nonterminal's bodies. A body's parts are spelled as the language spells them.
Rules = dict[str, dict[tuple[str, ...], float]]


def new_rules() -> Rules:
    return defaultdict(lambda: defaultdict(float))


def _is_name(part: str) -> bool:
    return not part.startswith(('"', "(")) and part != "Gap"


def grammar_text(
    opening: Sequence[str],
    start: str,
    rules: Rules,
    modifiers: Mapping[str, str],
    outputs: Sequence[str] = (),
) -> str:
    """The nonterminals that `start` reaches, each with its heaviest rules first."""
    kept = {
        name: sorted((rule for rule in each.items() if rule[1] >= SMALLEST), key=lambda r: -r[1])
        for name, each in rules.items()
    }
    ways = {name: [list(filter(_is_name, body)) for body, _ in kept[name]] for name in kept}
    # The language refuses rules that never end. Having none means the same.
    ending = satisfied(
        {name: [[p for p in way if kept.get(p)] for way in ways[name]] for name in ways}
    )
    names = reached([start], lambda name: chain(*ways[name]) if name in ending else ())
    shown = list(filter(set(names).__contains__, outputs))
    lines = [*opening, *[f"output {', '.join(shown)}"] * bool(shown), f"start {start}", ""]
    for name in names:
        bodies = kept[name] if name in ending else []
        written = [f"{' '.join(body)} @{number_text(weight)}" for body, weight in bodies]
        head = f"{modifiers.get(name, '')} {name} -> ".lstrip()
        if len(written) > 5 or len(head + " | ".join(written)) > 100:
            lines.append(head + f"\n{'|':>{len(head) - 1}} ".join(written))
        else:
            lines.append(head + (" | ".join(written) or 'file("")  # It has no rules.'))
    return "\n".join([*lines, ""])


def learned_text(
    grammar: BinarizedGrammar, probabilities: NDArray[np.float64], options: ReadOptions, title: str
) -> str:
    """A `fixed` grammar in which every item has the probability that these rules give it."""
    if grammar.family_names or grammar.symbol_per_document.any():
        what = "adaptors" if grammar.family_names else "a grammar for each document"
        raise GrammarError(
            f"--to ag and --to lt write a model as a fixed grammar, but this one has {what}"
        )
    owners = np.sort(grammar.distribution_symbol[1:]).tolist()
    names = dict(zip(owners, _plain_names([grammar.symbol_names[s] for s in owners]), strict=True))
    rules, bodies, tokenizer = new_rules(), RuleBodies(grammar), options.tokenizer
    kept = written_rules(grammar)
    kept = kept[probabilities[kept] >= SMALLEST]
    if len(kept) > ALTERNATIVES:
        raise GrammarError(
            f"this model has {len(kept):,} rules, and a grammar may list {ALTERNATIVES:,};"
            " its rules.tsv has them all"
        )
    parents = grammar.distribution_symbol[grammar.rule_distribution[kept]].tolist()
    for rule, parent in zip(kept.tolist(), parents, strict=True):
        body = [
            names[child] if child >= 0 else literal_text(grammar, ~child, tokenizer)
            for child in bodies.of(rule)
        ]
        rules[names[parent]][tuple(body)] = float(probabilities[rule])

    modifiers = {
        name: "fixed" if limit == UNLIMITED else f"fixed limit({limit})"
        for name, limit in zip(names.values(), grammar.symbol_limit[owners].tolist(), strict=True)
    }
    outputs = [names[symbol] for symbol in np.flatnonzero(grammar.symbol_output)]
    opening = [printable(f"# {' '.join(title.split())}"), "", *_declarations(options)]
    return grammar_text(opening, names[grammar.start], rules, modifiers, outputs)


def _plain_names(names: Sequence[str]) -> list[str]:
    """`Topic[3]` and the like have no family or template to belong to any more."""
    taken, plain = set(names), []
    for name in names:
        new = nonterminal_name(re.sub(r"\W+", "_", name.replace("+", "_list")).strip("_"))
        new = name if re.fullmatch(r"\w+", name) and nonterminal_name(name) == name else new
        while new != name and new in taken:
            new += "_"
        taken.add(new)
        plain.append(new)
    return plain


def _declarations(options: ReadOptions) -> list[str]:
    # A grammar cannot name a file of letters, but the pattern that finds them can stand in it.
    matcher = options.tokenizer.matcher
    pattern = re.sub(r"(\\.)|/", lambda part: part[1] or "\\/", matcher.pattern) if matcher else ""
    pattern = pattern and f" /{pattern}/"
    lines = [f"input {options.input}", f"tokens {options.tokens}{pattern}"]
    for name, value in vars(options).items():
        settable = name in OPTIONS and OPTIONS[name].settable
        is_path = name == "stop_words" and value not in STOP_WORD_LISTS
        if settable and not is_path and value != getattr(ReadOptions, name):
            written = quoted(value) if isinstance(value, str) else str(value).lower()
            lines.append(f"set {spelling(name)} = {written}")
    return lines


def imported_text(
    source: str, start: str, rules: Rules, learned: bool, remarks: Sequence[str] = ()
) -> str:
    """A grammar over words. Unless it is `learned`, its weights are its probabilities."""
    opening = [f"# Read from {quoted(source)}.", *remarks]
    if replaced := _remove_unary_cycles(rules):
        opening += [
            "# These rules closed unary cycles. Each is replaced by the rules of its child, which",
            "# changes the probability of no string:",
            *(f"#   {rule}" for rule in replaced),
        ]
    parts = {part for each in rules.values() for body in each for part in body}
    modifiers = {} if learned else dict.fromkeys({*rules, *parts}, "fixed")
    return grammar_text([*opening, "", "tokens words"], start, rules, modifiers)


def _remove_unary_cycles(rules: Rules) -> list[str]:
    """Gaussian elimination, in an order that leaves the heavier unary rules alone."""
    places = {name: place for place, name in enumerate(_parents_first(rules))}
    replaced = []
    for name, place in places.items():
        bodies, original = rules[name], set(rules[name])
        while earlier := [b for b in bodies if len(b) == 1 and places.get(b[0], np.inf) <= place]:
            (child,) = body = min(earlier, key=lambda each: places[each[0]])
            weight = bodies.pop(body)
            replaced += [f"{name} -> {child}"] * (body in original)
            if child != name:
                total = sum(rules[child].values())
                for inner, share in rules[child].items():
                    bodies[inner] += weight * share / total
    return replaced


def _parents_first(rules: Rules) -> Iterable[str]:
    edges = [
        (weight, name, body[0])
        for name, bodies in rules.items()
        for body, weight in bodies.items()
        if len(body) == 1 and body[0] in rules
    ]
    parents: dict[str, dict[str, float]] = defaultdict(dict)
    for weight, name, child in edges:
        parents[child][name] = weight
    while True:
        try:
            return list(TopologicalSorter(parents).static_order())
        except CycleError as error:
            cycle = error.args[1]
            name, child = min(
                zip(cycle, cycle[1:], strict=False), key=lambda e: parents[e[1]][e[0]]
            )
            del parents[child][name]
