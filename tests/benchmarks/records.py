"""Score records/fields beside a CRF, and time a saved model beside usaddress. Prints the tables.

    python -m tests.benchmarks.records [addresses] [citations] [speed]

Needs python-crfsuite and usaddress. The splits and the CRF are those of the shared baselines.py.
"""

import json
import random
import runpy
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

import agdsl
from tests.benchmarks.common import (
    DATA,
    SHARED,
    agc,
    measure,
    print_header,
    print_machine,
    print_row,
)

SPLITS = {20: [(0, 20), (20, 40), (40, 60)], 100: [(0, 100)]}
SCORED = 100  # The rows from here on.


def records(name):
    return (DATA / f"records/{name}.jsonl").read_text(encoding="utf-8").splitlines(keepends=True)


def train(lines, first, end, folder):
    """The rows' fields as lines of offsets, and the CPU seconds of the whole command."""
    rows, known, found = (folder / name for name in ("rows.txt", "known.jsonl", "found.jsonl"))
    rows.write_text("".join(json.loads(line)["text"] + "\n" for line in lines), encoding="utf-8")
    known.write_text("".join(lines[first:end]), encoding="utf-8")
    options = "--known", known, "--format", "offsets", "--quiet", "--jobs", 1
    usage = measure(agc("run", "records/fields", rows, *options), stdout=found)
    return found.read_text(encoding="utf-8").splitlines(), usage.cpu_seconds


def score(name, folder):
    lines = records(name)
    peer = runpy.run_path(SHARED / "benchmarks/baselines.py")["fields"]
    for size, crf in peer(DATA / f"records/{name}.jsonl").items():
        runs = [train(lines, *split, folder) for split in SPLITS[size]]
        each = [agdsl.evaluate(found, lines[SCORED:])["word_accuracy"] for found, _ in runs]
        fewer, seconds = 1 - (1 - fmean(each)) / (1 - crf), max(cpu for _, cpu in runs)
        shown = f"{fmean(each):.3f} ({min(each):.3f} to {max(each):.3f})"
        print_row(name, size, f"{crf:.3f}", shown, f"{fewer:.0%}", f"{seconds:.0f}")


def recombined(lines, count):
    """Distinct addresses: each has the fields of a real one, filled from others."""
    draw, rows, values = random.Random(0), {}, {}
    parsed = list(map(json.loads, lines))
    for row in parsed:
        for start, end, label in row["label"]:
            values.setdefault(label, []).append(row["text"][start:end])
    while len(rows) < count:
        labels = [label for *_, label in draw.choice(parsed)["label"]]
        rows[" ".join(draw.choice(values[label]) for label in labels)] = None
    return list(rows)


def seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def speed(folder):
    import usaddress

    lines, known = records("addresses"), folder / "known.jsonl"
    rows = recombined(lines, 15_000)
    print_header("Examples", "Rows a second", "usaddress", "Ratio")
    for size in SPLITS:
        known.write_text("".join(lines[:size]), encoding="utf-8")
        texts = [json.loads(line)["text"] for line in lines]
        agdsl.fit("records/fields", texts, known=known, quiet=True).save(folder / "model.npz")
        model = agdsl.load_model(folder / "model.npz")
        list(model.parse_text(texts[:10]))  # Loads the kernels.
        own = seconds(lambda model=model: list(model.parse_text(rows, format="offsets", jobs=1)))
        peer = seconds(lambda: list(map(usaddress.parse, rows)))
        print_row(size, f"{len(rows) / own:,.0f}", f"{len(rows) / peer:,.0f}", f"{peer / own:.1f}")


def main(parts):
    print_machine()
    with tempfile.TemporaryDirectory() as folder:
        if names := [part for part in parts if part != "speed"]:
            print_header("Records", "Examples", "CRF", "agdsl", "Fewer wrong", "CPU s")
        for name in names:
            score(name, Path(folder))
        if "speed" in parts:
            speed(Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:] or ["addresses", "citations", "speed"])
