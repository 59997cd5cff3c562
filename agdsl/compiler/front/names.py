"""Gives each file its names: its own rules and its imports, with `override` and `+=` applied."""

from dataclasses import dataclass, field

from agdsl.compiler.front.families import DOC, Clause, Definition, Index, read_head
from agdsl.compiler.front.imports import Module
from agdsl.compiler.front.parameters import Values
from agdsl.language import syntax
from agdsl.language.source import Mistake, Place, ProblemLog, did_you_mean

GAP = "Gap"


class Excused(Mistake):
    """A mistake that only follows from one already reported."""


@dataclass
class Scope:
    module: Module
    indexes: dict[str, Index]
    definitions: dict[str, Definition] = field(default_factory=dict)
    own: list[Definition] = field(default_factory=list)
    # Names that came through `(*)` from a third file. This file may use them for something else.
    weak: set[str] = field(default_factory=set)
    named_imports: set[str] = field(default_factory=set)
    ambiguous: dict[str, Definition] = field(default_factory=dict)  # A name's second meaning.

    def find(self, name: str, place: Place) -> Definition:
        if name in self.ambiguous:
            places = [
                each[name].first.rule.head.place for each in (self.definitions, self.ambiguous)
            ]
            message = f"two (*) imports define '{name}': at {places[0]} and at {places[1]}"
            hint = f"import the one that you mean by name, as in import ... ({name})"
            raise Mistake("ambiguous-name", message, place, hint)
        if name in self.definitions:
            return self.definitions[name]
        message = f"no rule defines '{name}'"
        if self.excuses(name):
            raise Excused("undefined-symbol", message, place)
        raise Mistake("undefined-symbol", message, place, self._hint(name))

    def excuses(self, name: str) -> bool:
        excused = self.module.file.excused
        return not excused.isdisjoint((name, name[0].lower() + name[1:], "*"))

    def _hint(self, name: str) -> str:
        for statement, imported in self.module.imports:
            if any(rule.head.name == name for rule in imported.statements(syntax.Rule)):
                return f"add it to the import at {statement.target.place}"
        nearest = did_you_mean(name, [*self.definitions, GAP])
        return nearest or f'define it with {name} -> ..., or write "{name}" for a terminal'


def bind_names(
    modules: list[Module],
    indexes: dict[Module, dict[str, Index]],
    values: Values,
    problems: ProblemLog,
) -> dict[Module, Scope]:
    scopes: dict[Module, Scope] = {}
    rivals: dict[Definition, Mistake] = {}
    for module in modules:
        scope = scopes[module] = Scope(module, indexes[module])
        for imported in module.starred:
            _import_all(scope, scopes[imported])
        for statement, imported in module.imports:
            for there, here in statement.names or ():
                try:
                    _import_one(scope, scopes[imported], there, here)
                except Mistake as mistake:
                    report(mistake, problems)
                    module.file.excused.add(here.name)
        # Statements come in any order, so `+=` waits for the rule that it adds to.
        for rule in sorted(module.statements(syntax.Rule), key=lambda rule: rule.adds):
            try:
                clause = read_head(rule, module, scope.indexes, values)
                if rule.adds:
                    _add(scope, clause)
                elif rule.overrides:
                    _override(scope, clause, rivals)
                else:
                    _define(scope, clause)
            except Mistake as mistake:
                if not (mistake.code == "undefined-index" and scope.excuses(mistake.place.text)):
                    report(mistake, problems)
                module.file.excused.add(rule.head.name)
    for unsettled in rivals.values():
        problems.report(unsettled)
    return scopes


def report(mistake: Mistake, problems: ProblemLog, notes: tuple[str, ...] = ()) -> None:
    if not (isinstance(mistake, Excused) and problems.error_count):
        problems.report(mistake, notes)


def _import_all(scope: Scope, library: Scope) -> None:
    for name, definition in library.definitions.items():
        weak = name in library.weak or name in library.named_imports
        known = scope.definitions.get(name)
        if known is None or (name in scope.weak and not weak):
            scope.definitions[name] = definition
            scope.ambiguous.pop(name, None)
            (scope.weak.add if weak else scope.weak.discard)(name)
            if name in library.ambiguous:
                scope.ambiguous[name] = library.ambiguous[name]
        elif known is not definition and weak == (name in scope.weak):
            scope.ambiguous[name] = definition


def _import_one(scope: Scope, library: Scope, there: syntax.Word, here: syntax.Word) -> None:
    if there.name not in library.definitions and not library.excuses(there.name):
        message = f"{library.module.path.name} does not define '{there.name}'"
        names = ", ".join(list(library.definitions)[:12]) or "nothing"
        hint = did_you_mean(there.name, library.definitions) or f"it defines {names}"
        raise Mistake("undefined-symbol", message, there.place, hint)
    definition = library.find(there.name, there.place)
    known = scope.definitions.get(here.name, definition)
    yields = here.name in scope.weak or here.name in scope.ambiguous
    if here.name == GAP or (known is not definition and not yields):
        message = f"'{here.name}' already means something else here"
        hint = f"import it under another name: ({there.name} as Other{here.name})"
        raise Mistake("duplicate-definition", message, here.place, hint)
    _name(scope, here.name, definition)
    scope.named_imports.add(here.name)


def _name(scope: Scope, name: str, definition: Definition) -> None:
    scope.definitions[name] = definition
    scope.weak.discard(name)
    scope.ambiguous.pop(name, None)


def _define(scope: Scope, clause: Clause) -> None:
    head = clause.rule.head
    if head.name == GAP:
        raise Mistake("duplicate-definition", "'Gap' is built in", head.place, "use another name")
    definition = None if head.name in scope.weak else scope.definitions.get(head.name)
    if definition is None:
        definition = Definition(head.name, clause)
        _name(scope, head.name, definition)
        scope.own.append(definition)
    elif definition.first.module is not scope.module or definition.first.rule.overrides:
        message = f"'{head.name}' is already defined at {definition.first.rule.head.place}"
        hint = "put `override` in front to replace it, or add alternatives with '+='"
        raise Mistake("duplicate-definition", message, head.place, hint)
    elif clause.constants in definition.clauses or clause.shape != definition.first.shape:
        raise _defined_twice(clause, definition.clauses.get(clause.constants, definition.first))
    definition.clauses[clause.constants] = clause


def _defined_twice(clause: Clause, earlier: Clause) -> Mistake:
    head = clause.rule.head
    message = f"'{head.name}' is already defined at {earlier.rule.head.place}"
    hint = "a nonterminal has one definition: join the alternatives with '|', or write '+=' here"
    return Mistake("duplicate-definition", message, head.place, hint)


def _override(scope: Scope, clause: Clause, rivals: dict[Definition, Mistake]) -> None:
    head = clause.rule.head
    local = head.name not in scope.definitions or scope.definitions[head.name] in scope.own
    if local and not scope.excuses(head.name):
        nearest = did_you_mean(head.name, scope.definitions)
        hint = nearest or "import it, or remove `override`"
        message = f"no import brings a '{head.name}' to override"
        raise Mistake("undefined-symbol", message, head.place, hint)
    definition = scope.find(head.name, head.place)
    earlier = definition.clauses.get(clause.constants)
    if earlier and earlier.module is scope.module:
        raise _defined_twice(clause, earlier)
    if any(constant not in (None, DOC) for constant in clause.constants):
        _check_shape(clause, definition)
        definition.additions = [
            each for each in definition.additions if each.constants != clause.constants
        ]
    else:
        definition.additions = []
        definition.clauses = {
            key: each
            for key, each in definition.clauses.items()
            if each.module is scope.module and each.shape == clause.shape
        }
    definition.clauses[clause.constants] = clause
    if definition.first not in definition.clauses.values():
        definition.first = clause
    if earlier and earlier.module not in scope.module.below:
        message = f"'{head.name}' is also overridden at {earlier.rule.head.place}"
        hint = "settle it with an override in the file that imports both"
        rivals[definition] = Mistake("duplicate-definition", message, head.place, hint)
    else:
        rivals.pop(definition, None)


def _add(scope: Scope, clause: Clause) -> None:
    rule = clause.rule
    if rule.modifiers:
        hint = "modifiers belong to the definition; to change them, use `override`"
        raise Mistake("syntax", "'+=' takes no modifiers", rule.modifiers[0].place, hint)
    definition = scope.find(rule.head.name, rule.head.place)
    _check_shape(clause, definition)
    if not any(map(definition.clause_of, clause.members())):
        message = f"'{definition.name}' has no such member"
        raise Mistake("out-of-range", message, rule.head.place)
    definition.additions.append(clause)


def _check_shape(clause: Clause, definition: Definition) -> None:
    if clause.shape != definition.first.shape:
        head = definition.first.rule.head
        message = f"this does not match the definition, {head.place.text}"
        hint = f"give it the arguments and indexes that it has at {head.place}"
        raise Mistake("wrong-indexes", message, clause.rule.head.place, hint)
