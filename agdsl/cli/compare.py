"""`agc compare`"""

import re
import sys
from typing import Annotated, Any

import typer

from agdsl.cli.arguments import parse_params, with_options
from agdsl.errors import OptionError
from agdsl.options import COMPARE_OPTIONS

_FORMATS = ("table", "markdown", "csv", "tsv")
_NUMBERS = re.compile(r"[-+.\de]*\d(\s*,\s*[-+.\de]*\d)+").fullmatch


def spread(arguments: list[str]) -> list[str]:
    """`--data a b` as `--data a --data b`, which is all that Typer reads."""
    words: list[str] = []
    for word in arguments:
        follows_list = words[-2:-1] in (["--data"], ["--gold"])
        words += [words[-2], word] if follows_list and not word.startswith("-") else [word]
    return words


@with_options(*(name for name in COMPARE_OPTIONS if name != "out"))
def command(
    grammars: Annotated[list[str], typer.Argument(metavar="GRAMMAR...", help="Files or names.")],
    data: Annotated[list[str], typer.Option(metavar="FILE...", help="The data sets.")],
    gold: Annotated[
        list[str] | None, typer.Option(metavar="FILE...", help="One for each data set.")
    ] = None,
    param: Annotated[
        list[str] | None,
        typer.Option(
            "-p", "--param", metavar="NAME=VALUES", help="As in topics=5,10, or repeated."
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Runs for each setting.")] = 3,
    sizes: Annotated[
        str | None, typer.Option(metavar="N,N", help="Rows to train on, for a learning curve.")
    ] = None,
    format: Annotated[str, typer.Option(metavar="|".join(_FORMATS))] = "table",
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="Write a page with plots here, and resume.")
    ] = None,
    **options: Any,
) -> None:
    """Compare grammars, parameters or sizes by held-out bits, stability and scores."""
    if format not in _FORMATS:
        raise OptionError(f"--format must be table, markdown, csv or tsv, not {format!r}")
    params: dict[str, list[str]] = {}
    for assignment in param or ():
        ((name, value),) = parse_params([assignment]).items()
        values = map(str.strip, value.split(",")) if _NUMBERS(value) else [value]
        params.setdefault(name, []).extend(values)
    rows = [int(n) if n.strip().isdecimal() else n for n in sizes.split(",")] if sizes else []
    from agdsl.study.running import compare

    options |= {"seeds": seeds, "params": params, "sizes": rows, "gold": gold or None, "out": out}
    table = compare(grammars, data, **options)
    sys.stdout.write(table.formatted(format))
    sys.stdout.flush()
    if not options["quiet"]:
        written = [f"The table and comparison.html are in {out}."] * bool(out)
        sys.stderr.writelines(f"{line}\n" for line in [*table.notes, *written])
