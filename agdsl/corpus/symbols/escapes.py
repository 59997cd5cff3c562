"""What bracketed text and spreadsheets cannot hold as it is. Brackets follow the Penn Treebank."""

import re

ESCAPES = {"(": "-LRB-", ")": "-RRB-", " ": "-SP-"}
_MEANINGS = {escape: character for character, escape in ESCAPES.items()}
_MEANINGS |= {"-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}
_ESCAPE = re.compile("|".join([*_MEANINGS, r"\\+(?=[/*])"]))


def unescaped(text: str) -> str:
    if "-" not in text and "\\" not in text:
        return text
    return _ESCAPE.sub(lambda escape: _MEANINGS.get(escape[0], ""), text)


def is_formula(cell: str) -> bool:
    """Whether a spreadsheet would run it. An apostrophe before it keeps it text."""
    return cell.lstrip().startswith(tuple("=+-@＝＋－＠"))
