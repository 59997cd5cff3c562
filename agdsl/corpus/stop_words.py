"""Lists of stop words."""

import re

from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.tokens import lowered, normalise
from agdsl.errors import DataError
from agdsl.language.library import STDLIB
from agdsl.text import name_of, read_text

_OTHER_LAYOUTS = {
    "a JSON or Python list": re.compile(r"""[\[{(]\s*["']\w|["']\w+["']\s*[\]}):]|'\w+',"""),
    "Snowball's, with comments after |": re.compile(r"\|[^\S\n]*\w"),
    "YAML": re.compile(r"^ *- +\w", re.MULTILINE),
}


def stop_key(word: str) -> str:
    return lowered(word).replace("’", "'")


def read_stop_words(options: ReadOptions) -> frozenset[str]:
    choice = options.stop_words or ("english" if options.tokenizer.documents else "none")
    if choice == "none":
        return frozenset()
    try:
        text = read_text(STDLIB / "stop-words.txt" if choice == "english" else choice)
    except DataError as error:
        raise DataError(f"{error} (--stop-words takes english, none or a UTF-8 file)") from None
    text = re.sub("#.*", "", normalise(text))
    for layout, pattern in _OTHER_LAYOUTS.items():
        if match := pattern.search(text):
            line = text.count("\n", 0, match.start()) + 1
            raise DataError(
                f"{name_of(choice)}:{line}: the layout of this list is {layout}; give the stop"
                " words alone, parted by line ends, spaces or commas, with comments after #"
            )
    words = frozenset(stop_key(word.strip('"')) for word in re.split(r"[\s,;]+", text)) - {""}
    if not words:
        raise DataError(f"{name_of(choice)}: there is no word in it; for none, --stop-words none")
    return words
