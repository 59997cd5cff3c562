"""How bracketed text spells what it cannot hold, as the Penn Treebank does."""

import re

ESCAPES = {"(": "-LRB-", ")": "-RRB-", " ": "-SP-"}
_MEANINGS = {escape: character for character, escape in ESCAPES.items()}
_MEANINGS |= {"-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}
_ESCAPE = re.compile("|".join([*_MEANINGS, r"\\+(?=[/*])"]))


def unescaped(text: str) -> str:
    if "-" not in text and "\\" not in text:
        return text
    return _ESCAPE.sub(lambda escape: _MEANINGS.get(escape[0], ""), text)
