"""`agc run`"""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agdsl.cli.arguments import (
    DataArgument,
    GrammarArgument,
    ParamsOption,
    parse_params,
    with_options,
)
from agdsl.cli.printing import check_printable, print_blocks
from agdsl.errors import OptionError
from agdsl.options import OPTIONS, check_options

if TYPE_CHECKING:
    from agdsl.api.run import Run


@with_options(*OPTIONS)
def command(
    grammar: GrammarArgument, data: DataArgument, param: ParamsOption = None, **options: Any
) -> None:
    """Learn from the data, and print its analyses."""
    started, params = time.monotonic(), parse_params(param)
    given = check_options(options)
    check_printable(given.get("format"))
    if given.get("format") == "trees" and not {"out", "gold"} & set(given):
        for name in sorted({"threshold", "decode"} & set(given)):
            raise OptionError(f"--{name} would have no effect, since only trees are printed")
    if options["keep_rare"] and not options["out"]:
        raise OptionError("--keep-rare needs --out, which writes the model")
    from agdsl.api.fitting import fit
    from agdsl.render.progress_bars import default_progress

    progress = default_progress(options["quiet"], lines=True)
    model = fit(grammar, data, params=params, progress=progress, **options)
    print_results(model, options["out"], options["quiet"], started)


def print_results(model: "Run", out: str | None, quiet: bool, started: float) -> None:
    from agdsl.render.progress_bars import duration
    from agdsl.report.summary import summary
    from agdsl.store.folder import REPORT

    print_blocks(model.text())
    if not quiet:
        print(summary(model), file=sys.stderr)
        saved = f"; the model and its tables are in {out}" if out else ""
        if out and Path(out, REPORT).exists():  # A stream of 0.2.0 has none.
            saved = f"; the model, its tables and {REPORT} are in {out}"
        print(f"Done in {duration(time.monotonic() - started)}{saved}.", file=sys.stderr)
