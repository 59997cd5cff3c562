"""What a finished stream found."""

import numpy as np

from agdsl.analysis.topics import TopicFamily, Topics
from agdsl.compiler.back.binarized import NONE
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.items import GAP
from agdsl.corpus.ragged import offsets_of, part_sums
from agdsl.engine.weighted.lexicon import Lexicon
from agdsl.training.estimation.findings import Findings
from agdsl.training.stream.files import SavedStream
from agdsl.training.supervision.teaching import threshold_for


def streamed_findings(stream: SavedStream) -> Findings:
    setup, evidence, taught = stream.plan.setup, stream.state.evidence, stream.taught
    family = stream.plan.topic_family
    decoder = taught.decoder if taught else ()
    return Findings(
        evidence,
        threshold_for(setup, bool(decoder or stream.earlier_decoder)),
        decoder=decoder,
        earlier_decoder=stream.earlier_decoder,
        topics=topics_of(family, setup.corpus, evidence.outputs.lexicon) if family else None,
    )


def topics_of(family: TopicFamily, corpus: Corpus, lexicon: Lexicon) -> Topics:
    """`corpus` is the sample, which has the whole vocabulary."""
    texts, topics = corpus.tokenizer.shown(corpus.vocabulary), family.topic_of[lexicon.symbols]
    uses, size = lexicon.counts * (topics != NONE), len(family.names)
    word_counts = np.zeros((size, len(texts)))
    places = topics.repeat(lexicon.lengths), lexicon.terminals
    np.add.at(word_counts, places, uses.repeat(lexicon.lengths))
    words = np.flatnonzero(corpus.are_words(np.arange(len(texts))))

    offsets = offsets_of(lexicon.lengths)
    whole = part_sums(lexicon.terminals == GAP, offsets) == 0
    longer = np.flatnonzero(whole & (lexicon.lengths > 1) & (uses > 1))
    spelled = [
        corpus.tokenizer.joiner.join(texts[t] for t in lexicon.terminals[start:end].tolist())
        for start, end in zip(offsets[longer], offsets[longer + 1], strict=True)
    ]
    phrases, columns = np.unique(np.array(spelled, object), return_inverse=True)
    phrase_counts = np.zeros((size, len(phrases)))
    np.add.at(phrase_counts, (topics[longer], columns), uses[longer])
    terms = [texts[word] for word in words.tolist()], word_counts[:, words]
    return Topics(family.names, *terms, phrases.tolist(), phrase_counts, np.zeros((0, size)))
