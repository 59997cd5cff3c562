"""The text formats of the wordseg package: tagged, and prepared from it."""

from collections.abc import Sequence

WORD_TAG, SYLLABLE_TAG = ";eword", ";esyll"

# No language has so few words, and all so short.
_FEWEST_PHONES, _MOST_PHONES, _LONGEST_PHONE, _MEAN_PHONE, _USES_OF_EACH = 15, 200, 5, 2.3, 3


def is_tagged(text: str) -> bool:
    return WORD_TAG in text


def tagged_words(line: str) -> list[list[str]]:
    """The phones of each word in `y uw ;esyll ;eword k uh d ;esyll ;eword`."""
    words = line.replace(SYLLABLE_TAG, " ").split(WORD_TAG)
    return [phones for word in words if (phones := word.split())]


def are_phones(lines: Sequence[str]) -> bool:
    """Whether spaces part the phones of these lines, some of which have several characters."""
    text = " ".join(lines)
    if is_tagged(text):
        words = tagged_words(text)
        return any(len(word) > 1 for word in words)
    phones = text.split()
    inventory = set(phones)
    return (
        _FEWEST_PHONES <= len(inventory) <= min(_MOST_PHONES, len(phones) / _USES_OF_EACH)
        and 1 < max(map(len, inventory)) <= _LONGEST_PHONE
        and sum(map(len, phones)) <= _MEAN_PHONE * len(phones)
        and max(text) < "\u2e80"  # Chinese words are as short.
    )
