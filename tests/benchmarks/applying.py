"""Applying a saved model to unseen rows, beside jieba and an earlier release.

    AGDSL_BEFORE=/path/to/checkout python -m tests.benchmarks.applying [--models DIR] [JOB...]

The earlier release trains on four fifths of each corpus, and this one converts what it saved. So
both apply the same run, and a difference in score comes from the model alone. It needs jieba.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import agdsl
from tests.benchmarks.common import DATA, ROOT, agc, measure, print_header, print_machine, print_row

# The grammar, the rows, their answers, the metric, and the options of the run.
JOBS = {
    "pku": ("wordseg/text", "segmentation/sighan-pku.txt", None, "segments", {}),
    "japanese": ("wordseg/text", "segmentation/japanese-gsd.txt", None, "segments", {}),
    "english": (
        "morphology/affixes",
        "morphology/english.words",
        "morphology/english.gold",
        "bpr",
        {},
    ),
    "turkish": (
        "morphology/affixes",
        "morphology/turkish.words",
        "morphology/turkish.gold",
        "bpr",
        {},
    ),
    "person": ("names/person", "names/congress.txt", "names/congress.gold", "roles", {}),
    "lda": (
        "topics/lda",
        "topics/bbc.txt",
        "topics/bbc.labels",
        "clusters",
        {"params": {"topics": 5}, "sweeps": 200},
    ),
    "tcolloc": (
        "topics/collocations",
        "topics/bbc.txt",
        "topics/bbc.labels",
        "clusters",
        {"params": {"topics": 5}, "sweeps": 60, "chains": 2},
    ),
}

_TRAIN = """
import agdsl, json, sys
grammar, data, model, options = sys.argv[1:]
agdsl.fit(grammar, data, quiet=True, **json.loads(options)).save(model)
"""

# The best of three. jieba and agdsl both give a list of strings for each row.
_APPLY = """
import json, sys, time
model, stem, metric = sys.argv[1:]
rows = open(stem + ".test", encoding="utf-8").read().splitlines()
if model == "jieba":
    import jieba
    jieba.setLogLevel(60)
    apply, score = lambda rows: [jieba.lcut(row) for row in rows], None
else:
    import agdsl
    loaded = agdsl.load_model(model)
    apply = lambda rows: [row.units for row in loaded.parse(rows, jobs=1)]
    scores = agdsl.evaluate(loaded.parse(rows), stem + ".gold", metric).values
    score = next(iter(scores.values()))
def seconds(work):
    times = []
    for _ in range(3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)
batch = seconds(lambda: apply(rows)) / sum(map(len, rows))
if model != "jieba":
    apply = lambda rows: [row.units for row in loaded.parse(rows)]
some = rows[:: 1 + len(rows) // (10 if batch > 1e-5 else 100)]
single = seconds(lambda: [apply([row]) for row in some]) / sum(map(len, some))
print(json.dumps([batch, single, getattr(score, "f", score)]))
"""


def python(script, *arguments, checkout=ROOT):
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.check_output(command, cwd=checkout, env=environment)


def split(rows_file, gold_file):
    """The rows to train on, and the held-out rows with their answers."""
    rows = (DATA / rows_file).read_text("utf-8").splitlines()
    gold = (DATA / (gold_file or rows_file)).read_text("utf-8").splitlines()
    if rows_file.startswith("morphology"):
        test = [line.split("\t")[0] for line in gold]
        held = set(test)
        return [row for row in rows if row.split()[-1] not in held], test, gold
    test = rows[::5] if gold_file else [row.replace(" ", "") for row in rows[::5]]
    return [row for number, row in enumerate(rows) if number % 5], test, gold[::5]


def compare(name, folder, before):
    grammar, rows_file, gold_file, metric, options = JOBS[name]
    stem = folder / name
    old, new = f"{stem}.npz", f"{stem}.converted.npz"
    if not os.path.exists(old):
        for kind, rows in zip(("train", "test", "gold"), split(rows_file, gold_file), strict=True):
            Path(f"{stem}.{kind}").write_text("\n".join(rows) + "\n", "utf-8")
        python(_TRAIN, grammar, f"{stem}.train", old, json.dumps(options), checkout=before)
    agdsl.load_model(old).save(new)
    batch, single, score = json.loads(python(_APPLY, new, stem, metric))
    peers = {"before": json.loads(python(_APPLY, old, stem, metric, checkout=before))}
    if name == "pku":
        peers["jieba"] = json.loads(python(_APPLY, "jieba", stem, metric))
    with open(f"{stem}.test", encoding="utf-8") as rows:
        Path(f"{stem}.one").write_text(rows.readline(), "utf-8")
    cold = measure(agc("parse", new, f"{stem}.one"))
    print_row(
        f"{name}, `{grammar}`",
        f"{os.path.getsize(new) / 1e6:.2f} ({os.path.getsize(old) / 1e6:.1f})",
        f"{score:.3f} ({peers['before'][2]:.3f})",
        f"{1e-6 / batch:.2f}",
        ", ".join(f"{peer[0] / batch:.1f} × {who}" for who, peer in peers.items()),
        ", ".join(f"{peer[1] / single:.1f} × {who}" for who, peer in peers.items()),
        f"{cold.cpu_seconds:.2f} s, {cold.peak_megabytes:.0f} MB",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", default=JOBS)
    parser.add_argument("--models", type=Path, help="keep the trained models here, and reuse them")
    arguments = parser.parse_args()
    if not os.environ.get("AGDSL_BEFORE"):
        sys.exit("Set AGDSL_BEFORE to a checkout of the release to compare with.")
    print_machine()
    print_header(
        *("Job", "MB (before)", "Score (before)", "Million characters a second"),
        *("In batch", "One row a call", "A cold `agc parse`"),
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.models or Path(scratch)).resolve()
        for name in arguments.jobs:
            compare(name, folder, Path(os.environ["AGDSL_BEFORE"]))


if __name__ == "__main__":
    main()
