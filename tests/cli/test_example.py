import runpy


def test_the_example_script_runs(town, town_path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(town_path.with_name("analyze_town.py")), run_name="__main__")
    assert town.themes["label"][0] in capsys.readouterr().out
    assert (tmp_path / "results" / "report.html").exists()
