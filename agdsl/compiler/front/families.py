"""Indexes, and the rules that define the members of a family."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod

from agdsl.compiler.front.imports import Module
from agdsl.compiler.front.labels import is_word, label_value
from agdsl.compiler.front.parameters import Values, unique
from agdsl.language import limits, syntax
from agdsl.language.source import Mistake, Place, ProblemLog, did_you_mean

DOC = "doc"
IndexValue = int | str
Member = tuple[IndexValue, ...]


@dataclass(eq=False)
class Index:
    name: str
    values: dict[IndexValue, str | None]  # In order, each with any label that it stands for.


@dataclass(eq=False, slots=True)
class Clause:
    """A rule, with what each subscript of its head is: an index, `doc` or one value."""

    rule: syntax.Rule
    module: Module
    slots: tuple[Index | IndexValue, ...]

    @property
    def constants(self) -> tuple[IndexValue | None, ...]:
        return tuple(None if isinstance(slot, Index) else slot for slot in self.slots)

    @property
    def shape(self) -> tuple[tuple[bool, ...], tuple[bool, ...]]:
        """What a reference must match: which arguments are values, which subscripts `doc`."""
        arguments = tuple(isinstance(each, syntax.Word) for each in self.rule.head.arguments)
        return arguments, tuple(slot == DOC for slot in self.slots)

    def covers(self, member: Member) -> bool:
        return all(
            value in slot.values if isinstance(slot, Index) else value == slot
            for slot, value in zip(self.slots, member, strict=True)
        )

    def members(self) -> Iterator[Member]:
        return product(*(slot.values if isinstance(slot, Index) else [slot] for slot in self.slots))


@dataclass(eq=False)
class Definition:
    """A nonterminal, family or template: its rules, and the `+=` rules that add to them."""

    name: str
    first: Clause
    clauses: dict[tuple[IndexValue | None, ...], Clause] = field(default_factory=dict)
    additions: list[Clause] = field(default_factory=list)
    label: str = ""  # The name that results print, unique in the whole grammar.

    def clause_of(self, member: Member) -> Clause | None:
        """`Slot[1]` may have a rule of its own beside that of `Slot[s]`."""
        if len(self.clauses) == 1 or not member:
            return self.first if self.first.covers(member) else None
        if 2 ** len(member) < len(self.clauses):
            keys = product(*((value, None) for value in member))
            candidates = [self.clauses[key] for key in keys if key in self.clauses]
        else:
            candidates = list(self.clauses.values())
        covering = [clause for clause in candidates if clause.covers(member)]
        if not covering:
            return None
        best, *others = sorted(covering, key=lambda each: each.constants.count(None))
        if others and others[0].constants.count(None) == best.constants.count(None):
            message = f"this rule and the one at {best.rule.head.place} define the same member"
            hint = f"give {self.name}[{','.join(map(str, member))}] a rule of its own"
            raise Mistake("duplicate-definition", message, others[0].rule.head.place, hint)
        return best


def bind_indexes(
    modules: list[Module], values: Values, labels: Sequence[str], problems: ProblemLog
) -> dict[Module, dict[str, Index]]:
    """Each file sees its own indexes and its imports'. Its own replace those of a `(*)` import."""
    scopes: dict[Module, dict[str, Index]] = {}
    for module in modules:
        inherited: dict[str, list[Index]] = {}
        for _, imported in module.imports:
            for name, index in scopes[imported].items():
                inherited.setdefault(name, []).append(index)
        scope = scopes[module] = {
            name: first
            for name, (first, *others) in inherited.items()
            if all(other.values == first.values for other in others)
        }
        for statement in unique(list(module.statements(syntax.Index)), "index", problems):
            name = statement.name.name
            scope[name] = Index(name, {1: None})
            try:
                _refuse_nonterminals(statement, module, values)
                scope[name].values = _index_values(statement, values, labels)
            except Mistake as mistake:
                problems.report(mistake)
                module.file.excused.add(name)
            replaced = [scopes[each][name] for each in module.starred if name in scopes[each]]
            for index in replaced:
                index.values = scope[name].values
            scope[name] = replaced[0] if replaced else scope[name]
    return scopes


def _refuse_nonterminals(statement: syntax.Index, module: Module, values: Values) -> None:
    rules = (rule for each in (module, *module.below) for rule in each.statements(syntax.Rule))
    names = {rule.head.name for rule in rules}
    for value, _ in statement.ranges:
        if isinstance(value, syntax.Word) and value.name in names and not values.find(value.name):
            message = (
                "an index ranges over the numbers or words that it lists, and not over what the"
                f" nonterminal '{value.name}' derives"
            )
            hint = f'list the values, as in 1..10 or noun, verb; or quote "{value.name}"'
            raise Mistake("wrong-type", message, value.place, hint)


def _index_values(
    statement: syntax.Index, values: Values, labels: Sequence[str]
) -> dict[IndexValue, str | None]:
    name = statement.name
    if name.name == DOC:
        hint = "it stands for the item, or for its group under --group"
        raise Mistake("duplicate-definition", "the index 'doc' is built in", name.place, hint)
    if values.find(name.name):
        message = f"'{name.name}' is both an index and a parameter"
        raise Mistake("duplicate-definition", message, name.place, "rename one of them")
    if statement.of_labels:
        return {label_value(label): label for label in labels}
    found: dict[IndexValue, str | None] = {}
    for first, last in statement.ranges:
        run: range | list[IndexValue]
        if last is None:
            run = [index_value(first, values)]
        else:
            low = values.whole(first, "the start of a range", -limits.WHOLE_NUMBER)
            run = range(low, values.whole(last, "the end of this range", low) + 1)
        if len(found) + len(run) > limits.INDEX_VALUES:
            message = f"'{name.name}' is past the limit of {limits.INDEX_VALUES:,} values"
            raise Mistake("too-large", message, (last or first).place)
        for value in run:
            if value in found or value == DOC:
                message = "'doc' cannot be a value" if value == DOC else f"{value} is listed twice"
                raise Mistake("duplicate-definition", message, first.place)
            found[value] = None
    return found


def index_value(value: syntax.Value, values: Values) -> IndexValue:
    """A bare word that is no parameter stands for itself."""
    if isinstance(value, syntax.Word) and not values.find(value.name):
        return value.name
    label = values.bound(value).value
    if not isinstance(label, str):
        return values.whole(value, "an index's value", -limits.WHOLE_NUMBER)
    if not is_word(label):
        raise values.refusal(value, "an index's value", "a word or a whole number")
    return int(label) if label.isdecimal() and len(label) < 10 else label


def subscript_value(value: syntax.Value, values: Values) -> IndexValue:
    """A string may also be a label of any spelling: `Word["Street name"]`."""
    match value:
        case syntax.Constant(str(text)) if text and not is_word(text):
            return label_value(text)
    return index_value(value, values)


def read_head(
    rule: syntax.Rule, module: Module, indexes: Mapping[str, Index], values: Values
) -> Clause:
    names: set[str] = set()

    def introduce(name: str, place: Place) -> None:
        if name in names:
            message = f"'{name}' stands twice on the left"
            raise Mistake("duplicate-definition", message, place, "give each its own name")
        names.add(name)

    for argument in rule.head.arguments:
        plain = isinstance(argument, syntax.Reference) and argument.place.text[-1] not in "]>"
        if not isinstance(argument, syntax.Word | syntax.Reference) or not (
            plain or isinstance(argument, syntax.Word)
        ):
            hint = "X stands for rules' parts and n for a number or string: Run<X, n> -> X{1,n}"
            raise Mistake("syntax", "a template's arguments are plain names", argument.place, hint)
        introduce(argument.name, argument.place)
    slots: list[Index | IndexValue] = []
    for subscript in rule.head.subscripts:
        value = subscript.value
        if subscript.shift:
            hint = "shift on the right: Slot[s] -> Word Slot[s+1]?"
            raise Mistake("syntax", "an index on the left cannot be shifted", value.place, hint)
        if isinstance(value, syntax.Word) and (value.name in indexes or value.name == DOC):
            introduce(value.name, value.place)
            slots.append(indexes.get(value.name, DOC))
            continue
        slots.append(subscript_value(value, values))
        if slots[-1] == getattr(value, "name", None):
            check_label(str(slots[-1]), value.place, indexes)
    if prod(len(slot.values) for slot in slots if isinstance(slot, Index)) > limits.NONTERMINALS:
        message = f"this family is past the limit of {limits.NONTERMINALS:,} nonterminals"
        raise Mistake("too-large", message, rule.head.place)
    return Clause(rule, module, tuple(slots))


def check_label(word: str, place: Place, indexes: Mapping[str, Index]) -> None:
    if not any(word in index.values for index in indexes.values()):
        labels = [value for index in indexes.values() for value in list(index.values)[:100]]
        nearest = did_you_mean(word, [*indexes, DOC, *map(str, labels)])
        hint = nearest or f"declare it: index {word} = 1..10"
        raise Mistake("undefined-index", f"no index is named '{word}'", place, hint)
