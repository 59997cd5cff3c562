"""The tables for known analyses in docs/results.md.

    python -m tests.benchmarks.known [--quick] [--out DIR] [LANGUAGE or CORPUS ...]

Every run is a whole `agc run` on one core. The CRF and the splits are those of the baselines that
come with the data, which need python-crfsuite. --quick makes no run without help, and gives the
lists of over 20,000 words two chains, and their 500 analyses as corrections to the run with 100.
"""

import argparse
import random
import runpy
import shutil
import tempfile
import time
from pathlib import Path
from statistics import mean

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
from tests.benchmarks.morphology import LANGUAGES, gold_of, words_of, write_lines

CORPORA = {
    "sesotho": ("wordseg/morphs", "segmentation/sesotho-word.txt"),
    "uspanteko": ("wordseg/morphs", "interlinear/uspanteko.txt"),
    "pku": ("wordseg/text", "segmentation/sighan-pku.txt"),
}
PARSED_ROWS, LONG_LIST = 5000, 20_000


class Result:
    def __init__(self, out, rows, *arguments):
        self.seconds = measure(agc(*arguments, "--jobs", 1)).cpu_seconds
        run, model = agdsl.load_model(out), agdsl.load_model(out / "model.npz")
        self.f = next(iter(run.scores.values.values())).f
        self.estimate = run.cross_validation and run.cross_validation.score
        self.right = next(b.right for b in run.scores.calibration if round(b.probability, 1) == 0.9)
        self.parsing = min(parsing_seconds(model, rows[:PARSED_ROWS]) for _ in range(3))


def parsing_seconds(model, rows):
    started = time.process_time()
    model.parse(rows, jobs=1)
    return time.process_time() - started


def run(grammar, data, gold, rows, out, *options):
    return Result(
        out, rows, "run", grammar, data, "--gold", gold, "--out", out, "--force", *options
    )


def cells(result, plain):
    """Its F, the cross-validated F, the calibration, and its times over those with no help."""
    figures = [f"{result.f:.3f}", f"{result.estimate:.3f}", f"{result.right:.2f}"]
    if not plain:
        return [*figures, "", ""]
    ratios = result.seconds / plain.seconds, result.parsing / plain.parsing
    return [*figures, *(f"{ratio:.2f}" for ratio in ratios)]


def print_morphs(languages, quick, folder):
    peer = runpy.run_path(str(SHARED / "benchmarks/baselines.py"))
    print_header("language", "known", "no help", "CRF", "F", "CV F", "at 0.9", "run", "parse")
    scores = {100: [], 500: []}
    for language in languages:
        gold = peer["read_gold"](gold_of(language))
        words, scored = peer["split_gold"](gold)
        rows = [f"{word}\t{', '.join(map(' '.join, gold[word]))}" for word in scored]
        rest, data = write_lines(folder / f"{language}.gold", rows), words_of(language)
        given = "morphology/affixes", data, rest, list(gold)
        plain = None if quick else run(*given, folder / language)
        is_cut_short = quick and data.read_bytes().count(b"\n") > LONG_LIST
        for count, crf in peer["morphs"](gold_of(language)).items():
            rows = [f"{word}\t{' '.join(gold[word][0])}" for word in words[:count]]
            known, out = write_lines(folder / "known.txt", rows), folder / f"{language}-{count}"
            if is_cut_short and count == 500:
                shutil.copytree(folder / f"{language}-100", out, dirs_exist_ok=True)
                result = Result(out, list(gold), "resume", out, "--known", known)
            else:
                result = run(*given, out, "--known", known, *("--chains", 2) * is_cut_short)
            scores[count].append((crf, result.f))
            unaided = f"{plain.f:.3f}" if plain else ""
            print_row(language.title(), count, unaided, f"{crf:.3f}", *cells(result, plain))
    for count, pairs in scores.items():
        crf, ours = map(mean, zip(*pairs, strict=True))
        saved = f"{ours:.3f}: {(ours - crf) / (1 - crf):.0%} fewer errors"
        print_row("mean", count, "", f"{crf:.3f}", saved, *[""] * 4)


def print_sentences(corpora, quick, folder):
    print_header("corpus", "no help", "token F", "CV F", "at 0.9", "run", "parse")
    for name in corpora:
        grammar, path = CORPORA[name]
        lines = list(filter(str.strip, (DATA / path).read_text("utf-8").splitlines()))
        if path.startswith("interlinear"):
            lines = [line[3:] for line in lines if line.startswith("\\t ")]
        known = write_lines(folder / "known.txt", random.Random(1).sample(lines, 100))
        rows = [line.replace(" ", "") for line in lines]
        files = write_lines(folder / "data.txt", rows), write_lines(folder / "gold.txt", lines)
        plain = None if quick else run(grammar, *files, rows, folder / name)
        result = run(grammar, *files, rows, folder / f"{name}-100", "--known", known)
        print_row(name, f"{plain.f:.3f}" if plain else "", *cells(result, plain))


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*", default=[*LANGUAGES, *CORPORA])
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--out", type=Path)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {*LANGUAGES, *CORPORA}:
        parser.error(f"no language or corpus is called {', '.join(sorted(unknown))}")
    print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.out or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for table, own in ((print_morphs, LANGUAGES), (print_sentences, CORPORA)):
            if names := [name for name in arguments.names if name in own]:
                table(names, arguments.quick, folder)
                print()


if __name__ == "__main__":
    main()
