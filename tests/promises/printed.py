"""The text that each output format shows, less its separators. None of this calls agdsl."""

import csv
import io
import json
import re
from itertools import accumulate

_BLANKS = re.compile(r"[\s\u200b\ufeff]")
_DIRECTIONS = re.compile("[\xad\u200e\u200f\u2060\u061c\u202a-\u202e\u2066-\u2069\u200c]")
SEPARATOR = "‖"


def bare(text):
    """Without white space, and the characters that only say how to print it."""
    return _DIRECTIONS.sub("", _BLANKS.sub("", text))


def lines_of(out):
    assert not out or out.endswith("\n")
    return out.split("\n")[:-1]


def analysis_of(line, input):
    """A word list's row starts with its word."""
    if input != "wordlist" or not line:
        return line
    return line.partition("\t")[2]


def unescaped(text, joiners):
    return re.sub(r"\\(.)|(.)", lambda m: m[1] or ("" if m[2] in joiners else m[2]), text)


def plain_texts(out, input, of_words):
    texts = [analysis_of(line, input).replace(SEPARATOR, "") for line in lines_of(out)]
    return [unescaped(text, "_") for text in texts] if of_words and input != "text" else texts


def records(out):
    return [json.loads(line) for line in lines_of(out)]


def table(out):
    return list(csv.reader(io.StringIO(out, newline="")))


def cuts_of(units):
    """Where each unit ends in the bare text."""
    ends, size = set(), 0
    for unit in " ".join(units).replace("\u200b", " ").split():
        ends.add(size := size + len(bare(unit)))
    return ends - {0}


def starts_of(units):
    return list(accumulate((len(bare(unit)) for unit in units[:-1]), initial=0))
