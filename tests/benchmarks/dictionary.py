"""Token F and cost with `--dictionary`, beside the dictionary's own best path and no help.

    python -m tests.benchmarks.dictionary [CORPUS ...]

Each dictionary has the words of a corpus's training part, and the text is its test part. Times are
CPU seconds on one thread. `parse` applies the model of the run with no help.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import agdsl
from tests.benchmarks.common import DATA, SHARED, print_header, print_machine, print_row

CORPORA = ("sighan-pku", "sighan-msr", "japanese-gsd")


def timed(work, *arguments, **options):
    started = time.process_time()
    return work(*arguments, **options), time.process_time() - started


def analysed(text, **options):
    run = agdsl.fit("wordseg/text", text, jobs=1, quiet=True, **options)
    return run, run.analyses


def parsing(model, text):
    """The rows, and the least time of three passes."""
    passes = [timed(model.parse, text, jobs=1) for _ in range(3)]
    return list(passes[0][0]), min(seconds for _, seconds in passes)


def compare(corpus, folder):
    gold, counted = DATA / f"segmentation/{corpus}.txt", DATA / f"dictionaries/{corpus}.words"
    text = gold.read_text(encoding="utf-8").replace(" ", "").splitlines()
    bare, lines = Path(folder, "words"), counted.read_text(encoding="utf-8").splitlines()
    bare.write_text("\n".join(line.split()[0] for line in lines), encoding="utf-8")

    def score(rows):
        return f"{agdsl.evaluate(rows, gold)['token'].f:.3f}"

    peer = [sys.executable, SHARED / "benchmarks/baselines.py", "dictionary", counted, gold]
    print_row(corpus, "its best path", f"{float(subprocess.check_output(peer)):.3f}", *[""] * 4)
    (unaided, rows), run_seconds = timed(analysed, text)
    parsed, parse_seconds = parsing(unaided, text)
    times = f"{run_seconds:.0f} s", score(parsed), f"{parse_seconds:.2f} s", ""
    print_row(corpus, "none", score(rows), *times)
    for name, path in (("with counts", counted), ("without counts", bare)):
        (_, rows), seconds = timed(analysed, text, dictionary=path)
        model, adding = timed(unaided.with_dictionary, path)
        parsed, own = parsing(model, text)
        ratios = f"{seconds / run_seconds:.2f}", score(parsed), f"{own / parse_seconds:.2f}"
        print_row(corpus, name, score(rows), *ratios, f"{adding:.1f} s")


if __name__ == "__main__":
    print_machine()
    agdsl.fit("wordseg/text", ["今天早上"], sweeps=2, quiet=True).parse(["今天"])  # Loads kernels.
    print_header("Corpus", "Dictionary", "`run`", "Time", "`parse`", "Time", "Adding it")
    for corpus in sys.argv[1:] or CORPORA:
        with tempfile.TemporaryDirectory() as folder:
            compare(corpus, folder)
