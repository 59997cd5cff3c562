"""Makes one nonterminal for each use of a template and each member of a family."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from math import prod

from agdsl.compiler.front import terms
from agdsl.compiler.front.expanded import AnySymbol, Gap, Literal
from agdsl.compiler.front.families import (
    DOC,
    Clause,
    Definition,
    Index,
    IndexValue,
    Member,
    subscript_value,
)
from agdsl.compiler.front.imports import Module
from agdsl.compiler.front.names import GAP, Excused, Scope, report
from agdsl.compiler.front.parameters import Bound, Values
from agdsl.compiler.front.references import References
from agdsl.compiler.front.set_expressions import SetReader
from agdsl.compiler.front.terms import Arguments, Instance, Term
from agdsl.language import limits, syntax
from agdsl.language.source import Mistake, Place, ProblemLog, Runaway

_NO_ARGUMENTS = Arguments()


@dataclass(slots=True)
class Context:
    """What the names in one rule mean, for one instance."""

    scope: Scope
    values: Values
    parts: dict[str, Term]  # A template's arguments, but for numbers and strings.
    instance: Instance | None = None


class Instances:
    def __init__(
        self,
        scopes: dict[Module, Scope],
        values: Values,
        references: References,
        problems: ProblemLog,
    ) -> None:
        self.scopes, self.values, self.references = scopes, values, references
        self.problems = problems
        self.by_name: dict[str, Instance] = {}
        self._sets = SetReader()
        self._names: dict[str, int] = {}
        self._families: dict[tuple[Definition, Arguments], tuple[Arguments, str]] = {}
        self._instances: dict[tuple[Definition, Arguments, Member], Instance] = {}
        self._labels: dict[tuple[Definition, Member], str] = {}

    def name_by_labels(self, definition: Definition) -> bool:
        """Give a family over `labels()` the labels for names. Any other bearer gets a number."""
        match definition.first.slots:
            case [Index(values=values)] if not definition.first.rule.head.arguments:
                self._labels = {(definition, (v,)): name for v, name in values.items() if name}
                self._names |= dict.fromkeys(self._labels.values(), 1)
        return bool(self._labels)

    def unique_name(self, name: str, place: Place) -> str:
        if len(self._names) >= limits.NONTERMINALS:
            message = f"the grammar is past the limit of {limits.NONTERMINALS:,} nonterminals"
            raise Runaway("too-large", message, place)
        uses = self._names[name] = self._names.get(name, 0) + 1
        return name if uses == 1 else self.unique_name(f"{name}#{uses}", place)

    def context(self, instance: Instance, clause: Clause) -> Context:
        head, local, parts = clause.rule.head, {}, {}
        for formal, argument in zip(head.arguments, instance.arguments.values, strict=True):
            name = getattr(formal, "name", "")
            if isinstance(argument, Bound):
                local[name] = argument
            else:
                parts[name] = argument
        for slot, value in zip(clause.slots, instance.member, strict=True):
            if isinstance(slot, Index):
                local[slot.name] = Bound(value, head.place)
        values = self.values.within(local) if local else self.values
        return Context(self.scopes[clause.module], values, parts, instance)

    def alternatives(self, instance: Instance) -> Iterator[tuple[Term, float, Place]]:
        """A faulty alternative is reported and becomes `.`, which causes no further error."""
        added = (each for each in instance.definition.additions if each.covers(instance.member))
        for clause in (instance.clause, *added):
            context = self.context(instance, clause)
            for written in clause.rule.alternatives:
                try:
                    if id(written) not in self.references.faulty:
                        free = self.references.free_indexes.get(id(written), [])
                        for each in each_value(free, context, written.place) if free else [context]:
                            yield *self._alternative(written, each), written.place
                        continue
                except Runaway:
                    raise
                except Mistake as mistake:
                    report(mistake, self.problems, terms.template_notes(instance))
                    self.references.faulty.add(id(written))
                yield terms.Members((".",), AnySymbol(), written.place), 1.0, written.place

    def _alternative(self, written: syntax.Alternative, context: Context) -> tuple[Term, float]:
        weight = context.values.positive(written.weight, "a weight") if written.weight else 1.0
        if len(written.parts) == 1:
            return self.term(written.parts[0], context), weight
        return terms.Concatenation(
            tuple(self.term(part, context) for part in written.parts)
        ), weight

    def term(self, part: syntax.Expression, context: Context) -> Term:
        values = context.values
        if isinstance(part, syntax.Reference):
            if part.name in context.parts:
                return context.parts[part.name]
            if part.name == GAP:
                return terms.Members((GAP,), Gap(), part.place)
            return self._reference(part, context)
        if isinstance(part, syntax.Constant | syntax.Word):
            return _literal(part, values)
        if isinstance(part, syntax.Repetition):
            least = values.whole(part.least, "a count", 0, limits.REPEATS)
            most = (
                values.whole(part.most, "this count", least, limits.REPEATS) if part.most else None
            )
            return terms.Repeat(self.term(part.operand, context), least, most, part.place)
        if isinstance(part, syntax.Group):
            options = tuple(self._alternative(each, context) for each in part.alternatives)
            only_groups = len(options) == 1 and options[0][1] == 1
            return options[0][0] if only_groups else terms.Choice(options, part.place)
        if isinstance(part, syntax.Except):
            operands = tuple(self.term(each, context) for each in part.operands)
            places = tuple(each.place for each in part.operands)
            return terms.Subtraction(operands, places, part.place)
        return self._sets.read(part, values)

    def _reference(self, reference: syntax.Reference, context: Context) -> Term:
        definition = context.scope.find(reference.name, reference.place)
        member = tuple(_subscript(each, context.values) for each in reference.subscripts)
        arguments = self._arguments(reference, definition, context)
        if any(map(terms.is_missing, arguments.values)):
            return terms.Missing()
        found = self.instance(definition, member, reference.place, arguments)
        if found or any(subscript.shift for subscript in reference.subscripts):
            return found or terms.Missing()
        message = f"'{reference.name}' has no member [{','.join(map(str, member))}]"
        slots = [slot for clause in definition.clauses.values() for slot in clause.slots]
        indexes = dict.fromkeys(slot for slot in slots if isinstance(slot, Index))
        hint = "; ".join(map(_extent, indexes)) or "give that member a rule"
        words = [getattr(each.value, "name", reference.name) for each in reference.subscripts]
        names = [reference.name, *words, *(index.name for index in indexes)]
        kind = Excused if any(map(context.scope.excuses, names)) else Mistake
        raise kind("out-of-range", message, reference.place, hint)

    def _arguments(
        self, reference: syntax.Reference, definition: Definition, context: Context
    ) -> Arguments:
        if not reference.arguments:
            return _NO_ARGUMENTS
        given: list[Term | Bound] = []
        for argument, is_value in zip(reference.arguments, definition.first.shape[0], strict=True):
            if is_value and isinstance(argument, syntax.Constant | syntax.Word):
                given.append(context.values.bound(argument))
                continue
            term = self.term(argument, context)
            if next(islice(terms.subterms(term), limits.ARGUMENT_SIZE, None), None):
                message = f"this argument grows past the limit of {limits.ARGUMENT_SIZE:,} parts"
                raise Runaway("too-large", message, argument.place, _ENDLESS)
            given.append(term)
        user = context.instance
        return Arguments(
            tuple(given), reference.place, user, user.arguments.depth + 1 if user else 1
        )

    def instance(
        self,
        definition: Definition,
        member: Member,
        place: Place,
        arguments: Arguments = _NO_ARGUMENTS,
    ) -> Instance | None:
        """None if the family has no such member."""
        found = self._instances.get((definition, arguments, member))
        clause = None if found else definition.clause_of(member)
        if not clause:
            return found
        stem = family = definition.label
        indexes = [
            (self._index_name(definition, position, value), str(value))
            for position, value in enumerate(member)
            if value != DOC
        ]
        per_document = DOC in member
        if arguments.values:
            arguments, stem = self._template_use(definition, arguments, place)
            family = _with_arguments(family, arguments, indexed=False) + stem.rpartition(">")[2]
            parts = (each for each in arguments.values if not isinstance(each, Bound))
            inner = [each for part in parts for each in terms.subterms(part)]
            held = [each for each in inner if isinstance(each, Instance)]
            indexes[:0] = dict.fromkeys(pair for each in held for pair in each.indexes)
            per_document |= any(each.per_document for each in held)
        name = f"{stem}[{','.join(map(str, member))}]" if member else stem
        if (definition, member) in self._labels:
            name = self._labels[definition, member]
        elif member or not arguments.values:
            name = self.unique_name(name, place)
        found = Instance(
            definition, clause, arguments, member, name, family, tuple(indexes), per_document
        )
        self._instances[definition, arguments, member] = self.by_name[name] = found
        return found

    def _template_use(
        self, definition: Definition, arguments: Arguments, place: Place
    ) -> tuple[Arguments, str]:
        if (definition, arguments) not in self._families:
            if arguments.depth > limits.NESTING:
                message = f"templates are nested past the limit of {limits.NESTING}"
                raise Runaway("too-large", message, place, _ENDLESS)
            stem = self.unique_name(_with_arguments(definition.label, arguments), place)
            self._families[definition, arguments] = arguments, stem
        return self._families[definition, arguments]

    def _index_name(self, definition: Definition, position: int, value: IndexValue) -> str:
        slots = [clause.slots[position] for clause in islice(definition.clauses.values(), 100)]
        slots += self.scopes[definition.first.module].indexes.values()
        indexes = (slot for slot in slots if isinstance(slot, Index) and value in slot.values)
        return next((index.name for index in indexes), definition.label)


def each_value(free: list[Index], context: Context, place: Place) -> Iterator[Context]:
    """A context for each combination of values of the indexes that stand only on the right."""
    slots = context.instance.clause.slots if context.instance else ()
    indexes = [*free, *(slot for slot in slots if isinstance(slot, Index))]
    if prod(len(index.values) for index in indexes) > limits.ALTERNATIVES:
        message = f"these indexes make more than the limit of {limits.ALTERNATIVES:,} alternatives"
        raise Mistake("too-large", message, place)
    for chosen in product(*(index.values for index in free)):
        local = {index.name: Bound(value, place) for index, value in zip(free, chosen, strict=True)}
        yield Context(context.scope, context.values.within(local), context.parts, context.instance)


_ENDLESS = "a template that uses itself with ever larger arguments never ends"


def _with_arguments(label: str, arguments: Arguments, indexed: bool = True) -> str:
    inside = ",".join(terms.describe(each, indexed) for each in arguments.values)
    return f"{label}<{terms.shorten(inside, 400)}>"


def _literal(value: syntax.Value, values: Values) -> Term:
    """A parameter may be empty, which is how a grammar leaves something out."""
    text = value.value if isinstance(value, syntax.Constant) else None
    if not isinstance(text, str):
        text = str(values.string(value, "a terminal").value)
    elif not text.strip():
        hint = "white space is no symbol" if text else "write X? for an optional part"
        raise Mistake("empty-literal", "this literal holds no symbol", value.place, hint)
    return Literal(text) if text.strip() else terms.Concatenation(())


def _subscript(subscript: syntax.Subscript, values: Values) -> IndexValue:
    value = subscript_value(subscript.value, values)
    if not subscript.shift:
        return value
    if isinstance(value, str):
        message = f"only numbers can be shifted, and this is '{value}'"
        raise Mistake("wrong-type", message, subscript.value.place)
    return value + subscript.sign * values.whole(subscript.shift, "a shift", -limits.WHOLE_NUMBER)


def _extent(index: Index) -> str:
    values = [str(value) for value in index.values]
    shown = values if len(values) <= 6 else [*values[:2], "...", values[-1]]
    return f"{index.name} is one of {', '.join(shown)}"
