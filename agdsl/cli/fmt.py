"""`agc fmt`"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from agdsl.errors import AgdslError, GrammarError


def command(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Files, folders of .ag files, or - for a pipe."),
    ],
    check: Annotated[
        bool, typer.Option("--check", help="Change nothing; fail if a file would change.")
    ] = False,
) -> None:
    """Format grammars in place, keeping their comments."""
    failed = False
    for name in files:
        inside = sorted(map(str, Path(name).rglob("*.ag"))) if os.path.isdir(name) else [name]
        for path in inside:
            try:
                changed = _format(path, check)
            except AgdslError as error:
                placed = getattr(error, "diagnostics", ())
                print(error if placed else f"error: {error}", file=sys.stderr)
                failed = True
                continue
            if changed and (check or path != "-"):
                print(f"{'would reformat' if check else 'reformatted'} {path}", file=sys.stderr)
                failed |= check
    if failed:
        raise typer.Exit(1)


def _format(path: str, check: bool) -> bool:
    from agdsl.language.files import require_grammar
    from agdsl.language.formatter import format_text
    from agdsl.language.source import SourceFile
    from agdsl.text import STDIN, name_of, read_text

    if path.endswith((".lt", ".gz")):
        raise GrammarError(f"{path}: only .ag files are formatted; see `agc convert`")
    text = read_text(path)
    if path != STDIN:
        require_grammar(SourceFile(path, text))
    formatted = format_text(text, name_of(path))
    if path == STDIN and not check:
        sys.stdout.write(formatted)
    elif formatted != text and not check:
        from agdsl.store.archive import replacing

        if not os.path.isfile(path) or not os.access(path, os.W_OK):
            raise GrammarError(f"{path}: the file cannot be written")
        with replacing(Path(path)) as file:
            file.write(formatted.encode())
    return formatted != text
