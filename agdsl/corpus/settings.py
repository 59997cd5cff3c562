"""The options that decide how files become items."""

import re
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from agdsl.corpus.dictionary_rules import DictionaryRules
from agdsl.corpus.symbols.languages import language_code
from agdsl.corpus.symbols.letters import read_letters
from agdsl.corpus.symbols.tokens import Tokenizer, compiled, normalise
from agdsl.errors import OptionError
from agdsl.options import Options

_BLANK = re.compile(r"[\s\u200b\u200c]")
_OF_TRAINING_FILES = ("encoding", "column", "group", "id_column", "known", "known_format", "tiers")


@dataclass(frozen=True)
class ReadOptions:
    input: str = "lines"
    tokens: str = "chars"
    token_pattern: str | None = None
    encoding: str | None = None
    column: str | None = None
    group: str | None = None
    lowercase: bool = False
    row_case: bool = False
    min_count: int = 1
    stop_words: str | tuple[str, ...] | None = None
    inner_stop_words: int = 0
    close_gaps: bool = False
    keep_spaces: bool = False
    known: str | None = None
    keep_spaces_at: str | None = None
    letters: tuple[str, ...] = ()  # Themselves, and not their file.
    rules: DictionaryRules = DictionaryRules()
    language: str | None = None
    id_column: str | None = None
    known_format: str | None = None
    tiers: str | None = None

    def __post_init__(self) -> None:
        if self.group is not None and self.column is None:
            raise OptionError("--group needs --column, the column that holds the items")
        if self.id_column is not None and self.column is None:
            raise OptionError("--id-column needs --column, the column that holds the documents")
        if self.letters and self.tokenizer.spaced and self.input not in ("text", "documents"):
            raise OptionError(f"--letters has no effect here: spaces part the {self.tokens}")

    @staticmethod
    def of(options: Options, input: str, tokens: str, pattern: str | None) -> "ReadOptions":
        """A run's options, over a grammar's declarations."""
        declared: dict[str, Any] = {
            "input": options.input or input,
            "tokens": options.tokens or tokens,
            "token_pattern": pattern if options.tokens in (None, tokens) else None,
            "letters": read_letters(options.letters) if options.letters else (),
            "rules": DictionaryRules(),
            "language": options.language and language_code(options.language),
        }
        names = [entry.name for entry in fields(ReadOptions) if entry.name not in declared]
        return ReadOptions(**{name: getattr(options, name) for name in names} | declared)

    def for_new_data(self, **given: Any) -> "ReadOptions":
        """These options without what described the training file, and with those given."""
        unset: dict[str, Any] = dict.fromkeys(_OF_TRAINING_FILES)
        return replace(self, **unset | {name: v for name, v in given.items() if v is not None})

    def as_options(self) -> dict[str, Any]:
        """Those that a command line can give as they are here."""
        names = {entry.name for entry in fields(self)} - {"token_pattern", "letters", "rules"}
        return {name: getattr(self, name) for name in names}

    def spell(self, text: str) -> list[str]:
        """The symbols of one row, with their case. None crosses a kept space."""
        return [symbol for run in self.runs(text) for symbol in self.tokenizer.spell(run)]

    def runs(self, text: str) -> list[str]:
        """The parts of one row that lie between its kept spaces."""
        if self.keep_spaces_at:
            text = compiled(self.keep_spaces_at).sub(lambda match: _BLANK.sub("\n", match[0]), text)
        return normalise(text).split() if self.keep_spaces else text.split("\n")

    def with_rules(self, **parts: Any) -> "ReadOptions":
        """With these parts of a dictionary's rules."""
        options = replace(self, rules=replace(self.rules, **parts))
        vars(options)["tokenizer"] = self.tokenizer  # It remembers the entries that it has cut.
        return options

    @cached_property
    def tokenizer(self) -> Tokenizer:
        documents = self.input == "documents" and self.tokens == "words"
        folds = self.lowercase or self.row_case
        rules = self.tokens, self.token_pattern, folds, documents, self.letters
        return Tokenizer(*rules, self.language, keeps_stop_words=self.inner_stop_words > 0)

    @cached_property
    def keeps_capitals(self) -> bool:
        """Whether a word in capitals keeps them where its row has small letters."""
        of_lines = (self.input, self.tokens) == ("lines", "words")
        return self.row_case and of_lines and not self.lowercase

    @property
    def distinct(self) -> bool:
        """Whether an item is a distinct word, however often it occurs."""
        return self.input in ("wordlist", "text")
