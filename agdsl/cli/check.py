"""`agc check`"""

import sys
from typing import Annotated, Any

import typer

from agdsl.cli.arguments import GrammarArgument, ParamsOption, parse_params, with_options
from agdsl.errors import DataError, GrammarError, OptionError
from agdsl.options import CHECK_OPTIONS, check_options, spelling


@with_options(*CHECK_OPTIONS)
def command(
    grammar: GrammarArgument,
    data: Annotated[str | None, typer.Argument(metavar="DATA", help="Data to try it on.")] = None,
    param: ParamsOption = None,
    **options: Any,
) -> None:
    """Report a grammar's errors and warnings.

    With data, also list the items that it cannot derive, and estimate the time of a run.
    """
    from agdsl.compiler.front.load import ONLY_TEMPLATES, load_grammar, with_outputs
    from agdsl.render.progress_bars import counted, default_progress, duration

    given = check_options(options)
    for name in given if data is None else ():
        if name != "spans":
            raise OptionError(f"--{spelling(name)} would have no effect, since there is no DATA")
    try:
        loaded = load_grammar(grammar, parse_params(param))
    except GrammarError as error:
        if data is not None or [each.code for each in error.diagnostics] != [ONLY_TEMPLATES]:
            raise
        print(f"{grammar}: no errors; a library of templates")
        return
    if data is None:
        for warning in loaded.warnings:
            print(warning, file=sys.stderr)
        if "spans" in given:
            with_outputs(loaded, given["spans"])
        warnings = f", {counted(len(loaded.warnings), 'warning')}" if loaded.warnings else ""
        print(f"{grammar}: no errors{warnings}")
        return

    from agdsl.api.fitting import check

    trial = check(loaded, data, progress=default_progress(False, lines=True), **given)
    for failure in trial.failures:
        print(failure, file=sys.stderr)
    print(f"{grammar} derives {trial.items - trial.underivable:,} of {trial.items:,} items.")
    if trial.seconds_per_sweep is not None and trial.run_seconds is not None:
        print(
            f"A sweep takes about {duration(trial.seconds_per_sweep)},"
            f" and a run about {duration(trial.run_seconds)}."
        )
    if trial.underivable:
        listed = len(trial.failures)
        rest = f"; the first {listed} are listed" if listed < trial.underivable else ""
        raise DataError(f"{counted(trial.underivable, 'item')} cannot be derived{rest}")
