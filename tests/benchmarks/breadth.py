"""Every ready-made grammar and every command, on a small and a large input.

    python -m tests.benchmarks.breadth [grammars] [commands]

A grammar runs one chain through the command line, and again through the API, where the time is
split by stage. "Python" is the share of the API's time that is spent outside the kernels.
"""

import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

from numba.core.dispatcher import Dispatcher

import agdsl
from agdsl.api import fitting as api
from agdsl.training import setup
from agdsl.training.trainers import trainer as running
from tests.benchmarks.common import DATA, ROOT, agc, measure, print_header, print_machine, print_row

SWEEPS, SMALL_LINES = 50, 100
VOWELS = "vowels=aeiou&EIU"
LARGE = {
    "wordseg": "segmentation/cds-farsi.txt",
    "wordseg/text": "segmentation/sighan-msr.txt",
    "morphology": "morphology/czech.words",
    "topics": "topics/acl-abstracts.txt",
    "names": "names/crossner.txt",
    "pcfg": "morphology/zulu.words",
    "pcfg/induce": "names/crossner.txt",
}
FEATURES = ("csv", "--dictionary", "--known", "stream", "tokenizer")
STAGES = ("reading", "compiling", "sampling", "decoding", "writing")


def inputs(name, folder):
    large, small = Path(folder, "large.txt"), Path(folder, "small.txt")
    if name == "pcfg/toy":
        measure(agc("generate", name, "-n", 100_000), stdout=large)
    else:
        large = DATA / LARGE.get(name, LARGE[name.split("/")[0]])
    small.write_text("\n".join(large.read_text("utf-8").splitlines()[:SMALL_LINES]), "utf-8")
    return {"small": small, "large": large}


class Clock:
    """CPU seconds of the process, by the function that they were spent in."""

    def __init__(self):
        self.seconds, self.lock = Counter(), threading.Lock()

    def timed(self, stage, function):
        def call(*args, **kwargs):
            started = time.process_time()
            try:
                return function(*args, **kwargs)
            finally:
                with self.lock:
                    self.seconds[stage] += time.process_time() - started

        return call

    def watch(self):
        setup.read_corpus = self.timed("reading", setup.read_corpus)
        for module, name in ((api, "loaded"), (setup, "binarize"), (setup, "index_grammar")):
            setattr(module, name, self.timed("compiling", getattr(module, name)))
        for name in ("screened", "run_on_threads"):
            setattr(running, name, self.timed("sampling", getattr(running, name)))

    def watch_kernels(self):
        """Only those that Python calls release the GIL, and none of them calls another."""
        for module in [m for name, m in sys.modules.items() if name.startswith("agdsl.")]:
            for name, value in list(vars(module).items()):
                if isinstance(value, Dispatcher) and value.targetoptions.get("nogil"):
                    setattr(module, name, self.timed("kernels", value))


def through_api(clock, name, params, data):
    clock.seconds.clear()

    def job():
        model = agdsl.fit(name, data, params=params, sweeps=SWEEPS, chains=1, quiet=True)
        whole_trees = not model.grammar.outputs
        result = clock.timed("decoding", lambda: model.trees if whole_trees else model.analyses)()
        clock.timed("writing", lambda: list(result.text()))()

    clock.timed("all", job)()
    return clock.seconds


def grammars(folder):
    print_header("grammar", "input", "command (s)", "peak MB", "API (s)", *STAGES, "Python")
    clock = Clock()
    clock.watch()
    clock.watch_kernels()
    for path in sorted(ROOT.glob("grammars/*/*.ag")):
        name = f"{path.parent.name}/{path.stem}"
        if agdsl.load(name).labels is not None:
            continue  # It needs examples, and has a benchmark of its own.
        params = dict([VOWELS.split("=")]) if "vowels" in agdsl.load(name).parameters else {}
        options = ["--sweeps", SWEEPS, "--chains", 1, "--quiet", *(["-p", VOWELS] * len(params))]
        for size, data in inputs(name, folder).items():
            if size == "small":  # Kernels are compiled and loaded here.
                measure(agc("run", name, data, *options))
                through_api(clock, name, params, data)
            usage = measure(agc("run", name, data, *options))
            seconds = through_api(clock, name, params, data)
            print_row(
                f"`{name}`",
                size,
                f"{usage.cpu_seconds:.1f}",
                f"{usage.peak_megabytes:.0f}",
                *(f"{seconds[stage]:.2f}" for stage in ("all", *STAGES)),
                f"{1 - seconds['kernels'] / seconds['all']:.0%}",
            )


def commands(folder):
    print_header("command", "small (s)", "peak MB", "large (s)", "peak MB")
    rows = {}
    for size, data in inputs("wordseg/colloc", folder).items():
        out, cut = Path(folder, size), Path(folder, "cut.txt")
        lines = len(data.read_text("utf-8").splitlines())
        run = "run", "wordseg/colloc", data, "--chains", 1, "--sweeps", SWEEPS, "--out", out
        cut.write_text(data.read_text("utf-8"), "utf-8")
        known, words = Path(folder, "known.txt"), Path(folder, "words.txt")
        text = data.read_text("utf-8")
        known.write_text("\n".join(text.splitlines()[:20]), "utf-8")
        words.write_text("\n".join(sorted(set(text.split()))), "utf-8")
        short = "wordseg/colloc", data, "--chains", 1, "--sweeps", SWEEPS, "--quiet"
        for arguments in (
            (*run, "--quiet", "--force"),
            ("resume", out, "--sweeps", 2 * SWEEPS, "--quiet"),
            ("parse", out, data),
            ("parse", out, data, "--format", "csv"),
            ("parse", out, data, "--dictionary", words),
            ("run", *short, "--known", known),
            ("run", *short, "--dictionary", words),
            ("run", *short[:2], "--quiet", "--method", "stream"),
            ("compare", short[0], "--data", *short[1:], "--seeds", 1),
            ("convert", out, "--vocab-size", 500, "--to", "tokenizer"),
            ("score", out, data),
            ("generate", out, "-n", lines),
            ("lexicon", out),
            ("report", out),
            ("eval", cut, data),
            ("check", "wordseg/colloc", data),
            ("compile", "wordseg/colloc", data),
            ("convert", "wordseg/colloc", "--to", "lt", "--data", data),
            ("fmt", "--check", ROOT / "grammars/wordseg/colloc.ag"),
            ("list",),
            ("show", "wordseg/colloc"),
        ):
            if size == "small" and arguments[0] != "resume":
                measure(agc(*arguments))  # Any compiling happens here.
            usage = measure(agc(*arguments))
            cells = f"{usage.cpu_seconds:.2f}", f"{usage.peak_megabytes:.0f}"
            named = [w for w in arguments[-2:] if w in FEATURES]
            rows.setdefault(" ".join([arguments[0], *named]), []).extend(cells)
    for command, cells in rows.items():
        print_row(f"`{command}`", *cells)


PARTS = {"grammars": grammars, "commands": commands}

if __name__ == "__main__":
    print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](scratch)
            print()
