"""What `agc` sends to a real terminal."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest

pty = pytest.importorskip("pty")

ESCAPE = "\x1b]0;x\x07\x9b"


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "agdsl", *map(str, arguments)]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # As Linux reports the end.
            while data := os.read(ours, 4096):
                shown += data
    os.close(ours)
    return shown.decode()


@pytest.mark.parametrize("command", ["show g.ag", "generate g.ag", "eval a b", "convert t --to lt"])
def test_control_characters_are_spelled_out(tmp_path, monkeypatch, command):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(os.path.abspath, sys.path)))
    monkeypatch.chdir(tmp_path)
    files = {"g.ag": f'S -> "{ESCAPE}"', "a": "a", "b": ESCAPE, "t": f"(S {ESCAPE})"}
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    shown = on_terminal(*command.split())
    assert "1b" in shown and not set("\x1b\x07\x9b") & set(shown)
