"""Imports go only downwards through the layers, and no modules import each other in a circle."""

import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "lla"
LAYERS = """
    errors messages arrays hashing parallel stats io vectors text graph game analysis cluster
    pipeline groups ranking lenses bridge study survey reporting project workbench cli
""".split()  # noqa: SIM905


def module_name(path):
    return ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_name(path): path for path in PACKAGE.rglob("*.py") if "__" not in path.stem}
MODULES |= {module_name(path): path for path in PACKAGE.glob("*/__init__.py")}


def imports_of(path):
    """Every module of ours that a file imports, inside functions and for types too."""
    found = set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "lla":
            for alias in node.names:
                whole = f"{node.module}.{alias.name}".removeprefix("lla.")
                found.add(whole if whole in MODULES else node.module.removeprefix("lla."))
    return found & set(MODULES)


IMPORTS = {name: imports_of(path) for name, path in MODULES.items()}


def layer(name):
    return LAYERS.index(name.partition(".")[0])


def test_no_modules_import_each_other_in_a_circle():
    order = list(TopologicalSorter(IMPORTS).static_order())
    assert order.index("text.tokens") < order.index("graph.themes") < order.index("pipeline")


def test_no_module_imports_from_a_higher_layer():
    upwards = [(a, b) for a, used in IMPORTS.items() for b in used if layer(b) > layer(a)]
    assert upwards == []


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    for_users = set(extras) - {"test", "lint", "benchmarks"}
    lines = project["dependencies"] + [line for extra in for_users for line in extras[extra]]
    declared = {re.match(r"[\w-]+", line)[0].replace("-", "_") for line in lines}
    brought_by = {
        "Stemmer": "pystemmer",
        "distributed": "dask",
        "docx": "python_docx",
        "pandas": "dask",
        "phonenumbers": "phonenumberslite",
        "torch": "sentence_transformers",
    }
    imported = set()
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
            elif isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
    libraries = imported - sys.stdlib_module_names - {"lla"}
    assert {brought_by.get(name, name) for name in libraries} - declared == set()
