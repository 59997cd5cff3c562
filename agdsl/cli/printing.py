"""Results on standard output."""

import sys
from collections.abc import Iterable

from agdsl.errors import OptionError

_NOT_FOR_TERMINALS = "Parquet is not text; send it to a file with `> FILE.parquet`"


def check_printable(format: str | None) -> None:
    """Before any work is done."""
    if format == "parquet":
        if sys.stdout.isatty():
            raise OptionError(_NOT_FOR_TERMINALS)
        from agdsl.corpus.sources.frames import import_arrow

        import_arrow()


def print_blocks(blocks: Iterable[str | bytes]) -> None:
    for block in blocks:
        if isinstance(block, str):
            sys.stdout.write(block)
        else:
            check_printable("parquet")
            sys.stdout.buffer.write(block)
        sys.stdout.flush()
