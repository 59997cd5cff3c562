"""A `.lt` file as a syntax tree whose places are in that file, or as `.ag` text."""

import json
import unicodedata
from collections import Counter
from collections.abc import Sequence

import regex

from agdsl.language import syntax
from agdsl.language.lt import Number, Parent, read_lt
from agdsl.language.scanner import PATTERNS
from agdsl.language.source import Place, ProblemLog, SourceFile

BUILT_IN = "Gap"
_TELLTALE = regex.compile(r'^(?:[^#"/\n]*-->|%|@ +\w)', regex.MULTILINE)


def is_lt(source: SourceFile) -> bool:
    """MorphAGram's and PyAdaGram's files go by many names, so there the text decides."""
    path = source.path.lower().removesuffix(".gz")
    if path.endswith((".lt", ".ag", "<string>")):
        return path.endswith(".lt")
    return bool(_TELLTALE.search(source.text))


def number_text(value: float) -> str:
    """The shortest text that reads back as the value."""
    return repr(value).removesuffix(".0").replace("e-0", "e-").replace("e+", "e")


def parse_lt(source: SourceFile, problems: ProblemLog) -> syntax.File:
    """Nonterminals keep their names, even those that a `.ag` file could not write."""
    parents = read_lt(source, problems)
    if problems.error_count:
        problems.stop()
    names = _distinct({parent.name: parent.name for parent in parents})

    def reference(name: str, place: Place) -> syntax.Reference:
        return syntax.Reference(names.get(name, name), (), (), place)

    tokens = syntax.Tokens(syntax.Word("words", Place(source, 0, 0)), None)
    file = syntax.File(source, statements=[tokens])
    for parent in parents:
        held = tuple(
            syntax.Argument(name, syntax.Constant(*number), number.place)
            for name, number in _held(parent).items()
        )
        alternatives = tuple(
            syntax.Alternative(
                tuple(
                    syntax.Constant(text, place) if is_terminal else reference(text, place)
                    for text, is_terminal, place in rule.children
                ),
                syntax.Constant(*rule.weight),
                rule.children[0].place._replace(end=rule.children[-1].place.end),
            )
            for rule in parent.rules
        )
        modifiers = (syntax.Call("adapt", held, parent.place),) if parent.adapted else ()
        head = reference(parent.name, parent.place)
        file.statements.append(syntax.Rule(modifiers, head, alternatives, adds=False))
    return file


def lt_as_ag(source: SourceFile, outputs: Sequence[str] = ()) -> str:
    """For a file with no errors. Each nonterminal gets one line, however long."""
    parents = read_lt(source, ProblemLog())
    names = _distinct({parent.name: _writable(parent.name) for parent in parents})
    lines = ["tokens words"]
    if outputs:
        lines.append(f"output {', '.join(names.get(name, name) for name in outputs)}")
    lines.append("")
    for parent in parents:
        notes = [*parent.comments]
        if names[parent.name] != parent.name:
            notes.append(f"Renamed from {json.dumps(parent.name, ensure_ascii=False)}.")
        if notes:
            lines += ["", *(f"# {note}" for note in notes)]
        lines.append(_rule_text(parent, names))
    return "".join(f"{line}\n" for line in lines)


def _held(parent: Parent) -> dict[str, Number]:
    given = {"discount": parent.discount, "concentration": parent.concentration}
    return {name: number for name, number in given.items() if number}


def _writable(name: str) -> str:
    name = regex.sub(r"\W+", "_", unicodedata.normalize("NFC", name))
    for candidate in (name, name[:1].upper() + name[1:]):
        if regex.fullmatch(PATTERNS["NAME"], candidate):
            return candidate
    return f"N{name}"


def _distinct(wanted: dict[str, str]) -> dict[str, str]:
    """Names that need no change keep it that way, and the others make room."""
    names, taken = {}, {BUILT_IN}
    for name in sorted(wanted, key=lambda name: wanted[name] != name or name == BUILT_IN):
        candidate, number = wanted[name], 1
        while candidate in taken:
            number += 1
            candidate = f"{wanted[name]}_{number}"
        taken.add(candidate)
        names[name] = candidate
    return names


def _rule_text(parent: Parent, names: dict[str, str]) -> str:
    weights: dict[str, float] = {}
    for rule in parent.rules:
        body = " ".join(
            json.dumps(text, ensure_ascii=False) if is_terminal else names[text]
            for text, is_terminal, _ in rule.children
        )
        weights[body] = weights.get(body, 0.0) + rule.weight.value
    # The commonest weight becomes the prior, if the others are exact multiples of it.
    prior, uses = Counter(weights.values()).most_common(1)[0]
    multiples = (weight / prior for weight in weights.values())
    if 2 * uses <= len(weights) or not all(each.is_integer() for each in multiples):
        prior = 1.0
    modifiers = []
    if parent.adapted:
        held = ", ".join(f"{name}={number_text(x.value)}" for name, x in _held(parent).items())
        modifiers.append(f"adapt({held})" if held else "adapt")
    if prior != 1:
        modifiers.append(f"prior({number_text(prior)})")
    alternatives = (
        body if weight == prior else f"{body} @{number_text(weight / prior)}"
        for body, weight in weights.items()
    )
    return " ".join([*modifiers, names[parent.name], "->", " | ".join(alternatives)])
