"""`agc resume`"""

import time
from typing import Annotated, Any

import typer

from agdsl.cli.arguments import with_options
from agdsl.cli.printing import check_printable
from agdsl.cli.run import print_results
from agdsl.options import RESUME_OPTIONS


@with_options(*RESUME_OPTIONS, defaults=False)
def command(
    out: Annotated[str, typer.Argument(metavar="DIR", help="The run's --out folder.")],
    **options: Any,
) -> None:
    """Finish an interrupted run, go on to --sweeps sweeps in all, or take corrections.

    Options that are not given stay as the run had them.
    """
    started = time.monotonic()
    check_printable(options["format"])
    from agdsl.api.fitting import resume
    from agdsl.render.progress_bars import default_progress

    model = resume(out, progress=default_progress(options["quiet"], lines=True), **options)
    print_results(model, out, options["quiet"], started)
