"""A saved analysis never scores differently in silence."""

import warnings
from dataclasses import replace
from importlib.metadata import version

import pytest

import lla


def _saved(analysis, folder, **changes):
    preprocessor = replace(analysis.model.preprocessor, **changes)
    lla.save(replace(analysis, model=replace(analysis.model, preprocessor=preprocessor)), folder)
    return folder


def test_another_version_of_the_stemmer_is_named(town, tmp_path):
    assert town.model.preprocessor.versions == (("PyStemmer", version("PyStemmer")),)
    with pytest.warns(UserWarning, match="PyStemmer==2.2.0.*score differently"):
        lla.load(_saved(town, tmp_path, versions=(("PyStemmer", "2.2.0"),)))


def test_a_file_without_versions_is_judged_by_its_stems(town, tmp_path):
    stems = town.model.preprocessor.stems.replace("bench", "benc")
    with pytest.warns(UserWarning, match="stems differently"):
        lla.load(_saved(town, tmp_path, versions=(), stems=stems))


@pytest.mark.parametrize("changes", [{}, {"versions": ()}])
def test_the_same_stemmer_gives_no_warning(changes, town, tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        lla.load(_saved(town, tmp_path, **changes))
