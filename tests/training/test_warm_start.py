import pytest

from tests.support.runs import fit, sentences, write

FIRST, SECOND = sentences(30), sentences(20, seed=1)


def size(run):
    return len(run.setup.corpus.items)


@pytest.mark.parametrize(
    ("data", "added"),
    [(FIRST, 0), (FIRST[::-1], 0), (FIRST + SECOND, 20), (FIRST * 2, 30), (FIRST[:3], 3)],
)
def test_the_same_data_is_not_added_again(data, added):
    run = fit(data, from_=fit(FIRST))
    assert size(run) == 30 + added
    assert ["".join(row.units) for row in run.analyses] == [row.replace(" ", "") for row in data]


def test_nor_is_that_of_any_run_before_it(tmp_path):
    fit(["thedog"], from_=fit(SECOND, from_=fit(FIRST)), out=tmp_path)
    for data in (FIRST, SECOND, SECOND + FIRST):
        assert size(fit(data, from_=tmp_path)) == 51


def test_known_analyses_hold_when_the_data_comes_again(tmp_path):
    known, data = write(tmp_path / "known", ["th edog", "ze bra"]), ["thedog", *FIRST[:5]]
    earlier = fit(data, known=known)
    assert size(fit(data, from_=earlier)) == size(fit(data, from_=earlier, known=known)) == 7
    assert fit(data, from_=fit(data), known=known).analyses[0].units == ["th", "edog"]


def test_new_items_may_be_skipped_where_the_data_fills_a_set():
    grammar = 'output M\nS -> M+ "."\nM -> substrings(1,2)'
    run = fit(["cd.", "xy"], grammar, from_=fit(["ab."], grammar), skip_unparsable=True)
    assert run.analyses[0].spans and not run.analyses[1].spans and size(run) == 2
