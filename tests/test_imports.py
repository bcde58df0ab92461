"""A plain run loads only what it needs, as imports take half of a small one."""

import subprocess
import sys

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
