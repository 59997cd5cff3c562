"""The commands that messages suggest, as the user's shell takes them."""

import os
import re
import shlex


def quoted(word: str | os.PathLike[str]) -> str:
    return quoted_for_windows(os.fspath(word)) if os.name == "nt" else shlex.quote(os.fspath(word))


def quoted_for_windows(word: str) -> str:
    """cmd.exe has no single quotes, and a backslash escapes nothing but a quote."""
    if re.fullmatch(r"[\w\\/:.+=-]+", word):
        return word
    escaped = re.sub(r'(\\*)"', r'\1\1\\"', word)
    return '"' + re.sub(r"(\\+)\Z", r"\1\1", escaped) + '"'
