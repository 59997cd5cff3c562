"""`index field = labels()`: the labels of the known analyses as the values of an index."""

import json
from collections.abc import Iterator, Sequence

from agdsl.compiler.front.imports import Module
from agdsl.language import syntax


def has_label_index(modules: Sequence[Module]) -> bool:
    return any(index.of_labels for each in modules for index in each.statements(syntax.Index))


def is_word(text: str) -> bool:
    """Whether it can stand between a member's brackets."""
    return bool(text) and not any(each.isspace() or each in "[]<>,/" for each in text)


def label_value(label: str) -> int | str:
    """The number or word that stands for a label: itself, or else itself in quotes."""
    if label.isdecimal() and len(label) < 10 and str(int(label)) == label:
        return int(label)
    if is_word(label) and label != "doc" and not label.isdecimal() and '"' not in label:
        return label
    escapes = {ord(each): f"\\u{ord(each):04x}" for each in label if not is_word(each)}
    return json.dumps(label, ensure_ascii=False).translate(escapes)


def stand_ins(modules: Sequence[Module]) -> list[str]:
    """Labels to check a grammar with before there are any: those it names, as in Word[City]."""
    return list(dict.fromkeys(["Label", *_named(modules)]))


def _named(modules: Sequence[Module]) -> Iterator[str]:
    for rule in (rule for each in modules for rule in each.statements(syntax.Rule)):
        parts = (rule.head, *(part for each in rule.alternatives for part in each.parts))
        for part in syntax.walk(parts):
            for subscript in part.subscripts if isinstance(part, syntax.Reference) else ():
                match subscript.value:
                    case syntax.Word(name) if not name[0].islower():
                        yield name
                    case syntax.Constant(str(text)) if text:
                        yield text
