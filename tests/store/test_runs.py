"""Saved models.

model-format-1.npz is never written again: it shows that old files still load. It is what
`fit(sentences(100), sweeps=100, seed=1).save(...)` of tests/support/runs.py wrote
under format 1. A new format adds a file beside it, made in the same way.
"""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest

import agdsl
from agdsl.store.archive import FORMAT_VERSION, read_archive, write_archive
from tests.support.cli import agc
from tests.support.runs import WORDS, fit, sentences, write


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.npz"
    fit(sentences(8), sweeps=4, out=path.parent)
    return path


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION))
def test_every_earlier_format_has_runs_to_test_on(version):
    assert Path(__file__).with_name(f"runs-format-{version}.zip").exists()


def test_the_first_format_loads_parses_and_goes_on(tmp_path):
    shutil.copy(Path(__file__).with_name("model-format-1.npz"), tmp_path / "model.npz")
    model = agdsl.load_model(tmp_path)
    assert ["".join(row.units) for row in model.analyses] == [
        line.replace(" ", "") for line in sentences(100)
    ]
    assert model.parse(["birdthe"])[0].units == ["bird", "the"]
    assert len(agdsl.resume(tmp_path, sweeps=102).trace) == 204


def test_a_run_outlives_its_files(tmp_path):
    write(tmp_path / "words.txt", ["the", "dog"])
    grammar = write(tmp_path / "g.ag", WORDS.replace("Char+", 'Char+ | file("words.txt")'))
    data = write(tmp_path / "data", ["", *sentences(20)])
    run = agdsl.fit(grammar, data, sweeps=6, gold=data, out=tmp_path / "run")
    for name in ("words.txt", "g.ag", "data"):
        (tmp_path / name).unlink()
    loaded = agdsl.load_model(tmp_path / "run")
    for part in ("grammar", "options", "analyses", "trace", "rules", "scores"):
        assert getattr(loaded, part) == getattr(run, part), part
    assert loaded.lexicon() == run.lexicon()
    model = agdsl.load_model(tmp_path / "run/model.npz")
    assert model.parse(["thezebra"]) == loaded.parse(["thezebra"]) == run.parse(["thezebra"])


def test_numpy_reads_it_without_pickle(saved):
    with np.load(saved, allow_pickle=False) as archive:
        assert all(archive[name].dtype != object for name in archive)
        header = json.loads(archive["header"].tobytes())
    assert header["format_version"] == FORMAT_VERSION
    assert header["agdsl"] == agdsl.__version__


def edited(saved, path, **changes):
    with np.load(saved) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes()) | changes
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda saved, path: None, "No such file"),
        (lambda saved, path: path.write_bytes(b""), "not an agdsl model"),
        (lambda saved, path: path.write_text("some text"), "not an agdsl model"),
        (lambda saved, path: np.savez(path, weights=np.ones(3)), "not an agdsl model"),
        (lambda saved, path: np.savez(path, header=np.array([{}])), "damaged"),
        (lambda saved, path: path.write_bytes(saved.read_bytes()[:-100]), "truncated"),
        (lambda saved, path: edited(saved, path, format_version=99), "newer .* upgrade"),
        (lambda saved, path: edited(saved, path, skipped=1), "checksum"),
    ],
)
def test_files_that_are_no_model(saved, tmp_path, make, message):
    make(saved, path := tmp_path / "model.npz")
    with pytest.raises(agdsl.ModelError, match=message):
        agdsl.load_model(path)
    assert agc("parse", path, "-").status == 1


def test_flipped_bytes_are_noticed_or_harmless(saved, tmp_path):
    draw, expected, refused = random.Random(0), agdsl.load_model(saved).lexicon(), 0
    for _ in range(60):
        data = bytearray(saved.read_bytes())
        data[draw.randrange(len(data))] ^= 1 << draw.randrange(8)
        (tmp_path / "model.npz").write_bytes(data)
        try:
            assert agdsl.load_model(tmp_path).lexicon() == expected
        except agdsl.ModelError:
            refused += 1
    assert refused > 30


@pytest.mark.parametrize(("file", "kind"), [("training-data.npz", "run"), ("model.npz", "model")])
def test_wrong_numbers_under_a_right_checksum_reach_no_kernel(saved, tmp_path, file, kind):
    """CI runs this with bounds checks too, where a stray read is an IndexError."""
    header, arrays = read_archive(saved.with_name(file), kind)
    draw, refused = random.Random(0), 0
    names = [name for name in arrays if arrays[name].size and not name.startswith("chain-1")]
    for name in names * 2:
        array = arrays[name].copy()
        field = array[draw.choice(array.dtype.names)] if array.dtype.names else array
        wrong = np.array(draw.choice([-1, -(2**31), 2**31 - 1, 10**6, 1, 0])).astype(field.dtype)
        field.flat[draw.randrange(field.size)] = wrong
        if array.ndim and draw.random() < 0.2:
            array = array[:-1]
        write_archive(tmp_path / "model.npz", kind, header, arrays | {name: array})
        try:
            model = agdsl.load_model(tmp_path)
            assert kind == "model" or len(model.analyses) == len(list(model.trees)) == 8
            for parse in (model.parse, model.parse_trees):
                assert len(parse(["thedog", "zebra"], skip_unparsable=True)) == 2
        except agdsl.ModelError:
            refused += 1
    assert refused > len(names) / 2
