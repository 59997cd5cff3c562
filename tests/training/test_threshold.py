import numpy as np
import pytest

import agdsl
from agdsl.engine.state.span import SPAN
from agdsl.report.summary import summary
from agdsl.training.estimation.threshold import threshold_for
from tests.support.runs import WORDS, fit, sentences

AUTOMATIC = "set auto-threshold = true\nset decode = boundaries\n" + WORDS


@pytest.mark.parametrize(
    ("cutting", "threshold"), [(0, 0.5), (5, 0.7), (45, 0.65), (90, 0.3), (100, 0.5)]
)
def test_it_moves_against_the_votes_of_disputed_cuts(cutting, threshold):
    setup = fit(["ab"], AUTOMATIC).setup
    word = setup.binarized.symbol_names.index("Word")
    spans = [(0, 2, word, 0, 100 - cutting), (0, 1, word, 0, cutting), (1, 2, word, 0, cutting)]
    assert threshold_for(setup, [np.array(spans, SPAN)], 100) == threshold


def test_the_summary_gives_a_threshold_that_repeats_the_result(tmp_path):
    run = fit(sentences(8), AUTOMATIC, chains=6, sweeps=4, out=tmp_path / "run")
    chosen = run.span_decoder.threshold
    assert chosen != 0.5 and f"--threshold to {chosen}" in summary(run)
    assert list(agdsl.resume(tmp_path / "run", threshold=chosen).text()) == list(run.text())
    assert agdsl.resume(tmp_path / "run", threshold=0.5).span_decoder.threshold == 0.5


def test_the_model_parses_with_the_threshold_of_its_run(tmp_path):
    run = fit(sentences(8), AUTOMATIC, chains=6, sweeps=4)
    run.save(tmp_path / "model.npz")
    assert agdsl.load_model(tmp_path / "model.npz").options.threshold == run.span_decoder.threshold


def test_it_is_refused_beside_a_threshold():
    with pytest.raises(agdsl.OptionError, match="no --threshold"):
        fit(auto_threshold=True, threshold=0.6)
