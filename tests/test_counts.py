import pytest

from agdsl.counts import read_counts
from agdsl.errors import DataError


def counts(text):
    cells = text.split(" ")
    return read_counts(cells, range(1, len(cells) + 1), "list")


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("12 0", [12, 0]),
        ("1029.391 512.250", [1029.391, 512.25]),
        ("512,250 1029,391", [512.25, 1029.391]),
        ("29.391 512.250", [29.391, 512.25]),
        ("0,125 1,029", [0.125, 1.029]),
        ("1,029 512", [1029, 512]),
        ("1,029 2.5 12,34,567", [1029, 2.5, 1234567]),
        ("1.029 2,5", [1029, 2.5]),
        ("1\xa0029,391 1'200 2,5e3", [1029.391, 1200, 2500]),
        ("1e3 1’000", [1000, 1000]),
    ],
)
def test_all_the_cells_settle_the_decimal_mark(text, wanted):
    assert counts(text) == wanted


def test_many_points_beside_small_whole_numbers_part_thousands():
    assert counts(" ".join(f"{n}.250" for n in range(1, 21)) + " 7")[-2:] == [20250, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("30 9.743", "list:2: the count '9.743' may be thousands or a fraction"),
        ("1,029 512.250", "list:1: .* may be thousands"),
        ("1029 512,250", "list:2: .* may be thousands"),
        ("1,000,000 3 2,5", "list:3: the count '2,5' .* '1,000,000' on line 1"),
        ("1.5 1.2.3", "list:2: the count '1.2.3' is not a number"),
        ("1 nan", "list:2: .* not a number"),
        ("1 ", "list:2: .* not a number"),
    ],
)
def test_what_has_no_one_reading_is_refused(text, message):
    with pytest.raises(DataError, match=message):
        counts(text)
