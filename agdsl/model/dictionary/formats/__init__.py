"""The layouts in which people and other tools keep dictionaries."""

import re

from agdsl.errors import DataError
from agdsl.formats import Format, markup_of, read_as
from agdsl.language import limits
from agdsl.model.dictionary.formats import jieba, lists, tables, tools
from agdsl.model.dictionary.formats.file import DictionaryFile, Entry
from agdsl.options import DictionarySource
from agdsl.text import name_of, read_lines

# Those of rank 0 show what they are, and would also pass for a list or a table.
FORMATS = [
    Format("list", lists.is_list, lists.read_list, rank=1),
    Format("jieba", lists.is_jieba, jieba.read_jieba, rank=1),
    Format("counts-first", lists.is_counts_first, lists.read_counts_first, rank=1),
    Format("table", tables.is_table, tables.read_table, rank=1),
    Format("icu", tools.is_icu, tools.read_icu, rank=1),
    Format("json", tools.is_json, tools.read_json),
    Format("mecab", tools.is_mecab, tools.read_mecab),
    Format("hanlp", tools.is_hanlp, tools.read_hanlp),
    Format("cedict", tools.is_cedict, tools.read_cedict),
    Format("lac", tools.is_lac, tools.read_lac),
    Format("rime", tools.is_rime, tools.read_rime),
    Format("morfessor", tools.is_morfessor, tools.read_morfessor),
    Format("hunspell", tools.is_hunspell, tools.read_hunspell),
]
_COMMENT = re.compile(r"#+(?:[\s!]|$)|#[-=*#]{2}").match  # `##ing` is a word piece.


def read_entries(
    source: DictionarySource, format: str | None, encoding: str | None = None
) -> tuple[str, list[Entry]]:
    """The dictionary's name and its entries. Those given in Python are taken as they are."""
    if not isinstance(source, str):
        return "<dictionary>", [Entry(*entry) for entry in source]
    name, lines = name_of(source), read_lines(source, encoding)
    if sum(map(len, lines)) > limits.FILE_CHARACTERS:
        raise DataError(
            f"{name}: the file is past the limit of {limits.FILE_CHARACTERS:,} characters"
        )
    markup = markup_of(lines)
    if markup and markup.kind != "json":
        raise DataError(
            f"{name}:{markup.line}: this is {markup.description}; export its headwords, one to a"
            " line, and give those as the dictionary"
        )
    filled = {number: text for number, line in enumerate(lines, 1) if (text := line.strip())}
    comments = [filled.pop(number) for number in list(filled) if _COMMENT(filled[number])]
    file = DictionaryFile(name, filled, "\n".join(comments))
    if not filled:
        return name, []
    return name, read_as(FORMATS, file, name, format, "--dictionary-format")
