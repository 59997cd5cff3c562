"""CPU time per sweep beside an earlier release and py-cfg, on the same grammar and data.

    AGDSL_BEFORE=path/to/checkout PYCFG=path/to/py-cfg \\
        python -m tests.benchmarks.sweep_speed [MODEL ...]

Either peer may be left out. The two versions of agdsl run one chain each, and take turns every few
sweeps so that both meet the same load. Their times include the trace and keeping samples.
A sweep of py-cfg costs a longer run less a shorter one, over the difference in sweeps.
"""

import math
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import regex

from tests.benchmarks.common import (
    DATA,
    ROOT,
    SHARED,
    measure,
    print_header,
    print_machine,
    print_row,
    pycfg,
)

PYCFG_SWEEPS = 5, 15  # Its first sweeps are its slowest.
TURN, UNTIMED_TURNS, TIMED_TURNS = 5, 2, 6
STRUCTURES = ("unigram", "colloc", "colloc3-syllable")

# `agc run`, which reports its CPU time after each turn, and then waits for a line.
_IN_TURNS = f"""
import itertools, runpy, sys, time
from agdsl.engine.chain import Chain
sweep, sweeps = Chain.sweep, itertools.count()
def in_turn(chain):
    if next(sweeps) % {TURN} == 0:
        print("clock", time.process_time(), file=sys.stderr, flush=True)
        sys.stdin.readline()
    return sweep(chain)
Chain.sweep = in_turn
runpy.run_module("agdsl", run_name="__main__")
"""


class Model(NamedTuple):
    grammar: str
    items: list
    spans: str = "Word"


def lines_of(corpus):
    return (DATA / "segmentation" / f"{corpus}.txt").read_text("utf-8").splitlines()


def brent_grammar(structure):
    return (SHARED / "benchmarks" / f"brent-{structure}.lt").read_text("utf-8")


def segmentation(structure, lines, vowels=None):
    """One of the three models; with `vowels`, rewritten for the alphabet of these lines."""
    items, grammar = [line.replace(" ", "") for line in lines], brent_grammar(structure)
    if vowels is not None:
        grammar = regex.sub(r"(?m)^1 1 (Char|Consonant|Vowel) --> .\n", "", grammar)
        for symbol in sorted(set("".join(items))):
            kind = "Vowel" if symbol in vowels else "Consonant"
            grammar += f"1 1 {kind if 'syllable' in structure else 'Char'} --> {symbol}\n"
    return Model(grammar, items)


def german(structure):
    vowels = "iIyY@uUeEqQoOaA123LMNR"
    lines = [
        line
        for line in lines_of("cds-german")
        if all(set(word) & set(vowels) for word in line.split())  # py-cfg stops at the others.
    ]
    return segmentation(structure, lines, vowels)


def chinese():
    """Runs of Han characters, since py-cfg cannot take paragraphs."""
    text = "\n".join(lines_of("sighan-pku")).replace(" ", "")
    return segmentation("colloc", regex.findall(r"\p{Han}+", text)[:10_000], "")


def georgian():
    """MorphAGram's grammar, which spells a character as UTF-16 in hexadecimal."""
    grammar = (DATA / "lt-grammars" / "morphagram-georgian-standard1.lt").read_text("utf-8")
    words = (DATA / "morphology" / "georgian.words").read_text("utf-8").split()[:10_000]
    items = [["^^^", *("fffe" + c.encode("utf-16-le").hex() for c in w), "$$$"] for w in words]
    return Model(grammar, items, "PrefixMorph,Stem,SuffixMorph")


MODELS = {
    **{f"brent-{s}": lambda s=s: segmentation(s, lines_of("brent-phono")) for s in STRUCTURES},
    **{f"german-{s}": lambda s=s: german(s) for s in STRUCTURES},
    "georgian-morphology": georgian,
    "chinese-colloc": chinese,
}
# Each version runs its own grammar of this name.
READY_MADE = {
    "function-words": ("wordseg/function-words", "segmentation/cds-spanish.txt"),
    "text": ("wordseg/text", "segmentation/japanese-gsd.txt"),
    "affixes": ("morphology/affixes", "morphology/german.words"),
}


def write_model(model, folder):
    grammar, data = Path(folder, "model.lt"), Path(folder, "data.yld")
    grammar.write_text(model.grammar, "utf-8")
    data.write_text("".join(" ".join(item) + "\n" for item in model.items), "utf-8")
    return grammar, data


def pycfg_seconds(grammar, data):
    short, long = (
        measure([*pycfg(), "-x", 10**6, "-r", 1, "-n", sweeps, grammar], data).cpu_seconds
        for sweeps in PYCFG_SWEEPS
    )
    return (long - short) / (PYCFG_SWEEPS[1] - PYCFG_SWEEPS[0])


def own_seconds(checkouts, *arguments):
    """Seconds per sweep of `agc run` in each checkout."""
    turns = UNTIMED_TURNS + TIMED_TURNS + 1
    options = "--sweeps", turns * TURN, "--chains", 1, "--quiet"
    command = [sys.executable, "-c", _IN_TURNS, "run", *map(str, (*arguments, *options))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    runs = {
        subprocess.Popen(command, cwd=each, env=os.environ | {"PYTHONPATH": each}, **pipes): []
        for each in map(str, checkouts)
    }
    try:
        for turn in range(turns):
            for run, clocks in runs.items():
                if turn:
                    os.write(run.stdin.fileno(), b"\n")
                while not (line := run.stderr.readline().decode()).startswith("clock"):
                    print(line or sys.exit("A run ended early."), end="", file=sys.stderr)
                clocks.append(float(line.split()[1]))
    finally:
        for run in runs:
            run.kill()
            run.communicate()
    return [(each[-1] - each[UNTIMED_TURNS]) / (TIMED_TURNS * TURN) for each in runs.values()]


def seconds_per_sweep(name):
    """Ours, the earlier release's and py-cfg's. A peer that is not run has NaN."""
    checkouts = [ROOT, *filter(None, [os.environ.get("AGDSL_BEFORE")])]
    theirs = math.nan
    if name in READY_MADE:
        ours = own_seconds(checkouts, READY_MADE[name][0], DATA / READY_MADE[name][1])
    else:
        with tempfile.TemporaryDirectory() as folder:
            model = MODELS[name]()
            files = write_model(model, folder)
            ours = own_seconds(checkouts, *files, "--init", "incremental", "--spans", model.spans)
            if os.environ.get("PYCFG"):
                theirs = pycfg_seconds(*files)
    return *[*ours, math.nan][:2], theirs


def main(names):
    def shown(value, digits):
        return "" if math.isnan(value) else f"{value:,.{digits}f}"

    print_machine()
    print_header("model", "agdsl (ms)", "before (ms)", "ratio", "py-cfg (ms)", "ratio")
    ratios = {}
    for name in names or [*MODELS, *READY_MADE]:
        ours, before, theirs = (1e3 * seconds for seconds in seconds_per_sweep(name))
        gain, lead = ratios[name] = before / ours, theirs / ours
        row = shown(before, 1), shown(gain, 2), shown(theirs, 0), shown(lead, 0)
        print_row(name, shown(ours, 1), *row)
    for corpus in ("brent", "german"):
        if all(f"{corpus}-{structure}" in ratios for structure in STRUCTURES):
            columns = zip(*(ratios[f"{corpus}-{s}"] for s in STRUCTURES), strict=True)
            gain, lead = map(statistics.geometric_mean, columns)
            print_row(f"{corpus}, geometric mean", "", "", shown(gain, 2), "", shown(lead, 0))


if __name__ == "__main__":
    main(sys.argv[1:])
