"""`agc report`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from agdsl.cli.arguments import ModelArgument
from agdsl.errors import OptionError, printable


def command(
    model: ModelArgument,
    out: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Where to write. Default: report.html in the folder."),
    ] = None,
) -> None:
    """Write a run's report.html again."""
    from agdsl.api.fitting import load_model
    from agdsl.api.folder import MODEL, REPORT, check_not_inputs

    trained, source = load_model(model), Path(model)
    source = source / MODEL if source.is_dir() else source
    if not out and source.name != MODEL:
        raise OptionError(f"{model} is not in a run's folder; name the report with --out FILE")
    target = Path(out) if out else source.with_name(REPORT)
    check_not_inputs([target], [source, trained.setup.corpus.name])
    trained.report(target)
    print(f"Wrote {printable(str(target))}.", file=sys.stderr)
