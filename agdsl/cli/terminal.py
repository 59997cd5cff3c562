"""No grammar, label or row steers the terminal, whichever command prints it."""

import io
import re
import sys
from typing import TextIO

from agdsl.errors import printable

_LINE_PART = re.compile(r"[^\n\t]+")


class _Escaping(io.TextIOWrapper):
    def __init__(self, stream: TextIO) -> None:
        super().__init__(stream.buffer, stream.encoding, stream.errors, line_buffering=True)
        self.unguarded = stream  # For the progress bar, which moves the cursor.

    def write(self, text: str) -> int:
        super().write(_LINE_PART.sub(lambda part: printable(part[0]), text))
        return len(text)


def guard_terminal() -> None:
    """Spell out control characters on a terminal. A file or a pipe gets the text as it is."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream and stream.isatty():
            setattr(sys, name, _Escaping(stream))
