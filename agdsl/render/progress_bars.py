"""Progress as a live bar on a terminal or in a notebook, and as a few lines elsewhere."""

import sys
import time
from html import escape
from typing import Any

from agdsl.errors import printable
from agdsl.render.progress import Progress


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def skipped_warning(skipped: int) -> str:
    return f"warning: the grammar cannot derive {counted(skipped, 'item')}, left unanalysed"


def duration(seconds: float) -> str:
    if seconds < 0.095:
        return f"{1000 * seconds:.2g} ms"
    if seconds < 10:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


class Problems(Progress):
    """Prints warnings and nothing else."""

    def warn(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)


class Lines(Problems):
    """For a log: a line for each tenth of the run, unless they would come in quick succession."""

    PAUSE_SECONDS = 5.0

    def __init__(self) -> None:
        self._first: tuple[float, int] | None = None
        self._shown_at, self._tenths = time.monotonic(), 0

    def note(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)

    def advance(self, done: int, total: int) -> None:
        status, now = self._status(done, total), time.monotonic()
        if self._tenths < 10 * done // total < 10 and now - self._shown_at >= self.PAUSE_SECONDS:
            self._shown_at, self._tenths = now, 10 * done // total
            self.note(status)

    def _status(self, done: int, total: int) -> str:
        status, now = f"{100 * done // total}%, sweep {done:,} of {total:,}", time.monotonic()
        if self._first is None or self._first[1] in (0, done):
            self._first = (now, done)  # The pace leaves out the wait for the first sweep.
            return status
        seconds_per_sweep = (now - self._first[0]) / (done - self._first[1])
        return f"{status}, {duration(seconds_per_sweep * (total - done))} left"


class TerminalBar(Lines):
    _bar: Any = None

    def note(self, message: str) -> None:
        if self._bar:
            self._bar.console.out(*map(printable, message.split("\n")), sep="\n", highlight=False)
        else:
            super().note(message)

    warn = note

    def advance(self, done: int, total: int) -> None:
        if self._bar is None:
            from rich import console, progress

            self._bar = progress.Progress(
                progress.BarColumn(),
                progress.TextColumn("{task.description}"),
                console=console.Console(file=getattr(sys.stderr, "unguarded", sys.stderr)),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._task = self._bar.add_task("")
            self._bar.start()
        status = self._status(done, total)
        self._bar.update(self._task, completed=done, total=total, description=status, refresh=True)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


class NotebookBar(Lines):
    """One output that is updated in place, which needs no widgets."""

    _output: Any = None
    _note = ""

    def note(self, message: str) -> None:
        self._note = message

    def advance(self, done: int, total: int) -> None:
        from IPython.display import DisplayHandle

        status = self._status(done, total)
        html = f'<progress value="{done}" max="{total}"></progress> {status}'
        forms = {"text/html": f"{html}<br>{escape(self._note)}", "text/plain": status}
        if self._output is None:
            self._output = DisplayHandle()
            self._output.display(forms, raw=True)
        else:
            self._output.update(forms, raw=True)


def default_progress(quiet: bool | None, lines: bool = False) -> Progress:
    """A bar where someone is watching; elsewhere only problems, unless `lines` are wanted."""
    if quiet:
        return Problems()
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return NotebookBar()
    if sys.stderr and sys.stderr.isatty():  # Under pythonw there is none.
        return TerminalBar()
    return Lines() if lines else Problems()
