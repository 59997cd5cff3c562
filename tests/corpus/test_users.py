"""Which rows use a thing, against sets."""

import random

import numpy as np

from agdsl.corpus.users import NOBODY, SEVERAL, gathered, row_keys, together


def as_users(rows):
    rows = set(rows) - {NOBODY}
    return SEVERAL if len(rows) > 1 else max(rows, default=NOBODY)


def test_users_gather_as_sets_of_rows_do():
    draw, kinds = random.Random(0), [NOBODY, 1, 2, SEVERAL]
    for _ in range(200):
        users = np.array(draw.choices(kinds, [2, 3, 3, 1], k=8), np.int32)
        owners = np.array(draw.choices(range(5), k=8))
        wanted = [as_users(users[owners == thing].tolist()) for thing in range(5)]
        assert gathered(users, owners, 5).tolist() == wanted
        pairs = users.reshape(4, 2).tolist()
        assert together(users[::2], users[1::2]).tolist() == list(map(as_users, pairs))


def test_a_row_is_known_by_its_letters_and_digits():
    same = [
        "Ann Lee 7",
        " ann  lee 7 ",
        "ＡＮＮ LEE, 7.",
        "Ann\u200b\nLee\0 7\ufe0f",
        ["ann", "lee7"],
    ]
    others = ["Ann Lee 8", "Lee Ann 7", "Ann Lée 7", "किताब", "किताबें", "( )", "( ( ) )", ""]
    keys = row_keys([*same, *others]).tolist()
    assert len(set(keys[: len(same)])) == 1 and len(set(keys)) == 1 + len(others)
    assert not {NOBODY, SEVERAL} & set(keys) and not len(row_keys([]))
