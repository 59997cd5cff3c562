"""The tables for topics in docs/results.md and docs/performance.md.

    python -m tests.benchmarks.topics [SECTION ...]

tomotopy gets the very tokens that our grammar gets, the same priors and one thread.
"""

import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np
import tomotopy
from scipy.sparse import csc_array
from scipy.special import gammaln

import agdsl
from agdsl.engine.chain import Chain
from agdsl.training.setup import set_up
from tests.benchmarks.common import DATA, agc, measure, print_header, print_machine, print_row

BBC, CLASSES, ACL = (DATA / "topics" / n for n in ("bbc.txt", "bbc.labels", "acl-abstracts.txt"))
GRAMMARS = ("topics/lda", "topics/sticky", "topics/collocations")
TOP = 10


def prepared(grammar, data, topics):
    return set_up(agdsl.load(grammar, {"topics": topics}), data, {})


def peer(setup, sweeps, seed=1):
    values = {name: parameter.value for name, parameter in setup.grammar.parameters.items()}
    model = tomotopy.LDAModel(
        k=values["topics"], alpha=values["alpha"], eta=values["beta"], seed=seed
    )
    model.optim_interval = 0
    items, vocabulary = setup.corpus.items, np.array(setup.corpus.vocabulary, object)
    for document in np.split(items.symbols, items.offsets[1:-1]):
        model.add_doc(list(vocabulary[document]))
    model.train(sweeps, workers=1)
    return model


def peer_words(model):
    return [[word for word, _ in model.get_topic_words(k, TOP)] for k in range(model.k)]


def npmi(corpus, topics):
    """The mean over each topic's pairs of top words, which co-occur if a document has both."""
    items = corpus.items
    documents = np.repeat(np.arange(len(items)), np.diff(items.offsets))
    present = (csc_array((np.ones(len(documents)), (documents, items.symbols))) > 0) * 1.0
    numbers = {word: number for number, word in enumerate(corpus.vocabulary)}
    scores = []
    for words in topics:
        columns = present[:, [numbers[word] for word in words]]
        joint = (columns.T @ columns).toarray() / len(items)
        for a, b in combinations(range(len(words)), 2):
            both = joint[a, b]
            scores.append(np.log(both / joint[a, a] / joint[b, b]) / -np.log(both) if both else -1)
    return f"{np.mean(scores):.3f}"


def quality():
    """Default runs, but for one job at a time."""
    print_header("BBC, 5 topics", "NMI", "NPMI", "CPU s", "Peak MB")
    setup = prepared("topics/lda", BBC, 5)
    with tempfile.TemporaryDirectory() as folder:
        found = Path(folder, "found.txt")
        for seed in (1, 2, 3):
            model = peer(setup, setup.options.sweeps, seed)
            found.write_text("".join(f"{np.argmax(d.get_topic_dist())}\n" for d in model.docs))
            nmi = agdsl.evaluate(found, CLASSES, "clusters")["nmi"]
            coherence = npmi(setup.corpus, peer_words(model))
            print_row(f"tomotopy, seed {seed}", f"{nmi:.3f}", coherence, "", "")
        for grammar in GRAMMARS:
            options = "-p", "topics=5", "--gold", CLASSES, "--out", folder, "--force", "--quiet"
            usage = measure(agc("run", grammar, BBC, *options, "--jobs", 1))
            model = agdsl.load_model(folder)
            coherence = npmi(setup.corpus, model.topics.top_words(TOP))
            costs = f"{usage.cpu_seconds:.0f}", f"{usage.peak_megabytes:.0f}"
            print_row(f"`{grammar}`", f"{model.scores['nmi']:.3f}", coherence, *costs)


def coherence():
    """One chain each, of the default length."""
    print_header("ACL abstracts, 20 topics", "NPMI")
    setup = prepared("topics/lda", ACL, 20)
    print_row("tomotopy", npmi(setup.corpus, peer_words(peer(setup, setup.options.sweeps))))
    for grammar in GRAMMARS:
        topics = agdsl.fit(grammar, ACL, chains=1, quiet=True).topics
        print_row(f"`{grammar}`", npmi(setup.corpus, topics.top_words(TOP)))
    print()
    for phrases in topics.top_phrases(4):
        print(", ".join(phrases))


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
    print_header("BBC, 20 topics, 300 sweeps", "`topics/lda`", "tomotopy")
    setup = prepared("topics/lda", BBC, 20)
    for seed in (1, 2, 3):
        chain = swept(setup, 300, seed)
        ours = np.unique(chain.spans()["symbol"], return_inverse=True)[1]
        theirs = np.concatenate([document.topics for document in peer(setup, 300, seed).docs])
        print_row(f"seed {seed}", log_joint(ours, setup), log_joint(theirs.astype(int), setup))


def swept(setup, sweeps, seed=1):
    chain = Chain(setup.indexed, setup.corpus.items, seed, setup.options.window)
    chain.initialise(setup.options.init)
    for _ in range(sweeps):
        chain.sweep()
    return chain


def least_seconds(*steps):
    """Each step's least CPU time in five rounds. Taking turns exposes all to the same load."""

    def seconds(step):
        started = time.process_time()
        step()
        return time.process_time() - started

    return np.min([[seconds(step) for step in steps] for _ in range(5)], axis=0)


def speed():
    print_header("BBC", "Topics", "Tokens", "Sweep, ms", "tomotopy, ms", "Ratio")
    for grammar in GRAMMARS:
        for topics in (20, 100):
            setup = prepared(grammar, BBC, topics)
            chain, model = swept(setup, 10), peer(setup, 10)
            ours, theirs = least_seconds(chain.sweep, lambda m=model: m.train(5, workers=1))
            times = f"{1000 * ours:.0f}", f"{200 * theirs:.0f}", f"{5 * ours / theirs:.1f}"
            print_row(f"`{grammar}`", topics, f"{len(setup.corpus.items.symbols):,}", *times)


def scaling():
    """Every tenth article; all of them; and all of them, joined in tens and in 25s."""
    lines = BBC.read_text("utf-8").splitlines()
    joined = {n: [" ".join(lines[i : i + n]) for i in range(0, len(lines), n)] for n in (10, 25)}
    print_header("20 topics", "Documents", "Tokens each", "Sweep, ms", "ns a token", "Acceptance")
    for grammar in GRAMMARS:
        for documents in (lines[::10], lines, *joined.values()):
            setup = prepared(grammar, documents, 20)
            chain, tokens = swept(setup, 5), len(setup.corpus.items.symbols)
            (seconds,) = least_seconds(chain.sweep)
            sizes = f"{len(documents):,}", f"{tokens // len(documents):,}"
            times = f"{1000 * seconds:.0f}", f"{1e9 * seconds / tokens:.0f}"
            print_row(f"`{grammar}`", *sizes, *times, f"{chain.sweep():.2f}")


if __name__ == "__main__":
    sections = {f.__name__: f for f in (quality, coherence, likelihood, speed, scaling)}
    print_machine()
    for name in sys.argv[1:] or sections:
        sections[name]()
        print()
