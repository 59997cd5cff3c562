"""Checks every name in every rule, used or not, and finds what the start symbol needs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from agdsl.compiler.front.families import DOC, Definition, Index, check_label
from agdsl.compiler.front.imports import Module
from agdsl.compiler.front.names import GAP, Excused, Scope, report
from agdsl.compiler.front.parameters import Values
from agdsl.graphs import reached
from agdsl.language import syntax
from agdsl.language.scanner import FUNCTIONS
from agdsl.language.source import Mistake, ProblemLog, did_you_mean


@dataclass
class References:
    uses: dict[Definition, list[Definition]] = field(default_factory=dict)
    # By the id of an alternative: the indexes that stand only on the right.
    free_indexes: dict[int, list[Index]] = field(default_factory=dict)
    faulty: set[int] = field(default_factory=set)

    def reached_from(self, roots: Iterable[Definition]) -> dict[Definition, None]:
        return dict.fromkeys(reached(roots, lambda each: self.uses.get(each, ())))


def check_references(
    scopes: dict[Module, Scope], values: Values, problems: ProblemLog
) -> References:
    references = References()
    for definition in (each for scope in scopes.values() for each in scope.own):
        uses = references.uses[definition] = []
        for clause in (*definition.clauses.values(), *definition.additions):
            scope, head = scopes[clause.module], clause.rule.head
            local = {getattr(argument, "name", "") for argument in head.arguments}
            local.update(slot.name for slot in clause.slots if isinstance(slot, Index))
            for alternative in clause.rule.alternatives:
                free = free_indexes(alternative.parts, scope, local) if scope.indexes else []
                if free:
                    references.free_indexes[id(alternative)] = free
                    _warn_of_repeats(alternative, free, problems)
                known = local.union(index.name for index in free) if free else local
                for mistake in check_parts(alternative.parts, scope, values, known, uses):
                    report(mistake, problems)
                    references.faulty.add(id(alternative))
    return references


def check_parts(
    parts: tuple[syntax.Expression, ...],
    scope: Scope,
    values: Values,
    local: set[str],
    uses: list[Definition],
) -> Iterator[Mistake]:
    """The mistakes in these parts' names. The definitions that they name are added to `uses`."""
    for part in syntax.walk(parts):
        try:
            if isinstance(part, syntax.Word) and not (part.name in local or values.find(part.name)):
                raise _bare_word(part, scope, values)
            if not isinstance(part, syntax.Reference):
                continue
            if part.name in local or part.name == GAP:
                _check_counts(part, (), ())
                continue
            uses.append(scope.find(part.name, part.place))
            _check_shape(part, uses[-1])
            for value in (subscript.value for subscript in part.subscripts):
                if isinstance(value, syntax.Word) and not (
                    value.name in local or value.name == DOC or values.find(value.name)
                ):
                    _check_label(value, scope, uses[-1])
        except Mistake as mistake:
            yield mistake


def _check_label(word: syntax.Word, scope: Scope, family: Definition) -> None:
    slots = (slot for clause in family.clauses.values() for slot in clause.slots)
    if any(word.name in (slot.values if isinstance(slot, Index) else [slot]) for slot in slots):
        return
    if scope.excuses(word.name):
        raise Excused("undefined-index", f"no index is named '{word.name}'", word.place)
    check_label(word.name, word.place, scope.indexes)


def _bare_word(word: syntax.Word, scope: Scope, values: Values) -> Mistake:
    name, capital = word.name, word.name[0].upper() + word.name[1:]
    if capital in scope.definitions:
        hint = f"write '{capital}', or \"{name}\" for a terminal"
        return Mistake("undefined-symbol", f"'{name}' starts in lower case", word.place, hint)
    nearest = did_you_mean(name, [*values.parameters, *FUNCTIONS, "except"])
    hint = f'a terminal has quotes: "{name}"' + (f"; or {nearest}" if nearest else "")
    kind = Excused if scope.excuses(name) else Mistake
    return kind("unknown-parameter", f"'{name}' is no terminal or parameter", word.place, hint)


def _check_shape(reference: syntax.Reference, definition: Definition) -> None:
    head = definition.first.rule.head
    if not (head.arguments or head.subscripts or reference.arguments or reference.subscripts):
        return
    hint = f"it is defined as {head.place.text} at {head.place}"
    if any(isinstance(getattr(each.value, "value", 0), float) for each in reference.subscripts):
        hint = "a weight is written @0.5, without brackets"
    takes_value, takes_doc = definition.first.shape
    _check_counts(reference, takes_value, takes_doc, hint)
    for argument, is_value in zip(reference.arguments, takes_value, strict=True):
        if is_value and not isinstance(argument, syntax.Value):
            raise Mistake("wrong-type", "this argument is a number or string", argument.place, hint)
    for subscript, is_doc in zip(reference.subscripts, takes_doc, strict=True):
        word = subscript.value
        if is_doc != (getattr(word, "name", None) == DOC) or (is_doc and subscript.shift):
            message = "this index must be `doc`" if is_doc else "this index cannot be `doc`"
            raise Mistake("wrong-indexes", message, word.place, hint)


def _check_counts(
    reference: syntax.Reference,
    arguments: tuple[bool, ...],
    subscripts: tuple[bool, ...],
    hint: str | None = None,
) -> None:
    for wanted, given, singular, plural in (
        (len(arguments), len(reference.arguments), "argument", "arguments"),
        (len(subscripts), len(reference.subscripts), "index", "indexes"),
    ):
        if wanted != given:
            takes = f"{wanted or 'no'} {singular if wanted == 1 else plural}"
            message = f"'{reference.name}' takes {takes}, but has {given or 'none'} here"
            raise Mistake(f"wrong-{plural}", message, reference.place, hint)


def _index_words(parts: tuple[syntax.Expression, ...]) -> Iterator[syntax.Word]:
    for part in syntax.walk(parts):
        for subscript in part.subscripts if isinstance(part, syntax.Reference) else ():
            for value in (subscript.value, subscript.shift):
                if isinstance(value, syntax.Word):
                    yield value


def free_indexes(
    parts: tuple[syntax.Expression, ...], scope: Scope, local: set[str]
) -> list[Index]:
    names = dict.fromkeys(word.name for word in _index_words(parts))
    return [scope.indexes[name] for name in names if name in scope.indexes and name not in local]


def _warn_of_repeats(
    alternative: syntax.Alternative, free: list[Index], problems: ProblemLog
) -> None:
    """`Topic[k]+` is one topic, repeated. With another `[k]` beside it, that is surely meant."""
    words = list(_index_words(alternative.parts))
    for part in syntax.walk(alternative.parts):
        if not isinstance(part, syntax.Repetition) or getattr(part.most, "value", None) == 1:
            continue
        inside = [word.name for word in _index_words((part,))]
        for name in (index.name for index in free):
            if inside.count(name) == sum(word.name == name for word in words):
                message = f"'{name}' keeps one value throughout {part.place.text}"
                hint = f"to choose anew each time, repeat a Choice -> {part.operand.place.text}"
                problems.warn("repeated-index", message, part.place, hint)


def label_definitions(scopes: list[Scope], used: dict[Definition, None]) -> None:
    """Results use the main file's names. A library's helper is qualified only if it collides."""
    main, taken = scopes[-1], {GAP}
    wanted = [(each.name, each) for each in main.own]
    wanted += [(name, each) for name, each in main.definitions.items() if each in used]
    wanted += [(each.name, each) for each in used]
    wanted += [(each.name, each) for scope in scopes for each in scope.own]
    for name, definition in wanted:
        if definition.label:
            continue
        label, number = name, 1
        while label in taken:
            library = "".join(definition.first.module.path.stem.split())
            label, number = f"{library}{number if number > 1 else ''}.{name}", number + 1
        definition.label = label
        taken.add(label)
