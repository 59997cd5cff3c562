"""All that a trainer hands over of its data. A model is made of this and of the grammar."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.learned_decoder.level import Level
from agdsl.analysis.topics import Topics
from agdsl.compiler.back.dirichlet import Reals
from agdsl.corpus.usage import Forms
from agdsl.engine.weighted.leanings import Leanings
from agdsl.training.estimation.estimate import Estimate
from agdsl.training.estimation.evidence import Evidence


@dataclass(frozen=True)
class Findings:
    """A new field that can spell out the data needs a line in `privacy.shared`."""

    evidence: Evidence
    threshold: float
    estimate: Estimate | None = None  # Rule probabilities, where the counts' mean is not wanted.
    decoder: tuple[Level, ...] = ()
    earlier_decoder: tuple[Level, ...] = ()  # An earlier model's, so it has passed the filter.
    forms: Forms = field(default_factory=Forms)
    groups: Mapping[str, Reals] = field(default_factory=dict)  # Each one's uses of `[doc]` rules.
    forgotten_literals: NDArray[np.intp] = field(default_factory=lambda: np.zeros(0, np.intp))
    best_tree: bool = False
    # Of these two, a model keeps only the part whose words and phrases it holds anyway.
    topics: Topics | None = None
    leanings: Leanings = field(default_factory=Leanings)
