"""From a grammar's text to an ExpandedGrammar: the front passes, in order."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from agdsl.compiler.front.checks import check_expansion, reachable
from agdsl.compiler.front.declarations import Declarations, read_declarations
from agdsl.compiler.front.expanded import ExpandedGrammar, Nonterminal
from agdsl.compiler.front.families import Definition, bind_indexes
from agdsl.compiler.front.imports import load_modules
from agdsl.compiler.front.labels import has_label_index, stand_ins
from agdsl.compiler.front.names import Scope, bind_names, report
from agdsl.compiler.front.outputs import (
    default_outputs,
    find_outputs,
    find_start,
    named_definitions,
    with_outputs,
)
from agdsl.compiler.front.parameters import bind_parameters
from agdsl.compiler.front.references import check_references, label_definitions
from agdsl.compiler.front.repetition import Expansion, expand
from agdsl.compiler.front.templates import Instances
from agdsl.compiler.front.terms import Instance
from agdsl.errors import GrammarError
from agdsl.garbage import collector_paused
from agdsl.language import limits
from agdsl.language.files import read_source, require_grammar
from agdsl.language.library import Library, all_libraries, find_library
from agdsl.language.lt_translation import is_lt
from agdsl.language.source import Mistake, Place, ProblemLog, SourceFile, did_you_mean

__all__ = [
    "ONLY_TEMPLATES",
    "Params",
    "read_grammar",
    "load_grammar",
    "parse_grammar",
    "with_labels",
    "with_outputs",
]

ONLY_TEMPLATES = "only-templates"  # The error for a sound library that cannot run by itself.
Params = Mapping[str, Any] | None


def _find_grammar(name: str) -> Library:
    """A file, or else the grammar of that name, such as `wordseg/colloc`."""
    if os.path.exists(name) and not os.path.isdir(name):
        return Library(Path(name), None)
    found = find_library(name.removesuffix(".ag"))
    if found:
        return found
    names = all_libraries()
    beside = [f"{name}.ag"] if os.path.isfile(f"{name}.ag") else []
    same_stem = [each for each in names if each.endswith(f"/{name}")]
    hint = did_you_mean(name, names) or "`agc list` shows the ready-made grammars"
    if beside or same_stem:
        hint = f"did you mean '{[*beside, *same_stem][0]}'?"
    problem = "is a folder, not a grammar" if os.path.isdir(name) else "no such file or grammar"
    raise GrammarError(f"{name}: {problem}; {hint}")


def read_grammar(path_or_name: str | os.PathLike[str]) -> SourceFile:
    source = read_source(*_find_grammar(os.fspath(path_or_name)))
    require_grammar(source)
    return source


def load_grammar(path_or_name: str | os.PathLike[str], params: Params = None) -> ExpandedGrammar:
    return replace(_expanded(read_grammar(path_or_name), params), name=os.fspath(path_or_name))


def parse_grammar(text: str, params: Params = None, path: str = "<string>") -> ExpandedGrammar:
    """`path` names the text in messages, and its imports and files are relative to it."""
    return _expanded(SourceFile(os.fspath(path), text), params)


def with_labels(grammar: ExpandedGrammar, labels: Sequence[str]) -> ExpandedGrammar:
    """The grammar expanded again, with `labels()` standing for these."""
    if grammar.labels in (None, tuple(labels)):
        return grammar
    main = SourceFile(*next(iter(grammar.sources.items())))
    given = {name: each.value for name, each in grammar.parameters.items() if each.given}
    return replace(_expanded(main, given, labels), name=grammar.name)


def _expanded(source: SourceFile, params: Params, labels: Sequence[str] = ()) -> ExpandedGrammar:
    problems = ProblemLog()
    try:
        return _compile(source, params or {}, labels, problems)
    except RecursionError:  # Each kind of nesting is limited, but they multiply.
        message = f"templates, sets and brackets together nest past the limit of {limits.NESTING}"
        problems.error("too-large", message, Place(source, 0, 1))
        problems.stop()


@collector_paused()
def _compile(
    source: SourceFile, params: Mapping[str, Any], labels: Sequence[str], problems: ProblemLog
) -> ExpandedGrammar:
    modules = load_modules(source, problems)
    values, parameters = bind_parameters(modules, params, problems)
    labelled = has_label_index(modules)
    indexes = bind_indexes(
        modules, values, labels or stand_ins(modules) if labelled else (), problems
    )
    scopes = bind_names(modules, indexes, values, problems)
    declarations = read_declarations(scopes, values, problems)
    references = check_references(scopes, values, problems)
    instances = Instances(scopes, values, references, problems)
    main = scopes[modules[-1]]
    for reference, scope in declarations.outputs:
        if (output := scope.definitions.get(reference.name)) and instances.name_by_labels(output):
            break
    start, unused = _start(declarations, main, instances)
    expansion = expand([*filter(None, [start]), *_members(unused, instances)], instances)
    check_expansion(expansion, problems)
    nonterminals = reachable(expansion.nonterminals, start.name) if start else ()
    outputs = _outputs(declarations, main, instances, expansion, nonterminals)
    if not start:
        problems.stop()
    tokens, token_pattern = declarations.tokens or ("chars", None)
    return ExpandedGrammar(
        nonterminals,
        start.name,
        () if is_lt(source) else outputs,  # As py-cfg does, give whole trees.
        declarations.input or "lines",
        tokens,
        token_pattern,
        declarations.settings,
        parameters,
        name=source.path,
        description=source.description,
        sources={each.file.source.path: each.file.source.text for each in reversed(modules)},
        warnings=problems.finish(),
        labels=tuple(labels) if labelled else None,
    )


def _start(
    declarations: Declarations, main: Scope, instances: Instances
) -> tuple[Instance | None, list[Definition]]:
    """The start symbol, and the main file's definitions that it does not need."""
    problems, written = instances.problems, declarations.start
    heads = (each.first.rule.head for each in main.own)
    plain = [head for head in heads if not head.arguments and not head.subscripts]
    written = written or ((plain[0], main) if plain else None)  # To try a `std.` file by itself.
    roots = named_definitions(*written, instances) if written else []
    reached = instances.references.reached_from(roots)
    label_definitions(list(instances.scopes.values()), reached)
    unused = [each for each in main.definitions.values() if each not in reached]
    unused = [each for each in dict.fromkeys(unused) if each.first.module is main.module]
    if not written and not problems.error_count:
        hint = "add a rule such as Sentence -> Word+, or name one with `start`"
        place = Place(main.module.file.source, 0, 1)
        code = ONLY_TEMPLATES if main.own else "no-start"
        problems.error(code, "the grammar has no nonterminal to start from", place, hint)
    try:
        start = find_start(*written, instances) if written and roots else None
    except Mistake as mistake:
        report(mistake, problems)
        return None, unused
    for each in unused if start and not main.module.is_standard else ():
        hint = "use it in a rule or remove it; `start` names another start"
        if any(other.name == each.name for other in reached):
            hint = "to replace the imported one of that name, put `override` in front"
        message = f"'{each.name}' is not used: the start, {start and start.name}, never reaches it"
        problems.warn("unused", message, each.first.rule.head.place, hint)
    return start, unused


def _members(definitions: list[Definition], instances: Instances) -> list[Instance]:
    """Unused rules are expanded too, so that their mistakes are found."""
    found = []
    for definition in definitions:
        head = definition.first.rule.head
        try:
            if not head.arguments:
                member = next(definition.first.members())
                found.append(instances.instance(definition, member, head.place))
        except Mistake as mistake:
            instances.problems.report(mistake)
    return [each for each in found if each]


def _outputs(
    declarations: Declarations,
    main: Scope,
    instances: Instances,
    expansion: Expansion,
    nonterminals: tuple[Nonterminal, ...],
) -> tuple[str, ...]:
    problems, outputs = instances.problems, []
    sound = not problems.error_count
    for reference, scope in declarations.outputs:
        if not named_definitions(reference, scope, instances):
            continue
        try:
            found = find_outputs(reference, scope, instances, expansion, nonterminals)
        except Mistake as mistake:
            report(mistake, problems)
            continue
        outputs += found
        # An imported output is only a default, which an override may have left behind.
        if not found and sound and scope is main:
            message = f"the start never reaches the output '{reference.place.text}'"
            hint = "use it in a rule, or name another `start`"
            problems.error("unused-output", message, reference.place, hint)
    return tuple(dict.fromkeys(outputs or default_outputs(nonterminals)))
