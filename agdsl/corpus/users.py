"""Which rows of the source use a thing: none, one, or several. Privacy rests on this.

A thing's users are one number: NOBODY, SEVERAL, or the key of its only row. The key is a hash of
the row's letters and digits, so a row is the same row however it is spaced, capitalised or
punctuated, in any batch and in any later run. Two rows that share a key by chance count as one.
"""

import unicodedata
import zlib
from collections.abc import Sequence

import numpy as np
import regex
from numpy.typing import NDArray

Users = NDArray[np.int32]

NOBODY = 0
SEVERAL = 2**31 - 1

_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}\p{N}\0]+|\p{Default_Ignorable_Code_Point}")


def row_keys(rows: Sequence[str | Sequence[str]]) -> Users:
    """The key of each row, which is a text or a list of symbols."""
    texts = [row if isinstance(row, str) else "".join(row) for row in rows]
    whole = "\0".join(text.replace("\0", "") for text in texts)
    letters = _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", whole).casefold()).split("\0")
    # A row with no letter or digit is known by its marks.
    spelled = (own or "".join(text.split()) for own, text in zip(letters, texts, strict=False))
    hashes = [zlib.crc32(each.encode(errors="surrogatepass")) for each in spelled]
    return (1 + np.array(hashes, np.int64) % (SEVERAL - 1)).astype(np.int32)


def gathered(users: Users, owners: NDArray[np.integer], count: int) -> Users:
    """The users of `count` larger things, where `users[i]` also use the thing `owners[i]`."""
    found = np.full(count, NOBODY, np.int32)
    np.maximum.at(found, owners, users)
    found[owners[(users != NOBODY) & (users != found[owners])]] = SEVERAL
    return found


def together(users: Users, others: Users) -> Users:
    """Those of each thing, from two accounts of the same things."""
    differ = (users != NOBODY) & (others != NOBODY) & (users != others)
    return np.where(differ, np.int32(SEVERAL), np.maximum(users, others))
