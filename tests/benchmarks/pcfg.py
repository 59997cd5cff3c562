"""The speed of the PCFG estimators, in CPU time on one core: python -m tests.benchmarks.pcfg

With --zulu FILE.svg it plots the score of pcfg/sparse-morphology against its prior instead.
"""

import argparse
import math
import random
import time
from pathlib import Path

import nltk
import numpy as np

import agdsl
from agdsl.interop.pcfg_import import from_nltk
from agdsl.training.setup import set_up
from agdsl.training.trainers.methods import TRAINERS
from tests.benchmarks.common import DATA, print_header, print_machine, print_row

ZULU = DATA / "morphology/zulu"
NONTERMINALS, WORDS, LENGTH = 30, 100, 20
NLTK_SENTENCES, NLTK_LENGTH = 3, 12
PRIORS = [1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-7, 1e-10]


def seconds(work, repeats=3):
    """The least CPU time of a few calls, after one that may compile."""
    work()
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def random_pcfg(pairs_each, words_each):
    """NLTK's text for a grammar in Chomsky normal form, with random probabilities."""
    rng, lines = random.Random(0), []
    pairs = [f"N{left} N{right}" for left in range(NONTERMINALS) for right in range(NONTERMINALS)]
    words = [f"'w{word}'" for word in range(WORDS)]
    for parent in range(NONTERMINALS):
        first = parent * WORDS // NONTERMINALS
        bodies = rng.sample(pairs, pairs_each) + (words * 2)[first : first + words_each]
        weights = np.array([rng.uniform(0.1, 1) for _ in bodies])
        for body, probability in zip(bodies, weights / weights.sum(), strict=True):
            lines.append(f"N{parent} -> {body} [{probability:.15f}]")
    return "\n".join(lines)


def loaded(text):
    return agdsl.loads(from_nltk(text, "benchmark", learned=True))


def sentences(count, length):
    rng = random.Random(1)
    return [[f"w{rng.randrange(WORDS)}" for _ in range(length)] for _ in range(count)]


def against_nltk(text):
    """Both sides have the grammar loaded. agdsl's time includes compiling it for the data."""
    theirs, ours = nltk.ViterbiParser(nltk.PCFG.fromstring(text), max_time=None), loaded(text)
    few = sentences(NLTK_SENTENCES, NLTK_LENGTH)
    started = time.process_time()
    trees = [next(theirs.parse(sentence)) for sentence in few]
    theirs_each = (time.process_time() - started) / len(few)
    found = [parse.log_probability for parse in agdsl.best_parses(ours, few)]
    np.testing.assert_allclose(found, [math.log(tree.prob()) for tree in trees], rtol=1e-9)

    print(f"Best parses: {len(text.splitlines()):,} rules, {NLTK_LENGTH} words a sentence\n")
    print_header("parser", "sentences", "ms a sentence", "times NLTK's speed")
    print_row("NLTK ViterbiParser", len(few), f"{1000 * theirs_each:,.0f}", 1)
    for data in (few, sentences(1000, NLTK_LENGTH)):
        each = seconds(lambda data=data: agdsl.best_parses(ours, data)) / len(data)
        print_row(
            "agdsl.best_parses", len(data), f"{1000 * each:.3f}", f"{theirs_each / each:,.0f}"
        )


def pass_times(grammar, data):
    """An inside pass, and a whole EM iteration with its M step, over the same distinct items."""
    setup = set_up(grammar, data, {})
    job = TRAINERS["em"].job(setup)
    learner = job.learner(job, 0, None)
    return seconds(learner.parser.scores), seconds(lambda: learner.sweep(1))


def speed():
    sparse, dense = random_pcfg(30, 20), random_pcfg(NONTERMINALS**2, WORDS)
    against_nltk(sparse)
    jobs = {
        "1,500 rules, 400 sentences of 20 words": (loaded(sparse), sentences(400, LENGTH)),
        "dense, 64 sentences of 20 words": (loaded(dense), sentences(64, LENGTH)),
    }
    if ZULU.with_suffix(".words").exists():
        jobs["pcfg/sparse-morphology, Zulu"] = (
            agdsl.load("pcfg/sparse-morphology"),
            ZULU.with_suffix(".words"),
        )
    print()
    print_header("grammar and data", "inside pass (ms)", "EM iteration (ms)", "in inside passes")
    times = {name: pass_times(*job) for name, job in jobs.items()}
    for name, (inside, iteration) in times.items():
        print_row(
            name, f"{1000 * inside:.0f}", f"{1000 * iteration:.0f}", f"{iteration / inside:.1f}"
        )

    # Each pair of children is summed over its splits once, and then each rule adds that sum.
    spans, splits = math.comb(LENGTH, 2), math.comb(LENGTH + 1, 3)
    needed = NONTERMINALS**2 * splits + NONTERMINALS**3 * spans
    rate = 64 / times["dense, 64 sentences of 20 words"][0] / 1e9
    print(
        f"\nDense inside pass: {rate * needed:.1f} billion multiply-adds a second, counting the"
        f" {needed:,} a sentence that it needs and no padding. The textbook loop over every rule"
        f" and split would need {rate * NONTERMINALS**3 * splits:.0f} billion to keep up."
    )


def zulu_score(method, prior):
    """The default run, but for one chain."""
    words, gold = ZULU.with_suffix(".words"), ZULU.with_suffix(".gold")
    options = {"method": method, "chains": 1, "gold": gold, "quiet": True}
    model = agdsl.fit("pcfg/sparse-morphology", words, params={"alpha": prior}, **options)
    score = model.scores["bpr"]
    print_row(method, f"{prior:g}", *(f"{value:.3f}" for value in score[:3]))
    return score.f


def plot_zulu(path):
    import matplotlib

    matplotlib.use("svg")
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "zulu", "font.size": 9})
    from matplotlib import pyplot

    print_header("method", "prior", "precision", "recall", "F")
    figure, axes = pyplot.subplots(figsize=(5.2, 2.9), layout="constrained")
    axes.axhline(zulu_score("em", PRIORS[0]), color="grey", linestyle="--", label="em")
    for method, marker in (("mh", "o"), ("vb", "s")):
        axes.plot(PRIORS, [zulu_score(method, p) for p in PRIORS], marker=marker, label=method)
    axes.set(xscale="log", xlabel="Dirichlet prior of each morph", ylabel="Boundary F on Zulu")
    axes.set_xticks(PRIORS, [f"{prior:.0e}".replace("e-0", "e-") for prior in PRIORS])
    axes.minorticks_off()
    axes.set_ylim(0, 0.8)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zulu", metavar="FILE.svg", type=Path)
    plot = parser.parse_args().zulu
    print_machine()
    if plot:
        plot_zulu(plot)
    else:
        speed()
