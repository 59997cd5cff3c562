"""The tables for topics in docs/results.md and docs/performance.md.

    python -m tests.benchmarks.topics [SECTION ...]

tomotopy gets the content words and the priors of `topics/lda`, and one thread.
"""

import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import tomotopy
from scipy.sparse import csc_array
from scipy.special import gammaln

import agdsl
from agdsl.analysis.topic_scores import coherence
from agdsl.analysis.topics import Topics
from agdsl.engine.chain import Chain
from agdsl.training.setup import set_up
from tests.benchmarks.common import DATA, agc, measure, print_header, print_machine, print_row

BBC, CLASSES, ACL = (DATA / "topics" / n for n in ("bbc.txt", "bbc.labels", "acl-abstracts.txt"))
GRAMMARS = ("topics/lda", "topics/sticky", "topics/collocations")
TIMED = {"topics/lda": (20, 200, 1000), "topics/collocations": (20, 100), "topics/sticky": (20,)}


def prepared(grammar, data, topics):
    return set_up(agdsl.load(grammar, {"topics": topics}), data, {})


def seconds(step):
    started = time.process_time()
    step()
    return time.process_time() - started


def peer(setup, learns_priors=False):
    values = {name: parameter.value for name, parameter in setup.grammar.parameters.items()}
    model = tomotopy.LDAModel(k=values["topics"], alpha=values["alpha"], eta=values["beta"], seed=1)
    model.optim_interval = 10 * learns_priors
    items, vocabulary = setup.corpus.items, np.array(setup.corpus.vocabulary, object)
    for document in np.split(items.symbols, items.offsets[1:-1]):
        model.add_doc(list(vocabulary[document]))
    model.train(0, workers=1)
    return model


def peer_topics(model):
    counts = np.zeros((model.k, len(model.used_vocabs)))
    for document in model.docs:
        np.add.at(counts, (document.topics, document.words), 1)
    return Topics([], list(model.used_vocabs), counts, [], counts[:, :0], counts[:0])


def default_runs(title, data, topics, grammars=GRAMMARS, gold=None):
    """By the command line, beside 1,000 sweeps of tomotopy, which also learns its priors."""
    print_header(title, "NPMI", "Of the commonest", "NMI", "CPU s", "× tomotopy", "Peak MB")
    setup = prepared("topics/lda", data, topics)

    def coherences(found):
        tops = found.top_words(), found.top_words(relevance=1)
        return [f"{coherence(setup.corpus, top):.3f}" for top in tops]

    with tempfile.TemporaryDirectory() as folder:
        model, found, out = peer(setup, True), Path(folder, "found"), Path(folder, "run")
        theirs = seconds(lambda: model.train(1000, workers=1))
        found.write_text("".join(f"{np.argmax(d.get_topic_dist())}\n" for d in model.docs))
        nmi = f"{agdsl.evaluate(found, gold, 'clusters')['nmi']:.3f}" if gold else ""
        print_row("tomotopy", *coherences(peer_topics(model)), nmi, f"{theirs:.0f}", "", "")
        options = ["-p", f"topics={topics}", "--out", out, "--force", "--quiet"]
        options += ["--gold", gold] if gold else []
        for grammar in grammars:
            ours, _, megabytes = measure(agc("run", grammar, data, *options))
            run = agdsl.load_model(out)
            nmi = f"{run.scores['nmi']:.3f}" if gold else ""
            costs = f"{ours:.0f}", f"{ours / theirs:.1f}", f"{megabytes:.0f}"
            print_row(f"`{grammar}`", *coherences(run.topics), nmi, *costs)


def abstracts():
    default_runs("ACL abstracts, 20 topics", ACL, 20)


def classes():
    default_runs("BBC, 5 topics", BBC, 5, gold=CLASSES)


def log_joint(topics, setup):
    """LDA's log P(words, topics) per token, with both sets of probabilities integrated out."""
    items, values = setup.corpus.items, setup.grammar.parameters
    documents = np.repeat(np.arange(len(items)), np.diff(items.offsets))
    total = 0.0
    for rows, columns, prior in ((documents, topics, "alpha"), (topics, items.symbols - 1, "beta")):
        counts, prior = csc_array((np.ones(len(rows)), (rows, columns))), values[prior].value
        mass = prior * counts.shape[1]
        total += (gammaln(counts.data + prior) - gammaln(prior)).sum()
        total -= (gammaln(counts.sum(axis=1) + mass) - gammaln(mass)).sum()
    return f"{total / len(topics):.4f}"


def likelihood():
    """With the priors held."""
    print_header("BBC, 20 topics: sweeps", "Clustered start", "Random start", "tomotopy")
    setup = prepared("topics/lda", BBC, 20)
    chains, model = [new_chain(setup, init, False) for init in ("clustered", "batch")], peer(setup)
    for done, sweeps in pairwise((0, 25, 100, 300)):
        model.train(sweeps - done, workers=1)
        ours = [swept(chain, sweeps - done).spans()["symbol"] for chain in chains]
        topics = [np.unique(symbols, return_inverse=True)[1] for symbols in ours]
        topics.append(np.concatenate([document.topics for document in model.docs]).astype(int))
        print_row(sweeps, *(log_joint(each, setup) for each in topics))


def new_chain(setup, init="clustered", learns_priors=True):
    chain = Chain(setup.indexed, setup.corpus.items, 1, setup.options.window)
    if learns_priors:
        chain.learn_priors()
    chain.initialise(init)
    return chain


def swept(chain, sweeps):
    for _ in range(sweeps):
        chain.sweep()
    return chain


def speed(timed=TIMED):
    """Sweeps 65 to 80, which make every move. Taking turns exposes both to the same load."""
    print_header("BBC", "Topics", "Sweep, ms", "tomotopy, ms", "Ratio")
    for grammar, sizes in timed.items():
        for topics in sizes:
            model = peer(prepared("topics/lda", BBC, topics))
            chain = swept(new_chain(prepared(grammar, BBC, topics)), 64)
            steps = chain.sweep, lambda m=model: m.train(2, workers=1)
            ours, theirs = np.mean([list(map(seconds, steps)) for _ in range(16)], axis=0) / (1, 2)
            times = f"{1000 * ours:.0f}", f"{1000 * theirs:.0f}", f"{ours / theirs:.2f}"
            print_row(f"`{grammar}`", topics, *times)


def scaling():
    """Every tenth article; all of them; and all of them, joined in 25s."""
    lines = BBC.read_text("utf-8").splitlines()
    joined = [" ".join(lines[first : first + 25]) for first in range(0, len(lines), 25)]
    print_header("20 topics", "Documents", "Tokens each", "ns a token")
    for grammar in GRAMMARS:
        for documents in (lines[::10], lines, joined):
            setup = prepared(grammar, documents, 20)
            chain, tokens = swept(new_chain(setup), 4), len(setup.corpus.items.symbols)
            cost = f"{1e9 * seconds(lambda c=chain: swept(c, 4)) / (4 * tokens):.0f}"
            print_row(f"`{grammar}`", f"{len(documents):,}", f"{tokens // len(documents):,}", cost)


if __name__ == "__main__":
    sections = {f.__name__: f for f in (abstracts, classes, likelihood, speed, scaling)}
    print_machine()
    for name in sys.argv[1:] or sections:
        sections[name]()
        print()
