"""Writes out `?`, `*` and `{m,n}`, and makes hidden nonterminals for `+`, sets and groups."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from agdsl.compiler.front import terms
from agdsl.compiler.front.bodies import Bodies, Body, Joiner
from agdsl.compiler.front.expanded import Alternative, Literal, Nonterminal
from agdsl.compiler.front.modifiers import Modifiers, read_modifiers
from agdsl.compiler.front.names import report
from agdsl.compiler.front.set_expressions import Subtractor
from agdsl.compiler.front.templates import Instances
from agdsl.compiler.front.terms import Instance, Term
from agdsl.language import limits
from agdsl.language.source import Mistake, Place, Runaway

_FAULTY = Alternative((Literal("?"),))  # In place of a reported mistake; it causes no other.


@dataclass
class Expansion:
    nonterminals: dict[str, Nonterminal] = field(default_factory=dict)
    owners: dict[str, Instance] = field(default_factory=dict)  # Of hidden nonterminals too.
    places: dict[str, Place] = field(default_factory=dict)


def expand(roots: Iterable[Instance], instances: Instances) -> Expansion:
    """Every nonterminal that the roots need, each followed by its hidden ones."""
    writer, expansion = _Writer(instances), Expansion()
    waiting = [root.name for root in roots][::-1]
    while waiting:  # Depth first, so that an endless template soon meets its limit.
        name = waiting.pop()
        if name in expansion.nonterminals:
            continue
        try:
            nonterminal, owner, place = writer.hidden.get(name) or writer.write(name)
        except Runaway as mistake:
            instances.problems.report(mistake, terms.template_notes(instances.by_name[name]))
            instances.problems.stop()
        expansion.nonterminals[name] = nonterminal
        expansion.owners[name], expansion.places[name] = owner, place
        needed = children(nonterminal)[::-1]
        waiting += sorted(needed, key=writer.hidden.__contains__)
    return expansion


def children(nonterminal: Nonterminal) -> list[str]:
    bodies = (each.body for each in nonterminal.alternatives if isinstance(each.body, tuple))
    return list(dict.fromkeys(part for body in bodies for part in body if isinstance(part, str)))


class _Writer:
    owner: Instance
    modifiers: Modifiers

    def __init__(self, instances: Instances) -> None:
        self.instances = instances
        self.subtractor = Subtractor(instances.alternatives)
        self.hidden: dict[str, tuple[Nonterminal, Instance, Place]] = {}
        self.written: dict[tuple[Place, Term], Bodies] = {}  # The owner's hidden parts.
        self.joiner = Joiner()

    def write(self, name: str) -> tuple[Nonterminal, Instance, Place]:
        owner = self.owner = self.instances.by_name[name]
        rule, self.written = owner.clause.rule, {}
        values = self.instances.context(owner, owner.clause).values
        self.modifiers, mistakes = read_modifiers(rule.modifiers, values)
        for mistake in mistakes:
            self._report(mistake)
        alternatives, _ = self._alternatives(self.instances.alternatives(owner))
        nonterminal = Nonterminal(
            name,
            owner.family,
            alternatives,
            rule.head.place.span,
            owner.indexes,
            owner.per_document,
            **vars(self.modifiers),
        )
        return nonterminal, owner, rule.head.place

    def _report(self, mistake: Mistake) -> None:
        if isinstance(mistake, Runaway):
            raise mistake
        report(mistake, self.instances.problems, terms.template_notes(self.owner))

    def _alternatives(
        self, options: Iterable[tuple[Term, float, Place]]
    ) -> tuple[tuple[Alternative, ...], bool]:
        """The alternatives but for the empty one, and whether there was an empty one."""
        weights: dict[Body | int, float] = {}
        sets: list[Alternative] = []
        for term, weight, place in options:
            try:
                if isinstance(term, terms.Members | terms.Subtraction):
                    sets.append(Alternative(self.subtractor.members(term), weight))
                    weights[len(sets) - 1] = weight
                    self.joiner.spend(place, alternatives=1)
                    continue
                bodies = self._bodies(term, place)
                self.joiner.spend(place, alternatives=len(bodies))
                for body, share in bodies.items():
                    weights[body] = weights.get(body, 0.0) + weight * share
                    self._check_weight(weights[body], place)
            except Mistake as mistake:
                self._report(mistake)
                sets.append(_FAULTY)
                weights[len(sets) - 1] = 1.0
        optional = weights.pop((), None) is not None
        return tuple(
            sets[body] if isinstance(body, int) else Alternative(body, weight)
            for body, weight in weights.items()
        ), optional

    def _check_weight(self, weight: float, place: Place) -> None:
        count = weight * (1.0 if self.modifiers.fixed else self.modifiers.prior)
        if not limits.SMALLEST <= count <= limits.LARGEST:
            bounds = f"{limits.SMALLEST:g} to {limits.LARGEST:g}"
            raise Mistake("out-of-range", f"prior × weight must be from {bounds}", place)

    def _bodies(self, term: Term, place: Place) -> Bodies:
        if isinstance(term, Instance):
            return {(term.name,): 1.0}
        if isinstance(term, Literal):
            return {(term,): 1.0}
        if isinstance(term, terms.Missing):
            return {}
        if isinstance(term, terms.Concatenation):
            return self.joiner.concatenate(
                [self._bodies(part, place) for part in term.parts], place
            )
        if isinstance(term, terms.Repeat):
            return self._repeat(term)
        if isinstance(term, terms.Choice) and len(term.options) == 1:
            option, weight = term.options[0]
            return {body: weight * share for body, share in self._bodies(option, place).items()}
        if (term.place, term) not in self.written:
            options = term.options if isinstance(term, terms.Choice) else [(term, 1.0)]
            alternatives, optional = self._alternatives((*each, term.place) for each in options)
            name = self._hidden_name(term, term.place)
            self.written[term.place, term] = self._hide(name, term, alternatives, optional)
        return self.written[term.place, term]

    def _repeat(self, term: terms.Repeat) -> Bodies:
        once = self._bodies(term.operand, term.place)
        if term.most is None:
            more = self._one_or_more(term, once)
            if term.least == 0:
                return more | {(): 1.0}
            return self.joiner.concatenate([once] * (term.least - 1) + [more], term.place)
        return self.joiner.runs(once, term.least, term.most, term.place)

    def _one_or_more(self, written: terms.Repeat, once: Bodies) -> Bodies:
        term = terms.Repeat(written.operand, 1, None, written.place)
        if (term.place, term) not in self.written:
            name = self._hidden_name(term, term.place)
            last = [Alternative(body, weight) for body, weight in once.items() if body]
            more = [Alternative((*body, name), weight) for body, weight in once.items() if body]
            self.joiner.spend(term.place, 2 * len(last), 2 * sum(map(len, once)))
            self.written[term.place, term] = self._hide(name, term, (*last, *more), () in once)
        return self.written[term.place, term]

    def _hidden_name(self, term: Term, place: Place) -> str:
        return self.instances.unique_name(f"{self.owner.name}:{terms.describe(term)}", place)

    def _hide(
        self,
        name: str,
        term: terms.Members | terms.Subtraction | terms.Choice | terms.Repeat,
        alternatives: tuple[Alternative, ...],
        optional: bool,
    ) -> Bodies:
        owner = self.owner
        held = (each for each in terms.subterms(term) if isinstance(each, Instance))
        inner = dict.fromkeys(pair for each in held for pair in each.indexes)
        number = name.removeprefix(f"{owner.name}:{terms.describe(term)}")
        nonterminal = Nonterminal(
            name,
            f"{owner.family}:{terms.describe(term, indexed=False)}{number}",
            alternatives,
            term.place.span,
            (*owner.indexes, *(pair for pair in inner if pair not in owner.indexes)),
            owner.per_document,
            hidden=True,
            fixed=self.modifiers.fixed,
            prior=self.modifiers.prior,
        )
        self.hidden[name] = nonterminal, owner, term.place
        bodies: Bodies = {(name,): 1.0} if alternatives else {}
        return bodies | {(): 1.0} if optional else bodies
