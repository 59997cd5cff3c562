"""The cache of machine code, on a small kernel that is loaded anew from its source each time."""

import importlib.util
import itertools
import sys
from concurrent.futures import ThreadPoolExecutor

import numba
import pytest

from agdsl.engine.runtime.fingerprints import fingerprint
from agdsl.render.progress import announcing_compilation

SOURCE = """
import numpy as np
from agdsl.engine.runtime.kernel import inner, kernel
from agdsl.engine.runtime.structs import Array, Int, Struct

SCALE = 3
UNUSED = 1

class Numbers(Struct):
    values = Array(np.int64)
    first = Int()
    second = Int()

@inner
def scaled(value):
    return value * SCALE

@kernel
def total(numbers):
    return scaled(numbers.values[0]) + numbers.first + np.ones(2).sum()
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("AGDSL_CACHE", str(tmp_path / "kernels"))
    return tmp_path / "kernels"


@pytest.fixture
def install(tmp_path, monkeypatch):
    copies = itertools.count()

    def module_from(source=SOURCE):
        path = tmp_path / f"copy{next(copies)}.py"
        path.write_text(source)
        spec = importlib.util.spec_from_file_location("small_kernel", path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, spec.name, module)
        spec.loader.exec_module(module)
        return module

    return module_from


def was_compiled(module):
    assert module.total(module.Numbers(values=[5], first=1)) == 18
    return bool(module.total.stats.cache_misses)


def key(module, processor=("x86",)):
    return fingerprint(module.total.py_func, [module.Numbers._numba_type_], processor)


def test_a_moved_cache_serves_another_install(folder, install, monkeypatch):
    assert was_compiled(install())
    moved = folder.rename(folder.with_name("moved"))
    monkeypatch.setenv("AGDSL_CACHE", str(moved))
    before = {path: path.stat().st_mtime_ns for path in [moved, *moved.iterdir()]}
    assert not was_compiled(install("# A comment.\n" + SOURCE.replace("UNUSED = 1", "")))
    assert before == {path: path.stat().st_mtime_ns for path in [moved, *moved.iterdir()]}


def test_a_damaged_file_is_compiled_again(folder, install):
    was_compiled(install())
    (path,) = folder.iterdir()
    whole = path.read_bytes()
    middle = len(whole) // 2
    for damaged in (b"", whole[:middle], whole[:middle] + bytes(len(whole) - middle)):
        path.write_bytes(damaged)
        assert was_compiled(install())
        assert not was_compiled(install())


def test_a_cache_that_cannot_be_written_leaves_nothing(folder, install, tmp_path, monkeypatch):
    folder.write_text("A file, where a folder should be.")
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    assert was_compiled(install())
    assert not list(temporary.iterdir())


def test_the_notice_says_whether_the_code_is_kept(folder, install, monkeypatch):
    notes = []
    with announcing_compilation(notes.append):
        was_compiled(install())
    (kernel_file,) = folder.iterdir()
    monkeypatch.setenv("AGDSL_CACHE", str(kernel_file / "under a file"))
    with announcing_compilation(notes.append):
        was_compiled(install())
    kept, lost = notes
    assert "later runs reuse it" in kept
    assert "Nothing can be kept" in lost and "under a file" in lost and "AGDSL_CACHE" in lost
    assert "reuse" not in lost


def test_writers_at_once_leave_one_whole_file(folder, install):
    module = install()
    was_compiled(module)
    ((types, compiled),) = module.total.overloads.items()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: module.total._cache.save_overload(types, compiled), range(8)))
    assert len(list(folder.iterdir())) == 1
    assert not was_compiled(install())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("SCALE = 3", "SCALE = 4"),
        ("value * SCALE", "value + SCALE"),
        ("Array(np.int64)", "Array(np.int32)"),
        ("first = Int()\n    second = Int()", "second = Int()\n    first = Int()"),
        ("np.ones", "np.zeros"),
    ],
)
def test_the_key_covers_what_is_compiled_in(install, old, new):
    assert key(install()) != key(install(SOURCE.replace(old, new)))


def test_the_key_covers_the_processor_and_bounds_checking(install, monkeypatch):
    module = install()
    plain = key(module)
    assert key(module, ("arm",)) != plain
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", not numba.config.BOUNDSCHECK)
    assert key(module) != plain
