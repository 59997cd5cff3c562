"""The `agc` command: a thin layer over the API, one module per command."""

import errno
import gc
import io
import os
import signal
import stat
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

from agdsl.cli.help import GroupedHelp
from agdsl.cli.terminal import guard_terminal
from agdsl.errors import AgdslError, OptionError

# A command is the function `command` of its module, which imports heavy libraries when called.
COMMANDS: dict[str, str] = {
    "run": "run",
    "parse": "parse",
    "resume": "resume",
    "lexicon": "lexicon",
    "topics": "topics",
    "score": "score",
    "generate": "generate",
    "report": "report",
    "compare": "compare",
    "check": "check",
    "compile": "compile",
    "convert": "convert",
    "eval": "evaluate",
    "fmt": "fmt",
    "list": "libraries",
    "show": "show",
    "new": "new",
}

FAULT, WRONG_USAGE = 1, 2


def _print_version(wanted: bool) -> None:
    if wanted:
        from agdsl import __version__

        print(f"agdsl {__version__}")
        raise typer.Exit


def _agc(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Learn words, morphs, topics and other structure from text with adaptor grammars."""


def build_app(names: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_agc)
    for name in names:
        app.command(name, cls=GroupedHelp if name == "run" else None)(
            import_module(f"agdsl.cli.{COMMANDS[name]}").command
        )
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `agc` and return its exit status. Without `arguments`, this process is `agc`."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # Results ignore the locale.
    if arguments is not None:
        return _exit_status([str(argument) for argument in arguments])

    # A log is UTF-8 like the results, and not in the code page that Windows would give it.
    if isinstance(sys.stderr, io.TextIOWrapper) and not sys.stderr.isatty():
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    guard_terminal()
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    for name in ("SIGINT", "SIGTERM", "SIGBREAK"):  # The last is Windows's Ctrl-Break.
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), interrupt)
    # Importing Numba makes many lasting objects, and collecting among them is a waste of time.
    gc.set_threshold(200_000)
    status = _exit_status(sys.argv[1:])
    gc.freeze()
    if received:
        # An orderly exit would take the compiler apart under a thread that is still inside it.
        sys.stderr.flush()
        os._exit(128 + received[0])
    return status


def _exit_status(arguments: list[str]) -> int:
    named = [name for name in arguments[:1] if name in COMMANDS]
    if named == ["compare"]:
        arguments = import_module("agdsl.cli.compare").spread(arguments)
    try:
        try:
            build_app(named or list(COMMANDS))(arguments, prog_name="agc")
        finally:
            sys.stdout.flush()
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # Which Typer turns into status 1.
            return _close_pipe()
        return stop.code if isinstance(stop.code, int) else 0
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (AgdslError, OSError, MemoryError) as error:
        if _is_closed_pipe(error):
            return _close_pipe()
        print(_message(error), *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        return WRONG_USAGE if isinstance(error, OptionError) else FAULT
    return 0


def _message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "error: out of memory; try fewer --jobs or less data"
    if isinstance(error, OSError):
        return f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}"
    return str(error) if getattr(error, "diagnostics", ()) else f"error: {error}"


def _is_closed_pipe(error: Exception) -> bool:
    """Windows reports one as an invalid argument."""
    if isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename:
        with suppress(OSError):  # Standard output may be no file at all.
            return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def _close_pipe() -> int:
    """The reader has all it wants. Python's last flush must not complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
