import io
import sys

import IPython
from IPython.utils.capture import capture_output

from agdsl.render import progress_bars as progress
from tests.support.runs import fit


def test_a_log_gets_a_few_lines_with_the_time_left(monkeypatch, capsys):
    clock = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    lines = progress.Lines()
    for done in range(1001):
        clock[0] = done * 0.6
        lines.advance(done, 1000)
    printed = capsys.readouterr().err.splitlines()
    assert len(printed) == 9 and printed[4] == "50%, sweep 500 of 1,000, 5 min 0 s left"


def test_a_terminal_gets_a_bar_and_text_is_no_markup(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    bar = progress.default_progress(quiet=False)
    bar.advance(1, 4)
    bar.note("Topic[k] [/bold]")
    bar.close()
    assert "25%, sweep 1 of 4" in terminal.getvalue() and "Topic[k] [/bold]" in terminal.getvalue()


def test_a_notebook_gets_a_bar_and_a_script_gets_nothing(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # The shell replaces it.
    shell = IPython.InteractiveShell.instance()
    try:
        with capture_output() as script:
            fit()
        shell.kernel = object()
        with capture_output() as notebook:
            fit()
    finally:
        IPython.InteractiveShell.clear_instance()
    assert not script.outputs and not script.stderr
    html = notebook.outputs[-1].data["text/html"]
    assert '<progress value="20" max="20">' in html and "&lt;data&gt;" in html
