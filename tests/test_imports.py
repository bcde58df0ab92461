"""A plain run loads only what it needs, as imports take half of a small one."""

import subprocess
import sys

import pytest

SCRIPT = """
import sys, lla
lla.analyze(sys.argv[1])
print(*sys.modules)
from numpy.testing import assert_allclose
from numpy.f2py import get_include
assert_allclose(1, 1), get_include()
"""
UNUSED = {
    *("chardet", "docx", "networkx", "nltk", "py3langid", "starlette", "xlsxwriter"),
    *("numpy.f2py.crackfortran", "numpy.testing._private", "scipy.stats"),
}


def test_a_plain_run_loads_no_slow_library_that_it_does_not_use(town_path):
    command = [sys.executable, "-c", SCRIPT, town_path]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert "scipy.sparse" in loaded
    assert loaded & UNUSED == set()


@pytest.mark.parametrize("before", ["pass", "gc.disable()", "gc.freeze()"])
def test_what_was_imported_is_not_searched_for_garbage_and_the_collector_is_left_as_it_was(before):
    script = f"""
import gc, lla
{before}
state = gc.isenabled(), gc.get_freeze_count() > 1000
imported = lla.analyze
assert state == (gc.isenabled(), gc.get_freeze_count() > 1000)
assert state[1] or any(each is imported for each in gc.get_objects(generation=2))
"""
    subprocess.run([sys.executable, "-c", script], check=True)
