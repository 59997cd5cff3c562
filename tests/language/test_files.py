import gzip

import numpy as np
import pytest

import agdsl
from agdsl.errors import GrammarError
from agdsl.language import limits
from agdsl.language.files import list_line, read_list


def read(tmp_path, data):
    (tmp_path / "list.txt").write_bytes(data.encode() if isinstance(data, str) else data)
    return read_list(tmp_path / "list.txt")[0]


def test_an_affix_may_have_its_hyphen(tmp_path):
    assert read(tmp_path, "ing\n-ing\nun-\n-s-\n-'s\n–lar") == ("ing", "un", "s", "'s", "lar")


def test_other_hyphens_stay(tmp_path):
    lines = ("-", "--", "-5", "well-being", "a -", "#", '"')
    assert read(tmp_path, "\n".join(lines)) == lines


def test_any_literal_reads_back(tmp_path):
    literals = (
        "ing",
        "-ing",
        "un-",
        "-LRB-",
        '"a"',
        "a\tb",
        " a",
        "a b",
        "\\",
        "-",
        "\ufeffa",
        "é",
        "Area 51",
    )
    assert read(tmp_path, "\n".join(map(list_line, literals))) == literals
    assert list_line("ing") == "ing"


@pytest.mark.parametrize(
    "data",
    ["\ufeffé\r\n\r\n b \r\n", "é\rb", "é\nb".encode("utf-16"), gzip.compress("é\nb".encode())],
)
def test_lists_as_people_save_them(tmp_path, data):
    assert read(tmp_path, data) == ("é", "b")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("a\ning\tb", ":2: .* tab"),
        ("a 9.743\nb 30", ":1: the count '9.743' may be thousands"),
        ("word count\na 1\nb 2", ":1: .* header"),
        (b"\xe9", "not UTF-8"),
    ],
)
def test_bad_lists(tmp_path, data, cause):
    with pytest.raises(GrammarError, match=cause):
        read(tmp_path, data)


def test_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_CHARACTERS", 10)
    with pytest.raises(GrammarError, match="limit of 10 characters"):
        read(tmp_path, "abc\n" * 5)


@pytest.mark.parametrize(
    "line",
    [
        "{} {}",
        "{}\t{}",
        "{},{}",
        "{1} {0}",
        "   {1} {0}",
        "{1}\t{0}",
        "{} {} n",
        "{}   {}",
        "{} {:,}",
        '"{}","{}"',
    ],
)
def test_a_number_on_every_line_is_a_count(tmp_path, line):
    rows = [("the", 9743), ("ing", 2), ("the", 7), ("42", 0)]
    read(tmp_path, "\n".join(line.format(*row) for row in rows))
    assert read_list(tmp_path / "list.txt") == (("the", "ing", "42"), (9750, 2, 1))


@pytest.mark.parametrize(
    ("data", "counts"),
    [
        ("of 1029.391\nwalk 512.250", {"of": 1029.391, "walk": 512.25}),
        ("of 1029,5\nwalk 512,250", {"of": 1029.5, "walk": 512.25}),
        ("1.029,5\tof\n512\twalk", {"of": 1029.5, "walk": 512}),
        ("Area 51,30\nwalk,2", {"Area 51": 30, "walk": 2}),
        ("of, 1,029\nwalk, 2", {"of": 1029, "walk": 2}),
    ],
)
def test_a_list_has_one_decimal_mark(tmp_path, data, counts):
    read(tmp_path, data)
    assert dict(zip(*read_list(tmp_path / "list.txt"), strict=True)) == counts


@pytest.mark.parametrize("lines", [("Area 51", "Paris", "New York"), ("1,000", "3,5"), ("1", "2")])
def test_other_numbers_are_text(tmp_path, lines):
    assert read(tmp_path, "\n".join(lines)) == lines


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('file("list.txt")', [0.6, 0.3, 0.1, 0]),
        ('file("list.txt") | "z"', [0.45, 0.225, 0.075, 0.25]),
        ('file("list.txt") except "ab"', [0, 0.75, 0.25, 0]),
        ('(file("list.txt") | "z") except "c"', [1.8 / 3.1, 0, 0.3 / 3.1, 1 / 3.1]),
    ],
)
def test_counts_are_relative_weights(tmp_path, body, expected):
    read(tmp_path, "ab 6\nc 3\nd 1")
    (tmp_path / "g.ag").write_text(f"S -> {body}")
    assert np.exp(agdsl.score(tmp_path / "g.ag", ["ab", "c", "d", "z"])) == pytest.approx(expected)
