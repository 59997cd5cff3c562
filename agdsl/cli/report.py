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
    from agdsl.api.loading import load_whole_run
    from agdsl.store.folder import MODEL, REPORT, TRAINING_DATA, RunFolder
    from agdsl.store.outputs import check_not_inputs

    trained, source = load_whole_run(model), Path(model)
    folder = RunFolder(source if source.is_dir() else source.parent)
    if not out and not source.is_dir() and source.name not in (MODEL, TRAINING_DATA):
        raise OptionError(f"{model} is not in a run's folder; name the report with --out FILE")
    target = Path(out) if out else folder.own(folder.path / REPORT)
    inputs = [source, folder.model, folder.training_data, trained.setup.corpus.name]
    check_not_inputs([target], inputs)
    trained.report(target)
    print(f"Wrote {printable(str(target))}.", file=sys.stderr)
