"""Reads a grammar's file and every file that it imports, each once."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from agdsl.errors import GrammarError
from agdsl.language import limits, syntax
from agdsl.language.files import is_grammar, read_source
from agdsl.language.library import STDLIB, Library, all_libraries, find_library, lies_inside
from agdsl.language.lt_translation import is_lt, parse_lt
from agdsl.language.parser import parse_file
from agdsl.language.source import Mistake, ProblemLog, SourceFile, did_you_mean

Kind = TypeVar("Kind")


@dataclass(eq=False)
class Module:
    file: syntax.File
    imports: list[tuple[syntax.Import, "Module"]] = field(default_factory=list)
    below: set["Module"] = field(default_factory=set)  # All that it imports, however indirectly.

    @property
    def path(self) -> Path:
        return Path(self.file.source.path)

    @property
    def is_standard(self) -> bool:
        return lies_inside(self.path, STDLIB)

    @property
    def starred(self) -> list["Module"]:
        return [module for statement, module in self.imports if statement.names is None]

    def statements(self, kind: type[Kind]) -> Iterator[Kind]:
        return (statement for statement in self.file.statements if isinstance(statement, kind))


def load_modules(main: SourceFile, problems: ProblemLog) -> list[Module]:
    """Each module comes after those that it imports, so the main one is last."""
    loaded: dict[str, Module] = {}

    def load(source: SourceFile, importers: dict[str, SourceFile]) -> Module:
        read = parse_lt if is_lt(source) else parse_file
        module = Module(read(source, problems))
        identity = os.path.realpath(source.path)
        chain = importers | {identity: source}
        for statement in module.statements(syntax.Import):
            try:
                imported = follow(statement.target, module, chain)
            except Mistake as mistake:
                problems.report(mistake)
                module.file.excused.add("*")
                continue
            module.imports.append((statement, imported))
            module.below |= {imported, *imported.below}
            module.file.excused |= imported.file.excused
        loaded[identity] = module
        return module

    def follow(target: syntax.Value, importer: Module, chain: dict[str, SourceFile]) -> Module:
        try:
            path, library = _locate(target, importer)
        except GrammarError as error:
            raise Mistake("unknown-import", str(error), target.place) from None
        identity = os.path.realpath(path)
        if identity in loaded:
            return loaded[identity]
        if identity in chain:
            cycle = [source.path for source in chain.values()][list(chain).index(identity) :]
            message = f"the imports form a cycle: {' -> '.join([*cycle, cycle[0]])}"
            hint = "move what the files share into a file of its own"
            raise Mistake("import-cycle", message, target.place, hint)
        if len(chain) > limits.NESTING:
            message = f"imports are nested past the limit of {limits.NESTING}"
            raise Mistake("too-large", message, target.place)
        try:
            source = read_source(path, library)
        except GrammarError as error:
            raise Mistake("unknown-import", str(error), target.place) from None
        if not is_grammar(source):
            raise Mistake("unknown-import", f"{path} is not a grammar", target.place)
        source.notes = (f"imported at {target.place}", *importer.file.source.notes[:4])
        return load(source, chain)

    load(main, {})
    return list(loaded.values())


def _locate(target: syntax.Value, importer: Module) -> Library:
    if isinstance(target, syntax.Constant):
        written = str(target.value)
        path = importer.path.parent / written
        library = importer.file.source.library
        if library and "\0" not in written and not lies_inside(path, library):
            hint = "move the file into the library, or import another library by its name"
            message = f"'{written}' lies outside the library's folder"
            raise Mistake("unknown-import", message, target.place, hint)
        if written.endswith(".ag") and os.path.isfile(path):
            return Library(path, library)
        if not written.endswith(".ag"):
            hint = "a path ends in .ag; a library's name has no quotes: import std.syllables (*)"
            raise Mistake("unknown-import", f"'{written}' is not a .ag file", target.place, hint)
        hint = "a path is relative to the file that imports it"
        raise Mistake("unknown-import", f"there is no file {path}", target.place, hint)
    found = find_library(target.name)
    if found:
        return found
    beside = f"{target.name.removesuffix('.ag')}.ag"
    if os.path.isfile(importer.path.parent / beside):
        hint = f'for the file beside this one, write import "./{beside}"'
    else:
        names = (name.replace("/", ".") for name in all_libraries())
        hint = did_you_mean(target.name, names) or "`agc list` shows those in reach"
    raise Mistake("unknown-import", f"no library is named '{target.name}'", target.place, hint)
