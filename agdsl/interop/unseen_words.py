"""Rules for the words that a treebank lacks. They are taken to be like those that it has once."""

from collections import Counter
from collections.abc import Iterator

import regex

from agdsl.compiler.back.pcfg_text import Rules

SEEN = "SeenWord"
REMARKS = (
    "# A pattern derives new words, with the count of the words like them that occur once.",
    "# `.` and a bare list of tags are last resorts, so that every sentence has a tree.",
)
_LEAST_RARE_WORDS = 100  # A smaller treebank says too little of new words, and stays as it is.
_ENDINGS, _LEAST_WITH_ENDING = 24, 10
_LAST_RESORT = 1e-3  # The count of what only a sentence with no other parse should use.
_SHAPES = (r".*\d.*", r"\p{Lu}\D*", r"(?!\p{Lu})\D*-\D*")


def open_to_new_words(rules: Rules, start: str) -> list[str]:
    """Add the rules, and return the words that are not new. `rules` has the treebank's counts."""
    tagged = list(_tagged_words(rules))
    counts: Counter[str] = Counter()
    for _, word, count in tagged:
        counts[word] += round(count)
    rare = [(tag, word[1:-1]) for tag, word, _ in tagged if counts[word] == 1]
    if len(rare) < _LEAST_RARE_WORDS or SEEN in rules:
        return []
    kinds = _kinds([word for _, word in rare])
    for tag, word in rare:
        kind = next(kind for kind in kinds if kind.fullmatch(word))
        rules[tag][f"(/{kind.pattern}/ except {SEEN} @1)",] += 1
    for tag in dict.fromkeys(tag for tag, _ in rare):
        rules[tag]["(. @1)",] += _LAST_RESORT
    tags = dict.fromkeys(tag for tag, _, _ in tagged if tag != start)
    rules[start][f"({' | '.join(tags)})+",] += _LAST_RESORT**10
    return list(counts)


def _tagged_words(rules: Rules) -> Iterator[tuple[str, str, float]]:
    for tag, bodies in rules.items():
        for (first, *others), count in bodies.items():
            if first.startswith('"') and not others:
                yield tag, first, count


def _kinds(rare: list[str]) -> list["regex.Pattern[str]"]:
    """Patterns of which each word matches one: by digits, a capital, a hyphen, or its ending."""
    shaped = regex.compile("|".join(_SHAPES)).fullmatch
    ends = Counter(w[-2:] for w in rare if len(w) > 3 and w[-2:].isalpha() and not shaped(w))
    endings = [end for end, count in ends.most_common(_ENDINGS) if count >= _LEAST_WITH_ENDING]
    plain = r"(?!\p{Lu})[^\d-]+"
    rest = f"{plain}(?<!..(?:{'|'.join(endings)}))" if endings else plain
    patterns = [*_SHAPES, *(f"{plain}[^\\d-]{ending}" for ending in endings), rest]
    return list(map(regex.compile, patterns))
