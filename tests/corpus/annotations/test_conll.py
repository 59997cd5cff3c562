"""CoNLL files with plain labels, whose records are not rows of the data."""

import pytest

import agdsl
from tests.support.runs import write

PEOPLE = ["Ann Lee", "Bob Ray", "Cy Fox", "Dee Orr", "Ed Poe", "Flo Kay", "Gus Day", "Hal Roe"]


def fit(tmp_path, more, last="Last"):
    records = [f"{a} First\n{b} {last}\n\n" for a, b in map(str.split, PEOPLE)]
    known = write(tmp_path / "known", "".join(records) + more)
    return agdsl.fit("records/fields", ["John Brown"], known=known, sweeps=4, chains=1, quiet=True)


def test_one_short_line_is_an_error_and_does_not_change_the_format(tmp_path):
    with pytest.raises(agdsl.DataError, match="known:26: the word 'Gore' has no label"):
        fit(tmp_path, "Al First\nGore\n")


@pytest.mark.parametrize(("more", "last"), [("van Gore Last\n", "Last"), ("", "Family/Surname")])
def test_nor_does_a_long_line_or_a_slash_in_a_label(more, last, tmp_path):
    assert set(fit(tmp_path, more, last).setup.corpus.known_labels) - {""} == {"First", last}
