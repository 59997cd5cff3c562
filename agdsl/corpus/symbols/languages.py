"""What `--language` changes in how words are cut and folded."""

from functools import cache

from agdsl.errors import OptionError

# The words that lose their vowel before another, and are written as one with it: l'économie.
ELIDED = {
    "fr": "l d j m n s t c qu jusqu lorsqu puisqu quoiqu",
    "it": "l d c m s t v un all dall dell nell sull coll quest quell anch com dov senz tutt",
    "ca": "l d m n s t",
    "ga": "d m b",
}
DOTLESS = ("tr",)  # The lower case of I is ı.


@cache
def languages() -> list[str]:
    """The ISO 639-1 codes that have stop words."""
    import stopwordsiso

    return sorted(stopwordsiso.langs())


def language_code(name: str) -> str:
    """`pt`, for `pt-BR` too."""
    code = name.lower().replace("_", "-").partition("-")[0]
    code = {"nb": "no", "nn": "no"}.get(code, code)
    if code not in languages():
        raise OptionError(
            f"--language takes one of the codes {' '.join(languages())}, not {name!r};"
            " for another language, give --stop-words FILE"
        )
    return code


def elided_words(language: str | None) -> list[str]:
    return [f"{word}'" for word in ELIDED.get(language or "", "").split()]
