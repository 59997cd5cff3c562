"""The one privacy filter: a model keeps only what several distinct rows of the source use.

`corpus/users.py` says when two rows are distinct. Every model that is not made under --keep-rare
is made of what `shared` leaves, whichever trainer found it.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.learned_decoder.features import FAMILIES, SHAPE, SYMBOLS, YIELD
from agdsl.analysis.learned_decoder.lattice import row_width
from agdsl.analysis.learned_decoder.level import Level, listed_features, new_scene, show
from agdsl.analysis.learned_decoder.symbols import Text, attributes
from agdsl.corpus.users import NOBODY, SEVERAL, Users, gathered, together
from agdsl.engine.state.span import SPAN
from agdsl.training.estimation.entries import yield_keys
from agdsl.training.estimation.evidence import Evidence, Yields
from agdsl.training.estimation.findings import Findings
from agdsl.training.setup import Setup

_BLOCK_SYMBOLS = 5000


def shared(findings: Findings, setup: Setup) -> Findings:
    return replace(
        findings,
        evidence=with_shared_yields(findings.evidence),
        forgotten_literals=np.flatnonzero(findings.evidence.literal_users != SEVERAL),
        forms=findings.forms.where(findings.forms.users == SEVERAL),
        decoder=tuple(shared_weights(level, setup) for level in findings.decoder),
        groups={},  # Even from a hash of a name, a guess could be checked.
    )


def with_shared_yields(evidence: Evidence) -> Evidence:
    """And less those on which samples disagree, which --keep-rare also keeps."""
    tables, outputs = _shared_yields(evidence.tables), _shared_yields(evidence.outputs)
    return evidence._replace(tables=tables.agreed(), outputs=outputs.agreed())


def _shared_yields(yields: Yields) -> Yields:
    """What is private is the text, so its users under all symbols count together."""
    keys, texts = np.unique(yield_keys(yields.lexicon), return_inverse=True)
    is_shared = gathered(yields.users, texts, len(keys))[texts] == SEVERAL
    return yields.where(is_shared & (yields.users != NOBODY))


def shared_weights(level: Level, setup: Setup) -> Level:
    """A weight's key may be a hash of some symbols, against which a guess could be checked."""
    keys = level.weights["key"]
    spelled = np.unique(keys[np.isin(keys % FAMILIES, (YIELD, SHAPE, SYMBOLS))])
    rare = spelled[_feature_users(spelled, level, setup) != SEVERAL]
    return replace(level, weights=level.weights[~np.isin(keys, rare)])


def _feature_users(keys: NDArray[np.int64], level: Level, setup: Setup) -> Users:
    """Those of the decoder's features with these keys, which are in order."""
    corpus, items = setup.corpus, setup.corpus.items
    symbols, of_words = len(setup.indexed.symbols), corpus.tokenizer.of_words
    scene = new_scene(level.outputs, level.classes, symbols, of_words)
    text, users = Text(items.symbols, attributes(corpus.vocabulary)), np.zeros(len(keys), np.int32)
    marks = items.offsets.searchsorted(np.arange(0, len(items.symbols), _BLOCK_SYMBOLS))
    for first, end in pairwise(np.unique(np.append(marks, len(items))).tolist()):
        if not len(doubted := np.flatnonzero(users != SEVERAL)):
            break
        show(scene, text, items.offsets[first : end + 1], np.zeros(0, SPAN), 1)
        features, sought = listed_features(scene), keys[doubted]
        # A sieve on some bits of the keys spares most of the search.
        sieve = np.zeros(1 << 20, np.bool_)
        sieve[sought >> 24 & len(sieve) - 1] = True
        features = features[sieve[features["key"] >> 24 & len(sieve) - 1]]
        places = sought.searchsorted(features["key"]) % len(sought)
        found = sought[places] == features["key"]
        positions = features["cell"][found] // row_width(scene.lattice.classes)
        owners = corpus.item_users[items.offsets.searchsorted(positions, "right") - 1]
        users = together(users, gathered(owners, doubted[places[found]], len(keys)))
    return users
